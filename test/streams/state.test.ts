import { describe, expect, test } from 'vitest';
import { MIB, play } from '../support/jobs.js';
import { ROCKSDB, streamJob } from './stream-job.js';

const streamOf = (given) => play(streamJob(given)).stream;
const near = (value, share) => ({ asymmetricMatch: (seen) => Math.abs(seen / value - 1) <= share });

describe('the rows of a state', () => {
  test('are all that came, without a watermark', () => {
    expect(streamOf()).toMatchObject({ batches: 100, state_rows: 100_000, state_data_bytes: 6.4e6, levels_off: false });
  });

  test('are those of the retention, with one', () => {
    expect(streamOf({ state: { retention: '10min' } })).toMatchObject({ state_rows: 10_000, levels_off: true });
  });

  test('go by event time, which may pass faster than the clock', () => {
    expect(streamOf({ state: { retention: '10min' }, stream: { event_time: '5min' } }).state_rows).toBe(2000);
  });

  test('level off at the keys that there are: n draws find k(1 - e^(-n/k)) of k', () => {
    const rowsAfter = (length) => streamOf({ state: { kind: 'aggregate', keys: 50_000 }, stream: { run_for: length } });
    expect(rowsAfter('100min')).toMatchObject({
      state_rows: near(50_000 * (1 - Math.exp(-2)), 1e-4),
      levels_off: false,
    });
    expect(rowsAfter('30d')).toMatchObject({ state_rows: 50_000, levels_off: true });
  });

  test('start with those of the checkpoint', () => {
    expect(streamOf({ state: { rows: 7000 } }).state_rows).toBe(107_000);
  });

  test('grow in size where each keeps a list', () => {
    const lists = streamOf({ state: { kind: 'function', keys: 10, added_size: '1m' } });
    expect(lists).toMatchObject({ state_rows: 10, state_data_bytes: 640 + 100 * MIB, levels_off: false });
  });
});

describe('the default provider', () => {
  const heapOf = (settings, rest = {}) =>
    streamOf({ rows: 10_000, settings: { 'executor.memory': '2g', ...settings }, ...rest }).peak_state_bytes;
  // With compressed references: two UnsafeRows of 40 bytes with an array header of 16 each, and the data.
  const ROWS = 1e6 * (2 * 56 + 64);
  // A ConcurrentHashMap has a node of 32 bytes for each row, and here a table of 2^21 references.
  const MAP = 1e6 * 32 + 4 * 2 ** 21;

  test.each([1, 2, 5])('keeps the rows once, and a map for each of %d versions', (versions) => {
    const settings = { 'sql.streaming.maxBatchesToRetainInMemory': versions };
    expect(heapOf(settings)).toEqual(near(ROWS + versions * MAP, 0.02));
  });

  test('spreads the partitions over the executors, and leaves them there', () => {
    const settings = { 'executor.instances': 4, 'sql.shuffle.partitions': 8 };
    expect(heapOf(settings, { splits: 4 })).toEqual(near((ROWS + 2 * MAP) / 4, 0.1));
    const attempts = play(streamJob({ settings })).attemptsOf('keep');
    expect(attempts.length).toBeGreaterThan(40);
    expect(new Set(attempts.map(({ task, executor }) => `${task} ${executor}`)).size).toBe(8);
  });

  test('gains nothing from more executors than partitions', () => {
    expect(heapOf({ 'executor.instances': 4 })).toBe(heapOf({}));
  });

  test("keeps a hot key's rows of a join on one executor", () => {
    const settings = { 'executor.instances': 10, 'sql.shuffle.partitions': 10 };
    const [even, hot] = [{}, { skew: { hot_keys: [0.5] } }].map((read) =>
      heapOf(settings, { state: { kind: 'join' }, read, splits: 10 }),
    );
    // Half of the rows and a tenth of the rest, against a tenth of all.
    expect(hot / even).toEqual(near(5.5, 0.1));
  });

  test('runs out of heap when the state fills it, and again on each executor that loads it', () => {
    const run = play(streamJob({ rows: 10_000, stream: { run_for: '30d' } }));
    const { batch, executor } = run.stream.first_failure;
    // A row takes 176 bytes, and 40 in each of two versions and the batch's copy.
    expect(batch).toEqual(near((1024 * MIB) / (176 + 3 * 40) / 10_000, 0.15));
    expect(run).toMatchObject({ outcome: 'failed', failure: 'heap_oom' });
    expect(run.failure_report.executor).not.toBe(executor);
    expect(run.failure_report.explanation).toContain("for the stream's state");
  });

  test('takes time to load a checkpoint', () => {
    const [first, second] = streamOf({ state: { rows: 2e6 } }).played;
    const [firstOfEmpty, secondOfEmpty] = streamOf().played;
    expect(first.duration_ms - firstOfEmpty.duration_ms).toBeGreaterThan(
      1000 + second.duration_ms - secondOfEmpty.duration_ms,
    );
  });
});

describe('RocksDB', () => {
  const month = (settings) =>
    play(
      streamJob({
        rows: 1e6,
        stream: { run_for: '30d' },
        cluster: { manager: 'kubernetes' },
        settings: { ...ROCKSDB, 'executor.memoryOverhead': '1g', ...settings },
      }),
    );

  test('leaves the heap alone, and outgrows the container with its filters and indexes', () => {
    const run = month({});
    expect(run.stream.first_failure.kind).toBe('container_killed');
    expect(run.peakOf('state_bytes')).toBe(0);
    expect(run.peakOf('rocksdb_bytes')).toBeGreaterThan(500 * MIB);
  });

  test("has a block cache of its setting's size, however much is read", () => {
    const peakOf = (mib) => {
      const settings = { ...ROCKSDB, 'sql.streaming.stateStore.rocksdb.blockCacheSizeMB': mib };
      return streamOf({ rows: 100_000, state: { retention: '1h' }, settings }).peak_state_bytes;
    };
    // Each byte that RocksDB counts is taken to be 1.6 resident ones.
    expect(peakOf(58) - peakOf(8)).toEqual(near(1.6 * 50 * MIB, 0.01));
  });

  test('stays near its bound, where it has one', () => {
    const rocksdb = 'sql.streaming.stateStore.rocksdb';
    const run = month({ [`${rocksdb}.boundedMemoryUsage`]: true, [`${rocksdb}.maxMemoryUsageMB`]: 200 });
    expect(run).toMatchObject({ outcome: 'ok', stream: { state_store: 'rocksdb', state_rows: 30 * 1440 * 1e6 } });
    expect(run.peakOf('rocksdb_bytes')).toBeLessThan(2 * 200 * MIB);
  });
});
