import { describe, expect, it } from 'vitest';
import { GIB, job, MIB, play } from '../support/jobs.js';

const withUserCode = (fields, settings = {}, rest = {}) =>
  play(job(settings, [{ read: { splits: 8, size: '800m' }, operators: [{ user_code: fields }] }], rest));

describe('the heap', () => {
  it('lets user objects pass the user share while the pools are empty', () => {
    expect(withUserCode({ heap_per_task: '700m' }).outcome).toBe('ok');
  });

  it('fails where full pools and user objects meet, and says what held it', () => {
    const stage = { read: { size: '3g', row_size: 1000 }, operators: ['sort', { user_code: { heap_per_row: 600 } }] };
    const run = (fraction) => play(job({ 'executor.memory': '4g', 'memory.fraction': fraction }, [stage]));
    expect(run(0.4).outcome).toBe('ok');
    expect(run(0.95).failure_report.explanation).toMatch(/objects of user code, .* went to execution memory/);
  });

  it('holds a buffer for each open shuffle file', () => {
    const stages = [
      { name: 'a', read: { splits: 4, size: '4m' } },
      { read: { stage: 'a' }, partitions: 200 },
    ];
    const peakWith = (buffer) =>
      play(job({ 'executor.cores': 4, 'shuffle.file.buffer': buffer }, stages)).peakOf('user_bytes');
    expect(peakWith('256k') - peakWith('32k')).toBe(4 * 200 * 224 * 1024);
  });
});

describe('collection', () => {
  const gcShare = (result) => result.task_gc_ms / result.task_run_ms;

  it.each(['G1', 'Parallel', 'Serial'])('under %s costs more as the heap fills with objects', (collector) => {
    const settings = { 'executor.memory': '2g', 'executor.extraJavaOptions': `-XX:+Use${collector}GC` };
    const [light, heavy] = ['100m', collector === 'G1' ? '1750m' : '1400m'].map((bytes) =>
      withUserCode({ heap_per_executor: bytes, time_per_row: '50us' }, settings),
    );
    expect(heavy.outcome).toBe('ok');
    expect(gcShare(heavy)).toBeGreaterThan(3 * gcShare(light));
  });

  it('stops the tasks beside the one that caused it', () => {
    const quiet = { name: 'quiet', read: { splits: 1, rows: 0 }, time_per_task: '100s', gc_factor: 0 };
    const noisy = { read: { splits: 20, size: '20m' }, operators: [{ user_code: { heap_per_task: '500m' } }] };
    const [task] = play(job({ 'executor.cores': 2 }, [quiet, noisy])).attemptsOf('quiet');
    expect(task.gc_ms).toBeGreaterThan(5000);
    expect(task.end_ms - task.gc_ms).toBeGreaterThan(100_000);
  });

  it('loses the executor when one pause outlasts the heartbeat', () => {
    const fields = { heap_per_executor: '180g', object_size: 32, time_per_row: '1ms' };
    expect(withUserCode(fields, { 'executor.memory': '200g' }).failure).toBe('heartbeat_timeout');
    expect(withUserCode(fields, { 'executor.memory': '200g', 'network.timeout': '2h' }).outcome).toBe('ok');
  });
});

describe('the container', () => {
  const kubernetes = { cluster: { manager: 'kubernetes' } };
  const fourTasks = { 'executor.memory': '4g', 'executor.cores': 4 };

  it('is killed for native memory while the heap is healthy, and more overhead cures it', () => {
    const killed = withUserCode({ native_per_task: '1g' }, fourTasks, kubernetes);
    expect([killed.failure, killed.failure_report.spark_message]).toEqual([
      'container_killed',
      expect.stringContaining('OOMKilled'),
    ]);
    expect(killed.margin('heap').used_share).toBeLessThan(0.2);
    expect(
      withUserCode({ native_per_task: '1g' }, { ...fourTasks, 'executor.memoryOverhead': '5g' }, kubernetes).outcome,
    ).toBe('ok');
  });

  it('has no limit on a standalone cluster', () => {
    expect(withUserCode({ native_per_task: '10g' }, fourTasks).outcome).toBe('ok');
  });

  it('keeps leaked memory for good', () => {
    expect(withUserCode({ native_leak_per_task: '10m' }).samples.at(-1).native_bytes).toBe(80 * MIB);
  });

  it('holds the largest group in a Python worker, within its part of pyspark.memory', () => {
    const stage = {
      read: { rows: 10_000_000, keys: 100_000, skew: { hot_keys: [0.1] } },
      operators: [{ user_code: { python_per_row: '1k' } }],
    };
    const run = (settings) => play(job({ 'executor.cores': 2, ...settings }, [stage], { language: 'python' }));
    expect(run({}).peakOf('python_bytes') / 1.024e9).toBeCloseTo(1.1, 0);
    expect(run({ 'executor.pyspark.memory': '1500m' }).failure).toBe('python_oom');
    expect(run({ 'executor.pyspark.memory': '3g' }).outcome).toBe('ok');
  });
});

describe('direct buffers', () => {
  const fetch = (settings, rest) =>
    play(
      job(
        {
          'executor.instances': 4,
          'executor.cores': 8,
          'executor.memory': '8g',
          'sql.shuffle.partitions': 64,
          ...settings,
        },
        [{ read: { size: '64g' } }],
        rest,
      ),
    );
  const capped = (limit) => ({ 'executor.extraJavaOptions': `-XX:MaxDirectMemorySize=${limit}` });

  it('take 48 MiB for each fetching task', () => {
    expect(fetch({}).peakOf('direct_bytes')).toBe(8 * 48 * MIB);
    expect(fetch({ 'executor.instances': 1 }).peakOf('direct_bytes')).toBe(0);
  });

  it('fail the fetch past the limit, where smaller requests get by', () => {
    expect(fetch(capped('256m'), { spark: 3.1 }).failure).toBe('direct_oom');
    expect(fetch({ ...capped('256m'), 'reducer.maxSizeInFlight': '24m' }, { spark: 3.1 }).outcome).toBe('ok');
  });

  it('are waited for from Spark 3.2 on, as long as each task has room for one request', () => {
    expect(fetch(capped('256m')).outcome).toBe('ok');
    expect(fetch({ ...capped('32m'), 'network.maxRemoteBlockSizeFetchToMem': '16m' }).failure).toBe('direct_oom');
    expect(fetch(capped('199m')).failure).toBe('cannot_start');
  });

  it('of user code kill the executor past the limit, which is the heap size by default', () => {
    const result = withUserCode({ direct_per_task: GIB + 1 });
    expect([result.failure, result.eventsOf('executor_lost').length]).toEqual(['direct_oom', 4]);
  });
});

describe('the driver', () => {
  it('runs out of heap on results that pass the result limit', () => {
    const collect = (memory) =>
      play(job({ 'driver.memory': memory }, [{ read: { splits: 20, size: '1500m' }, operators: ['collect'] }]));
    expect([collect('1g').failure, collect('8g').outcome]).toEqual(['driver_oom', 'ok']);
  });

  it('runs out of heap on very many tasks', () => {
    expect(
      play(job({ 'sql.shuffle.partitions': 2_500_000 }, [{ read: { size: '1t' } }])).failure_report.explanation,
    ).toContain('2,500,000 tasks');
  });
});

describe("the JVM's resident memory", () => {
  const residentWith = (options, timePerRow = '1us') =>
    withUserCode({ time_per_row: timePerRow }, { 'executor.memory': '4g', 'executor.extraJavaOptions': options })
      .peak_container_bytes;

  it('has all of -Xms from the start under AlwaysPreTouch', () => {
    expect(residentWith('')).toBeLessThan(GIB);
    expect(residentWith('-Xms3g -XX:+AlwaysPreTouch')).toBeGreaterThan(3 * GIB);
  });

  it('reaches a heap that starts at its full size sooner, and any heap in a long job', () => {
    expect(residentWith('-Xms4g', '30us')).toBeGreaterThan(4 * GIB);
    expect(residentWith('', '30us')).toBeLessThan(3 * GIB);
    expect(residentWith('', '300us')).toBeGreaterThan(4 * GIB);
  });

  it('is also given as it would be with the whole heap resident', () => {
    const marginWith = (options) =>
      withUserCode(
        {},
        { 'executor.memory': '4g', 'executor.extraJavaOptions': options },
        { cluster: { manager: 'yarn' } },
      ).margin('container');
    expect(marginWith('').with_whole_heap / marginWith('-Xms4g -XX:+AlwaysPreTouch').peak).toBeCloseTo(1, 1);
  });

  it('does not start with more -Xms than heap', () => {
    expect(withUserCode({}, { 'executor.extraJavaOptions': '-Xms2g' }).failure).toBe('cannot_start');
  });
});
