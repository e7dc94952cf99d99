import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandParts } from '../../src/report/command.js';
import { logOf } from '../audit/logs.js';
import { BIN, LOG, SORT, workspace } from '../cli/workspace.js';
import { isolated } from '../remote/environment.js';
import { historyServer } from '../remote/mocks.js';
import { unpackPage } from './page-file.js';

function commandsIn({ read }) {
  const { data } = unpackPage(read('out/report.html'));
  return (data.commands ?? [data.command]).map((command) => commandParts(command).join(' '));
}

test("a page's command names the home folder as ~, which a shell expands", async () => {
  const place = workspace({ 'alice/my jobs/job.yaml': SORT });
  const shell = (script) => place.start('env', [`HOME=${place.path('alice')}`, 'sh', '-c', script]);
  await shell(`"${process.execPath}" "${BIN}" run ~/'my jobs/job.yaml' --no-remedies --out out`);
  expect(commandsIn(place)).toEqual(["spillway run ~/'my jobs/job.yaml'"]);
});

test("a server's address is without its query and its token, and --history alone stays alone", async () => {
  const logs = await Promise.all([logOf('dedup/base', 'sales'), logOf('dedup/p3-mem800m', 'sales', 1)]);
  const server = await historyServer(logs.map((log, index) => ({ id: `app-${index}`, name: 'sales', log })));
  const place = workspace({}, isolated({ SPILLWAY_HISTORY_TOKEN: 'hunter2' }));
  const address = `${server.url}/history/app-0`;
  await place.spillway(['run', `${address}/jobs/?key=hunter2`, '--history', '--no-remedies', '--out', 'out']);
  expect(commandsIn(place)).toEqual([`spillway run ${address} --history`]);
  expect(unpackPage(place.read('out/report.html')).text).not.toContain('hunter2');
});

test('a diff compares recorded runs, so a file that changes one is not offered as its input', async () => {
  const place = workspace({
    log: readFileSync(LOG),
    'more.yaml': '{ extends: log, conf: { spark.executor.memory: 3g } }',
  });
  await place.spillway(['diff', 'log', 'more.yaml', '--out', 'out']);
  expect(commandsIn(place)).toEqual(['spillway run log', 'spillway run INPUT']);
});
