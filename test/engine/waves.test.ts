import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createSimulation, simulate } from '../../src/assess/simulate.js';
import { WAVE_ERROR } from '../../src/calibration/waves.js';
import { resultOf } from '../../src/engine/simulate.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { job, MIB } from '../support/jobs.js';
import { largeScenario } from '../support/random-scenario.js';

// FUZZ_SEED and FUZZ_RUNS make a longer hunt of it.
const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 16) };
const TASKS = 60_000;
/** A random job that takes more events even with its waves skipped is too slow to play in full. */
const MAX_EVENTS = 150_000;

const inFull = (scenario) => simulate({ ...scenario, full: true });

function withWaves(scenario) {
  const simulation = createSimulation(scenario);
  return { ...resultOf(simulation), skipped: simulation.skippedTasks };
}

const large = (stages, settings = {}, rest = {}) =>
  scenarioSchema.parse(
    job(
      {
        'executor.instances': 20,
        'executor.cores': 2,
        'executor.memory': '2g',
        'driver.memory': '8g',
        'driver.maxResultSize': 0,
        'sql.shuffle.partitions': TASKS,
        ...settings,
      },
      stages,
      rest,
    ),
  );
const input = (more = {}) => ({ rows: TASKS * 100_000, row_size: 100, ...more });

/** The bounds that docs/contributing/speed.md states. */
function expectWithinBounds(run, full) {
  const expectNear = (figure, share, negligible = 0) =>
    expect(Math.abs(run[figure] - full[figure]), figure).toBeLessThanOrEqual(share * full[figure] + negligible);
  expect(run.failure).toBe(full.failure);
  // From the first failure on, the least difference in timing decides who else is hit, and whether retries save the job.
  if (full.outcome !== 'ok') return;
  expect(run.tasks).toBe(full.tasks);
  for (const figure of ['duration_ms', 'memory_gb_hours', 'peak_container_bytes'])
    expectNear(figure, WAVE_ERROR.timeAndMemory);
  for (const figure of ['memory_spilled_bytes', 'disk_spilled_bytes'])
    expectNear(figure, WAVE_ERROR.spill, WAVE_ERROR.spillOfInput * full.stages[0].input_bytes);
  for (const figure of ['task_run_ms', 'task_gc_ms']) expectNear(figure, 0, WAVE_ERROR.taskTime * full.task_run_ms);
  // Where tasks race for the pool, the most that one of them ever gets is a matter of chance.
  if (full.memory_spilled_bytes === 0) expectNear('peak_task_execution_bytes', 0.1);
  for (const [index, { limit, used_share: share }] of full.margins.entries())
    expect(Math.abs(run.margins[index].used_share - share), limit).toBeLessThanOrEqual(0.15);
}

test('a run that skips like waves meets the failure of the full one, or none, with its figures within their bounds', {
  tags: 'slow',
  timeout: 0,
}, () => {
  let skipping = 0;
  const property = fc.property(largeScenario, (written) => {
    const scenario = scenarioSchema.parse(written);
    const simulation = createSimulation(scenario);
    if (!simulation.advance(MAX_EVENTS) || simulation.skippedTasks === 0) return;
    skipping++;
    expectWithinBounds(simulation.summary(), inFull(scenario));
  });
  fc.assert(property, { ...options, endOnFailure: true });
  expect(skipping).toBeGreaterThan(options.numRuns / 4);
});

test('most of a large stage is skipped, its result says so, and the next stage gets all its rows', () => {
  const run = withWaves(
    large([
      { read: input({ splits: TASKS }), operators: [{ transform: { keep: 0.5 } }] },
      { read: { stage: 0, partitions: 7 } },
    ]),
  );
  expect(run.skipped).toBeGreaterThan(0.9 * TASKS);
  expect(run.assumptions).toContainEqual({ text: expect.stringContaining('counted from like ones'), stages: ['0'] });
  expect(run.stages.map(({ tasks, input_rows: rows }) => [tasks, rows])).toEqual([
    [TASKS, TASKS * 100_000],
    [7, TASKS * 50_000],
  ]);
});

test('a job of 50,000 tasks is played in full', () => {
  const scenario = large([{ read: input() }], { 'sql.shuffle.partitions': 50_000 });
  expect(withWaves(scenario)).toEqual({ ...inFull(scenario), skipped: 0 });
});

describe('what decides the outcome is not skipped', () => {
  const cases = {
    'a hot key late in the stage': [
      'heap_oom',
      large([{ read: input({ skew: { hot_keys: [0.01], at: [55_000], tasks: TASKS } }), operators: ['group_by_key'] }]),
    ],
    'results that add up on the driver': [
      'result_too_large',
      large([{ read: input({ rows: TASKS * 1000 }), operators: ['collect'] }], { 'driver.maxResultSize': '2g' }),
    ],
    'a leak': [
      'container_killed',
      large(
        [{ read: input(), operators: [{ user_code: { native_leak_per_task: MIB / 2 } }] }],
        {},
        { cluster: { manager: 'kubernetes' } },
      ),
    ],
  };
  test.each(Object.entries(cases))('%s', (_name, [failure, scenario]) => {
    const [run, full] = [withWaves(scenario), inFull(scenario)];
    expect([run.failure, full.failure]).toEqual([failure, failure]);
    expect(run.failure_report.time_ms / full.failure_report.time_ms).toBeCloseTo(1, 1);
  });

  test('tasks whose peaks together would come close to a limit', () => {
    // Two of 900 MiB take over 90% of what a heap of 2 GiB can hold.
    const run = withWaves(large([{ read: input(), operators: [{ user_code: { heap_per_task: '900m' } }] }]));
    expect([run.outcome, run.skipped]).toEqual(['ok', 0]);
  });

  test('tasks that build a broadcast again, as storage has no room for it', () => {
    const stages = [{ read: input(), operators: [{ broadcast: { size: '200m' } }] }];
    expect(withWaves(large(stages)).skipped).toBeGreaterThan(0);
    expect(withWaves(large(stages, { 'memory.fraction': 0.05 })).skipped).toBe(0);
  });

  test('tasks that spill more or less as they meet in the pool', () => {
    // The pool has 1,049 MiB. One task of 600 MiB fits alone, and one of 3 GiB never does.
    const sorting = (megabytes) => large([{ read: { size: `${megabytes * TASKS}m` }, operators: ['sort'] }]);
    expect(withWaves(sorting(600)).skipped).toBe(0);
    expect(withWaves(sorting(3072)).skipped).toBeGreaterThan(0);
  });

  test('a straggler that outlasts the rest', () => {
    const run = withWaves(large([{ read: input(), stragglers: [{ task: TASKS / 2, of: TASKS, extra: '10h' }] }]));
    expect(run.skipped).toBeGreaterThan(TASKS / 2);
    expect(run.duration_ms).toBeGreaterThan(10 * 3_600_000);
  });
});

test('unlike tasks meet on one executor no more often than by chance', () => {
  // Each of 12 keys takes 1.2 GiB of a heap of 2 GiB for a long time, so two on one of 200 executors fail it.
  const stages = [
    {
      read: { rows: 4 * TASKS * 1000, row_size: 100, skew: { hot_keys: Array(12).fill(0.002) } },
      operators: [{ user_code: { heap_per_row: 2600, time_per_row: '200us' } }],
    },
  ];
  const scenario = large(stages, { 'executor.instances': 200, 'sql.shuffle.partitions': 4 * TASKS });
  const runs = Array.from({ length: 12 }, (_, seed) => withWaves({ ...scenario, seed }));
  expect(runs.every(({ skipped }) => skipped > 0)).toBe(true);
  // Of 66 pairs, each shares an executor with a chance of at most 1 in 200: some 3 of the 12 runs have one.
  expect(runs.filter(({ outcome }) => outcome !== 'ok').length).toBeLessThanOrEqual(6);
});

test('stages beside each other and executors that come late stay within the bounds', () => {
  const stages = [
    { read: input({ splits: 30_000 }) },
    { read: input({ splits: 30_000 }), after: [] },
    { read: [{ stage: 0 }, { stage: 1 }], operators: ['sort_merge_join'] },
  ];
  const scenario = large(stages, { 'dynamicAllocation.enabled': true, 'dynamicAllocation.maxExecutors': 60 });
  const run = withWaves(scenario);
  expect(run.skipped).toBeGreaterThan(TASKS);
  expectWithinBounds(run, inFull(scenario));
});
