import { expect, test } from 'vitest';
import { seenFailureOf } from '../../src/assess/cure.js';
import { simulate } from '../../src/assess/simulate.js';
import { parseScenario } from '../../src/scenario/parse.js';

/** The second stage never started in the real run. Its table needs more than a driver of 1g. */
function isPassed(failure, driverMemory) {
  const scenario = parseScenario(`
conf: { spark.executor.memory: 16g, spark.driver.memory: ${driverMemory}, spark.driver.maxResultSize: 0 }
recorded: { outcome: failed, failure: ${failure} }
stages:
  - { name: seen, read: { splits: 2, size: 10m }, observed: { tasks: 2 } }
  - { name: later, read: { stage: seen }, operators: [{ broadcast_join: { size: 1g, hinted: true } }] }
`);
  return seenFailureOf(scenario).isPassedBy(simulate(scenario));
}

test("a driver's failure is not cured while the driver still fails before a later stage", () => {
  expect([isPassed('driver_oom', '1g'), isPassed('driver_oom', '16g')]).toEqual([false, true]);
});

test("an executor's failure is cured even where later work fails", () => {
  expect(isPassed('heap_oom', '1g')).toBe(true);
});
