import { describe, expect, it } from 'vitest';
import { GIB, job, MIB, play } from '../support/jobs.js';

// Eight blocks of 50 MiB in a pool of 434.4 MiB, whose storage region is 217.2 MiB.
const fill = (fields = {}, splits = 8) => ({
  name: 'fill',
  read: { splits, rows: splits * 500_000, row_size: 100 },
  operators: [
    { user_code: { time_per_row: '10us' } },
    { cache: { name: 'table', size: splits * 50 * MIB, ...fields } },
  ],
});
const sort = { name: 'sort', after: 'fill', read: { size: '2g' }, operators: ['sort'] };
const reread = { name: 'reread', after: 'sort', read: { cache: 'table' } };
const recomputed = (result) => result.attemptsOf('reread').filter((task) => task.end_ms - task.start_ms > 3000).length;

describe('a cache', () => {
  it.each([
    [0.1, 8],
    [0.5, 4],
    [0.9, 1],
  ])('with a storage fraction of %d loses %i blocks to a sort', (fraction, evicted) => {
    expect(play(job({ 'memory.storageFraction': fraction }, [fill(), sort])).evicted_blocks).toBe(evicted);
  });

  it('loses its least recently used blocks first', () => {
    const details = play(job({}, [fill(), sort]))
      .eventsOf('eviction')
      .map(({ detail }) => detail);
    expect(details).toEqual([0, 1, 2, 3].map((index) => `table block ${index}, moved to disk`));
  });

  it('larger than memory keeps its first blocks and evicts none of its own', () => {
    const result = play(job({}, [fill({ level: 'MEMORY_ONLY' }, 20)]));
    expect([result.evicted_blocks, result.samples.at(-1).storage_bytes]).toEqual([0, 400 * MIB]);
  });

  it.each([
    ['MEMORY_ONLY', 4],
    ['MEMORY_AND_DISK', 0],
    ['DISK_ONLY', 0],
    ['NONE', 8],
  ])('at level %s has %i blocks computed again', (level, count) => {
    expect(recomputed(play(job({}, [fill({ level }), sort, reread])))).toBe(count);
  });

  it('of bytes that do not fit leaves what it had unrolled on the heap until its task ends', () => {
    const peakHeapOf = (level) => {
      const cache = { cache: { name: 'table', level, size: GIB } };
      const stage = { api: 'rdd', read: { splits: 1, rows: 1e7, row_size: 100 }, operators: [cache, 'sort'] };
      return play(job({ 'executor.extraJavaOptions': '-XX:+UseSerialGC' }, [stage])).margin('heap').peak;
    };
    // Reservations grow from 1 MiB by half. The last that fits into 434.4 MiB is 1.5^14 MiB.
    const addedMib = (peakHeapOf('MEMORY_AND_DISK_SER') - peakHeapOf('DISK_ONLY')) / MIB;
    expect(addedMib / 1.5 ** 14).toBeCloseTo(1, 1);
  });

  it('at OFF_HEAP stays out of the heap', () => {
    const result = play(
      job({ 'memory.offHeap.enabled': true, 'memory.offHeap.size': '1g' }, [fill({ level: 'OFF_HEAP' })]),
    );
    expect(result.samples.at(-1).off_heap_bytes).toBe(400 * MIB);
  });

  it('with a replica takes twice the memory', () => {
    const { samples } = play(job({ 'executor.instances': 2 }, [fill({ level: 'MEMORY_ONLY_2' }, 4)]));
    expect(samples.slice(-2).map((sample) => sample.storage_bytes)).toEqual([200 * MIB, 200 * MIB]);
  });

  it('is read where it lies', () => {
    const result = play(job({ 'executor.instances': 3 }, [fill(), { ...reread, after: 'fill' }]));
    const places = (stage) =>
      result
        .attemptsOf(stage)
        .sort((a, b) => a.task - b.task)
        .map(({ executor }) => executor);
    expect(places('reread')).toEqual(places('fill'));
  });

  it('is gone after unpersist', () => {
    expect(play(job({}, [fill(), { ...sort, unpersist: 'table' }])).evicted_blocks).toBe(0);
  });
});

describe('a broadcast', () => {
  const join = (table, settings = {}) =>
    play(
      job({ 'executor.cores': 4, 'driver.memory': '30g', ...settings }, [
        { read: { splits: 8, size: '80m' }, operators: [{ broadcast_join: table }] },
      ]),
    );

  it('costs an executor its pieces and value once, though every task reports the value', () => {
    const result = join({ size: '100m', rows: 1_000_000, built_size: '150m' });
    expect([result.peakOf('storage_bytes'), result.peak_task_execution_bytes]).toEqual([190 * MIB, 150 * MIB]);
  });

  it('that is too large for the executor is a heap failure, also with off-heap enabled', () => {
    expect(
      join({ size: '1g', rows: 1_000_000 }, { 'memory.offHeap.enabled': true, 'memory.offHeap.size': '8g' }).failure,
    ).toBe('heap_oom');
  });

  it.each([
    [{ size: '3g', rows: 1_000_000 }, {}, 'result_too_large'],
    [{ size: '600m', rows: 1_000_000 }, { 'driver.memory': '1g' }, 'driver_oom'],
    [{ size: '2g', rows: 512_000_000 }, {}, 'broadcast_too_large'],
    [{ size: '2g', rows: 1_000_000, built_size: 8 * GIB }, {}, 'broadcast_too_large'],
  ])('of %j under %j ends in %s before any task', (table, settings, failure) => {
    expect(join(table, settings)).toMatchObject({ failure, tasks: 0, failed_tasks: 0 });
  });

  it('evicts cached blocks', () => {
    const use = {
      after: 'fill',
      read: { splits: 1, size: '1m' },
      operators: [{ broadcast: { size: '100m', rows: 1 } }],
    };
    // 40 MiB of pieces and 100 MiB of value, with 34.4 MiB free.
    expect(play(job({}, [fill(), use])).evicted_blocks).toBe(3);
  });
});
