import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { workspace } from './workspace.js';

const logOf = (run) => readFileSync(resolve(`accuracy/ordinary/runs/${run}.zstd`));
const nights = (job, days) => Object.fromEntries(days.map((day) => [`logs/day${day}`, logOf(`${job}/day${day}`)]));
const TEN = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
const RUN = ['run', 'logs/day10', '--no-remedies'];

describe('--scale TABLE=F', () => {
  test("gives a log and its import the same result, and the table's name reaches no output", async () => {
    const { spillway, json, read, list } = workspace({ log: logOf('star/base') });
    await spillway(['import', 'log', '--out', 'log.yaml']);
    const flags = ['--scale', 'lines=3', '--scale', 'customers=1.5', '--no-remedies'];
    const { stdout, stderr } = await spillway(['run', 'log', ...flags, '--out', 'out']);
    const byLabels = ['--scale', 'table-1=3', '--scale', 'table-3=1.5', '--no-remedies'];
    expect(await json(['run', 'log.yaml', ...byLabels])).toEqual(JSON.parse(read('out/summary.json')));
    const written = list('out').flatMap((name) => (name.endsWith('html') ? [] : read(`out/${name}`)));
    expect([stdout, stderr, read('log.yaml'), ...written].join()).not.toContain('customers');
  });

  test('is an axis of a sweep, on which the least data are not called best', async () => {
    const { spillway, json } = workspace({ log: logOf('star/base') });
    const flags = ['sweep', 'log', '--vary', 'table_scale.lines=1,3'];
    expect((await spillway(flags)).stdout).toContain('It finishes at every scale up to 3.');
    expect((await json(flags))[1].tasks).toBe(
      (await json(['run', 'log', '--scale', 'lines=3', '--no-remedies'])).tasks,
    );
  });

  test.each([
    [['order=3'], 'It reads: customers, lines, orders, products, stores.'],
    [['orders=0'], 'Write a factor above 0'],
    [['=3'], 'names no table'],
    [['orders=2', 'orders=3'], 'given twice for orders'],
    [['2', '3'], 'given twice for all the data'],
  ])('refuses %o', async (values, message) => {
    const { spillway } = workspace({ log: logOf('star/base') });
    const { status, stderr } = await spillway(['run', 'log', ...values.flatMap((value) => ['--scale', value])]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

test("a file that extends a laptop's log and names a master is on that cluster", async () => {
  const { json } = workspace({
    log: logOf('frequency/laptop'),
    'job.yaml': 'extends: log\nconf: { spark.master: yarn }',
  });
  expect((await json(['run', 'job.yaml', '--no-remedies'])).peak_executors).toBe(2);
});

describe('--history', () => {
  test('gives the growth of each table, and each run as the others predict it', async () => {
    const { json } = workspace(nights('statements', TEN));
    const { history, forecast } = await json([...RUN, '--history', 'logs', '--keep-names']);
    const perDay = Object.fromEntries(history.trend.tables.map(({ table, per_day: share }) => [table, share]));
    // The postings went from 1 to 1.73 in nine days, and the accounts from 1 to 1.036.
    expect(perDay.postings).toBeCloseTo(0.73 / 9 / 1.73, 2);
    expect(perDay.accounts).toBeCloseTo(0.004 / 1.036, 3);
    expect(history.runs.map(({ log, predicted }) => [log, predicted.outcome])).toEqual(
      TEN.map((day) => [`day${day}`, 'ok']),
    );
    // On Spark it finished 25 days later, and failed after 50.
    expect(forecast.fails.days).toBeGreaterThan(25);
    expect(forecast.fails.earliest_days).toBeLessThanOrEqual(50);
  });

  test('says when the job starts to spill and to miss its expect', async () => {
    const files = {
      ...nights('statements', [1, 2, 3, 4]),
      'job.yaml': 'extends: logs/day4\nhistory: logs\nexpect: { tasks: < 12 }',
    };
    const { json, spillway } = workspace(files);
    const { forecast } = await json(['run', 'job.yaml', '--no-remedies']);
    // On Spark it first spilled 4 days later, and had 12 tasks or more only after 31.
    expect(Math.abs(forecast.spills.days - 4)).toBeLessThanOrEqual(3);
    expect(forecast.misses_expect.days).toBeGreaterThan(16);
    const { stdout } = await spillway(['run', 'job.yaml', '--no-remedies']);
    expect(stdout.replace(/\s+/g, ' ')).toMatch(
      /likely to spill in about \d+ days? \(\d{4}-.*When each run is predicted from the others, 4 of 4/,
    );
  });

  test.each([
    ['survives 14 days', 0],
    ['survives 50 days', 3],
    ['survives at least 1 year', 1],
    ['survives < 5 days', 2],
  ])("check --expect '%s' exits with %i", async (expectation, status) => {
    const { spillway } = workspace(nights('statements', TEN));
    expect((await spillway(['check', 'logs/day10', '--history', 'logs', '--expect', expectation])).status).toBe(status);
  });

  test('leads with a failure that may come soon, gives its date, and says when that is stale', async () => {
    const { json, spillway, spillwayOn } = workspace(nights('statements', [1, 7, 10, 20]));
    const args = ['logs/day20', '--history', 'logs'];
    const { from, fails } = (await json(['run', ...args, '--no-remedies'])).forecast;
    expect(Date.parse(fails.earliest_date) - Date.parse(from)).toBe(fails.earliest_days * 86_400_000);
    const text = (await spillwayOn('2030-01-01', ['run', ...args, '--no-remedies'])).stdout.replace(/\s+/g, ' ');
    expect(text).toMatch(new RegExp(`^day20 may fail as early as ${fails.earliest_date}`));
    expect(text).toContain(`This forecast is stale: it counts from ${from}`);
    expect((await spillway(['check', ...args, '--expect', 'survives 5 days'])).stdout).toContain(`days from ${from}`);
  });

  test('of two days gives no forecast, and nothing to hold the job to', async () => {
    const { json, spillway } = workspace(nights('balances', [9, 10]));
    expect(await json([...RUN, '--history', 'logs'])).not.toHaveProperty('forecast');
    const { status, stderr } = await spillway([
      'check',
      'logs/day10',
      '--history',
      'logs',
      '--expect',
      'survives 9 days',
    ]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('three days or more')]);
  });

  test('refuses a log of another job, and leaves one out that lies in the folder', async () => {
    const { spillway } = workspace({
      ...nights('balances', [9, 10]),
      'logs/other': logOf('statements/day1'),
      'else/a': logOf('star/base'),
    });
    const named = await spillway([...RUN, '--history', 'logs/other']);
    expect([named.status, named.stderr]).toEqual([
      2,
      expect.stringContaining('logs/other: This is a run of another job'),
    ]);
    const { stdout, stderr } = await spillway([...RUN, '--history', 'logs', '--json']);
    expect(stderr).toContain('logs/other is left out');
    expect(JSON.parse(stdout).history).toMatchObject({ logs: 2, skipped: 1 });
    expect((await spillway([...RUN, '--history', 'else'])).stderr).toContain(
      'No log in this folder is a run of this job',
    );
  });

  test('is kept by import, and takes imported runs', async () => {
    const { spillway, json } = workspace(nights('balances', [1, 5, 10]));
    await spillway(['import', 'logs/day10', '--history', 'logs', '--out', 'day10.yaml']);
    const direct = await json([...RUN, '--history', 'logs']);
    expect(await json(['run', 'day10.yaml', '--no-remedies'])).toEqual(direct);
    await spillway(['import', 'logs/day1', '--keep-names', '--out', 'day1.yaml']);
    const mixed = await json([...RUN, '--history', 'day1.yaml', '--history', 'logs/day5']);
    expect(mixed.history.trend).toEqual(direct.history.trend);
  });

  test.each([
    ['extends: logs/day10\nhistory: [gone]', 'job.yaml:2'],
    ['stages: [{ read: { size: 1g } }]\nhistory: logs', 'needs a recorded run'],
  ])('in a scenario, refuses %j', async (text, message) => {
    const { spillway } = workspace({ ...nights('balances', [10]), 'job.yaml': text });
    const { status, stderr } = await spillway(['run', 'job.yaml']);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

test.each(['hdfs://nn:8020/warehouse/lines', 'dbfs://mnt/lines'])(
  '--scale takes a table by its path: %s',
  async (path) => {
    const { json } = workspace({ log: logOf('star/base') });
    const run = (...flags) => json(['run', 'log', '--no-remedies', ...flags]);
    const expected = await run('--scale', 'lines=2');
    expect(await run('--scale', `${path}=2`)).toEqual(expected);
    expect(await run(`--scale=${path}=2`)).toEqual(expected);
  },
);
