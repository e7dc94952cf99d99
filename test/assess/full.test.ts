import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { expectationsFor, judge } from '../../src/analysis/check/judge.js';
import { Runner } from '../../src/assess/runner.js';
import { InputError, loadInput, simulate } from '../../src/index.js';
import { parseExpectationText } from '../../src/scenario/expectation.js';
import { workspace } from '../cli/workspace.js';

const JOB = resolve('test/assess/like-waves.json');
const TASKS = 60_000;

test('files change no figure of a large job, and --full gives every task its row', { tags: 'slow' }, async () => {
  const { json, read } = workspace();
  const run = (...flags) => json(['run', JOB, '--no-remedies', ...flags]);
  const rowsIn = (folder) => read(`${folder}/tasks.csv`).trimEnd().split('\n').length - 1;
  const [plain, full] = [await run(), await run('--full')];
  expect(await run('--out', 'some')).toEqual(plain);
  expect(await run('--full', '--out', 'all')).toEqual(full);
  expect(plain.skipped_tasks).toBeGreaterThan(0);
  expect([rowsIn('some'), rowsIn('all'), full.skipped_tasks]).toEqual([TASKS - plain.skipped_tasks, TASKS, 0]);

  // A bound between the two figures is judged by the run that plays every task, and one far from both is not.
  const checkAt = async (operator, bound) =>
    (await json(['check', JOB, '--expect', `peak_container_bytes ${operator} ${Math.round(bound / 1024)}k`]))
      .results[0];
  const [fewer, all] = [plain, full].map((one) => one.peak_container_bytes);
  expect(all).not.toBe(fewer);
  expect(await checkAt(all > fewer ? '<' : '>', (fewer + all) / 2)).toMatchObject({
    status: 'failed',
    expectations: [{}, { seen: all }],
    figures: { peak_container_bytes: fewer },
  });
  expect(await checkAt('<', 2 * all)).toMatchObject({ status: 'passed', expectations: [{}, { seen: fewer }] });
});

test('a bound within the error of skipped waves is unsure where the job is too large to play in full', async () => {
  const { scenario } = await loadInput(JOB);
  const runner = Runner.on(([one]) => {
    if (one.full) throw new InputError('It is past a limit.');
    return [simulate(one)];
  });
  const { duration_ms: durationMs } = await runner.run(scenario);
  const judgedAt = (factor) => {
    const bound = parseExpectationText(`duration_ms < ${Math.round(factor * durationMs)}ms`);
    return judge(scenario, expectationsFor(scenario, [bound]), { runner });
  };
  expect(await judgedAt(1.001)).toMatchObject({ status: 'unsure', unknowns: [{ kind: 'skipped_waves' }] });
  expect(await judgedAt(2)).toMatchObject({ status: 'passed', unknowns: [] });
});
