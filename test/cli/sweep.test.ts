import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { numbersOf } from '../../src/analysis/sweep/shard.js';
import { formatCost, formatDuration } from '../../src/quantities/format.js';
import { HOT_KEY } from '../support/sweep-jobs.js';
import { SORT, workspace } from './workspace.js';

const PARTITIONS = 'spark.sql.shuffle.partitions';
const oneLine = (text) => text.replace(/\s+/g, ' ');
const rowsOf = (text) => parse(text, { columns: true });

test('each row is what run gives, and a refused combination is a row', async () => {
  const { json, read } = workspace({ 'job.yaml': SORT });
  const vary = [
    '--vary',
    'spark.executor.memory=256m,2g',
    '--vary',
    'spark.sql.adaptive.enabled=false',
    '--vary',
    'scale=1,2',
  ];
  const rows = await json(['sweep', 'job.yaml', ...vary, '--out', 'o']);
  expect(rows.map((row) => [row.point, row.scale, row.failure])).toEqual([
    [1, 1, 'cannot_start'],
    [2, 2, 'cannot_start'],
    [3, 1, null],
    [4, 2, null],
  ]);
  const run = await json(['run', 'job.yaml', '--conf', 'spark.executor.memory=2g', '--scale', '2', '--no-remedies']);
  expect(rows[3]).toMatchObject({ duration_ms: run.duration_ms, disk_spilled_bytes: run.disk_spilled_bytes });
  expect(read('o/sweep.csv').split('\n')[4]).toMatch(`4,job,2g,false,2,ok,,${run.duration_ms},`);
  expect(read('o/report.html')).toContain('<html');
});

test('with no --vary come the sweep block and then the variants, and names stay text', async () => {
  const text = `name: =a|b\n${SORT}sweep: { ${PARTITIONS}: 8..16:x2 }\nvariants: { "<i>": { scale: 2 } }`;
  const { spillway, read } = workspace({ 'job.yaml': text });
  await spillway(['sweep', 'job.yaml', '--out', 'o', '--markdown', 'c.md']);
  expect(rowsOf(read('o/sweep.csv')).map((row) => [row.scenario, row[PARTITIONS]])).toEqual([
    ["'=a|b", '8'],
    ["'=a|b", '16'],
    ["'=a|b/<i>", ''],
  ]);
  expect(read('c.md')).toContain('\\<i\\>');
  expect(read('c.md')).toContain('=a\\|b');
});

const bestLines = (text) => text.split('\n').filter((line) => /^(\| )?best/.test(line));
const SMALL = SORT.replace('4g', '100m');

test('memory that a job does not use is not best, in the terminal or in Markdown', async () => {
  // A task sorts 25 MiB, which fits in 2g as in 64g.
  const { spillway, read } = workspace({ 'job.yaml': SMALL });
  const { stdout } = await spillway(['sweep', 'job.yaml', '--vary', 'spark.executor.memory=64g,16g,2g', '--out', 'o']);
  for (const text of [stdout, read('o/sweep.md')]) expect(bestLines(text)).toEqual([expect.stringContaining(' 2g ')]);
});

test('where the present settings beat every row, the verdict says so', async () => {
  const vary = ['--vary', 'spark.executor.memory=32g,64g'];
  const { stdout } = await workspace({ 'job.yaml': SMALL }).spillway(['sweep', 'job.yaml', ...vary]);
  expect(oneLine(stdout)).toMatch(/^No row clearly beats the present settings\./);
});

test('files that extend one base share a table, and another job stands alone', async () => {
  const { spillway } = workspace({
    'base.yaml': SMALL,
    'other.yaml': SMALL.replace('100m', '1m'),
    'roomy.yaml': 'extends: base.yaml\nconf: { spark.executor.memory: 64g }',
    'sample.yaml': 'extends: base.yaml\nscale: 0.01',
  });
  const { stdout } = await spillway(['sweep', 'roomy.yaml', 'other.yaml', 'sample.yaml', 'base.yaml']);
  const [_all, sorts, other] = stdout.split(/\n\n(?=\w+: )/);
  expect(bestLines(sorts)).toEqual([expect.stringContaining('base')]);
  expect(oneLine(sorts)).toContain('One row reads more or less data than the present settings do, and is not ranked.');
  expect(sorts).not.toContain('other ');
  expect(other).toMatch(/^other: It finishes in an estimated [\d.]+ m?s\.$/m);
  expect(bestLines(other)).toEqual([]);
});

test('logs are compared only with those of the same job, and its sample is not best', async () => {
  const logs = ['dedup/base', 'churn/base', 'dedup/percent'].map((run) =>
    resolve(`accuracy/ordinary/runs/${run}.zstd`),
  );
  const { stdout } = await workspace().spillway(['sweep', ...logs]);
  const [_all, dedup, churn] = stdout.split(/\n\n(?=\S+: )/).map(oneLine);
  expect(dedup).toContain('No row is best, because the rows differ in how much data they read.');
  expect(churn).toContain('It finishes in');
});

test.each([
  ['a variant with less data', 'variants: { less: { scale: 0.5 } }', 'No row is best'],
  ['a variant with a smaller input', 'variants: { less: { set: { stages.sort.read.0.size: 50m } } }', 'No row is best'],
  ["an input's size", 'sweep: { stages.sort.read.0.size: [50m, 200m] }', 'No row is best'],
  ['a scale beside a variant', 'sweep: { scale: [1, 2] }\nvariants: { more: { scale: 3 } }', 'every scale up to 2.'],
])('%s is no choice', async (_name, block, verdict) => {
  const { stdout } = await workspace({ 'job.yaml': SMALL + block }).spillway(['sweep', 'job.yaml']);
  expect(stdout).toContain(verdict);
  expect(bestLines(stdout)).toEqual([]);
});

const cellsOf = (line) =>
  line
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.trim());

/** The first table of a Markdown text, as an object for each line. Of two `vs now`, the one of time stays. */
function tableIn(markdown) {
  const [heading, _rule, ...lines] = /^(\|.*\n)+/m.exec(markdown)[0].trim().split('\n').map(cellsOf);
  return lines.map((cells) => Object.fromEntries(heading.map((name, index) => [name, cells[index]]).reverse()));
}

test.each([
  ['scale', '1,4', ['--scale', '4']],
  ['table_scale.orders', '1,4', ['--scale', 'orders=4']],
  ['stages.sort.read.0.size', '4g,16g', ['--set', 'stages.sort.read.0.size=16g']],
])('where %s varies beside a setting, a row is compared on its own data', async (key, values, flags) => {
  const { spillway, json, read } = workspace({ 'job.yaml': SORT.replace('size: 4g', 'size: 4g, table: orders') });
  const vary = ['--vary', 'spark.executor.memory=8g,16g', '--vary', `${key}=${values}`];
  const rows = await json(['sweep', 'job.yaml', ...vary, '--out', 'o']);
  const small = await json(['run', 'job.yaml', '--no-remedies']);
  const large = await json(['run', 'job.yaml', '--no-remedies', ...flags]);
  const lines = tableIn(read('o/sweep.md'));
  expect(lines.slice(0, 2).map(({ time }) => time)).toEqual(
    [small, large].map((run) => formatDuration(run.duration_ms)),
  );
  expect(lines.slice(2).map((line) => line['vs now'])).toEqual(
    rows.map((row, index) => `${(row.duration_ms / [small, large][index % 2].duration_ms).toFixed(2)}x`),
  );
  expect(lines.slice(2).map(({ cost }) => cost)).toEqual(rows.map((row) => formatCost(row.resource_cost)));
  expect(oneLine((await spillway(['sweep', 'job.yaml', ...vary])).stdout)).toContain(
    'present settings on the same data',
  );
});

test('a best row with little data says that those with more end worse', async () => {
  const vary = ['--vary', 'spark.executor.memory=2g,8g', '--vary', 'scale=1,8'];
  const { stdout } = await workspace(HOT_KEY).spillway(['sweep', 'job.yaml', ...vary]);
  expect(oneLine(stdout)).toMatch(/The best row is executor.memory=8g at scale=1\..* Every row with more data fails/);
});

test('several jobs start with one verdict, with the best row of each and its ties', async () => {
  const files = { ...HOT_KEY, 'small.yaml': SMALL };
  const { spillway, read } = workspace(files);
  const vary = ['--vary', 'spark.executor.memory=1g,2g'];
  const { stdout } = await spillway(['sweep', ...Object.keys(files), ...vary, '--out', 'o']);
  const verdict = 'Of 2 jobs, 1 fails in every row, and 1 has no row that clearly beats its present settings.';
  expect(oneLine(stdout.split('\n\n')[0])).toContain(verdict);
  expect(read('o/sweep.md')).toContain(verdict);
  expect(tableIn(read('o/sweep.md'))).toMatchObject([
    { job: 'job', 'rows that fail': '2 of 2', 'best row': 'none' },
    { job: 'small', 'rows that fail': '0 of 2', 'best row': 'executor.memory=1g', 'vs now': '1.00x', ties: '1' },
  ]);
});

test('a shard with no rows still writes its files', async () => {
  const { spillway, list } = workspace({ 'job.yaml': SORT });
  expect((await spillway(['sweep', 'job.yaml', '--shard', '2/2', '--out', 'o'])).status).toBe(0);
  expect(list('o')).toEqual(['report.html', 'sweep.csv', 'sweep.md']);
});

test('threads and shards change no byte', { tags: 'slow' }, async () => {
  const { spillway, read } = workspace({ 'job.yaml': SORT });
  const sweep = (out, ...flags) =>
    spillway(['sweep', 'job.yaml', '--vary', `${PARTITIONS}=100..999`, '--out', out, ...flags]);
  await Promise.all([sweep('one', '--jobs', '1'), sweep('three', '--jobs', '3')]);
  await Promise.all([sweep('a', '--shard', '1/2'), sweep('b', '--shard', '2/2')]);
  expect(read('three/sweep.csv')).toBe(read('one/sweep.csv'));
  expect(read('three/sweep.md')).toBe(read('one/sweep.md'));
  const joined = [...rowsOf(read('a/sweep.csv')), ...rowsOf(read('b/sweep.csv'))].sort((a, b) => a.point - b.point);
  expect(joined).toEqual(rowsOf(read('one/sweep.csv')));
});

test.each([
  [10, 3],
  [2, 5],
  [64, 8],
])('%i points go evenly to %i shards, each once', (total, count) => {
  const shards = Array.from({ length: count }, (_, index) => [...numbersOf(total, { index: index + 1, count })]);
  expect(shards.flat().sort((a, b) => a - b)).toEqual([...Array(total).keys()]);
  expect(Math.max(...shards.map(({ length }) => length))).toBe(Math.ceil(total / count));
});

test('an interrupt keeps whole rows, under a name that says they are a part', async () => {
  const { launch, path, read, list } = workspace({ 'job.yaml': SORT });
  const running = launch(['sweep', 'job.yaml', '--vary', 'seed=1..500000', '--out', 'o']);
  while (!existsSync(path('o/sweep.partial.csv')) || read('o/sweep.partial.csv').split('\n').length < 5)
    await sleep(20);
  running.child.kill('SIGINT');
  expect(await running).toMatchObject({ signal: 'SIGINT', stderr: expect.stringContaining('sweep.partial.csv') });
  expect(list('o')).toEqual(['sweep.partial.csv']);
  const points = rowsOf(read('o/sweep.partial.csv')).map(({ point }) => Number(point));
  expect(points).toEqual(points.map((_, index) => index + 1));
});

test('too many points are refused at once, and a file of the user is not replaced', async () => {
  const { spillway, read, list } = workspace({ 'job.yaml': SORT, 'o/sweep.csv': 'mine' });
  const huge = await spillway(['sweep', 'job.yaml', '--vary', 'seed=1..2000', '--vary', 'scale=1..2000']);
  expect(huge).toMatchObject({ status: 2, stderr: expect.stringContaining('limit of 1,000,000') });
  expect((await spillway(['sweep', 'job.yaml', '--out', 'o'])).status).toBe(2);
  expect([list('o'), read('o/sweep.csv')]).toEqual([['sweep.csv'], 'mine']);
});

test('a best row that is close to a limit is said to be, also behind a weightier doubt', async () => {
  // With Spark's own 52 MiB the task fills over 90% of the heap, and 64 MiB of further buffers would not fit.
  const job = {
    conf: { 'spark.executor.memory': '1g', 'spark.executor.cores': 1 },
    stages: [{ read: { size: '64m' }, operators: [{ user_code: { heap_per_task: '890m' } }] }],
  };
  const { spillway } = workspace({ 'job.yaml': JSON.stringify(job) });
  const { stdout } = await spillway(['sweep', 'job.yaml', '--vary', 'spark.executor.instances=1,2']);
  expect(oneLine(stdout)).toMatch(
    /Certainty is low\. The outcome depends on .* close to a limit, with the heap at 9\d%/,
  );
});
