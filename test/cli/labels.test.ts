import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { applyOverrides } from '../../src/scenario/what-if/overrides.js';
import { logOf } from '../audit/logs.js';
import { unpackPage } from '../report/page-file.js';
import { workspace } from './workspace.js';

vi.setConfig({ testTimeout: 120_000 });

const HASH = /\b(table|app|join|group|sort|window|function|explode|rdd)-[\da-f]{8}\b/;
const OLD_STAR = readFileSync('test/fixtures/released/format-2/jobs/imported-star.yaml', 'utf8');

test('an import is the same whatever its tables, columns and application are called', async () => {
  const log = await logOf('star/base', 'shop');
  const renamed = (await logOf('star/base', 'zoo'))
    .replaceAll('orders', 'zebras')
    .replaceAll('customer', 'antelope')
    .replaceAll('order_id', 'zebra_id');
  const { spillway } = workspace({ 'a/log': log, 'b/log': renamed });
  const [first, second] = [await spillway(['import', 'a/log']), await spillway(['import', 'b/log'])];
  expect(first.stdout).toContain('table: table-1');
  expect(first.stdout).not.toMatch(HASH);
  expect(second.stdout).toBe(first.stdout);
});

test('no result or page holds the hash of a name', async () => {
  const { spillway, list, read } = workspace({ 'logs/log': await logOf('quantiles/base', 'job') });
  for (const command of ['run', 'sweep', 'tune', 'audit']) {
    const { stdout } = await spillway([command, command === 'audit' ? 'logs' : 'logs/log', '--out', command, '--json']);
    const files = list(command);
    const texts = files.map((name) => read(`${command}/${name}`));
    expect([stdout, ...texts, unpackPage(read(`${command}/report.html`)).text].join()).not.toMatch(HASH);
  }
});

test('a page finds the tables that it names, and no others', async () => {
  const { spillway, read } = workspace({
    log: await logOf('star/base', 'shop'),
    'job.yaml': 'extends: log\ntable_scale: { stores: 2 }',
  });
  await spillway(['sweep', 'job.yaml', '--vary', 'table_scale.orders=1,2', '--out', 'out']);
  const [scenario] = unpackPage(read('out/report.html')).scenarios;
  const scaled = (table) => applyOverrides(scenario, { table_scale: { [table]: 2 } });
  expect(Object.keys(scaled('orders').table_scale)).toHaveLength(2);
  expect(() => scaled('customers')).toThrow('no table that is named');
});

test("a name works on a log, an earlier release's import and one that keeps names, and confirms nothing otherwise", async () => {
  const { spillway } = workspace({ log: await logOf('star/base', 'shop'), 'old.yaml': OLD_STAR });
  await spillway(['import', 'log', '--out', 'plain.yaml']);
  await spillway(['import', 'log', '--keep-names', '--out', 'named.yaml']);
  const scaled = (file, table) => spillway(['run', file, '--scale', `${table}=1.1`, '--no-remedies', '--json']);
  for (const file of ['log', 'old.yaml', 'named.yaml']) expect((await scaled(file, 'orders')).status).toBe(0);
  expect((await scaled('log', 'table-5ca27b95')).status).toBe(0);
  const [right, wrong] = [await scaled('plain.yaml', 'orders'), await scaled('plain.yaml', 'zebras')];
  expect(right).toMatchObject({ status: 2, stderr: expect.stringContaining('--keep-names') });
  expect(wrong.stderr.replace('zebras', 'orders')).toBe(right.stderr);
});

describe('a history', () => {
  test('pairs the tables and stages of logs and imports alike', async () => {
    const { spillway, json } = workspace({
      a: await logOf('star/base', 'shop'),
      b: await logOf('star/sample', 'shop'),
    });
    for (const log of ['a', 'b']) await spillway(['import', log, '--out', `${log}.yaml`]);
    const runsOf = async (own, other) =>
      (await json(['run', own, '--history', other, '--no-remedies'])).history.runs.map(({ data, matched }) => [
        data,
        matched,
      ]);
    const expected = await runsOf('a', 'b');
    for (const pair of [
      ['a.yaml', 'b'],
      ['a', 'b.yaml'],
      ['a.yaml', 'b.yaml'],
    ])
      expect(await runsOf(...pair)).toEqual(expected);
  });

  test("takes a log beside an earlier release's import", async () => {
    const { json } = workspace({ 'old.yaml': OLD_STAR, log: await logOf('star/sample', 'shop') });
    const { runs } = (await json(['run', 'old.yaml', '--history', 'log', '--no-remedies'])).history;
    expect(runs.map(({ matched }) => matched)).toEqual([1, 1]);
  });

  test('is refused where an import cannot tell its own runs from those of a job like it', async () => {
    const { spillway } = workspace({
      own: await logOf('quantiles/base', 'job'),
      'logs/1': await logOf('quantiles/base', 'job', 1),
      'logs/2': (await logOf('quantiles/base', 'other', 2)).replaceAll('claims', 'visits'),
    });
    await spillway(['import', 'own', '--out', 'own.yaml']);
    expect(await spillway(['run', 'own.yaml', '--history', 'logs'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('runs of two jobs'),
    });
  });
});
