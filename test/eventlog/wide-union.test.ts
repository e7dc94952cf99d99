import { expect, test } from 'vitest';
import { BYTES_PER_BRANCH, ROWS_PER_BRANCH, unionLog } from '../../bench/union-log.js';
import { simulate } from '../../src/assess/simulate.js';
import { importRun } from '../../src/eventlog/import.js';
import { persistedBelow } from '../../src/eventlog/stages/caches.js';
import { sum } from '../../src/kernel/statistics.js';
import { sourcesOf } from '../../src/model/job/tree.js';
import { scenarioOf } from '../../src/scenario/model-of.js';
import * as e from './events.js';

const BRANCHES = 500;
const total = (entries, field) => sum(entries.map((entry) => entry[field]));

test('a wide union of scans has the files and rows of all its tables', () => {
  const scenario = scenarioOf(importRun(e.fold(unionLog('scans', BRANCHES))));
  const scans = sourcesOf(scenario.stages[0]);
  expect(new Set(scans.map(({ table }) => table)).size).toBe(BRANCHES);
  expect(total(scans, 'rows')).toBe(BRANCHES * ROWS_PER_BRANCH);
  expect(total(scans, 'stored_size')).toBe(BRANCHES * BYTES_PER_BRANCH);
  expect(simulate(scenario).stages).toMatchObject([{ tasks: BRANCHES, output_rows: (BRANCHES * ROWS_PER_BRANCH) / 2 }]);
});

test('a wide union of shuffles reads each map stage once, and those wait for nothing', () => {
  const scenario = scenarioOf(importRun(e.fold(unionLog('shuffles', BRANCHES))));
  const maps = scenario.stages.slice(0, -1);
  const shuffles = sourcesOf(scenario.stages.at(-1));
  expect(shuffles.map(({ stage }) => stage)).toEqual(maps.map(({ name }) => name));
  expect(total(shuffles, 'rows')).toBe((BRANCHES * ROWS_PER_BRANCH) / 2);
  expect(scenario.stages.filter(({ after }) => after)).toEqual([]);
  expect(simulate(scenario)).toMatchObject({ outcome: 'ok', tasks: 2 * BRANCHES });
});

test('an RDD may have more parents than a call can have arguments', () => {
  const parents = Array.from({ length: 200_000 }, (_, index) => index + 2);
  const rdds = [e.rdd(0, 'MapPartitionsRDD', 'map', [1], 1), e.rdd(1, 'UnionRDD', 'union', parents, 1)];
  const app = e.fold([...e.start(), e.stageSubmitted(0, 1, rdds), e.taskEnd(), e.end]);
  const { otherSources } = persistedBelow(app.rdds, app.rdds.get(0));
  expect(otherSources).toBe(parents.length);
});
