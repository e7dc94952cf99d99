import { expect, test } from 'vitest';
import { BIN, workspace } from './workspace.js';

const roomy = { 'spark.executor.memory': '4g', 'spark.executor.instances': 10, 'spark.sql.adaptive.enabled': false };
const job = (conf, stages) => JSON.stringify({ conf: { ...roomy, ...conf }, stages });
const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const sort = [{ read: { size: '1t' }, operators: ['sort'] }];
const cacheChain = (length) =>
  many(length, (index) => ({
    read: index > 0 ? { cache: `c${index - 1}` } : { files: 1, size: '1m' },
    operators: [{ cache: { name: `c${index}` } }],
    unpersist: index > 1 && index === length - 1 ? many(index, (earlier) => `c${earlier}`) : undefined,
  }));

test.each(
  [
    [
      '12,000,000 tasks are over the limit of 10,000,000',
      job(
        { 'spark.sql.shuffle.partitions': 4e6 },
        many(3, () => ({ read: { size: '1t' } })),
      ),
    ],
    ['one for each forced spill', job({ 'spark.shuffle.spill.numElementsForceSpillThreshold': 1 }, sort)],
    [
      '1,001 attempts of one task are over the limit of 1,000',
      job({ 'spark.task.maxFailures': 2e9, 'spark.executor.maxNumFailures': 2e9 }, [
        { read: { size: '100g', skew: { hot_keys: [0.5] } }, operators: ['collect_list'] },
      ]),
    ],
    ['1,001 caches that are computed from one another are over the limit of 1,000', job({}, cacheChain(1001))],
    [
      'rows out of one operator are over the limit',
      job({}, [{ read: { size: '1g' }, operators: many(40, () => ({ transform: { keep: 1e9 } })) }]),
    ],
    ['over the limit of 2,000,000 YAML tokens', `stages: [${'1,'.repeat(7e6)}1]`],
  ].map(([message, text]) => ({ message, text: () => text })),
)('a refusal says: $message', async ({ message, text }) => {
  const { status, stderr } = await workspace({ 'job.yaml': text() }).spillway(['run', 'job.yaml', '--json']);
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('the longest chain of caches can be computed again from its start', async () => {
  const { json } = workspace({ 'job.yaml': job({}, cacheChain(1000)) });
  expect(await json(['run', 'job.yaml', '--no-remedies'])).toMatchObject({ outcome: 'ok', tasks: 1000 });
});

test.each(['0s', '-1s'])('with a network timeout of %s the job cannot start', async (timeout) => {
  const { spillway } = workspace({ 'job.yaml': job({ 'spark.network.timeout': timeout }, sort) });
  const { stdout } = await spillway(['run', 'job.yaml', '--json']);
  expect(JSON.parse(stdout).failure).toBe('cannot_start');
  expect(stdout).not.toMatch(/NaN|Infinity|": -\d|"used_share": null/);
});

test('a file of nothing but typos is refused within a small heap', async () => {
  const { start } = workspace({ 'job.yaml': `stages: [${','.repeat(200_000)}]` });
  const { status } = await start(process.execPath, ['--max-old-space-size=100', BIN, 'run', 'job.yaml']);
  expect(status).toBe(2);
});
