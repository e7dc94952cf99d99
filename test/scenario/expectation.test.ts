import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluateExpectation } from '../../src/analysis/expectations.js';
import { simulate } from '../../src/assess/simulate.js';
import { foldTrials } from '../../src/assess/trials.js';
import { InputError } from '../../src/input/input-error.js';
import { JOB_METRICS, STAGE_METRICS } from '../../src/model/metrics.js';
import { GIB } from '../../src/quantities/units.js';
import { expectationsOf, parseExpectationText } from '../../src/scenario/expectation.js';
import { parseScenario } from '../../src/scenario/parse.js';
import { refusal, wordsOf } from './refusal.js';

const run = {
  outcome: 'retried',
  failure: null,
  duration_ms: 60_000,
  disk_spilled_bytes: 2 * GIB,
  task_gc_ms: 5,
  task_run_ms: 100,
  headroom: 1.5,
  stages: [{ stage: 'a.b', max_task_ms: 1000 }],
};
const evaluate = (text, base) => evaluateExpectation(parseExpectationText(text), run, base);

test.each([
  ['outcome = ok', false],
  ['outcome not failed', true],
  ['outcome: RETRIED', true],
  ['failure none', true],
  ['duration_ms < 1min', false],
  ['duration_ms<=1min', true],
  ['duration_ms at most 60 s', true],
  ['duration_ms more than 1min', false],
  ['disk_spilled_bytes >= 2 GB', true],
  ['disk_spilled_bytes == 0', false],
  ['gc_share under 6%', true],
  ['headroom at least 1.5x', true],
  ['stages.a.b.max_task_ms > 999', true],
])('%s is %s', (text, holds) => {
  expect(evaluate(text).holds).toBe(holds);
});

test("a multiple is one of the base run's figure", () => {
  expect(evaluate('duration_ms < 0.5x', { ...run, duration_ms: 180_000 })).toMatchObject({
    holds: true,
    expected_text: '< 0.5x (90 s)',
    seen_text: '60 s',
  });
  expect(evaluate('duration_ms < 0.5x', { ...run, duration_ms: 120_000 }).holds).toBe(false);
});

test.each([
  ['duration < 5s', 'Did you mean duration_ms?'],
  ['duration_ms < 5g', 'not a valid bound'],
  ['duration_ms', 'NAME OP VALUE'],
  ['outcome < ok', 'cannot be'],
  ['failure_chance < 5', '10%'],
  ['max_task_ms < 1s', 'stages.NAME.max_task_ms'],
  ['stages.c.tasks = 1', 'No stage is named c'],
  ['duration_ms < 2x', 'no other run to compare'],
  ['failure_chance = 0', 'not measured'],
  ['constructor = 1', 'not a figure'],
])('%s is an error, never a pass', (text, words) => {
  expect(wordsOf(refusal(() => evaluate(text)))).toContain(words);
});

test('of a list, all bounds must hold, or one of the words', () => {
  const scenario = parseScenario(`
stages: [{ name: a.b, read: { size: 1g }, expect: { max_task_ms: 1s } }]
expect: { outcome: [ok, retried], failure: null, duration_ms: [at least 1s, < 2s] }`);
  const verdicts = expectationsOf(scenario).map((expectation) => evaluateExpectation(expectation, run));
  expect(verdicts.map(({ name, holds }) => [name, holds])).toEqual([
    ['outcome', true],
    ['failure', true],
    ['duration_ms', true],
    ['duration_ms', false],
    ['stages.a.b.max_task_ms', true],
  ]);
});

test('every metric that can be named is one that a run reports', () => {
  const result = simulate(
    parseScenario('cluster: { nodes: 1, node_price: 1 }\nstream: { trigger: 1h }\nstages: [{ read: { size: 1m } }]'),
  );
  expect(Object.keys(JOB_METRICS).filter((name) => !(name in { ...result, ...result.stream }))).toEqual([
    'gc_share',
    'failure_chance',
    'headroom',
    'survives',
  ]);
  expect(Object.keys(STAGE_METRICS).filter((name) => !(name in result.stages[0]))).toEqual(['gc_share']);
});

test('any text gives an expectation or an InputError', () => {
  const bound = fc.stringMatching(/^ ?([<>=!]{0,3}|at least|not) ?[-\d.e,]{0,6} ?(g|x|%|min|ok|none)?$/);
  const named = fc
    .tuple(fc.constantFrom(...Object.keys(JOB_METRICS)), fc.oneof(bound, fc.string()))
    .map((parts) => parts.join(' '));
  const property = fc.property(fc.oneof(named, fc.string()), (text) => {
    try {
      const { value } = parseExpectationText(text);
      return Array.isArray(value) ? value.length === 1 : value >= 0 && value < Infinity;
    } catch (error) {
      return error instanceof InputError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('trials count failures, and take ranges from the runs that finished', () => {
  const runs = [
    ['ok', 30],
    ['failed', 1],
    ['retried', 50],
    ['ok', 20],
  ].map(([outcome, ms]) => ({ outcome, duration_ms: ms }));
  expect(foldTrials(runs)).toMatchObject({
    trials: 4,
    failure_chance: 0.25,
    retry_chance: 0.25,
    ranges: { duration_ms: { min: 20, median: 30, max: 50 } },
  });
});
