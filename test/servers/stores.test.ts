import { readFileSync } from 'node:fs';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { BlobServiceClient, ContainerSASPermissions } from '@azure/storage-blob';
import { beforeAll, describe, expect, test } from 'vitest';
import { logOf } from '../audit/logs.js';
import { LOG, workspace } from '../cli/workspace.js';
import { isolated } from '../remote/environment.js';

// Against Azurite and S3rver, which .ci/test-servers starts empty.
const { AZURITE, S3_SERVER } = process.env;
/** The one that Azurite's documentation publishes. */
const AZURITE_KEY = 'Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==';
const ENDPOINT = `BlobEndpoint=${AZURITE}/devstoreaccount1`;
const connectionWith = (key) =>
  `DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;AccountKey=${key};${ENDPOINT}`;
const CONTAINER = 'abfss://logs@devstoreaccount1.dfs.core.windows.net';

const VISITS = await logOf('median/base', 'visits');
const half = VISITS.indexOf('\n', VISITS.length / 2) + 1;
const FILES = {
  'events/day=1/sort 2.zstd': readFileSync(LOG),
  'events/eventlog_v2_app-1/appstatus_app-1': '',
  'events/eventlog_v2_app-1/events_1_app-1': VISITS.slice(0, half),
  'events/eventlog_v2_app-1/events_2_app-1': VISITS.slice(half),
  'events/plain': await logOf('score/static-p32', 'totals'),
};
/** More than S3 lists on one page, and in front of the logs. */
const FILLERS = Array.from({ length: 1001 }, (_, index) => [`events/.tmp/${index}`, 'x']);

const container = BlobServiceClient.fromConnectionString(connectionWith(AZURITE_KEY)).getContainerClient('logs');

beforeAll(async () => {
  const credentials = { accessKeyId: 'S3RVER', secretAccessKey: 'S3RVER' };
  const s3 = new S3Client({
    endpoint: S3_SERVER,
    region: 'us-east-1',
    credentials,
    defaultsMode: 'standard',
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  await s3.send(new CreateBucketCommand({ Bucket: 'logs' }));
  for (const [Key, Body] of [...Object.entries(FILES), ...FILLERS])
    await s3.send(new PutObjectCommand({ Bucket: 'logs', Key, Body }));
  await container.create();
  for (const [name, content] of Object.entries(FILES))
    await container.getBlockBlobClient(name).uploadData(Buffer.from(content));
});

describe.each([
  ['s3://logs', { AWS_ENDPOINT_URL: S3_SERVER }, { AWS_ACCESS_KEY_ID: 'hunter2' }],
  [
    CONTAINER,
    { AZURE_STORAGE_CONNECTION_STRING: connectionWith(AZURITE_KEY) },
    { AZURE_STORAGE_CONNECTION_STRING: connectionWith('hunter2A') },
  ],
])('%s', (root, env, wrongKey) => {
  test('a file and a rolling log are what they are on disk', async () => {
    const { spillway } = workspace(FILES, isolated(env));
    for (const log of ['events/day=1/sort 2.zstd', 'events/plain', 'events/eventlog_v2_app-1'])
      expect(await spillway(['import', `${root}/${log}`])).toMatchObject({
        stdout: (await spillway(['import', log])).stdout,
        stderr: '',
      });
  });

  test("its audit is the folder's, and the second reads nothing", async () => {
    const { json, spillway } = workspace(FILES, isolated(env));
    const audit = JSON.stringify(await json(['audit', `${root}/events`, '--out', 'stored']));
    expect(JSON.parse(audit.replaceAll(`${root}/`, ''))).toEqual(await json(['audit', 'events']));
    expect((await spillway(['audit', `${root}/events`, '--out', 'stored'])).stderr).toContain('Read 0 new logs');
  });

  test('a missing log is told from a wrong key', async () => {
    expect((await workspace({}, isolated(env)).spillway(['run', `${root}/events/none`])).stderr).toContain(
      'nothing at this address',
    );
    const { stderr } = await workspace({}, isolated({ ...env, ...wrongKey })).spillway(['run', `${root}/events/plain`]);
    expect(stderr).toContain('refuses access (HTTP 403)');
    expect(stderr).not.toContain('hunter2');
  });
});

test('a signature that may only read and list is enough', async () => {
  const url = await container.generateSasUrl({
    permissions: ContainerSASPermissions.parse('rl'),
    expiresOn: new Date(Date.now() + 600_000),
  });
  const env = isolated({
    AZURE_STORAGE_CONNECTION_STRING: `${ENDPOINT};SharedAccessSignature=${new URL(url).search.slice(1)}`,
  });
  expect((await workspace({}, env).spillway(['import', `${CONTAINER}/events/eventlog_v2_app-1`])).status).toBe(0);
});

test("the AWS command line's own files give the endpoint and the keys", async () => {
  const config = `[profile team]\nendpoint_url = ${S3_SERVER.replace('127.0.0.1', 'localhost')}\naws_access_key_id = S3RVER\naws_secret_access_key = S3RVER\n`;
  const env = isolated({
    AWS_CONFIG_FILE: 'config',
    AWS_PROFILE: 'team',
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
  });
  expect(await workspace({ config }, env).spillway(['import', 's3://logs/events/plain'])).toMatchObject({
    status: 0,
    stderr: '',
  });
});
