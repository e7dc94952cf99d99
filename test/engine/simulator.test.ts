import fc from 'fast-check';
import { expect, test } from 'vitest';
import { activity } from '../../src/engine/activity.js';
import { resultOf, simulateModel } from '../../src/engine/simulate.js';
import { Simulator } from '../../src/engine/simulator.js';
import { withUnknown } from '../../src/model/unknowns/unknowns.js';
import { modelOf } from '../../src/scenario/model-of.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { job } from '../support/jobs.js';
import { randomScenario } from '../support/random-scenario.js';

const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 80) };

const between = (min, max) => fc.double({ min, max, noNaN: true });
const residentValues = fc.record(
  {
    heap_overshoot: between(0, 1),
    touched_heap_factor: between(0.25, 16),
    sampled_native: between(0, 5e8),
    resident_factor: between(0.3, 1.3),
  },
  { requiredKeys: [] },
);
const withValues = (model, values) =>
  Object.entries(values).reduce((changed, [name, value]) => withUnknown(changed, { name, value }), model);

/** The result, and how many runs were played for it. */
function counted(simulator, model) {
  const before = activity.simulations;
  return [resultOf(simulator.start(model)), activity.simulations - before];
}

test('a run under other resident memory is, byte for byte, the one that would be played', () => {
  let reused = 0;
  const property = fc.property(
    randomScenario,
    fc.array(residentValues, { minLength: 3, maxLength: 3 }),
    (written, all) => {
      const [given, simulator] = [modelOf(scenarioSchema.parse(written)), new Simulator()];
      for (const model of all.map((values) => withValues(given, values))) {
        const isKilled = simulator.known(model) === 'killed';
        const [result, played] = counted(simulator, model);
        expect(JSON.stringify(result)).toBe(JSON.stringify(simulateModel(model)));
        if (isKilled) expect(result.outcome).not.toBe('ok');
        reused += 1 - played;
      }
    },
  );
  fc.assert(property, options);
  expect(reused).toBeGreaterThan(options.numRuns / 4);
});

test('only a what-if that changes the course of the run is played', () => {
  const conf = { 'executor.memory': '2g', 'executor.cores': 2 };
  const model = modelOf(
    scenarioSchema.parse({
      ...job(conf, [{ read: { size: '4g' }, operators: ['sort'] }]),
      cluster: { manager: 'yarn' },
    }),
  );
  const simulator = new Simulator();
  const whatIfs = [
    model,
    withUnknown(model, { name: 'heap_per_task', max: 1e9 }),
    withValues(model, { resident_factor: 0.5 }),
    withValues(model, { resident_factor: 10 }),
    withValues(model, { heap_per_task: 1e8 }),
    { ...model, seed: 1 },
    { ...model, job: { ...model.job, scale: 2 } },
    { ...model, setup: { ...model.setup, java: 8 } },
  ];
  const runs = whatIfs.map((whatIf) => counted(simulator, whatIf));
  expect(runs.map(([, played]) => played)).toEqual([1, 0, 0, 1, 1, 1, 1, 1]);
  expect(runs[2][0].peak_container_bytes).toBeCloseTo(runs[0][0].peak_container_bytes / 2, -1);
  expect(runs[3][0].failure).toBe('container_killed');
});
