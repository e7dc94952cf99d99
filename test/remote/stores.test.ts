import { randomBytes } from 'node:crypto';
import { readFileSync, utimesSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { logOf } from '../audit/logs.js';
import { workspace } from '../cli/workspace.js';
import { zip } from '../logs/zip.js';
import { isolated } from './environment.js';
import { gcsBucket, hdfs, s3Bucket, s3Error, serve } from './mocks.js';

const [SALES, VISITS] = await Promise.all([logOf('dedup/base', 'sales'), logOf('median/base', 'visits')]);
const FIRST_RANGE = 2 ** 17;
/** Longer than the first range, also when it is packed. */
const padded = (log) => `${log}${JSON.stringify({ Event: 'Padding', text: randomBytes(600_000).toString('hex') })}\n`;
const half = SALES.indexOf('\n', SALES.length / 2) + 1;
const FILES = {
  'events/day=1/a b': padded(VISITS),
  'events/eventlog_v2_app-1/appstatus_app-1': '',
  'events/eventlog_v2_app-1/events_1_app-1': SALES.slice(0, half),
  'events/eventlog_v2_app-1/events_2_app-1': SALES.slice(half),
  'events/.hidden': SALES,
  'events/notes.txt': 'No log.',
};
const onS3 = (server, more = {}, files = {}) => workspace(files, isolated({ AWS_ENDPOINT_URL: server.url, ...more }));

const STORES = {
  S3: async () => ['s3a://logs', { AWS_ENDPOINT_URL: (await s3Bucket(FILES)).url }],
  'Cloud Storage': async () => ['gs://logs', { STORAGE_EMULATOR_HOST: (await gcsBucket(FILES)).url }],
  WebHDFS: async () => [(await hdfs(FILES)).url.replace('http', 'webhdfs'), {}],
};

test.each(Object.keys(STORES))('%s gives what a folder of the same files does', async (name) => {
  const [root, env] = await STORES[name]();
  const { json, spillway } = workspace(FILES, isolated(env));
  for (const log of ['events/day=1/a b', 'events/eventlog_v2_app-1'])
    expect(await spillway(['import', `${root}/${log}`])).toMatchObject({
      stdout: (await spillway(['import', log])).stdout,
      stderr: '',
    });
  const audit = JSON.stringify(await json(['audit', `${root}/events`]));
  expect(JSON.parse(audit.replaceAll(`${root}/`, ''))).toEqual(await json(['audit', 'events']));
  expect((await spillway(['import', `${root}/events/none`])).stderr).toContain('There is nothing at this address');
});

test('a zip in a bucket, a file URL, and a folder under sweep are read too', async () => {
  const { json, path } = onS3(
    await s3Bucket({ 'a.zip': zip({ 'app-1': SALES }), 'two/a': SALES, 'two/b': VISITS }),
    {},
    { a: SALES },
  );
  const summary = await json(['run', 'a', '--no-remedies']);
  for (const url of ['s3://logs/a.zip', pathToFileURL(path('a')).href])
    expect(await json(['run', url, '--no-remedies'])).toEqual(summary);
  expect(await json(['sweep', 's3://logs/two'])).toHaveLength(2);
});

test("sweep and check leave out, aloud, what is no log in a bucket's folder", async () => {
  const { json, spillway } = onS3(await s3Bucket({ ...FILES, 'other/job.yaml': 'stages: []' }));
  expect(await json(['sweep', 's3://logs/events'])).toHaveLength(2);
  expect(await spillway(['check', 's3://logs/events'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('s3://logs/events/notes.txt is left out.'),
  });
  expect(await spillway(['check', 's3://logs/other'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('holds no event log'),
  });
});

test.each([
  ['plain', Buffer.from(padded(SALES))],
  ['gzip', gzipSync(padded(SALES))],
])('a %s download goes on where it broke, and gives no log if it keeps breaking', async (_name, log) => {
  const server = await s3Bucket({ log });
  const { spillway } = onS3(server, {}, { log });
  const cutAt = FIRST_RANGE + 50_000;
  let breaksFrom = (start) => start === FIRST_RANGE;
  server.intercept = ({ headers: { range } }, _send, response) => {
    const start = Number(/\d+/.exec(range));
    if (!breaksFrom(start)) return false;
    response.writeHead(206, { 'content-length': log.length - start }).write(log.subarray(start, cutAt));
    return setTimeout(() => response.destroy(), 100);
  };
  expect((await spillway(['import', 's3://logs/log'])).stdout).toBe((await spillway(['import', 'log'])).stdout);
  expect(server.requests.at(-1).headers.range).toBe(`bytes=${cutAt}-${log.length - 1}`);
  breaksFrom = (start) => start >= FIRST_RANGE;
  expect(await spillway(['import', 's3://logs/log'])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('broke off'),
  });
});

test('a log that is replaced between two ranges is not spliced', async () => {
  const files = { log: padded(SALES) };
  const server = await s3Bucket(files);
  server.intercept = ({ headers }) => {
    if (headers.range.startsWith(`bytes=${FIRST_RANGE}`)) files.log = padded(VISITS);
    return false;
  };
  expect((await onS3(server).spillway(['import', 's3://logs/log'])).stderr).toContain('changed while it was read');
});

test("a second audit only lists, and a shard reads only the start of another's log", async () => {
  const files = { a: padded(SALES), b: padded(VISITS), notes: 'No log.' };
  const server = await s3Bucket(files);
  const { json } = onS3(server);
  const audit = () => Promise.all(['1/2', '2/2'].map((shard) => json(['audit', 's3://logs', '--shard', shard])));
  const shards = await audit();
  expect(shards.flatMap(({ jobs }) => jobs)).toHaveLength(2);
  expect(server.sentBytes).toBeLessThan(files.a.length + files.b.length + 2 * FIRST_RANGE + 10_000);
  server.requests.length = 0;
  expect(await audit()).toEqual(shards);
  expect(server.requests.filter(({ query }) => !query.has('list-type'))).toEqual([]);
});

test("S3's refusals get their own messages, which quote no key", async () => {
  const server = await s3Bucket({});
  const said = async (status, code, env = {}) => {
    server.intercept = (_asked, send) => send(status, s3Error(code, 'hunter2'));
    const { stderr } = await onS3(server, { AWS_SESSION_TOKEN: 'hunter2', ...env }).spillway(['run', 's3://logs/log']);
    expect(stderr).not.toContain('hunter2');
    return stderr;
  };
  expect(await said(403, 'AccessDenied')).toContain('refuses access');
  expect(await said(400, 'ExpiredToken')).toContain('have expired');
  expect(await said(404, 'NoSuchBucket')).toContain('nothing at this address');
  expect(await said(503, 'SlowDown')).toContain('failed each time');
  expect(await said(200, '', { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' })).toContain(
    'No credentials were found',
  );
});

const azureAt = ({ url }, signature) => `BlobEndpoint=${url}/shop;SharedAccessSignature=${signature}`;
const AZURE_LOG = 'abfss://logs@shop.dfs.core.windows.net/log';

test('no store takes credentials along to another host', async () => {
  const other = await serve((_asked, send) => send(404));
  const server = await serve(({ path }, send) => send(307, '', { location: other.url + path }));
  const env = isolated({
    AWS_ENDPOINT_URL: server.url,
    AWS_SESSION_TOKEN: 'hunter2',
    AZURE_STORAGE_CONNECTION_STRING: azureAt(server, 'sig=hunter2'),
  });
  for (const url of ['s3://logs/log', AZURE_LOG])
    expect((await workspace({}, env).spillway(['run', url])).status).toBe(2);
  expect(server.requests.length).toBeGreaterThanOrEqual(2);
  expect(other.requests).toEqual([]);
});

test('an Azure signature that has ended is named as that', async () => {
  const server = await serve((_asked, send) => send(403));
  const env = isolated({ AZURE_STORAGE_CONNECTION_STRING: azureAt(server, 'se=2020-01-01T00%3A00%3A00Z&sig=hunter2') });
  expect((await workspace({}, env).spillway(['run', AZURE_LOG])).stderr).toContain('have expired');
});

test("no store's library is part of what a command loads at its start", () => {
  const loaded = new Set(['./cli.js', './index.js', './worker.js']);
  for (const file of loaded) {
    const text = readFileSync(`dist/${file}`, 'utf8');
    expect(text, file).not.toMatch(/amazonaws|blob\.core\.windows|googleapis/);
    for (const [, chunk] of text.matchAll(/from\s*"(\.\/[^"]+)"/g)) loaded.add(chunk);
  }
  expect(loaded.size).toBeGreaterThan(3);
});

test('--since goes by when a run ended, and does not open a file that is older', async () => {
  const [old, later] = await Promise.all([
    logOf('dedup/p3-mem800m', 'sales', -4000),
    logOf('dedup/sample', 'sales', 1),
  ]);
  const { json, path, spillway } = workspace({
    'logs/a': SALES,
    'logs/old': old,
    'logs/later': later,
    'logs/stale': '{"Event": "Broken"',
  });
  utimesSync(path('logs/stale'), 0, 0);
  const since = ['--since', '2020-01-01'];
  expect(await json(['audit', 'logs', ...since])).toMatchObject({ jobs: [{ runs: 2 }], skipped: [] });
  expect((await json(['run', 'logs/a', '--history', 'logs', '--no-remedies', ...since])).history.logs).toBe(2);
  expect(await json(['sweep', 'logs', ...since])).toHaveLength(2);
  expect((await spillway(['run', 'logs/a', '--no-remedies', ...since])).stderr).toContain('--since has no effect');
});
