import { describe, expect, it } from 'vitest';
import { job, play } from '../support/jobs.js';

/** Tasks that take their stated time and nothing else. */
const timed = (name, splits, time, rest = {}) => ({
  name,
  read: { splits, rows: 0 },
  time_per_task: time,
  cpu_factor: 0,
  gc_factor: 0,
  warm_up: 0,
  task_overhead: 0,
  task_spread: 0,
  ...rest,
});
const seconds = (ms) => Math.round(ms / 1000);
const warm = { jvm: { cold_start: 0 } };
const crashing = { name: 'crash', read: { stage: 'map' }, operators: [{ user_code: { heap_per_task: '2g' } }] };
const map = { name: 'map', read: { splits: 4, size: '40m' } };

describe('tasks', () => {
  it.each([
    [{ 'executor.cores': 4 }, 30],
    [{ 'executor.cores': 4, 'task.cpus': 2 }, 50],
    [{ 'executor.cores': 4, 'executor.instances': 3 }, 10],
  ])('run in waves: ten of 10 s under %j take %i s', (settings, duration) => {
    expect(seconds(play(job(settings, [timed('a', 10, '10s')], warm)).duration_ms)).toBe(duration);
  });

  it('start once their parents and the delay are over, while other stages run beside them', () => {
    const stages = [
      timed('a', 1, '10s'),
      timed('b', 1, '20s'),
      timed('c', 1, '5s', { after: ['a', 'b'], delay: '3s' }),
    ];
    const timeline = play(job({ 'executor.cores': 2 }, stages, warm)).attempts.map((task) => [
      task.stage,
      seconds(task.start_ms),
      seconds(task.end_ms),
    ]);
    expect(timeline).toEqual([
      ['a', 0, 10],
      ['b', 0, 20],
      ['c', 23, 28],
    ]);
  });

  it("share their node's disk", () => {
    // 4,000 MiB through 10 MiB a second, however many tasks read them.
    const stage = { read: { size: '4000m', stored_size: '4000m' }, partitions: 8 };
    const cluster = { manager: 'standalone', nodes: 1, node: { disk: '10 MB/s' } };
    expect(
      seconds(play(job({ 'executor.cores': 4, 'executor.instances': 2 }, [stage], { cluster, ...warm })).duration_ms),
    ).toBe(400);
  });

  it('wait for memory that an earlier task took while it was alone', () => {
    const stages = [
      { read: { size: '380m', row_size: 1000 }, operators: ['sort', { user_code: { time_per_row: '1ms' } }] },
      { delay: '8s', read: { size: '1g' }, operators: ['sort'] },
    ];
    expect(play(job({ 'executor.cores': 2 }, stages)).eventsOf('memory_wait').length).toBeGreaterThan(0);
  });
});

describe('a lost executor', () => {
  it('takes its map output along, so that the stage is attempted four times', () => {
    const result = play(job({}, [map, crashing]));
    expect([result.failure, result.stages[0].tasks, result.eventsOf('executor_lost').length]).toEqual([
      'heap_oom',
      16,
      4,
    ]);
    expect(result.failure_report.explanation).toContain('after 4 failed attempts of this stage');
  });

  it('leaves its output to a shuffle service, so that the task is attempted four times', () => {
    const result = play(job({ 'shuffle.service.enabled': true }, [map, crashing]));
    expect([result.stages[0].tasks, result.failed_tasks, result.eventsOf('fetch_failed')]).toEqual([4, 4, []]);
  });

  it('fails the tasks beside the culprit', () => {
    const stages = [
      timed('bystander', 1, '1h'),
      { name: 'crash', delay: '5s', read: { size: '1m' }, operators: crashing.operators },
    ];
    expect(play(job({ 'executor.cores': 2 }, stages)).attemptsOf('bystander')[0].status).toBe('heap_oom');
  });

  it('ends a YARN application at twice the executors, and at least 3', () => {
    const lost = (instances) =>
      play(
        job({ 'executor.instances': instances, 'task.maxFailures': 99 }, [{ ...crashing, read: { size: '1m' } }], {
          cluster: {},
        }),
      ).eventsOf('executor_lost').length;
    expect([lost(1), lost(5)]).toEqual([3, 10]);
  });

  it('leaves the job to finish as retried where its replacement gets through', () => {
    const leak = { read: { splits: 6, size: '6m' }, operators: [{ user_code: { native_leak_per_task: '350m' } }] };
    expect(play(job({}, [leak], { cluster: {} }))).toMatchObject({
      outcome: 'retried',
      failure: 'container_killed',
      tasks: 6,
      failed_tasks: 1,
    });
  });
});

describe('dynamic allocation', () => {
  const dynamic = { 'dynamicAllocation.enabled': true, 'dynamicAllocation.maxExecutors': 8 };
  const rest = { cluster: { manager: 'standalone', executor_startup: '2s' }, ...warm };

  it('asks for 1, 2 and 4 more in turn', () => {
    const added = play(job(dynamic, [timed('a', 8, '100s')], rest)).eventsOf('executor_added');
    expect(added.map(({ time_ms: time }) => seconds(time))).toEqual([0, 3, 4, 4, 5, 5, 5, 5]);
  });

  it('gives executors back after 60 idle seconds', () => {
    const removed = play(job(dynamic, [timed('a', 8, '100s'), timed('b', 1, '500s', { after: 'a' })], rest)).eventsOf(
      'executor_removed',
    );
    expect(removed).toHaveLength(7);
    for (const { time_ms: time } of removed) expect(time).toBeGreaterThanOrEqual(160_000);
  });

  it('keeps those whose shuffle output is still needed', () => {
    const stages = [timed('a', 8, '100s'), timed('b', 1, '500s', { read: { stage: 'a' } })];
    expect(play(job(dynamic, stages, rest)).eventsOf('executor_removed')).toEqual([]);
  });
});

describe('speculation', () => {
  const cluster = { 'executor.instances': 20, 'sql.shuffle.partitions': 20 };

  it('cuts off a task that is slow by chance', () => {
    const durationWith = (speculation) =>
      play(job({ ...cluster, speculation }, [timed('a', 20, '100s', { task_spread: 1.5 })])).duration_ms;
    expect(durationWith(true)).toBeLessThan(durationWith(false));
  });

  it('does not cure skew: the copy has the same data, and is killed', () => {
    const stages = [{ read: { size: '20g', skew: { hot_keys: [0.5] } }, task_spread: 0 }];
    const result = play(job({ ...cluster, speculation: true }, stages));
    expect(result.duration_ms).toBe(play(job(cluster, stages)).duration_ms);
    expect(result.attempts.filter(({ status }) => status === 'killed')).toHaveLength(1);
  });
});

it.each([
  [{ 'executor.memory': '400m' }, {}, 'at least 450 MiB'],
  [{ 'memory.offHeap.enabled': true }, {}, 'offHeap.size is 0'],
  [{ 'task.cpus': 2 }, {}, 'needs 2 cores'],
  [{ 'executor.memory': '16g' }, { cluster: { node: { memory: '16g' } } }, 'fits on no node'],
  [{ 'dynamicAllocation.enabled': true }, { spark: 3.3 }, 'shuffle.service.enabled'],
])('nothing starts under %j', (settings, rest, reason) => {
  const result = play(job(settings, [map], rest));
  expect(result).toMatchObject({ outcome: 'failed', failure: 'cannot_start', tasks: 0, duration_ms: 0 });
  expect(result.failure_report.explanation).toContain(reason);
});
