import { copyFileSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { logOf } from '../audit/logs.js';
import { workspace } from '../cli/workspace.js';

let LOG: string;
beforeAll(async () => {
  LOG = await logOf('statements/day20', 'job');
});

const WHAT_IF = ['run', 'logs/job', '--scale', '3', '--no-remedies', '--json'];
const outputOf = async (command) => {
  const { status, stdout, stderr } = await command;
  return { status, stdout, stderr };
};

test('every command prints and writes the same without a cache, with an empty one and with a full one', {
  tags: 'slow',
}, async () => {
  const files = { 'logs/job': LOG, 'larger.yaml': 'extends: logs/job\nscale: 2' };
  const commands = [
    ['import', 'logs/job'],
    ['run', 'logs/job', '--scale', '3', '--out', 'run'],
    ['run', 'larger.yaml', '--keep-names', '--json'],
    ['check', 'logs/job', '--expect', 'headroom >= 2', '--json'],
    ['tune', 'logs/job', '--json'],
    ['audit', 'logs', '--out', 'audit', '--json'],
  ];
  const all = async ({ launch, list, read }) => {
    const outputs = [];
    for (const args of commands) outputs.push(await outputOf(launch(args)));
    return [outputs, ['run', 'audit'].map((folder) => list(folder).map((name) => read(`${folder}/${name}`)))];
  };
  const without = await all(workspace(files));
  const caching = workspace(files, {});
  expect(await all(caching)).toEqual(without);
  const entries = caching.cached();
  expect(await all(caching)).toEqual(without);
  expect(caching.cached()).toEqual(entries);
});

test('a copy of a log is known by its content, to `run` and to `audit` alike', async () => {
  const { launch, cached, path } = workspace({ 'logs/job': LOG, 'copies/notes': '' }, {});
  await launch(WHAT_IF);
  const entries = cached();
  copyFileSync(path('logs/job'), path('copies/other'));
  expect(JSON.parse((await launch(['run', 'copies/other', '--no-remedies', '--json'])).stdout).name).toBe('other');
  expect(cached()).toEqual(entries);
  expect((await launch(['audit', 'copies'])).stderr).toContain('Read 0 new logs');
});

test('a change in the middle of a log is seen, though its size and date stay', async () => {
  const padding = '{"Event":"SparkListenerUnknown"}\n'.repeat(300);
  const log = LOG.replace('\n', `\n${padding}`) + padding;
  const { json, path } = workspace({ 'logs/job': log }, {});
  const runMs = async () => {
    utimesSync(path('logs/job'), 1e9, 1e9);
    return (await json(['run', 'logs/job', '--no-remedies'])).recorded.task_run_ms;
  };
  // The file has to be old enough for its stamp to be relied on.
  await runMs();
  await new Promise((resume) => setTimeout(resume, 2100));
  const before = (await json(['run', 'logs/job', '--no-remedies'])).recorded.task_run_ms;
  const changed = log.replace(/("Executor Run Time":\d+)(\d)/, (_, lead, last) => lead + (last ^ 1));
  writeFileSync(path('logs/job'), changed);
  expect(Math.abs((await runMs()) - before)).toBe(1);
});

test('runs at the same time agree, and damaged entries are rebuilt', async () => {
  const { launch, cached } = workspace({ 'logs/job': LOG }, {});
  const [first, ...others] = await Promise.all([1, 2, 3].map(() => outputOf(launch(WHAT_IF))));
  expect([first.status, ...others]).toEqual([0, first, first]);
  for (const entry of cached()) writeFileSync(entry, readFileSync(entry).subarray(0, 20));
  expect(await outputOf(launch(WHAT_IF))).toEqual(first);
  for (const entry of cached()) expect(statSync(entry).size).toBeGreaterThan(20);
});

test('a wrong table is refused with the names in the log, also once that is cached', async () => {
  const { launch } = workspace({ 'logs/job': LOG }, {});
  const refusal = () => outputOf(launch(['run', 'logs/job', '--scale', 'nothing=2']));
  const first = await refusal();
  await launch(WHAT_IF);
  expect([first.status, await refusal()]).toEqual([2, first]);
});

test('a cache folder that cannot be made is no error, and a size that is none is', async () => {
  const blocked = workspace({ 'logs/job': LOG }, { XDG_CACHE_HOME: '/dev/null/cache' });
  for (const args of [WHAT_IF, ['audit', 'logs', '--json']])
    expect(await blocked.launch(args)).toMatchObject({ status: 0, stderr: '' });
  const { status, stderr } = await workspace({ 'logs/job': LOG }, { SPILLWAY_CACHE_SIZE: 'plenty' }).launch(WHAT_IF);
  expect([status, stderr]).toEqual([2, expect.stringContaining('SPILLWAY_CACHE_SIZE is "plenty"')]);
});

test('a cache inside a folder of jobs is no part of it', async () => {
  const place = workspace({ 'logs/job': LOG });
  const inside = workspace({}, { XDG_CACHE_HOME: place.path('logs/cache') });
  for (const command of ['check', 'audit']) {
    const args = [command, place.path('logs'), '--json'];
    const without = await outputOf(place.launch(args));
    await inside.launch(args);
    expect(await outputOf(inside.launch(args))).toEqual(without);
  }
});

test('no entry holds a secret of the log', async () => {
  const log = LOG.replace(
    '"Spark Properties":{',
    '$&"spark.hadoop.fs.s3a.secret.key":"hunter2","spark.own.note":"hunter3",',
  );
  const { launch, cached } = workspace({ 'logs/job': log }, {});
  const stored = () => Buffer.concat(cached().map((entry) => gunzipSync(readFileSync(entry))));
  for (const args of [WHAT_IF, ['audit', 'logs'], [...WHAT_IF, '--keep-names']]) await launch(args);
  expect([
    log.includes('hunter2'),
    stored().includes('spark.executor.memory') || stored().includes('spark.driver.memory'),
    stored().includes('hunter'),
  ]).toEqual([true, true, false]);
});
