import { expect, test } from 'vitest';
import { sinceFlag } from '../../src/cli/flag-values.js';
import { addressOf, isUnder, logNameOf, serverAddressOf } from '../../src/node/remote/address.js';

test.each([
  ['http://shs:18080/history/app-1/jobs/', 'http://shs:18080', 'app-1', undefined],
  [
    'http://shs:18080/history/application_1_2/2/stages/stage/?id=3&attempt=0',
    'http://shs:18080',
    'application_1_2',
    '2',
  ],
  [
    'HTTPS://Knox/gateway/history/spark/history/app-1/SQL/execution/?id=7#plan',
    'https://knox/gateway/history/spark',
    'app-1',
    undefined,
  ],
  ['http://shs/api/v1/applications/app-1/1/logs', 'http://shs', 'app-1', '1'],
  ['http://shs/?page=1&showIncomplete=false', 'http://shs', undefined, undefined],
  ['http://shs/proxy/api/v1/applications', 'http://shs/proxy', undefined, undefined],
  ['http://history/spark/', 'http://history/spark', undefined, undefined],
])('%s is on %s', (written, root, application, attempt) => {
  expect(serverAddressOf(addressOf(written))).toEqual({ root, application, attempt });
});

test('a path, a key in a store and a file URL stand for themselves', () => {
  for (const same of [
    'logs/a b',
    'C:\\logs',
    's3a://b/day=1/a b%20#c',
    'abfss://c@a.dfs.core.windows.net/x',
    'webhdfs://nn:9870/a@b',
  ])
    expect(addressOf(same)).toBe(same);
  expect(['file:///var/a%20b', 'file:/var/a b'].map(addressOf)).toEqual(['/var/a b', '/var/a b']);
  expect(logNameOf('http://shs/history/application_1_2/2')).toBe('application_1_2_2');
});

test.each([
  'http://me:hunter2@shs/history/app-1',
  'http://hunter2@shs:99999/',
  'https://me:hunter2/x@shs/',
  's3a://AKIA:hunter2/more@bucket/log',
  'abfss://c@a.dfs.core.windows.net/log?sv=1&sig=hunter2',
  'webhdfs://nn/log?delegation=hunter2',
  's3://hunter2@bucket/log',
  'ftp://me:hunter2@host/log',
])('%s is refused without being quoted', (written) => {
  expect(() => addressOf(written)).toThrow(
    expect.objectContaining({ message: expect.stringContaining('has credentials in it'), position: undefined }),
  );
});

test('an allowed URL covers only what lies under it', () => {
  const allowed = ['s3://logs/spark/', 'http://shs:18080'];
  const urls = [
    's3://logs/spark',
    's3://logs/spark/a',
    'http://shs:18080/history/a',
    's3://logs/spark2',
    's3://logs/spark/../x',
    'http://shs:180800/x',
  ];
  expect(urls.map((url) => isUnder(url, allowed))).toEqual([true, true, true, false, false, false]);
});

test('--since takes a time or a date, and nothing that could mean two things', () => {
  expect(sinceFlag('2026-11-01')).toEqual(new Date('2026-11-01T00:00Z'));
  expect((Date.now() - Number(sinceFlag('30 Days'))) / 86_400_000).toBeCloseTo(30, 2);
  for (const text of ['30', '3m', 'yesterday', '2026-13-01'])
    expect(() => sinceFlag(text), text).toThrow('--since cannot be');
});
