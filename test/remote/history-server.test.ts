import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { logOf } from '../audit/logs.js';
import { workspace } from '../cli/workspace.js';
import { zip } from '../logs/zip.js';
import { isolated } from './environment.js';
import { historyServer, serve } from './mocks.js';

const TOKEN = 'token-hunter2';
const [SALES, MORE_SALES, VISITS] = await Promise.all([
  logOf('dedup/base', 'sales 2026-03-01'),
  logOf('dedup/p3-mem800m', 'sales 2026-03-02', 1),
  logOf('median/base', 'visits'),
]);
const APPLICATIONS = [
  { id: 'app-1', name: 'sales 2026-03-01', log: SALES },
  { id: 'app-2', name: 'sales 2026-03-02', log: MORE_SALES },
  { id: 'app-3', name: 'visits', log: VISITS },
];
const downloads = ({ requests }) => requests.flatMap(({ path }) => /applications\/(.*)\/logs$/.exec(path)?.[1] ?? []);
const withToken = (files = {}, token = TOKEN) => workspace(files, isolated({ SPILLWAY_HISTORY_TOKEN: token }));

test("the address in the browser, under a proxy's path, gives what the file does", async () => {
  const server = await historyServer(APPLICATIONS, '/gateway/spark');
  const { json } = withToken({ 'app-1': SALES });
  const summary = await json(['run', `${server.url}/gateway/spark/history/app-1/stages/?id=1`, '--no-remedies']);
  expect(summary).toEqual(await json(['run', 'app-1', '--no-remedies']));
  expect(new Set(server.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
});

test('of several attempts the last is read, unless the address names another', async () => {
  const server = await historyServer([{ id: 'application_1_7', name: 'sales', logs: [SALES, MORE_SALES] }]);
  const { spillway } = withToken();
  const imported = async (rest) => (await spillway(['import', `${server.url}/history/application_1_7${rest}`])).stdout;
  expect(await imported('/jobs/')).toMatch(/partitions: 3\n.*Only attempt 2 of the 2 on the server/s);
  expect(await imported('/1/jobs/')).toContain('rows: 3000000');
});

test("--history alone finds the job's other runs, and downloads no other job's", async () => {
  const server = await historyServer(APPLICATIONS);
  const { json, spillway } = withToken({ log: SALES });
  for (const args of [
    [`${server.url}/history/app-1`, '--history'],
    ['log', '--history', server.url],
  ]) {
    const { history } = await json(['run', ...args, '--no-remedies']);
    expect(history.runs.map(({ log }) => log)).toContain('app-2');
  }
  expect(downloads(server)).not.toContain('app-3');
  expect((await spillway(['run', 'log', '--history'])).stderr).toContain('this log is not on a History Server');
});

test('a second audit fetches only what is new, and its files hold no token', async () => {
  const applications = APPLICATIONS.slice(0, 2);
  const server = await historyServer(applications);
  const { json, path } = withToken();
  await json(['audit', server.url]);
  applications.push(APPLICATIONS[2]);
  const { jobs } = await json(['audit', server.url]);
  expect(downloads(server).sort()).toEqual(['app-1', 'app-2', 'app-3']);
  expect(jobs.map(({ name, runs }) => [name, runs]).sort()).toEqual([
    ['sales', 2],
    ['visits', 1],
  ]);
  expect(jobs.find(({ name }) => name === 'visits').log).toBe(`${server.url}/history/app-3`);
  for (const file of readdirSync(path('results'), { recursive: true, withFileTypes: true }).filter((one) =>
    one.isFile(),
  )) {
    const bytes = readFileSync(`${file.parentPath}/${file.name}`);
    expect(String(file.name.endsWith('.gz') ? gunzipSync(bytes) : bytes), file.name).not.toContain('hunter2');
  }
});

test('shards fetch each log once between them, and --since none that is older', async () => {
  const old = Array.from({ length: 5000 }, (_, index) => ({ id: `old-${index}`, name: 'old', ended: 1e12 }));
  const server = await historyServer([...APPLICATIONS, ...old]);
  const { json, spillway } = withToken();
  for (const shard of ['1/2', '2/2']) await json(['audit', server.url, '--shard', shard, '--since', '2020-01-01']);
  expect(downloads(server).sort()).toEqual(['app-1', 'app-2', 'app-3']);
  expect((await json(['audit', '--merge', 'results/audit-1-of-2', 'results/audit-2-of-2'])).jobs).toHaveLength(2);
  expect((await spillway(['audit', server.url, '--since', '2999-01-01'])).stderr).toContain('no run since 2999-01-01');
});

const WHOLE_ZIP = zip({ 'app-1': SALES });
const BREAKS = {
  'a connection that is cut': (_send, response) =>
    response.writeHead(200).write(WHOLE_ZIP.subarray(0, 9000), () => response.destroy()),
  'a proxy that ends the answer early': (send) => send(200, WHOLE_ZIP.subarray(0, 9000)),
  'a server that closes the zip after half of the log': (send) =>
    send(200, zip({ 'app-1': SALES.slice(0, SALES.length / 2) })),
  'a server that closes the zip before the first task': (send) => send(200, zip({ 'app-1': SALES.slice(0, 2000) })),
};

test.each(Object.keys(BREAKS))('%s is tried three times, and never taken for a partial log', async (name) => {
  const server = await historyServer(APPLICATIONS);
  let breaks = 3;
  server.intercept = ({ path }, send, response) =>
    path.endsWith('/logs') && breaks-- > 0 && (BREAKS[name](send, response) || true);
  const { spillway } = withToken();
  const args = ['import', `${server.url}/history/app-1`];
  expect(await spillway(args)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('The download broke off'),
  });
  expect(downloads(server)).toHaveLength(3);
  breaks = 1;
  expect((await spillway(args)).stdout).toContain('complete: true');
});

test('a wrong address, a refusal, an expired token and silence each get their own message', async () => {
  const server = await historyServer(APPLICATIONS);
  const closed = await serve((_asked, send) => send(200, '<html>Sign in</html>'));
  const said = async (url, env = {}) => {
    const { status, stderr } = await workspace({}, isolated({ SPILLWAY_HISTORY_TOKEN: TOKEN, ...env })).spillway([
      'import',
      url,
    ]);
    expect([status, stderr.includes('hunter2')]).toEqual([2, false]);
    return stderr;
  };
  const url = `${server.url}/history/app-1`;
  expect(await said(`${server.url}/history/app-9`)).toContain('does not have this application');
  expect(await said(`${url}/4`)).toContain('does not have this application or attempt');
  expect(await said(server.url)).toContain('not one of its applications');
  expect(await said(`${server.url}/elsewhere/history/app-1`)).toContain('No Spark History Server answers');
  expect(await said(`${closed.url}/history/app-1`)).toContain('No Spark History Server answers');
  expect(await said(url.replace('http', 'https'))).toContain('A secure connection to the server failed');
  expect(await said(`${url}?token=hunter2`, { SPILLWAY_HISTORY_TOKEN: 'hunter2\nx' })).toContain(
    'character that no token has',
  );
  server.intercept = (_asked, send) => send(403, `${TOKEN} may not look`);
  expect(await said(url)).toContain('refuses access (HTTP 403)');
  const oldToken = `hunter2.${Buffer.from('{"exp": 1000}').toString('base64url')}.hunter2`;
  expect(await said(url, { SPILLWAY_HISTORY_TOKEN: oldToken })).toContain('have expired');
  server.intercept = (_asked, send) =>
    send(401, '', { 'www-authenticate': 'Bearer error_description="The access token expired"' });
  expect(await said(url)).toContain('have expired');
  server.intercept = () => true;
  expect(await said(url, { SPILLWAY_TIMEOUT: '200ms' })).toContain('stopped answering');
});

test('a redirect is followed within the server, and never to another', async () => {
  const [server, other] = [await historyServer(APPLICATIONS, '/new'), await historyServer(APPLICATIONS)];
  server.intercept = ({ path }, send) => {
    const [, first, rest] = /^\/(\w+)(.*)/.exec(path);
    return (
      first !== 'new' &&
      send(302, '', { location: first === 'old' ? `/new${rest}` : `${other.url}${rest}?code=hunter2` })
    );
  };
  const { spillway } = withToken();
  expect((await spillway(['import', `${server.url}/old/history/app-1`])).status).toBe(0);
  const { stderr } = await spillway(['import', `${server.url}/away/history/app-1`]);
  expect(stderr).toContain(`sends us on to ${other.url}, which you did not name`);
  expect([other.requests, stderr.includes('hunter2')]).toEqual([[], false]);
});

test('an audit ends where its token is no longer taken, and lists a single log that cannot be had', async () => {
  const server = await historyServer(APPLICATIONS);
  const { json, spillway } = withToken();
  server.intercept = ({ path }, send) => path.includes('app-3') && send(401);
  expect(await spillway(['audit', server.url])).toMatchObject({ status: 2, stdout: '' });
  server.intercept = ({ path }, send) => path.includes('app-3') && send(500);
  expect((await json(['audit', server.url])).skipped).toEqual([
    { file: `${server.url}/history/app-3`, reason: expect.stringContaining('HTTP 500') },
  ]);
  server.intercept = () => false;
  expect((await json(['audit', server.url])).jobs).toHaveLength(2);
});

test.each(['extends: URL/history/app-1', 'extends: log\nhistory: URL'])(
  'a scenario with "%s" is followed only when asked',
  async (text) => {
    const server = await historyServer(APPLICATIONS);
    const { spillway } = withToken({ log: SALES, 'job.yaml': text.replace('URL', server.url) });
    for (const args of [['run'], ['check'], ['run', '--allow-url', `${server.url}/other`]])
      expect(await spillway([...args, 'job.yaml'])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('--allow-url'),
      });
    expect(server.requests).toEqual([]);
    expect((await spillway(['run', 'job.yaml', '--no-remedies', '--allow-url', server.url])).status).toBe(0);
  },
);

test('a password in an address is refused unquoted, on the command line and in a scenario', async () => {
  const url = 'http://me:hunter2@127.0.0.1:1/history/app-1';
  const { spillway } = withToken({ 'job.yaml': `extends: ${url}` });
  for (const args of [
    ['run', url],
    ['run', 'job.yaml', url],
    [url],
    ['run', 'job.yaml', `--history=${url}`],
    ['run', 'job.yaml'],
  ]) {
    const { stderr } = await spillway(args);
    expect(stderr).toContain('has credentials in it');
    expect(stderr).not.toContain('hunter2');
  }
});

test('what an interrupted download leaves behind is removed by the next', async () => {
  const server = await historyServer(APPLICATIONS);
  const { launch, list } = workspace({ 'tmp/other': '' }, isolated({ TMPDIR: 'tmp' }));
  const args = ['import', `${server.url}/history/app-1`];
  const interrupted = launch(args);
  server.intercept = ({ path }) => path.endsWith('/logs') && interrupted.child.kill('SIGKILL');
  await interrupted;
  expect(list('tmp')).toHaveLength(2);
  server.intercept = () => false;
  expect([(await launch(args)).status, list('tmp')]).toEqual([0, ['other']]);
});

test('an audit ends where a download cannot be stored, and holds that against no log later', async () => {
  const server = await historyServer(APPLICATIONS);
  const { launch, path } = workspace({}, isolated({ TMPDIR: 'tmp' }));
  const audit = () => launch(['audit', server.url, '--json']);
  expect(await audit()).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('TMPDIR') });
  mkdirSync(path('tmp'));
  expect(JSON.parse((await audit()).stdout)).toMatchObject({ jobs: [{}, {}], skipped: [] });
});
