import { describe, expect, test } from 'vitest';
import { summarize } from '../../src/analysis/summary.js';
import { simulate } from '../../src/assess/simulate.js';
import { scenarioSchema } from '../../src/scenario/schema/schema.js';
import { answerTo } from '../support/answers.js';
import { job, play, runMany } from '../support/jobs.js';

/** A row of two longs is an object of 32 bytes, and 16 more for its place in a list. Wide references make that 64. */
const holding = (rows, fields, settings = {}) =>
  job(settings, [
    { read: { rows, row_size: 24 }, operators: [{ map_partitions: { fields: { bigint: 2 }, ...fields } }] },
  ]);
const liveBytes = (written) => play(written).stages[0].peak_live_heap_bytes;
const heldBytes = (share, settings) =>
  liveBytes(holding(1e7, { held_share: share }, settings)) - liveBytes(holding(1e7, { held_share: 0 }, settings));

describe('a function behind mapPartitions', () => {
  test.each([
    [1, '31g', 48],
    [0.5, '31g', 24],
    [1, '32g', 64],
  ])('that holds %d of its rows on %s keeps %i bytes for each', (share, memory, bytes) => {
    expect(heldBytes(share, { 'executor.memory': memory }) / 1e7).toBeCloseTo(bytes, 0);
  });

  test('runs out of heap with no spill, until its partitions are smaller', () => {
    expect(play(holding(3e7, { held_share: 1 }))).toMatchObject({ failure: 'heap_oom', memory_spilled_bytes: 0 });
    expect(play(holding(3e7, { held_share: 1 }, { 'sql.shuffle.partitions': 3 })).outcome).toBe('ok');
  });

  test('is doubted where it is not known what it holds, and only if its partition would not fit', async () => {
    const [small, large] = await Promise.all(
      [1e6, 3e7].map((rows) => answerTo(scenarioSchema.parse(holding(rows, {})))),
    );
    expect(small).toMatchObject({ outcome: 'ok', certainty: 'high' });
    expect(large).toMatchObject({ outcome: 'ok', certainty: 'low' });
    expect(large.unknowns[0].quantity).toMatchObject({ name: 'held_partition_share', value: 1 });
  });
});

test.each([
  [undefined, 'failed'],
  [0, 'ok'],
])('mapGroups with a held_share of %s on a key of 1.4 GB as objects: %s', (share, outcome) => {
  const read = { rows: 6e7, row_size: 24, skew: { hot_keys: [0.5] } };
  const operators = [{ map_groups: { fields: { bigint: 2 }, held_share: share } }];
  expect(play(job({ 'sql.shuffle.partitions': 20 }, [{ read, operators }])).outcome).toBe(outcome);
});

test('a larger young generation collects the same garbage in less time', () => {
  const gcMs = (memory) =>
    play(
      holding(1e8, { held_share: 0 }, { 'executor.memory': memory, 'executor.extraJavaOptions': '-XX:+UseParallelGC' }),
    ).task_gc_ms;
  expect(gcMs('20g')).toBeLessThan(gcMs('1g') / 5);
});

test('a container that held rows fill is cured by smaller partitions, or by streaming them', async () => {
  const settings = { 'executor.memory': '8g', 'executor.memoryOverhead': '384m' };
  const written = { ...holding(1.3e8, { held_share: 1 }, settings), cluster: { min_allocation: '1m' } };
  const scenario = scenarioSchema.parse(written);
  const { failure, findings } = await summarize(scenario, simulate(scenario), { runMany });
  expect(failure).toBe('container_killed');
  expect(findings[0].remedies.map(({ title }) => title.toLowerCase())).toEqual(
    expect.arrayContaining(['4 partitions', expect.stringContaining('stream the partition')]),
  );
});
