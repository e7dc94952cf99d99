import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { logOf } from '../audit/logs.js';
import { SORT, workspace } from '../cli/workspace.js';

const logAt = (run) => resolve(`accuracy/ordinary/runs/${run}.zstd`);
const [MAIN, BRANCH] = [logAt('haul/base'), logAt('haul_hot/base')];

test('the terminal, the JSON, the comment and the page lead with one sentence', async () => {
  const { spillway, json, read, list } = workspace();
  const diff = await json(['diff', MAIN, BRANCH]);
  expect(list()).toEqual([]);
  const { stdout, status } = await spillway(['diff', MAIN, BRANCH, '--markdown', 'comment.md']);
  expect([status, stdout.split('\n\n')[0].replaceAll('\n', ' ')]).toEqual([0, diff.verdict]);
  expect(stdout).toMatch(/shuffle read +shuffle write/);
  expect(list('results/diff').filter((name) => !name.startsWith('.'))).toEqual(['diff.json', 'diff.md', 'report.html']);
  expect(JSON.parse(read('results/diff/diff.json'))).toEqual(diff);
  expect(read('comment.md').split('\n')[1]).toBe(`**${diff.verdict}**`);
  expect(await json(['diff', MAIN, BRANCH, '--jobs', '1'])).toEqual(diff);
});

test('names are shown only when asked for, and stay text in a comment', async () => {
  const marked = (await logOf('haul_hot/base', 'depot.py')).replaceAll('senders', '<b>@all');
  const { spillway, read } = workspace({ marked });
  expect((await spillway(['diff', MAIN, BRANCH, '--json'])).stdout).not.toMatch(/sender|parcels|depot/);
  await spillway(['diff', MAIN, 'marked', '--keep-names', '--markdown', 'comment.md']);
  expect(read('comment.md')).toContain('\\<b\\>@&#8203;all');
});

test('--scale may name a table that only one branch reads', async () => {
  const { json, spillway } = workspace();
  const diff = await json(['diff', MAIN, BRANCH, '--scale', 'senders=4']);
  const sent = diff.stages.map(({ after }) => Math.round((after?.shuffle_write_bytes ?? 0) / 2 ** 20));
  // The log counts 48.3 MiB.
  expect([diff.is_predicted, sent]).toEqual([true, expect.arrayContaining([193])]);
  expect((await spillway(['diff', MAIN, BRANCH, '--scale', 'sendrs=4'])).stderr).toContain(
    'no table that is named sendrs',
  );
});

test("an imported file stands for its log, with or without names, and a file's own changes are left out aloud", async () => {
  const { json, spillway } = workspace({ 'edited.yaml': 'extends: main.yaml\nscale: 3' });
  await spillway(['import', MAIN, '--out', 'main.yaml']);
  const brief = ({ stages, causes, notes }) => [stages.map(({ change }) => change), causes[0].cause, notes];
  const other = logAt('haul_dedup/base');
  expect(brief(await json(['diff', 'main.yaml', other]))).toEqual(brief(await json(['diff', MAIN, other])));
  const diff = await json(['diff', 'main.yaml', 'edited.yaml']);
  expect([diff.tables, diff.notes]).toEqual([
    [],
    [expect.stringContaining('edited.yaml is compared as it was recorded')],
  ]);
});

test.each([
  [['job.yaml', MAIN], 'diff compares two recorded runs'],
  [[MAIN, logAt('star/base')], 'runs of two jobs'],
  [[MAIN, 'stream'], 'This is a stream'],
  [[MAIN], 'diff needs BEFORE AFTER'],
])('%j is refused', async (operands, message) => {
  const { spillway, list } = workspace({ 'job.yaml': SORT, stream: readFileSync(logAt('wallet_totals/base')) });
  expect(await spillway(['diff', ...operands])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(list()).toEqual(['job.yaml', 'stream']);
});
