import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { GIB, job, MIB, play } from '../support/jobs.js';

const BARE = { data_factor: 1, memory_per_task: 0 };
const BATCH = 'sql.execution.arrow.maxRecordsPerBatch';
const inPython = (settings, stages, rest = {}) =>
  play(job({ 'executor.memory': '8g', ...settings }, stages, { language: 'python', spark: 4.1, ...rest }));
const stageOf = (read, fields) => ({ read, operators: [{ python: { ...BARE, ...fields } }] });
const pythonBytes = (result, stage = 0) => result.stages[stage].peak_python_bytes;

/** The columns of accuracy/jobs/python_probe.py, as Arrow holds them. */
const COLUMNS = {
  numbers: { row_size: 72, strings: 0 },
  codes: { row_size: 72, strings: 4, string_size: 48 },
  texts: { row_size: 212, strings: 1, string_size: 200 },
};
const oneGroup = (columns, rows = 1_500_000) =>
  stageOf({ rows, row_size: 100, keys: 1 }, { function: 'applyInPandas', returned: 0, ...columns });

describe('against the workers that were measured, to which the constants are fitted', () => {
  const KINDS = {
    plain: ['udf'],
    scalar: ['pandas_udf', { batches: 4 }],
    iterator: ['pandas_udf', { batches: 4 }],
    mapInPandas: ['mapInPandas', { batches: 4 }],
    mapInArrow: ['mapInArrow', { batches: 4 }],
    grouped: ['applyInPandas'],
    'grouped-thrice': ['applyInPandas', { keys: 3 }],
    applyInArrow: ['applyInArrow'],
    // Spark converts one side after the other, which the model leaves out.
    cogrouped: ['applyInPandas', { maxError: 0.7 }],
    aggregate: ['grouped_agg'],
    window: ['grouped_agg'],
    'rdd-map': ['rdd'],
    'rdd-groupByKey': ['rdd_shuffle'],
    'rdd-sortByKey': ['rdd_shuffle'],
  };
  const probes = parse(readFileSync('accuracy/python-workers.csv'), { columns: true, cast: true });

  test.each(Object.keys(KINDS))('%s is near for numbers and strings, on both versions', (kind) => {
    const [name, { batches = 1, keys = 1, maxError = 0.4 } = {}] = KINDS[kind];
    const own = probes.filter((probe) => probe.kind === kind);
    expect(own.length).toBeGreaterThanOrEqual(3);
    for (const { spark, columns, rows, daemon, peak } of own) {
      const stage = stageOf({ rows: rows * batches, row_size: 100, keys }, { function: name, ...COLUMNS[columns] });
      const result = inPython({ [BATCH]: rows }, [stage], { spark });
      const error = pythonBytes(result) / MIB / (daemon + peak) - 1;
      expect(Math.abs(error), `${spark} ${columns} ${rows}`).toBeLessThan(maxError);
    }
  });
});

describe('what a worker holds', () => {
  const batched = (rows, settings = {}, spark = 3.5) =>
    pythonBytes(
      inPython(settings, [stageOf({ splits: 1, rows, row_size: 1000 }, { function: 'mapInPandas' })], { spark }),
    );

  test('follows the batch, and not the rows of the task', () => {
    expect(batched(1e7)).toBe(batched(1e5));
    const [small, middle, large] = [1e4, 2e4, 4e4].map((rows) => batched(1e6, { [BATCH]: rows }));
    expect((large - middle) / (middle - small)).toBeCloseTo(2);
  });

  test('is the whole partition where the batch size is 0', () => {
    expect(batched(1e6, { [BATCH]: 0 })).toBeGreaterThan(1e9);
  });

  test('stops growing at a batch of 64 MiB from Spark 4.1', () => {
    expect(batched(1e6, { [BATCH]: 5e5 }, 4.1)).toBe(batched(1e6, { [BATCH]: 1e5 }, 4.1));
  });

  const grouped = (settings, rest = {}) => {
    const read = { rows: 1e7, row_size: 100, keys: 10 };
    return pythonBytes(inPython(settings, [stageOf(read, { function: 'applyInArrow', strings: 0 })], rest));
  };

  test('is a whole group, whatever the partitions and the batch', () => {
    expect(grouped({ 'sql.shuffle.partitions': 5000, [BATCH]: 100 })).toBeGreaterThan(1e6 * 100);
  });

  test('grows with the data, unless the groups are known to keep their size', () => {
    expect(grouped({}, { scale: 50 })).toBeGreaterThan(50 * 1e6 * 100);
    expect(grouped({}, { scale: 50, unknowns: [{ name: 'group_growth', value: 0 }] })).toBe(grouped({}));
  });

  test("is both sides of a cogroup's key", () => {
    const side = { rows: 1e6, row_size: 100, keys: 1 };
    const held = (read) => pythonBytes(inPython({}, [stageOf(read, { function: 'applyInArrow', strings: 0 })]));
    expect(held([side, side]) - held(side)).toBe(1e6 * 100);
  });

  test("stops at spark.python.worker.memory in an RDD's shuffle", () => {
    const stage = stageOf({ rows: 1e8, row_size: 100 }, { function: 'rdd_shuffle' });
    const held = (size) => pythonBytes(inPython({ 'python.worker.memory': size }, [stage]));
    expect(held('1g') - held('512m')).toBe(512 * MIB);
  });

  test("is one row for each key where an RDD's values are combined", () => {
    const held = (rows, fields) =>
      pythonBytes(inPython({}, [stageOf({ splits: 1, rows, row_size: 100 }, { function: 'rdd_shuffle', ...fields })]));
    expect(held(1e7, { groups: 1e5 })).toBe(held(1e5));
    expect(held(1e4, { groups: 1e5 })).toBe(held(1e4));
    expect(held(0, { groups: 1e5 })).toBe(held(0));
  });

  test('follows `groups` only there, so another function may not state them', () => {
    const stage = stageOf({ rows: 1e6, row_size: 100 }, { function: 'applyInPandas', groups: 10 });
    expect(() => inPython({}, [stage])).toThrow('`keys`');
  });
});

describe('workers', () => {
  const scan = { splits: 8, rows: 8e5, row_size: 100 };
  const udf = { python: { function: 'pandas_udf', ...BARE } };
  const held = (cores, operators) => pythonBytes(inPython({ 'executor.cores': cores }, [{ read: scan, operators }]));

  test('are one for each running task and function', () => {
    const each = held(2, [udf]) - held(1, [udf]);
    expect(held(4, [udf]) - held(1, [udf])).toBe(3 * each);
    expect(held(1, [udf, udf])).toBe(held(2, [udf]));
  });

  const later = (settings, delay) => {
    const stages = [
      { name: 'first', read: scan, operators: [udf] },
      { read: scan, after: ['first'], delay },
    ];
    return pythonBytes(inPython({ 'executor.cores': 4, ...settings }, stages), 1);
  };

  test('stay for the next task, but not without reuse nor for more than a minute', () => {
    const daemonBytes = later({ 'python.worker.reuse': false }, '1s');
    expect(daemonBytes).toBeLessThan(64 * MIB);
    expect(later({}, '1s') - daemonBytes).toBeGreaterThan(4 * 100 * MIB);
    expect(later({}, '70s')).toBe(daemonBytes);
  });
});

describe('spark.executor.pyspark.memory limits address space, as on Spark 4.1.2', () => {
  const batch = (name) => stageOf({ splits: 1, rows: 1_500_000, row_size: 80 }, { function: name, strings: 0 });

  test.each([
    ['udf', '160m', batch('udf'), null],
    ['mapInArrow', '160m', batch('mapInArrow'), 'python_oom'],
    ['mapInArrow', '300m', batch('mapInArrow'), null],
    ['mapInPandas', '300m', batch('mapInPandas'), 'python_oom'],
    ['mapInPandas', '400m', batch('mapInPandas'), null],
    ['a group', '520m', oneGroup(COLUMNS.numbers), 'python_oom'],
    ['a group', '700m', oneGroup(COLUMNS.numbers), null],
  ])('%s in %s', (_, limit, stage, failure) => {
    expect(inPython({ 'executor.pyspark.memory': limit }, [stage]).failure).toBe(failure);
  });
});

describe('Arrow in the JVM', () => {
  test('took 792 MiB for a group of texts on Spark 3.5.5, and 3 MiB on 4.1.2', () => {
    const directBytes = (spark) => inPython({}, [oneGroup(COLUMNS.texts)], { spark }).margin('direct').peak;
    expect(directBytes(3.5) / (792 * MIB)).toBeCloseTo(1, 0);
    expect(directBytes(4.1)).toBeLessThan(10 * MIB);
  });

  test('refuses 2.2 GB of one column on Spark 3.5.5, unless it has large types', () => {
    const stage = oneGroup({ row_size: 2012, string_size: 2000 }, 1_100_000);
    const failureWith = (settings) =>
      inPython({ 'executor.memory': '9g', ...settings }, [stage], { spark: 3.5 }).failure;
    expect(failureWith({})).toBe('direct_oom');
    expect(failureWith({ 'sql.execution.arrow.useLargeVarTypes': true })).toBeNull();
  });
});

describe('toPandas', () => {
  const stage = {
    read: { splits: 4, rows: 4e6, row_size: 80 },
    operators: [{ collect: { to_pandas: true, strings: 0 } }],
  };
  const run = (settings) => inPython({ 'driver.memory': '1g', ...settings }, [stage], { cluster: { manager: 'yarn' } });

  test("is held against the driver's container, which YARN rounds up", () => {
    expect(run({}).failure).toBe('driver_oom');
    expect(run({}).margin('driver_container').allowed).toBe(2 * GIB);
    expect(run({ 'driver.memoryOverhead': '4g' }).outcome).toBe('ok');
  });

  test('takes under half as much through Arrow: 400,000 rows took 355 MiB without, and 1,500,000 took 172 with', () => {
    const [plain, arrow] = [false, true].map(
      (isOn) => run({ 'sql.execution.arrow.pyspark.enabled': isOn }).margin('driver_container').peak,
    );
    expect(arrow).toBeLessThan(plain / 2);
  });

  test("needs the rows on the driver's heap too, unless they come through Arrow", () => {
    const small = { 'driver.memory': '600m', 'driver.memoryOverhead': '8g' };
    expect(run(small).failure_report.explanation).toMatch(/to unpack 4,000,000 rows/);
    expect(run({ ...small, 'sql.execution.arrow.pyspark.enabled': true }).outcome).toBe('ok');
  });

  test('has no container in client mode, and says what the machine needs', () => {
    const { outcome, assumptions } = run({ 'submit.deployMode': 'client' });
    expect(outcome).toBe('ok');
    expect(assumptions.map(({ text }) => text).join()).toMatch(/driver's machine has room for [\d.]+ GiB/);
  });
});
