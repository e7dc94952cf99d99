import { expect, it } from 'vitest';
import { GIB, job, MIB, play } from '../support/jobs.js';

// Public reports, restated. Figures that a report leaves out are chosen to be plausible.
// The share shrinking under a running task (apache/gluten, issue 8128) is in task-memory.test.ts.

it('a merge of 680 spill files takes 2 GB of untracked heap (apache/spark, pull 55275)', () => {
  const sort = (memory) =>
    play(
      job({ 'executor.memory': memory, 'shuffle.spill.numElementsForceSpillThreshold': 10_000 }, [
        { read: { rows: 6_805_000 }, operators: ['sort'] },
      ]),
    );
  expect(sort('8g').peakOf('user_bytes')).toBe(680 * 3 * MIB);
  expect(sort('2g').failure_report).toMatchObject({
    kind: 'heap_oom',
    explanation: expect.stringContaining('read and write buffers'),
  });
});

it('a long-keyed hash join is refused a doubling to 1 GiB, and the executor lives (apache/spark, pull 44982)', () => {
  const result = play(
    job({ 'executor.memory': '2g' }, [
      { read: [{ rows: 1000 }, { size: '700m', row_size: 500 }], operators: ['shuffled_hash_join'] },
    ]),
  );
  expect(result.failure_report.spark_message).toMatch(
    /Can't acquire 1073741824 bytes memory to build hash relation, got [45]\d{8} bytes/,
  );
  expect(result.eventsOf('executor_lost')).toEqual([]);
});

it('34 million rows at once get four 5g executors killed at 5.5 GB (AWS Glue developer guide)', () => {
  const stage = {
    read: { splits: 1, rows: 34_000_000 },
    operators: [{ user_code: { heap_per_row: 200, object_size: 40 } }],
  };
  const result = play(
    job({ 'executor.memory': '5g', 'executor.instances': 4 }, [stage], {
      spark: 2.4,
      cluster: { min_allocation: '1m' },
    }),
  );
  expect(result.margin('container').allowed).toBe(5.5 * GIB);
  expect([result.outcome, result.failure, result.eventsOf('container_killed').length]).toEqual([
    'failed',
    'container_killed',
    4,
  ]);
});

it('user objects that no metric shows fail on 3g and pass on 4g (apache/iceberg, issue 6956)', () => {
  const stage = {
    read: { size: '1300m', row_size: 500 },
    operators: ['sort', { user_code: { heap_per_task: '1800m' } }],
  };
  const [small, large] = ['3g', '4g'].map((memory) => play(job({ 'executor.memory': memory }, [stage])));
  expect([small.failure, large.outcome]).toEqual(['heap_oom', 'ok']);
  expect(large.peak_task_execution_bytes / GIB).toBeCloseTo(1.4, 1);
});

it('full collections of a 40g heap of objects take some 45 s before it fails (apache/hudi, issue 11821)', () => {
  const stage = {
    read: { splits: 1, rows: 100_000_000 },
    operators: [{ user_code: { heap_per_row: 500, time_per_row: '10us' } }],
  };
  const result = play(job({ 'executor.memory': '40g', 'executor.cores': 4 }, [stage]));
  expect(result.failure).toBe('heap_oom');
  expect(result.margin('heartbeat').peak).toBeGreaterThan(30_000);
  expect(result.margin('heartbeat').peak).toBeLessThan(70_000);
});

it('the 48th result of 21.4 MB passes the 1g limit, and 10g cures it (bigdatagenomics/adam, issue 714)', () => {
  const stage = { api: 'rdd', read: { splits: 100, size: '2140m', row_size: '10k' }, operators: ['collect'] };
  const collect = (limit) => play(job({ 'driver.memory': '16g', 'driver.maxResultSize': limit }, [stage]));
  expect(collect('1g')).toMatchObject({ failure: 'result_too_large', tasks: 48 });
  expect(collect('10g').outcome).toBe('ok');
});

it('a Python worker of 2,704 MiB gets the pod killed, and 300 MB more overhead cures it (Open-EO/openeo-geopyspark-driver, issue 496)', () => {
  const stage = {
    read: { splits: 8, size: '1g' },
    // The report has no figure for the heap, only the 1,137 MiB that the whole JVM held.
    operators: [{ user_code: { python_per_task: '2654m', heap_per_task: '390m' } }],
  };
  const run = (overhead) =>
    play(
      job({ 'executor.memoryOverhead': overhead }, [stage], { language: 'python', cluster: { manager: 'kubernetes' } }),
    );
  const killed = run('2500m');
  expect([killed.failure, run('2900m').outcome]).toEqual(['container_killed', 'ok']);
  expect(killed.failure_report.explanation).toContain('went to Python workers');
  expect(run('2900m').stages[0].peak_jvm_bytes / 2 ** 20 / 1137).toBeCloseTo(1, 1);
});

it('an aggregation on 10g passes with 4 threads and fails with 6 or 8 (hammerlab/guacamole, issue 572)', () => {
  const stage = {
    read: { size: '4g' },
    partitions: 32,
    operators: [{ user_code: { heap_per_task: '1900m' } }, 'reduce_by_key'],
  };
  const outcomes = [4, 6, 8].map(
    (cores) => play(job({ 'executor.memory': '10g', 'executor.cores': cores }, [stage])).outcome,
  );
  expect(outcomes).toEqual(['ok', 'failed', 'failed']);
});

it('a heavily skewed window spills and finishes on 80g and 16 cores (NVIDIA/cudf-spark, issue 6519)', () => {
  const stage = { read: { size: '200g', keys: 1_000_000, skew: { hot_keys: ['60%'] } }, operators: ['window'] };
  const result = play(job({ 'executor.memory': '80g', 'executor.cores': 16, 'sql.shuffle.partitions': 200 }, [stage]));
  expect(result.outcome).toBe('ok');
  expect(result.memory_spilled_bytes).toBeGreaterThan(120 * GIB);
});
