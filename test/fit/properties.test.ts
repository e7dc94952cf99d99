import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitScenario } from '../../src/analysis/fit-input.js';
import { simulate } from '../../src/assess/simulate.js';
import { planModel } from '../../src/plan/planner.js';
import { modelOf } from '../../src/scenario/model-of.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { answerTo, withMoreMemory } from '../support/answers.js';
import { job } from '../support/jobs.js';
import { randomScenario } from '../support/random-scenario.js';

// FUZZ_SEED and FUZZ_RUNS make a longer hunt of it.
const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 40) };
const UNLIMITED = { timeout: 0 };

const failure = fc.constantFrom('heap_oom', 'container_killed', 'unable_to_acquire', 'direct_oom', 'driver_oom');
const observed = fc.record(
  { failure, task_run_ms: fc.constantFrom('3s', '9min'), memory_spilled_bytes: fc.constantFrom(0, '2g') },
  { requiredKeys: [], noNullPrototype: true },
);
const seen = (written, figures) => ({
  ...written,
  stages: written.stages.with(-1, { ...written.stages.at(-1), observed: figures }),
});

test('more data never gets the all-clear where less runs out of memory', UNLIMITED, async () => {
  const factor = fc.constantFrom(1.5, 4);
  const property = fc.asyncProperty(randomScenario, fc.option(failure), factor, async (written, kind, scale) => {
    const scenario = fitScenario(scenarioSchema.parse(kind ? seen(written, { failure: kind }) : written));
    fc.pre(kind !== null || simulate(scenario).outcome !== 'ok');
    expect(await answerTo(applyOverrides(scenario, { scale }))).not.toMatchObject({ outcome: 'ok', certainty: 'high' });
  });
  await fc.assert(property, options);
});

test('what survived a recording is never said for certain to fail with more memory', UNLIMITED, async () => {
  const property = fc.asyncProperty(randomScenario, fc.constantFrom(1.2, 2, 4), async (written, factor) => {
    const scenario = fitScenario(scenarioSchema.parse({ ...written, recorded: { outcome: 'ok' } }));
    fc.pre(simulate(scenario).outcome === 'ok');
    const { outcome, unknowns } = await answerTo(withMoreMemory(scenario, factor));
    if (outcome !== 'ok') expect(unknowns.map(({ kind }) => kind)).toContain('less_memory');
  });
  await fc.assert(property, options);
});

test('a job that only more memory fails is told so', async () => {
  // A block of 800 MiB is too large for the pools of 1g. Those of 1.5g keep it, and leave the next stage too little heap.
  const written = job(
    { 'executor.memory': '1g', 'memory.fraction': 0.99, 'task.maxFailures': 1 },
    [
      {
        name: 'fill',
        read: { size: '800m' },
        operators: [{ cache: { name: 'rows', level: 'MEMORY_ONLY', size: '800m' } }],
      },
      { after: ['fill'], read: { size: '1m' }, operators: [{ user_code: { heap_per_task: '750m' } }] },
    ],
    { recorded: { outcome: 'ok' } },
  );
  const answer = await answerTo(withMoreMemory(fitScenario(scenarioSchema.parse(written)), 1.5));
  expect(answer).toMatchObject({ outcome: 'failed', certainty: 'low' });
  expect(answer.unknowns.map(({ kind }) => kind)).toContain('less_memory');
});

test('no fit changes a stated value, in the scenario or in what is simulated', UNLIMITED, () => {
  const recorded = fc.constantFrom(undefined, { outcome: 'ok' });
  const property = fc.property(randomScenario, observed, recorded, (written, figures, recorded) => {
    const stated = scenarioSchema.parse({ ...seen(written, figures), ...(recorded && { recorded }) });
    const { fit, ...rest } = fitScenario(structuredClone(stated));
    expect(rest).toEqual(stated);
    const simulated = planModel(modelOf({ ...rest, fit })).setup;
    expect(simulated.conf).toEqual(stated.conf);
    expect(simulated.cluster).toEqual(stated.cluster);
  });
  fc.assert(property, options);
});
