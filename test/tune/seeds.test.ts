import { expect, test } from 'vitest';
import { areSettled } from '../../src/analysis/tune/seeds.js';
import { parseExpectationText, parseScenario, simulate, tune } from '../../src/index.js';

/** How many seeds the search of a job with these operators runs. */
async function seedsOf(read, operators, options = {}) {
  const scenario = parseScenario(`
cluster: { manager: standalone }
conf: { spark.executor.memory: 2g, spark.executor.instances: 1, spark.sql.shuffle.partitions: 8, spark.sql.adaptive.enabled: false }
stages: [{ read: ${read}, operators: [${operators}] }]`);
  const seeds = new Set();
  function* runMany(scenarios) {
    for (const one of scenarios) {
      seeds.add(one.seed ?? 0);
      yield simulate(one);
    }
  }
  await tune(scenario, { runMany, ...options });
  return seeds.size;
}

test('a job far from every limit takes three seeds', async () => {
  expect(await seedsOf('{ size: 1m }', 'sort')).toBe(3);
});

test('it takes all where their number is asked for, or a figure is expected', async () => {
  expect(await seedsOf('{ size: 1m }', 'sort', { trials: 20 })).toBe(20);
  expect(await seedsOf('{ size: 1m }', 'sort', { expect: [parseExpectationText('disk_spilled_bytes = 0')] })).toBe(20);
});

test('so does a job that may race, as one with a hash table does', async () => {
  expect(await seedsOf('[{ size: 100m }, { size: 50m }]', 'shuffled_hash_join')).toBe(20);
});

test('seeds are settled where each limit is over twenty times as far off as their peaks are apart', () => {
  const runs = (...peaks) => peaks.map((peak) => ({ margins: [{ limit: 'heap', peak, allowed: 1000 }], isCalm: true }));
  expect(areSettled(runs(500, 510, 520), 0)).toBe(true);
  expect(areSettled(runs(500, 510, 525), 0)).toBe(false);
  expect(areSettled(runs(500, 510, 520), 100)).toBe(false);
});
