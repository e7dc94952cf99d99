import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planSweep, pointsOf } from '../../src/analysis/sweep/plan.js';
import { JobRanker } from '../../src/analysis/sweep/ranked-jobs.js';
import { Ranking } from '../../src/analysis/sweep/ranking.js';
import { simulate } from '../../src/assess/simulate.js';
import { SETTING_KEYS } from '../../src/conf/settings.js';
import { Draws } from '../../src/kernel/draws.js';
import { stageSweepReport } from '../../src/node/report.js';
import { StagedFiles } from '../../src/node/staged-files.js';
import { SortedAxis } from '../../src/report/digest/axes.js';
import { packNumbers, packTexts, unpackNumbers, unpackTexts } from '../../src/report/packing.js';
import { isSameValue, spellingOf } from '../../src/report/page/sweep/spelling.js';
import { validateScenario } from '../../src/scenario/validate.js';
import { parseAxis } from '../../src/scenario/what-if/axes.js';
import { workspace } from '../cli/workspace.js';
import { unpackPage } from './page-file.js';

const SORT = validateScenario({
  conf: { 'spark.executor.memory': '3g', 'spark.sql.adaptive.enabled': false },
  stages: [{ name: 'sort', read: { size: '8g', keys: 100_000, salt: 4 }, operators: ['sort'] }],
});

test("an axis rises by size, and places today's value between its neighbours", () => {
  const axisFor = (key, values) => {
    const axis = new SortedAxis({ key, values });
    const { labels, today } = axis.packed(planSweep([SORT]).series[0]);
    return { labels: unpackTexts(labels), today, positions: axis.positions };
  };
  expect(axisFor('spark.executor.memory', ['16g', '2048m', '4g'])).toEqual({
    labels: ['2048m', '4g', '16g'],
    today: { label: '3g', position: 0.5 },
    positions: [2, 0, 1],
  });
  expect(axisFor('stages.sort.read.0.salt', [16, 4, 1])).toMatchObject({
    labels: ['1', '4', '16'],
    today: { position: 1 },
  });
  expect(axisFor('scale', ['2x', '50%'])).toMatchObject({ labels: ['50%', '2x'] });
});

test('the default of every setting can be placed on its axis', () => {
  const [present] = planSweep([SORT]).series;
  for (const key of SETTING_KEYS) expect(() => new SortedAxis({ key, values: [] }).valueIn(present), key).not.toThrow();
});

test.each([
  ['3g', ['3G', '3 GB', '3 GiB', '3072m', '3,072 MB', '3072', '3'], ['3m', '30g', '3000m', 'g']],
  ['1536m', ['1.5g', '1,5 GB'], ['15g']],
  ['1200', ['1,200', '1 200', '1.2k', '1_200'], ['120', '1.2', '12,00']],
  ['0.125', ['.125', '0,125', '12.5%'], ['125']],
  ['2', ['2x', '200%', '2.0'], ['2048']],
  ['120s', ['2 min'], ['120ms']],
  ['zstd', ['ZSTD'], ['lz4']],
])('the value %s is found as %j, and not as %j', (label, same, others) => {
  const finds = (typed) => isSameValue(spellingOf(typed), spellingOf(label));
  expect([...same, ...others].filter(finds)).toEqual(same);
});

test('any texts come back as they were', () => {
  const pieces = fc.constantFrom(
    '0',
    '1',
    '9',
    '007',
    '.',
    '.5',
    '.10',
    '-',
    'e21',
    'm',
    '$&',
    '"}',
    '99999999999999999',
  );
  const texts = fc.array(
    fc.array(pieces, { maxLength: 4 }).map((parts) => parts.join('')),
    { maxLength: 40 },
  );
  fc.assert(
    fc.property(texts, (all) => {
      expect(unpackTexts(JSON.parse(JSON.stringify(packTexts(all))))).toEqual(all);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test.each(['7..70000:7', '0.001..9:0.001', '1025m..2047m:1m'])('the range %s packs into one repeated step', (range) => {
  const [_first, ...steps] = packTexts(parseAxis('x', [range]).values.map(String));
  expect(new Set(steps).size).toBe(1);
});

test('packed numbers stay within their tolerance, and nothing stays nothing', () => {
  const values = fc.array(fc.oneof(fc.constant(0), fc.double({ min: 1e-9, max: 1e15, noNaN: true })));
  fc.assert(
    fc.property(values, fc.constantFrom(0, 0.001, 0.1), (all, tolerance) => {
      for (const [index, value] of unpackNumbers(packNumbers(all, tolerance)).entries())
        expect(Math.abs(value - all[index])).toBeLessThanOrEqual(1.000001 * tolerance * all[index]);
    }),
    { seed: 3 },
  );
});

test('of 200,000 points with figures that follow no pattern, a page under 3 MB has every outcome', {
  tags: 'slow',
}, async () => {
  const plan = planSweep([SORT], [parseAxis('seed', ['1..200000'])]);
  const [run, draws, ranking] = [simulate(SORT), new Draws(1, 'test'), new Ranking()];
  const figuresAt = (point) => ({
    outcome: draws.uniform(4 * point) < 0.25 ? 'failed' : 'ok',
    failure: null,
    duration_ms: Math.round(1e4 * 100 ** draws.uniform(4 * point + 1)),
    disk_spilled_bytes: Math.round(1e9 * 100 ** draws.uniform(4 * point + 2)),
    memory_gb_hours: 100 ** draws.uniform(4 * point + 3),
    core_hours: 1,
  });
  const { path, read } = workspace();
  await StagedFiles.write(path('out'), async (files) => {
    const [report, ranker] = [stageSweepReport(files, plan, ranking, []), new JobRanker(plan, ranking)];
    for (const point of pointsOf(plan)) {
      const row = { ...point, figures: figuresAt(point.point), certainty: 'high' as const, unknowns: [] };
      report.add(row);
      ranker.add(row);
    }
    report.write({
      plan,
      ranking,
      warnings: [],
      rankedJobs: await ranker.conclude((all) => [...all].map(() => run)),
    });
  });
  const html = read('out/report.html');
  const { data, scenarios } = unpackPage(html);
  expect(html.length).toBeLessThan(3_000_000);
  expect(scenarios[0].stages).toHaveLength(1);
  const { endings, endingCodes, measures } = data.points;
  const expected = Array.from({ length: 200_000 }, (_, index) => figuresAt(index + 1));
  expect(expected.findIndex(({ outcome }, index) => endings[endingCodes[index] - 1].outcome !== outcome)).toBe(-1);
  const times = unpackNumbers(measures[0]);
  const finishing = expected.filter(({ outcome }) => outcome === 'ok');
  expect([times.length, measures[0].tolerance]).toEqual([finishing.length, 0.001]);
  expect(finishing.findIndex(({ duration_ms: ms }, index) => Math.abs(times[index] / ms - 1) > 0.00101)).toBe(-1);
});
