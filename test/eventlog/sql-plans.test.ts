import { expect, test } from 'vitest';
import { simulate } from '../../src/assess/simulate.js';
import { importRun } from '../../src/eventlog/import.js';
import { scenarioOf } from '../../src/scenario/model-of.js';
import * as e from './events.js';

const ROWS = 'number of output rows';
const MEMORY_AND_DISK = { 'Use Disk': true, 'Use Memory': true, Deserialized: true, Replication: 1 };
const range = (id) => e.node('Range', 'Range (0, 100)', { [ROWS]: id });

/** Its metrics are `id` to `id + 2`; the range under it has `id + 3`. */
const exchange = (id, partitions) =>
  e.node(
    'Exchange',
    `Exchange hashpartitioning(k#${id}L, ${partitions}), ENSURE_REQUIREMENTS, [plan_id=${id}]`,
    { 'data size': id, 'records read': id + 1, 'local bytes read': id + 2 },
    [range(id + 3)],
  );

const writes = (stage, id, rows) => [
  e.stageSubmitted(stage, 1),
  e.taskEnd({
    stage,
    write: [10 * rows, rows],
    sql: [
      [id, 'data size', 32 * rows],
      [id + 3, ROWS, rows],
    ],
  }),
];
const reads = (id, rows) => [
  [id + 1, 'records read', rows],
  [id + 2, 'local bytes read', 10 * rows],
];

/** `last` holds the SQL metrics of each task of stage 9. */
function importQuery(plan, earlier, last, { rdds = undefined, settings = {}, driver = [] } = {}) {
  const scenario = scenarioOf(
    importRun(
      e.fold([
        ...e.start({ 'spark.sql.adaptive.enabled': 'false', 'spark.executor.memory': '8g' }),
        e.executorAdded('1', 2),
        e.queryStart(0, plan, settings),
        e.driverMetrics(driver),
        e.jobStart(0, [0, 1, 9], { 'spark.sql.execution.id': '0' }),
        ...earlier,
        e.stageSubmitted(9, last.length, rdds),
        ...last.map((sql, index) => e.taskEnd({ stage: 9, index, launch: 2000, sql })),
        e.jobEnd(0, 3000),
        e.end,
      ]),
    ),
  );
  return { stage: scenario.stages.at(-1), tasks: simulate(scenario).stages.at(-1).tasks };
}

test('a hash join that builds its left side is mirrored', () => {
  const join = e.node('ShuffledHashJoin', 'ShuffledHashJoin [k#10L], [k#20L], RightOuter, BuildLeft', { [ROWS]: 1 }, [
    exchange(10, 1),
    exchange(20, 1),
  ]);
  const { stage } = importQuery(
    join,
    [...writes(0, 10, 100), ...writes(1, 20, 900)],
    [[...reads(10, 100), ...reads(20, 900), [1, ROWS, 900]]],
  );
  expect(stage.read.map((entry) => entry.rows)).toEqual([900, 100]);
  expect(stage.operators).toMatchObject([{ shuffled_hash_join: { type: 'left', key: 'long' } }]);
});

test.each([
  [{}, true],
  [{ 'spark.sql.join.preferSortMergeJoin': 'false' }, undefined],
  [{ 'spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold': '64m' }, undefined],
])('under %j, whether a hash join of large tables has a hint is %s', (settings, hinted) => {
  const detail = 'ShuffledHashJoin [k#10L], [k#20L], Inner, BuildRight';
  const join = e.node('ShuffledHashJoin', detail, { [ROWS]: 1 }, [exchange(10, 1), exchange(20, 1)]);
  const last = [[...reads(10, 1e6), ...reads(20, 1e6), [1, ROWS, 1e6]]];
  const { stage } = importQuery(join, [...writes(0, 10, 1e6), ...writes(1, 20, 1e6)], last, {
    settings: { ...settings, 'spark.sql.autoBroadcastJoinThreshold': '-1' },
  });
  expect(stage.operators[0].shuffled_hash_join.hinted).toBe(hinted);
});

test('a union has the tasks of all its inputs', () => {
  const union = e.node('Union', 'Union', {}, [range(1), exchange(10, 2)]);
  const rdds = [e.rdd(5, 'UnionRDD', 'Union', [3, 4], 5), e.rdd(3, 'ParallelCollectionRDD', 'Range', [], 3)];
  const last = [[[1, ROWS, 7]], [[1, ROWS, 7]], [[1, ROWS, 7]], reads(10, 50), reads(10, 50)];
  const { stage, tasks } = importQuery(union, writes(0, 10, 100), last, { rdds });
  expect(stage.read).toMatchObject([
    { splits: 3, rows: 21 },
    { stage: '0', rows: 100 },
  ]);
  expect(tasks).toBe(5);
});

test("coalesce merges the shuffle's partitions, which still follow the query's own setting", () => {
  const plan = e.node('Coalesce', 'Coalesce 2', {}, [exchange(10, 8)]);
  const settings = { 'spark.sql.shuffle.partitions': '8' };
  const { stage, tasks } = importQuery(plan, writes(0, 10, 100), [reads(10, 50), reads(10, 50)], { settings });
  expect(stage).toMatchObject({ conf: { 'spark.sql.shuffle.partitions': 8 }, read: [{ stage: '0', coalesce: 2 }] });
  expect(stage.read[0].partitions).toBeUndefined();
  expect(tasks).toBe(2);
});

test('the initial partition count is not the one in force where partitions are not coalesced', () => {
  const settings = {
    'spark.sql.adaptive.enabled': 'true',
    'spark.sql.adaptive.coalescePartitions.enabled': 'false',
    'spark.sql.adaptive.coalescePartitions.initialPartitionNum': '50',
    'spark.sql.shuffle.partitions': '2',
  };
  const { stage, tasks } = importQuery(exchange(10, 2), writes(0, 10, 100), [reads(10, 50), reads(10, 50)], {
    settings,
  });
  expect(stage.read[0].partitions).toBeUndefined();
  expect(tasks).toBe(2);
});

test('a hot key shows through adaptive merging', () => {
  // 20 partitions of a million rows, merged by four, and one of them has 20 million more.
  const plan = e.node('AQEShuffleRead', 'AQEShuffleRead coalesced', { 'number of partitions': 1 }, [
    e.node('ShuffleQueryStage', '', {}, [exchange(10, 20)]),
  ]);
  const last = [4e6, 4e6, 21e6, 4e6, 4e6, 3e6].map((rows) => reads(10, rows));
  const settings = { 'spark.sql.adaptive.enabled': 'true', 'spark.sql.shuffle.partitions': '20' };
  const { stage } = importQuery(plan, writes(0, 10, 40e6), last, { settings, driver: [[1, 6]] });
  expect(stage.read[0].skew).toEqual({ hot_keys: [expect.closeTo(0.5, 3)], at: [8], tasks: 20 });
});

test('a stage that took only one partition reads only that', () => {
  const rdds = [e.rdd(5, 'ShuffledRowRDD', 'Exchange', [0], 200)];
  const { stage, tasks } = importQuery(exchange(10, 200), writes(0, 10, 20_000), [reads(10, 100)], { rdds });
  expect(stage).toMatchObject({ after: ['0'], read: [{ partitions: 1, rows: 100, row_size: 32 }] });
  expect(tasks).toBe(1);
});

// Spark names the same operator after its table where CACHE TABLE made the cache.
test.each(['InMemoryTableScan', 'Scan In-memory table orders'])(
  'a stage that only fills %s keeps the cache',
  (name) => {
    const cached = e.node('WholeStageCodegen (1)', '', { duration: 3 }, [range(1)]);
    const scan = e.node(name, `${name} [id#0L]`, { [ROWS]: 2 }, [cached]);
    const outer = e.node('Sort', 'Sort [id#0L ASC NULLS FIRST], false, 0', { 'peak memory': 4 }, [scan]);
    const kept = e.rdd(5, 'MapPartitionsRDD', '', [], 1, MEMORY_AND_DISK);
    const { stage } = importQuery(outer, [], [[[1, ROWS, 100]]], { rdds: [kept] });
    expect(stage.operators?.map((entry) => Object.keys(entry)[0])).toEqual(['cache']);
  },
);
