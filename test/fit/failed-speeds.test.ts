import { expect, test } from 'vitest';
import { fitScenario } from '../../src/analysis/fit-input.js';
import { simulate } from '../../src/assess/simulate.js';
import { parseScenario } from '../../src/scenario/parse.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';

/** The task time of the whole stage on a heap that holds its hot key, which has 96% of the rows. */
function curedRunMs(observed) {
  const scenario = parseScenario(`
conf: { spark.executor.memory: 1g, spark.executor.cores: 2, spark.sql.shuffle.partitions: 4, spark.sql.adaptive.enabled: false }
stages:
  - read: { rows: 20000000, keys: 100000, skew: { hot_keys: [96%], at: [3], tasks: 4 } }
    operators: [collect_list]
    observed: { failure: heap_oom, tasks: 3, failed_tasks: 4, healthy_share: 0.03, healthy_gc_ms: 0, ${observed} }
`);
  return simulate(applyOverrides(fitScenario(scenario), { conf: { 'spark.executor.memory': '31g' } })).task_run_ms;
}

test('the small tasks that finished beside a hot one give the speed of their own rows', () => {
  // 3% of the rows took 6 s, so all take at most 200 s. Compilation takes up to 80% of the 6 s, and is done once.
  const ms = curedRunMs('healthy_run_ms: 6s');
  expect(ms).toBeGreaterThan(0.1 * 200_000);
  expect(ms).toBeLessThan(200_000);
});

test('the time of an executor that was collecting garbage does not count', () => {
  expect(curedRunMs('healthy_run_ms: 6s, task_run_ms: 900s, task_gc_ms: 800s')).toBe(curedRunMs('healthy_run_ms: 6s'));
});

test('a stage that soon failed cannot have been slow', () => {
  expect(curedRunMs('healthy_run_ms: 60s, duration_ms: 70s')).toBeLessThan(curedRunMs('healthy_run_ms: 60s') / 4);
});
