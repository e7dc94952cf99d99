import { copyFileSync, mkdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outlookOf } from '../../src/analysis/audit/outlook.js';
import { costOf } from '../../src/analysis/cost.js';
import { toArray } from '../../src/assess/in-order.js';
import { Runner } from '../../src/assess/runner.js';
import { applyOverrides, checkInputs, loadInput, planSweep, runScenario, sweepRows, tune } from '../../src/index.js';
import { pageScenario } from '../../src/node/page-scenario.js';
import { answer } from '../../src/report/worker/answer.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { workspace } from '../cli/workspace.js';
import { runMany } from '../support/jobs.js';
import { LOGS } from '../support/logs.js';
import { randomScenario } from '../support/random-scenario.js';

// FUZZ_SEED and FUZZ_RUNS make a longer hunt of it.
const optionsFor = (runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? runs),
  endOnFailure: true,
});

const verdictOf = (figures, certainty) => ({ outcome: figures.outcome, certainty, cost: costOf(figures) });

async function onPage(input, overrides) {
  const packedScenario = gzipSync(JSON.stringify(pageScenario(input))).toString('base64');
  const replies = [];
  await answer({ packedScenario, overrides }, (reply) => replies.push(reply), new AbortController().signal);
  return replies.filter(({ kind }) => kind === 'run').map(({ run }) => run.summary);
}

/** Asks one what-if by every route of the library. */
async function expectOneVerdict(input, overrides) {
  const scenario = applyOverrides(input, overrides);
  const { summary } = await runScenario(scenario, { remedies: false });
  const expected = verdictOf(summary, summary.certainty);

  const { summary: withFiles } = await runScenario(scenario, { out: workspace().path('out') });
  expect(verdictOf(withFiles, withFiles.certainty), 'with files and remedies').toEqual(expected);

  const { conf, ...others } = overrides;
  const axes = Object.entries(conf).map(([key, value]) => ({ key, values: [value] }));
  const [row] = await toArray(sweepRows(planSweep([input], axes, others), { runMany }));
  expect(verdictOf(row.figures, row.certainty), 'sweep').toEqual(expected);
  expect(row.chance?.failure_chance, 'sweep').toBe(summary.failure_chance);

  const [[checked]] = await toArray(
    checkInputs([{ file: 'a', job: 'a', load: async () => input }], { runMany, overrides }),
  );
  expect(verdictOf(checked.figures, checked.certainty), 'check').toEqual(expected);

  const shown = await onPage(input, overrides);
  expect(
    shown.map((one) => verdictOf(one, one.certainty)),
    'page',
  ).toEqual([expected, expected]);

  const outlook = await outlookOf(scenario, Runner.on(runMany));
  expect(outlook.confidence.certainty, 'audit').toBe(expected.certainty);
  if (expected.certainty === 'none') return expected;
  expect({ ...outlook.next, cost: outlook.tuning.today.cost }, 'audit').toMatchObject({
    outcome: expected.outcome,
    cost: expected.cost,
  });

  const { today } = await tune(scenario, { runMany, trials: 1, headroom: 1, runnersUp: false });
  expect({ outcome: today.summary.outcome, certainty: today.certainty, cost: today.cost }, 'tune').toEqual(expected);
  return expected;
}

const whatIf = fc.record({
  conf: fc.record({ 'spark.sql.shuffle.partitions': fc.constantFrom(1, 4, 30) }),
  scale: fc.constantFrom(0.5, 1, 3),
});

test('a what-if of a random job has one outcome, certainty and cost by every route', { tags: 'slow' }, async () => {
  const seen = new Set();
  const property = fc.asyncProperty(randomScenario, whatIf, async (written, overrides) => {
    const { outcome, certainty } = await expectOneVerdict(scenarioSchema.parse(written), overrides);
    seen.add(outcome).add(certainty);
  });
  await fc.assert(property, optionsFor(60));
  expect([...seen]).toEqual(expect.arrayContaining(['ok', 'failed', 'high', 'low']));
});

test('so has one of a recorded run', { tags: 'slow' }, async () => {
  const property = fc.asyncProperty(fc.constantFrom(...LOGS), whatIf, async (log, overrides) => {
    await expectOneVerdict((await loadInput(`accuracy/${log}`)).scenario, overrides);
  });
  await fc.assert(property, optionsFor(10));
});

test('the commands give one verdict on a log, and an audit claims the saving that `run` shows', async () => {
  const { json, path } = workspace();
  mkdirSync(path('logs'));
  copyFileSync('accuracy/ordinary/runs/star/base.zstd', path('logs/star.zstd'));
  const run = await json(['run', 'logs/star.zstd']);
  const expected = { outcome: run.outcome, certainty: run.certainty };
  expect(await json(['sweep', 'logs/star.zstd'])).toMatchObject([{ ...expected, resource_cost: run.resource_cost }]);
  const [checked] = (await json(['check', 'logs/star.zstd'])).results;
  expect(verdictOf(checked.figures, checked.certainty)).toEqual(verdictOf(run, run.certainty));
  const { today } = await json(['tune', 'logs/star.zstd']);
  expect(verdictOf(today.summary, today.certainty)).toEqual(verdictOf(run, run.certainty));
  expect(today.cost).toBeCloseTo(run.resource_cost, 8);

  const [job] = (await json(['audit', 'logs'])).jobs;
  expect(job).toMatchObject(expected);
  const flags = Object.entries(job.conf).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  const changed = await json(['run', 'logs/star.zstd', ...flags]);
  const saved = Math.max(0, 1 - changed.resource_cost / run.resource_cost);
  expect(job.saved_resource_cost / job.resource_cost).toBeCloseTo(saved, 2);
});

test('a setting that was not read is settled alike by --conf, an axis and a variant, at any value', async () => {
  const KEY = 'spark.sql.shuffle.partitions';
  const { json } = workspace({
    'submit.sh': `spark-sql --master yarn --executor-memory 2g --executor-cores 2 --conf ${KEY}=400 -f missing.sql\n`,
    'job.yaml': `conf_from: submit.sh
conf: { spark.sql.adaptive.enabled: false }
stages: [{ read: [{ size: 8g }, { size: 8g }], operators: [shuffled_hash_join] }]
variants: { stated: { conf: { ${KEY}: 400 } } }`,
  });
  const certainties = async (...args) => [await json(args)].flat().map(({ certainty }) => certainty);
  expect(await certainties('sweep', 'job.yaml')).toEqual(['low', 'high']);
  expect(await certainties('run', 'job.yaml', '-c', `${KEY}=400`)).toEqual(['high']);
  expect(await certainties('sweep', 'job.yaml', '--vary', `${KEY}=400`)).toEqual(['high']);
  expect(await certainties('run', 'job.yaml', '--properties-file', 'submit.sh')).toEqual(['low']);
});
