import { describe, expect, test } from 'vitest';
import { Caveats } from '../../src/eventlog/caveats.js';
import { makeNode, parsePlan, planNodeKind, rddNodeKind } from '../../src/eventlog/describe/parse.js';
import { QueryPlan } from '../../src/eventlog/describe/query-plan.js';
import { buildTree } from '../../src/eventlog/describe/walk.js';
import { rddKindOf } from '../../src/eventlog/record/rdd-kind.js';
import { NODE_RULES } from '../../src/eventlog/rules/table.js';
import { Caches } from '../../src/eventlog/stages/caches.js';
import { TableNames } from '../../src/eventlog/stages/table-names.js';
import { WrittenFiles } from '../../src/eventlog/stages/written-files.js';
import { Lineage } from '../../src/eventlog/tree/lineage.js';
import { stageShapeOf } from '../../src/eventlog/tree/stage-shape.js';
import * as e from './events.js';

/** Names of physical operators as Spark and its plug-ins log them, by the kind that each has to get. */
const NAMES = {
  cache_scan: ['InMemoryTableScan', 'Scan In-memory table orders'],
  shuffle: ['Exchange', 'TungstenExchange', 'GpuColumnarExchange'],
  shuffle_read: ['AQEShuffleRead', 'CustomShuffleReader', 'LocalShuffleReader', 'GpuCustomShuffleReader'],
  broadcast: ['BroadcastExchange', 'GpuBroadcastExchange'],
  subquery: ['Subquery', 'ReusedSubquery', 'SubqueryBroadcast'],
  wrapper: ['WholeStageCodegen (2)', 'ReusedExchange', 'ShuffleQueryStage', 'AdaptiveSparkPlan', 'ColumnarToRow'],
  project: ['Project'],
  filter: ['Filter'],
  union: ['Union'],
  coalesce: ['Coalesce'],
  generate: ['Generate'],
  expand: ['Expand'],
  limit: ['GlobalLimit', 'LocalLimit', 'CollectLimit'],
  sample: ['Sample', 'CollectMetrics'],
  command: ['Execute InsertIntoHadoopFsRelationCommand'],
  write_files: ['WriteFiles'],
  pass_through: ['TypedFilter'],
  table_write: ['AppendData', 'OverwriteByExpression', 'CreateTableAsSelect', 'ReplaceData', 'WriteDelta'],
  merge_rows: ['MergeRows'],
  state: ['StateStoreSave', 'SessionWindowStateStoreSave', 'StreamingDeduplicate', 'StreamingGlobalLimit'],
  state_restore: ['StateStoreRestore', 'MergingSessions'],
  state_join: ['StreamingSymmetricHashJoin'],
  state_function: ['FlatMapGroupsWithState', 'TransformWithStateExec'],
  cartesian_product: ['CartesianProduct'],
  deserialize: ['DeserializeToObject'],
  append_columns: ['AppendColumns', 'AppendColumnsWithObject'],
  sort: ['Sort'],
  window: ['Window'],
  running_window: ['RunningWindowFunction'],
  take_ordered: ['TakeOrderedAndProject'],
  hash_aggregate: ['HashAggregate'],
  sort_aggregate: ['SortAggregate'],
  object_aggregate: ['ObjectHashAggregate'],
  window_group_limit: ['WindowGroupLimit'],
  sort_merge_join: ['SortMergeJoin', 'SortMergeJoin(skew=true)'],
  shuffled_hash_join: ['ShuffledHashJoin'],
  broadcast_join: ['BroadcastHashJoin', 'BroadcastNestedLoopJoin'],
  python: ['BatchEvalPython', 'MapPartitionsInPandas', 'FlatMapCoGroupsInArrow', 'WindowInPandas', 'AggregateInPandas'],
  map_elements: ['MapElements'],
  map_partitions: ['MapPartitions'],
  map_groups: ['MapGroups'],
  serialize: ['SerializeFromObject'],
};

const claiming = (name) =>
  Object.entries(NODE_RULES).flatMap(([kind, rule]) => (!rule.isFallback && rule.name?.test(name) ? kind : []));

const logged = (name, detail = '', children = [], more = {}) => ({
  name,
  detail: `${name} ${detail}`.trim(),
  readSchema: '',
  location: '',
  metricIds: {},
  children,
  ...more,
});
const range = () => logged('Range');

describe('the table of rules', () => {
  test.each(Object.entries(NAMES))('has one rule, %s, for %j', (kind, names) => {
    expect(names.map(claiming)).toEqual(names.map(() => [kind]));
  });

  test.each([
    ['GpuHashAggregate', 'other_aggregate'],
    ['GpuShuffledHashJoin', 'other_join'],
    ['GpuArrowEvalPython', 'other_function'],
    ['ProjectExecTransformer', 'other_project'],
    ['GpuTopN', 'other'],
  ])('does not model %s', (name, kind) => {
    expect(claiming(name)).toEqual([]);
    expect(planNodeKind(name, 1)).toBe(kind);
    expect(NODE_RULES[kind].build).toBeUndefined();
  });

  test.each(['Range', 'Scan parquet db.StockExchange', 'BatchScan db.JoinLog', 'Scan hive db.Subquery'])(
    'takes the leaf %s for a scan, whatever its table is called',
    (name) => {
      expect(planNodeKind(name, 0)).toBe('scan');
    },
  );

  test.each(['UnionLoop', 'Unheard'])('does not take the unknown leaf %s for a scan', (name) => {
    expect(planNodeKind(name, 0)).toBe('other');
  });

  test.each([
    ['PythonRDD', '', false, 1, 'rdd_python'],
    ['ShuffledRDD', 'reduceByKey', true, 1, 'rdd_reduce'],
    ['ShuffledRDD', 'groupByKey', true, 1, 'rdd_group'],
    ['CoGroupedRDD', 'join', true, 2, 'rdd_group'],
    ['ShuffledRDD', 'sortByKey', true, 1, 'rdd_sort'],
    ['ShuffledRDD', 'repartitionAndSortWithinPartitions', true, 1, 'rdd_sort'],
    ['ShuffledRDD', 'repartition', true, 1, 'rdd_transform'],
    // The RDD after the shuffle has the same scope.
    ['MapPartitionsRDD', 'groupByKey', false, 1, 'rdd_transform'],
  ])('takes a %s of %s for its kind', (name, scope, readsShuffle, inputs, kind) => {
    expect(rddNodeKind({ rdd: rddKindOf(name, scope), readsShuffle }, inputs)).toBe(kind);
  });
});

describe('a parsed plan', () => {
  test('has a subquery as a child that is no input', () => {
    const filter = parsePlan(logged('Filter', '', [range(), logged('Subquery', '', [range()])]));
    expect(filter.children.map(({ kind }) => kind)).toEqual(['scan', 'subquery']);
    expect(filter.inputs.map(({ kind }) => kind)).toEqual(['scan']);
  });

  test.each([
    [
      'hashpartitioning(a#1, b#2L, 200), ENSURE_REQUIREMENTS, [plan_id=5]',
      { by: undefined, partitions: 200, hashedKeys: { shown: ['a#1', 'b#2L'] }, isCountFixed: false },
    ],
    ['rangepartitioning(a#1 ASC NULLS FIRST, 8), true', { by: 'range', partitions: 8, hashedKeys: undefined }],
    [
      'RoundRobinPartitioning(7), REPARTITION_BY_NUM, [id=#9]',
      { by: 'round_robin', partitions: 7, isCountFixed: true },
    ],
    ['SinglePartition, ENSURE_REQUIREMENTS, [plan_id=5]', { by: 'single', partitions: undefined, keys: [] }],
  ])('knows the exchange %s', (detail, facts) => {
    expect(parsePlan(logged('Exchange', detail, [range()]))).toMatchObject(facts);
  });

  test('knows the type, the keys and the built side of a join', () => {
    const join = logged('ShuffledHashJoin', '[a#1], [b#2], RightOuter, BuildLeft', [range(), range()]);
    expect(parsePlan(join)).toMatchObject({
      type: 'right',
      leftKeys: { shown: ['a#1'] },
      rightKeys: { shown: ['b#2'] },
      buildsLeft: true,
      step: { action: 'join', names: ['a', 'b'] },
    });
  });

  test("has the columns of a vendor's join, which it does not model", () => {
    const plan = new QueryPlan([logged('GpuShuffledHashJoin', '[id#1L], [id#2L], Inner', [range(), range()])]);
    // A word of null bits, and two longs.
    expect(plan.rowSizes.measured(plan.roots[0])).toBe(24);
  });

  test("shares the files' size among columns as Spark's planner does, and multiplies it by an Expand's copies", () => {
    const files = { readSchema: 'struct<a:bigint,b:bigint>', metricIds: { 'size of files read': 1 } };
    const project = logged('Project', '[a#1L]', [logged('Scan parquet', '[a#1L,b#2L]', [], files)]);
    const plan = new QueryPlan([logged('Expand', '[[a#1L], [null], [0]], [a#3L]', [project])], new Map([[1, 2400]]));
    // A row is 8 bytes and its columns: 16 of 24 are kept, three times.
    expect(plan.estimateOf(plan.roots[0])).toEqual({ likelyBytes: 4800, maxBytes: 4800 });
  });
});

test("one tree can have an RDD's node on top of a plan's", () => {
  const rdds = [e.rdd(1, 'PythonRDD', '', [0], 1)];
  const app = e.fold([...e.start(), e.stageSubmitted(0, 1, rdds), e.taskEnd({ input: [800, 100] }), e.end]);
  const rdd = app.rdds.get(1);
  const stage = {
    logged: app.stages.get(0),
    name: '0',
    tasks: 1,
    allTasksFactor: 1,
    rdds: [rdd],
    driverMetrics: app.driverMetrics,
    caveats: new Caveats().ofStage('0'),
  };
  const query = new QueryPlan([logged('Sort', '[id#0L ASC NULLS FIRST], false, 0', [range()])]);
  const earlier = { caches: new Caches(app), files: new WrittenFiles() };
  const facts = {
    stage,
    query,
    shape: stageShapeOf(stage, query.fragments.all[0]),
    lineage: new Lineage(stage, earlier.caches),
    earlier,
    tables: new TableNames(app, false),
  };
  expect(buildTree(facts, makeNode('rdd_python', { rdd, readsShuffle: false }, query.roots), {})).toMatchObject({
    read: [{ splits: 1, rows: 100, row_size: 16 }],
    operators: [{ sort: { key: 'long' } }, { python: { function: 'rdd' } }],
  });
});
