import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { logOf } from '../audit/logs.js';
import { workspace } from '../cli/workspace.js';
import { isolated } from '../remote/environment.js';

// Against Spark's own History Server, which .ci/test-servers starts on an empty folder.
const { HISTORY_SERVER: ROOT, HISTORY_FOLDER: FOLDER } = process.env;

async function logAs(id, run, name, { attempt = undefined, days = 0 } = {}) {
  const fields = `"App ID":"${id}"${attempt ? `,"App Attempt ID":"${attempt}"` : ''}`;
  return (await logOf(run, name, days)).replace(/"App ID":"[^"]*"/, fields);
}

const FILES = {};

beforeAll(async () => {
  const rolled = await logAs('app-2', 'dedup/p3-mem800m', 'sales 2026-03-02', { days: 1 });
  const half = rolled.indexOf('\n', rolled.length / 2) + 1;
  const running = await logAs('app-3', 'score/base', 'totals');
  Object.assign(FILES, {
    'app-1': await logAs('app-1', 'dedup/base', 'sales 2026-03-01'),
    'eventlog_v2_app-2/events_1_app-2': rolled.slice(0, half),
    'eventlog_v2_app-2/events_2_app-2': rolled.slice(half),
    'eventlog_v2_app-2/appstatus_app-2': '',
    'app-3.inprogress': running.slice(0, running.lastIndexOf('{"Event":"SparkListenerJobEnd"')),
    application_1_7_1: await logAs('application_1_7', 'median/sample', 'visits', { attempt: 1 }),
    application_1_7_2: await logAs('application_1_7', 'median/base', 'visits', { attempt: 2, days: 1 }),
  });
  mkdirSync(join(FOLDER, 'eventlog_v2_app-2'));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(FOLDER, name), text);
  const attempts = async () =>
    (await (await fetch(`${ROOT}/api/v1/applications`)).json()).flatMap((one) => one.attempts);
  const completed = async () => (await attempts()).map((attempt) => attempt.completed).sort();
  await vi.waitFor(async () => expect(await completed()).toEqual([false, true, true, true, true]), {
    timeout: 100_000,
  });
});

test.each([
  ['app-1/jobs/', 'app-1'],
  ['app-2/SQL/execution/?id=0', 'eventlog_v2_app-2'],
  ['app-3/executors/', 'app-3.inprogress'],
  ['application_1_7/1/stages/', 'application_1_7_1'],
  ['application_1_7/jobs/', 'application_1_7_2'],
])('/history/%s is the run in %s', async (page, file) => {
  const { json } = workspace(FILES, isolated());
  const [served, local] = await Promise.all(
    [`${ROOT}/history/${page}`, file].map((log) => json(['run', log, '--no-remedies'])),
  );
  expect([served.recorded, served.stages]).toEqual([local.recorded, local.stages]);
});

test("the server's root is a history and an audit's folder", async () => {
  const { json, spillway } = workspace(FILES, isolated());
  expect(
    (await json(['run', `${ROOT}/history/app-1`, '--history', '--no-remedies'])).history.runs.map(({ log }) => log),
  ).toEqual(['app-1', 'app-2']);
  const brief = ({ jobs }) => jobs.map(({ name, runs, status, verdict }) => [name, runs, status, verdict]);
  expect(brief(await json(['audit', ROOT, '--since', '2020-01-01', '--out', 'served']))).toEqual(
    brief(await json(['audit', FOLDER])),
  );
  expect((await spillway(['audit', ROOT, '--out', 'served'])).stderr).toContain('Read 0 new logs');
});

test('an unknown application is told from a wrong root', async () => {
  const { spillway } = workspace({}, isolated());
  expect((await spillway(['run', `${ROOT}/history/app-9/jobs/`])).stderr).toContain('does not have this application');
  expect((await spillway(['run', `${ROOT}/spark/history/app-1/jobs/`])).stderr).toContain('No Spark History Server');
});
