import fc from 'fast-check';
import { expect, test } from 'vitest';
import { areSettled, luckOf } from '../../src/analysis/tune/seeds.js';
import { nearLimits } from '../../src/assess/margins.js';
import { layoutOf, parseScenario, simulate, tune } from '../../src/index.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { randomScenario } from '../support/random-scenario.js';

const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 30) };

const runs = (peaks, { limit = 'heap', mayDiffer = false, firstSeeds = 3 } = {}) =>
  peaks.map((peak) => ({ margins: [{ limit, peak, allowed: 1000 }], mayDiffer, firstSeeds }));

test('seeds are settled where a limit is over twenty times as far off as their peaks are apart', () => {
  expect(areSettled(runs([500, 510, 520]), 0)).toBe(true);
  expect(areSettled(runs([500, 510, 525]), 0)).toBe(false);
  expect(areSettled(runs([500, 510, 520]), 100)).toBe(false);
  expect(areSettled(runs([1, 1, 1], { limit: 'execution' }), 0)).toBe(false);
});

test('a job that may race gets all its seeds, unless it is large and its peaks stay', () => {
  expect(areSettled(runs(Array(10).fill(950), { mayDiffer: true, firstSeeds: 10 }), 0)).toBe(false);
  expect(areSettled(runs([950, 950, 950], { mayDiffer: true }), 0)).toBe(true);
  expect(areSettled(runs([950, 950, 955], { mayDiffer: true }), 0)).toBe(false);
});

test('no seed that is left out would have failed', () => {
  let settled = 0;
  const property = fc.property(randomScenario, (written) => {
    const scenario = scenarioSchema.parse(written);
    const under = (from, count) => Array.from({ length: count }, (_, at) => simulate({ ...scenario, seed: from + at }));
    const luck = (run) => luckOf(run, nearLimits(run, layoutOf(scenario)).length > 0);
    const first = under(0, luck(under(0, 1)[0]).firstSeeds);
    if (first.some(({ failure }) => failure) || !areSettled(first.map(luck), 0)) return;
    settled++;
    expect(under(first.length, 20 - first.length).filter(({ failure }) => failure)).toEqual([]);
  });
  fc.assert(property, options);
  expect(settled).toBeGreaterThan(0);
}, 0);

test('a job far from every limit takes three seeds at each size, and as many as --trials asks for', async () => {
  const scenario = parseScenario(`
conf: { spark.executor.memory: 4g, spark.executor.instances: 1, spark.sql.shuffle.partitions: 8 }
stages: [{ read: { size: 100m }, operators: [sort] }]`);
  const seedsOf = async (more) => {
    const seeds = new Set();
    function* runMany(scenarios) {
      for (const one of scenarios) {
        seeds.add(one.seed ?? 0);
        yield simulate(one);
      }
    }
    await tune(scenario, { runMany, ...more });
    return seeds.size;
  };
  expect([await seedsOf({}), await seedsOf({ trials: 20 })]).toEqual([3, 20]);
});
