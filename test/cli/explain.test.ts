import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { GIB } from '../support/jobs.js';
import { LOG, workspace } from './workspace.js';

const fixture = (name) => resolve('test/fixtures/faults/errors', name);
const PASTED = readFileSync(fixture('pasted.txt'), 'utf8');

test('a kill with its submit line is laid out, and its changes are simulated', async () => {
  const found = await workspace().json(['explain', fixture('pasted.txt'), '--properties-file', fixture('submit.sh')]);
  // 8g and a tenth of that, which YARN rounds up to 9 GiB.
  expect(found).toMatchObject({
    failure: 'container_killed',
    stage: 12,
    task: 17,
    layout: { container_bytes: 9 * GIB },
  });
  expect(found.remedies[0]).toMatchObject({ verdict: 'cures', flags: expect.stringContaining('memoryOverhead=') });
  expect(found.next_steps.at(-1)).toContain('event log');
});

test('without the settings, nothing is laid out or said to cure', async () => {
  const { layout, remedies, next_steps } = await workspace().json(['explain', fixture('pasted.txt')]);
  expect(layout).toBeNull();
  expect(new Set(remedies.map(({ verdict }) => verdict))).toEqual(new Set([null]));
  expect(next_steps[0]).toContain('--properties-file');
});

test('settings that are not those of the killed container are not trusted', async () => {
  const { stdout } = await workspace().spillway(['explain', fixture('pasted.txt'), '-c', 'spark.executor.memory=2g']);
  expect(stdout.replaceAll('\n', ' ')).toContain('which is not the one in the message');
  expect(stdout).not.toContain('cures');
});

// The lines of a real driver's log that tell of its tasks. Two thirds of the job's rows have one key.
test("Spark 4's JSON log of a hot key in collect_list", async () => {
  const found = await workspace().json(['explain', fixture('driver.jsonl')]);
  expect(found).toMatchObject({
    failure: 'heap_oom',
    cause: { name: 'heap' },
    ending: { name: 'executor_stopping' },
    stage: 2,
    died: 'one_task',
    operator: 'collect_list',
    layout: { heap_bytes: GIB, task_slots: 2 },
  });
  expect(found.remedies[0]).toMatchObject({ flags: '--conf spark.executor.memory=2g', verdict: null });
  expect(found.remedies.map(({ flags }) => flags).join()).not.toContain('partitions');
});

test('a text gives the same answer however it is saved or given', async () => {
  const saved = `\uFEFF${PASTED.replaceAll('\n', '\r\n')}`;
  const { json } = workspace({ 'a.txt': PASTED, 'b.txt': saved, 'c.gz': gzipSync(PASTED), 'logs/stderr': PASTED });
  const answers = await Promise.all([
    ...['a.txt', 'b.txt', 'c.gz', 'logs'].map((path) => json(['explain', path])),
    json(['explain', '-'], PASTED),
  ]);
  const [first, ...others] = answers.map((answer) => ({ ...answer, cause: { ...answer.cause, file: '' } }));
  expect(first.failure).toBe('container_killed');
  for (const other of others) expect(other).toEqual(first);
});

test.each([
  ['java.io.IOException: No space left on device', 'a local disk filled up'],
  ['Traceback (most recent call last):\n  File "job.py", line 3\nKeyError: "price"', 'the job threw an exception'],
])('%j is not of memory', async (text, words) => {
  const { spillway, json } = workspace({ 'error.txt': text });
  const { stdout, status } = await spillway(['explain', 'error.txt']);
  expect([status, stdout]).toEqual([0, expect.stringContaining('not a failure of executor or driver memory')]);
  expect(stdout).toContain(words);
  expect(await json(['explain', 'error.txt'])).toMatchObject({ failure: null, remedies: [] });
});

test.each([
  [4, ['setting', 'code']],
  // 1.1 GiB for each two of 2,000 tasks are 1.1 TiB.
  [2000, ['code']],
])('a higher limit on the results of %d tasks is offered only if a driver could hold them', async (tasks, changes) => {
  const log = `INFO DAGScheduler: Submitting ${tasks} missing tasks from ResultStage 2 (collect)
ERROR TaskSetManager: Total size of serialized results of 2 tasks (1.1 GiB) is bigger than spark.driver.maxResultSize (1024.0 MiB)`;
  const { remedies } = await workspace({ log }).json(['explain', 'log', '-c', 'spark.driver.memory=1g']);
  expect(remedies.map(({ change }) => change)).toEqual(changes);
});

test('a text with no error is said to have none', async () => {
  const { stdout } = await workspace({ 'log.txt': 'INFO SparkContext: Started\n' }).spillway(['explain', 'log.txt']);
  expect(stdout).toContain('has no error');
});

test("a log's escape codes do not reach the terminal", async () => {
  const text = 'java.lang.OutOfMemoryError: Java heap space \u001b]0;title\u0007';
  const { stdout } = await workspace({ 'log.txt': text }).spillway(['explain', 'log.txt']);
  expect(stdout).toContain('Java heap space');
  expect(stdout).not.toContain('\u001b');
});

test.each([
  [['run', fixture('pasted.txt')], 'spillway explain'],
  [['run', fixture('driver.jsonl')], 'spillway explain'],
  [['explain', LOG], 'spillway run'],
  [['explain', 'missing.txt'], 'missing.txt'],
])('%j is refused with what to do', async (args, words) => {
  expect(await workspace().spillway(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});
