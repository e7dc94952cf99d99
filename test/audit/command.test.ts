import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { costOf } from '../../src/analysis/cost.js';
import { workspace } from '../cli/workspace.js';
import { unpackPage } from '../report/page-file.js';
import { fleet, logOf, nightsOf } from './logs.js';

vi.setConfig({ testTimeout: 180_000 });

let FLEET: Record<string, string>;
let SMALL: Record<string, string>;
beforeAll(async () => {
  FLEET = await fleet();
  SMALL = { 'events/c1': FLEET['events/c1'], 'events/d1': FLEET['events/d1'] };
});

test('jobs that fail come first, then those that soon will, then those with most to save', async () => {
  const { json, read } = workspace(FLEET);
  const { jobs, skipped } = await json(['audit', 'events']);
  expect(skipped).toEqual([]);
  expect(jobs.map(({ name, status, runs, outcome }) => [name, status, runs, outcome])).toEqual([
    ['medians', 'fails', 2, 'failed'],
    ['statements', 'at_risk', 5, 'ok'],
    ['settle', 'saves', 1, 'ok'],
    ['quantiles', 'fine', 1, 'ok'],
  ]);
  const [failing, growing, wasteful, fine] = jobs;
  expect(failing).toMatchObject({ failure: 'heap_oom', saved_gb_hours: 0 });
  expect(failing.headroom).toBeLessThan(1);
  // The real job finished on day 35 and failed on day 60, which is 15 and 40 days after these logs.
  expect(growing.fails_earliest_in_days).toBeLessThanOrEqual(40);
  expect(wasteful).toMatchObject({ certainty: 'high', conf: { 'spark.executor.memory': '6g' } });
  expect(wasteful.saved_gb_hours / wasteful.memory_gb_hours).toBeCloseTo(0.5, 1);
  expect(fine).toMatchObject({ conf: {}, saved_gb_hours: 0 });

  const cure = Object.entries(failing.conf).flatMap(([key, value]) => ['--conf', `${key}=${value}`]);
  expect((await json(['run', 'events/a2', '--no-remedies', ...cure])).outcome).toBe('ok');
  const rows = parse(read('results/audit/audit.csv'), { columns: true });
  expect(rows.map(({ name, conf }) => [name, conf])).toContainEqual(['settle', 'spark.executor.memory=6g']);
  expect(read('results/audit/audit.md')).toContain('| medians | fails |');
  const { scenarios } = unpackPage(read('results/audit/report.html'));
  expect(scenarios.map(({ name }) => name)).toEqual(jobs.map(({ name }) => name));
});

test('every output gives the date of a forecast, and those in words say when it is stale', async () => {
  // The last of these nights is that of 2027-01-10.
  const { spillwayOn, read } = workspace(await nightsOf('old', [1, 4, 10]));
  const args = ['audit', 'events', '--out', 'out'];
  expect((await spillwayOn('2027-01-11', args)).stdout).not.toContain('stale');
  const fresh = read('out/audit.json') + read('out/audit.csv') + read('out/report.html');
  const { stdout } = await spillwayOn('2028-01-11', args);
  const [job] = JSON.parse(read('out/audit.json')).jobs;
  expect(job).toMatchObject({ status: 'at_risk', last_log: 'events/old-10', as_of: job.last_run.slice(0, 10) });
  expect(Date.parse(job.fails_earliest_date) - Date.parse(job.as_of)).toBe(job.fails_earliest_in_days * 86_400_000);
  const { id, as_of, fails_earliest_date } = job;
  expect(parse(read('out/audit.csv'), { columns: true })).toMatchObject([{ id, as_of, fails_earliest_date }]);
  for (const text of [stdout, read('out/audit.md')]) {
    expect(text).toContain(`may fail as early as ${job.fails_earliest_date}`);
    expect(text).toContain(`stale: it counts from ${job.as_of}`);
  }
  expect(read('out/audit.json') + read('out/audit.csv') + read('out/report.html')).toBe(fresh);
});

test('a job is judged by its latest run that ended, and one that never did gets no all-clear', async () => {
  const cut = (log) => log.slice(0, log.lastIndexOf('\n', 0.8 * log.length));
  const { json } = workspace({
    'events/1': await logOf('median/cores8-mem500m', 'broken'),
    'events/2.inprogress': cut(await logOf('median/base', 'broken', 30)),
    'events/3.inprogress': cut(await logOf('quantiles/base', 'running')),
  });
  const { jobs } = await json(['audit', 'events']);
  expect(jobs[0]).toMatchObject({ name: 'broken', status: 'fails', runs: 2 });
  expect(jobs[1]).toMatchObject({ name: 'running', status: 'unknown', certainty: 'none', headroom: null, conf: {} });
});

test('a file that cannot be read is named and skipped, and a copy counts once', async () => {
  const { spillway, path } = workspace({
    'events/d1': FLEET['events/d1'],
    'events/d2': FLEET['events/d1'],
    'events/empty': '',
    'events/notes.txt': 'hello',
    'events/started': FLEET['events/d1'].split('\n').slice(0, 3).join('\n'),
    'events/.d1.crc': 'x',
  });
  symlinkSync('gone', path('events/link'));
  const { status, stdout } = await spillway(['audit', 'events', '--json']);
  const { jobs, skipped } = JSON.parse(stdout);
  expect([status, jobs.length, jobs[0].runs]).toEqual([0, 1, 1]);
  expect(skipped).toEqual([
    { file: 'events/d2', reason: 'This is a copy of events/d1.' },
    { file: 'events/empty', reason: 'This is not a Spark event log.' },
    { file: 'events/link', reason: 'Cannot read it: no such file or directory.' },
    { file: 'events/notes.txt', reason: 'This is not a Spark event log.' },
    { file: 'events/started', reason: expect.stringContaining('no tasks') },
  ]);
});

test('a second audit reads only what is new or changed, and gives what a first one would', {
  tags: 'slow',
}, async () => {
  const { launch, path, read, cached } = workspace(SMALL, {});
  const audit = async (...flags) => (await launch(['audit', '.', ...flags])).stderr.match(/Read \d+/)[0];
  expect([await audit(), await audit()]).toEqual(['Read 2', 'Read 0']);
  writeFileSync(path('events/d2'), await logOf('quantiles/base', 'quantiles', 1));
  writeFileSync(path('events/c1'), await logOf('settle/base', 'settle'));
  expect(await audit()).toBe('Read 2');
  const kept = read('results/audit/audit.json');
  expect(JSON.parse(kept).skipped).toEqual([]);

  for (const entry of cached()) writeFileSync(entry, 'damaged');
  expect(await audit('--jobs', '1')).toBe('Read 3');
  expect(read('results/audit/audit.json')).toBe(kept);
});

test('shards merge into the whole audit, and not with one missing', { tags: 'slow' }, async () => {
  const names = ['east', 'west', 'north', 'south'];
  const logs = await Promise.all(
    names.flatMap((name) =>
      [0, 1].map(async (day) => [`events/${name}${day}`, await logOf('quantiles/base', name, day)]),
    ),
  );
  const { launch, read, path } = workspace({ ...Object.fromEntries(logs), 'events/notes': 'x' });
  const parts = ['results/audit-1-of-2', 'results/audit-2-of-2'];
  await launch(['audit', 'events', '--out', 'whole']);
  const reads = [];
  for (const shard of ['1/2', '2/2'])
    reads.push(Number((await launch(['audit', 'events', '--shard', shard])).stderr.match(/Read (\d+)/)[1]));
  expect(reads[0] + reads[1]).toBe(8);
  expect(Math.min(...reads)).toBeGreaterThan(0);

  rmSync(path('events'), { recursive: true });
  expect((await launch(['audit', '--merge', ...parts, '--out', 'merged'])).status).toBe(0);
  for (const file of ['audit.csv', 'audit.md', 'audit.json', 'report.html'])
    expect(read(`merged/${file}`)).toBe(read(`whole/${file}`));
  const refusals = await Promise.all(
    [[parts[0]], [parts[0], parts[0]], ['whole']].map((given) => launch(['audit', '--merge', ...given])),
  );
  expect(refusals.map(({ status }) => status)).toEqual([2, 2, 2]);
  expect(refusals[0].stderr).toContain('Shard 2 of 2 is missing');
});

test("a job's name stays text, and nothing else of its log is named", async () => {
  const log = (await logOf('quantiles/base', '=cmd|<b>x</b> @all \u001b[31m')).replace(
    '"Spark Properties":{',
    '"Spark Properties":{"spark.db.password":"hunter2",',
  );
  const { spillway, read } = workspace({ 'events/log': log });
  const { stdout } = await spillway(['audit', 'events', '--out', 'out']);
  expect(stdout).not.toContain('\u001b');
  expect(read('out/audit.csv')).toContain("'=cmd");
  expect(read('out/audit.md')).toContain('=cmd\\|\\<b\\>');
  expect(read('out/report.html')).not.toContain('<b>x');
  expect(unpackPage(read('out/report.html')).text + read('out/audit.json')).not.toMatch(/hunter2|claims/);
});

describe('bad input leaves no files', () => {
  test.each([
    [['missing'], 'no folder of this name'],
    [['events/notes'], 'no folder of this name'],
    [['events'], 'no event log that can be read'],
    [['events', '--shard', '1/2'], 'no event log that can be read'],
    [['events', 'events'], 'add --merge'],
    [['--merge', 'events', '--shard', '1/2'], 'takes no --shard'],
  ])('%s', async (args, message) => {
    const { spillway, list } = workspace({ 'events/notes': 'x' });
    const { status, stderr } = await spillway(['audit', ...args]);
    expect([status, list()]).toEqual([2, ['events']]);
    expect(stderr).toContain(message);
  });

  test("someone's own audit.csv is not replaced", async () => {
    const { spillway, read } = workspace({ ...SMALL, 'out/audit.csv': 'mine' });
    expect((await spillway(['audit', 'events', '--out', 'out'])).status).toBe(2);
    expect(read('out/audit.csv')).toBe('mine');
  });
});

test('a job whose log breaks off as it runs out of memory gets no saving from its earlier run', async () => {
  const failed = (await logOf('median/cores8-mem500m', 'job', 30)).replace(/.*SparkListenerApplicationEnd.*/, '');
  const { jobs } = await workspace({ 'events/1': await logOf('median/base', 'job'), 'events/2': failed }).json([
    'audit',
    'events',
  ]);
  expect(jobs).toMatchObject([{ status: 'fails', failure: 'heap_oom', log: 'events/2', saved_gb_hours: 0 }]);
});

test('a job that ran out of memory on a large night is at risk after a small one', async () => {
  const files = {
    'events/1': await logOf('statements/day60', 'job', -60),
    'events/2': await logOf('statements/day1', 'job'),
  };
  const { jobs } = await workspace(files).json(['audit', 'events']);
  expect(jobs).toMatchObject([{ status: 'at_risk', outcome: 'ok', runs: 2, saved_gb_hours: 0 }]);
});

test("one customer's failure does not hide behind another's run", async () => {
  const { jobs } = await workspace({
    'events/1': await logOf('median/cores8-mem500m', 'export customer 1041'),
    'events/2': await logOf('median/base', 'export customer 2077', 9),
  }).json(['audit', 'events']);
  expect(jobs).toMatchObject([
    { name: 'export customer 1041', status: 'fails', failure: 'heap_oom', failed_log: 'events/1' },
    { name: 'export customer 2077', failed_runs: 0, failed_log: null },
  ]);
});

test('a failure that less data followed shows in every output, and nothing is certain or saved', async () => {
  const crashed = (await logOf('statements/day20', 'job', -30)).replaceAll(
    '{"Result":"JobSucceeded"}',
    '{"Result":"JobFailed","Exception":{"Message":"No space left on device"}}',
  );
  const { spillway, read } = workspace({ 'events/1': crashed, 'events/2': await logOf('statements/day1', 'job') });
  const { stdout } = await spillway(['audit', 'events', '--out', 'out']);
  expect(JSON.parse(read('out/audit.json')).jobs).toMatchObject([
    { status: 'at_risk', certainty: 'low', failed_runs: 1, failed_log: 'events/1', conf: {}, saved_resource_cost: 0 },
  ]);
  for (const text of [stdout, read('out/audit.csv'), read('out/audit.md'), unpackPage(read('out/report.html')).text])
    expect(text).toContain('events/1');
});

test('the saving is the share of the cost that `run` shows', async () => {
  const { json } = workspace({ 'events/c1': FLEET['events/c1'] });
  const [job] = (await json(['audit', 'events'])).jobs;
  const changes = Object.entries(job.conf).flatMap(([key, value]) => ['--conf', `${key}=${value}`]);
  const [today, changed] = [await json(['run', 'events/c1']), await json(['run', 'events/c1', ...changes])];
  expect(job.resource_cost / costOf(today.recorded)).toBeCloseTo(1, 2);
  expect(job.saved_resource_cost / job.resource_cost).toBeCloseTo(1 - costOf(changed) / costOf(today), 2);
});

test('the files of a killed audit go', async () => {
  const { spillway, path, list } = workspace({ 'events/d1': FLEET['events/d1'] });
  await spillway(['audit', 'events', '--out', 'out']);
  const files = list('out');
  const { pid } = spawnSync(process.execPath, ['--version']);
  writeFileSync(path(`out/.spillway-${pid}-abc.tmp`), 'half');
  await spillway(['audit', 'events', '--out', 'out']);
  expect(list('out')).toEqual(files);
});

describe('shards', () => {
  const RELEASED = ['1', '2'].map((index) => resolve(`test/fixtures/released/format-2/audit-${index}-of-2.json`));
  const shardsOf = ({ spillway }) => ({
    shard: (folder, index, ...flags) =>
      spillway(['audit', folder, '--shard', `${index}/2`, '--out', `${folder}-${index}${flags.join('')}`, ...flags]),
    merge: (...parts) => spillway(['audit', '--merge', ...parts, '--out', 'merged', '--json']),
  });

  test('merge where they are of copies of one folder, under the same options', async () => {
    const [log, other] = [FLEET['events/d1'], await logOf('quantiles/base', 'quantiles', 1)];
    const { shard, merge } = shardsOf(workspace({ 'a/log': log, 'copy/log': log, 'b/log': other }));
    for (const args of [
      ['a', 1],
      ['copy', 2],
      ['b', 2],
      ['a', 2, '--keep-names'],
    ])
      expect((await shard(...args)).status).toBe(0);
    expect(JSON.parse((await merge('a-1', 'copy-2')).stdout)).toMatchObject({ jobs: [{ runs: 1 }], skipped: [] });
    for (const [second, message] of [
      ['b-2', 'This is a shard of b, and the first is one of a'],
      ['a-2--keep-names', '--keep-names'],
      [RELEASED[1], 'different releases'],
    ])
      expect(await merge('a-1', second)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });

  test('say so where a log came between them', async () => {
    const place = workspace({ 'a/1': FLEET['events/d1'] });
    const { shard, merge } = shardsOf(place);
    await shard('a', 1);
    writeFileSync(place.path('a/2'), await logOf('quantiles/base', 'quantiles', 1));
    await shard('a', 2);
    const { skipped } = JSON.parse((await merge('a-1', 'a-2')).stdout);
    expect(skipped).toEqual([{ file: 'a', reason: expect.stringContaining('1 log came, went or changed') }]);
  });

  test('of an earlier release merge, unless all are empty', async () => {
    const empty = (index) => JSON.stringify({ jobs: [], skipped: [], shard: { index, count: 2 } });
    const { merge } = shardsOf(workspace({ 'e1.json': empty(1), 'e2.json': empty(2) }));
    expect(await merge('e1.json', 'e2.json')).toMatchObject({ status: 2, stdout: '' });
    const written = RELEASED.flatMap((file) => JSON.parse(readFileSync(file, 'utf8')).jobs);
    const { jobs } = JSON.parse((await merge(...RELEASED)).stdout);
    expect(jobs).toHaveLength(2);
    for (const job of written)
      expect(jobs.find(({ name }) => name === job.name)).toMatchObject({ ...job, resource_cost: null });
  });
});

test("the audit of another folder does not replace the first one's", async () => {
  const { spillway, read } = workspace({ 'a/log': FLEET['events/d1'], 'b/log': FLEET['events/d1'] });
  for (const folder of ['a', 'b', './a/']) await spillway(['audit', folder]);
  const logs = ['audit', 'audit-2'].map((name) => JSON.parse(read(`results/${name}/audit.json`)).jobs[0].log);
  expect(logs).toEqual(['a/log', 'b/log']);
});

test('a run that failed before any task finished counts among the runs of its job', async () => {
  const withoutTasks = async (name) =>
    (await logOf('quantiles/base', name, 1))
      .replace(/.*SparkListenerTask(Start|End).*\n/g, '')
      .replaceAll('{"Result":"JobSucceeded"}', '{"Result":"JobFailed","Exception":{"Message":"No such file"}}');
  const { jobs, skipped } = await workspace({
    'events/1': await logOf('quantiles/base', 'job'),
    'events/2': await withoutTasks('job'),
    'events/3': await withoutTasks('alone'),
  }).json(['audit', 'events']);
  expect(skipped).toEqual([]);
  expect(jobs).toMatchObject([
    { name: 'job', status: 'fails', certainty: 'low', runs: 2, log: 'events/1', failed_log: 'events/2' },
    { name: 'alone', status: 'fails', certainty: 'none', failed_log: 'events/3' },
  ]);
});
