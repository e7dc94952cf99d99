import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { readEventLog } from '../../src/node/logs/index.js';

// The recorded data: 6,000,000 events of 144 bytes with 30% under one key, and 3,000,000 users of 72 bytes.
const stagesOf = async (run) =>
  (await readEventLog(fileURLToPath(new URL(`../../accuracy/runs/${run}.zstd`, import.meta.url)))).stages;
const events = { rows: 6_000_000, row_size: 144 };
const users = { rows: 3_000_000, row_size: 72 };
const hotKey = { hot_keys: [expect.closeTo(0.3, 2)] };

test.each(['skew-join/base', 'skew-join/aqe-skew'])('%s gives the data as it was before any split', async (run) => {
  const stages = await stagesOf(run);
  const join = stages[2];
  const scan = stages.find((stage) => stage.name === join.read[0].stage);
  expect(scan.read).toMatchObject([{ files: 8, ...events }]);
  expect(join.read).toMatchObject([{ ...events, skew: hotKey }, users]);
  expect(join.operators).toMatchObject([{ sort_merge_join: { key: 'long', rows: 6_000_000 } }]);
  expect(join.read[0].partitions).toBeUndefined();
});

test('a hot key that killed its task is worked out from the map side', async () => {
  const [, , join] = await stagesOf('buffered-join/mem480m');
  expect(join.read).toMatchObject([users, { ...events, skew: hotKey }]);
});

test('a hot key inside lists shows in bytes alone', async () => {
  const [map, reduce] = await stagesOf('collect-list/base');
  expect(map.read[0].skew.hot_keys).toEqual([expect.closeTo(0.3, 1)]);
  // A value is 96 characters and an offset.
  expect(reduce.operators[0].collect_list.value_size).toBeCloseTo(104, 0);
});

test('a broadcast table is as large as the tasks found it', async () => {
  const [, join] = await stagesOf('broadcast-join/base');
  // Each row, a link to the next, and a slot in the dense index.
  expect(join.operators[0].broadcast_join.built_size / (3_000_000 * (72 + 8 + 8))).toBeCloseTo(1, 3);
});

test('a cached table is filled once and read twice', async () => {
  const stages = await stagesOf('cache-sort/base');
  const { name } = stages[0].operators[0].cache;
  expect(stages.map((stage) => stage.read[0].cache)).toEqual([undefined, name, undefined, name]);
});
