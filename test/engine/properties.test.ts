import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Run } from '../../src/engine/run.js';
import { planModel } from '../../src/plan/planner.js';
import { modelOf } from '../../src/scenario/model-of.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import {
  checkAttempts,
  checkEverythingReturned,
  checkFigures,
  checkMoment,
  checkTimeOrder,
} from '../support/invariants.js';
import { job, play } from '../support/jobs.js';
import { randomScenario, randomStream } from '../support/random-scenario.js';

// FUZZ_SEED and FUZZ_RUNS make a longer hunt of it.
const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) };
const NO_TIMEOUT = 0;

it(
  'any job ends, with every invariant kept on the way',
  () => {
    const property = fc.property(randomScenario, (written) => {
      const rows = { task: [], event: [], sample: [] };
      const observer = Object.fromEntries(
        Object.entries(rows).map(([kind, list]) => [kind, (row) => list.push({ ...row })]),
      );
      const run = new Run(planModel(modelOf(scenarioSchema.parse(written))), observer);
      // A deadlock throws here.
      while (!run.advance(7)) {
        checkMoment(run);
        // Joining with rows that are whole lists can make hundreds of terabytes.
        fc.pre(rows.event.length < 50_000);
      }
      checkEverythingReturned(run);
      const result = run.summary();
      checkFigures([result, rows.task, rows.event]);
      checkAttempts(result, rows.task);
      checkTimeOrder(rows.task.map((row) => row.end_ms));
      for (const list of [rows.event, rows.sample]) checkTimeOrder(list.map((row) => row.time_ms));
    });
    fc.assert(property, options);
  },
  NO_TIMEOUT,
);

it(
  'any stream ends, with sound figures in the order of time',
  () => {
    const property = fc.property(randomStream, (written) => {
      const rows = { task: [], event: [], sample: [] };
      const observer = Object.fromEntries(
        Object.entries(rows).map(([kind, list]) => [kind, (row) => list.push({ ...row })]),
      );
      const run = new Run(planModel(modelOf(scenarioSchema.parse(written))), observer);
      while (!run.advance(500)) fc.pre(rows.event.length + rows.task.length < 20_000);
      checkFigures([run.summary(), rows.task, rows.event, rows.sample]);
      for (const list of [rows.event, rows.sample]) checkTimeOrder(list.map((row) => row.time_ms));
    });
    fc.assert(property, { ...options, numRuns: options.numRuns / 5 });
  },
  NO_TIMEOUT,
);

it(
  'the same seed gives the same bytes',
  () => {
    const property = fc.property(randomScenario, (written) => {
      const [first, second] = [written, structuredClone(written)].map(play);
      expect(JSON.stringify(second)).toBe(JSON.stringify(first));
    });
    fc.assert(property, { ...options, numRuns: 25 });
  },
  NO_TIMEOUT,
);

it('another seed gives other draws', () => {
  const stages = [{ read: { size: '10g', skew: { hot_keys: [0.1] } }, operators: ['sort'] }];
  const durations = [1, 2, 3].map(
    (seed) => play(job({ 'executor.cores': 4, 'sql.shuffle.partitions': 50 }, stages, { seed })).duration_ms,
  );
  expect(new Set(durations).size).toBe(3);
});

it(
  'rows are conserved through splits, shuffles and coalescing',
  () => {
    const skews = fc.constantFrom(
      {},
      { hot_keys: [0.5, 0.25] },
      { zipf: 1.1 },
      { tasks: 5, quantiles: [1, 2, 3, 4, 50] },
    );
    const shapes = fc.record({
      rows: fc.nat(1e7),
      files: fc.integer({ min: 1, max: 50 }),
      keys: fc.integer({ min: 1, max: 1e5 }),
      partitions: fc.integer({ min: 1, max: 300 }),
      skew: skews,
      salt: fc.integer({ min: 1, max: 9 }),
      isAdaptive: fc.boolean(),
    });
    const property = fc.property(shapes, ({ rows, files, keys, partitions, skew, salt, isAdaptive }) => {
      const stages = [
        { name: 'map', read: { files, rows, row_size: 50 } },
        { name: 'reduce', read: { stage: 'map', keys, skew, salt } },
      ];
      const result = play(job({ 'sql.shuffle.partitions': partitions, 'sql.adaptive.enabled': isAdaptive }, stages));
      const rowsOf = (stage) => result.attemptsOf(stage).reduce((total, task) => total + task.input_rows, 0);
      expect([rowsOf('map'), rowsOf('reduce')]).toEqual([rows, rows]);
    });
    fc.assert(property, { ...options, numRuns: 60 });
  },
  NO_TIMEOUT,
);
