import fc from 'fast-check';
import { STATE_KINDS } from '../../src/calibration/streams.js';
import { ROCKSDB_PROVIDER } from '../../src/conf/settings-table.js';
import { STORAGE_LEVELS } from '../../src/operators/cache.js';
import { JOIN_TYPES } from '../../src/operators/parts/join-type.js';
import { conf } from './jobs.js';

const of = fc.constantFrom;
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const all = (fields) => fc.record(fields, { noNullPrototype: true });
const merged = (...parts) => fc.tuple(...parts).map((objects) => Object.assign({}, ...objects));

const settings = merged(
  all({
    'executor.memory': of('512m', '1g', '3g'),
    'executor.cores': of(1, 2, 5),
    'executor.instances': of(1, 2, 4),
    'sql.shuffle.partitions': of(1, 3, 16, 201),
  }),
  some({
    'memory.fraction': of(0.05, 0.6, 0.99),
    'memory.storageFraction': of(0, 0.5, 1),
    'sql.adaptive.enabled': fc.boolean(),
    'sql.adaptive.skewJoin.skewedPartitionThresholdInBytes': of('1m'),
    'sql.sortMergeJoinExec.buffer.in.memory.threshold': of(100),
    'sql.autoBroadcastJoinThreshold': of(-1, '1g'),
    'sql.maxConcurrentOutputFileWriters': of(4, 50),
    'shuffle.service.enabled': fc.boolean(),
    'dynamicAllocation.enabled': fc.boolean(),
    'dynamicAllocation.maxExecutors': of(6),
    'dynamicAllocation.executorIdleTimeout': of('1s'),
    speculation: fc.boolean(),
    'task.maxFailures': of(1, 8),
    'network.timeout': of('1s', '120s'),
    'driver.memory': of('4g'),
    'executor.extraJavaOptions': of('-XX:+UseParallelGC', '-XX:+UseSerialGC', '-XX:MaxDirectMemorySize=40m'),
  }),
  of({}, {}, { 'memory.offHeap.enabled': true, 'memory.offHeap.size': '200m' }),
);

const keys = merged(
  some({ keys: of(1, 7, 5000, 1e7) }),
  of(
    {},
    {},
    { skew: { hot_keys: [0.4, 0.1] } },
    { skew: { hot_keys: [1] } },
    { keys: 1000, skew: { zipf: 1.2 } },
    { skew: { tasks: 8, quantiles: [1e6, 2e6, 3e6, 4e6, 9e7] } },
  ),
);
const sizes = all({ rows: of(0, 1, 1000, 300_000, 5_000_000), row_size: of(8, 100, 333.3) });
const format = of('parquet', 'orc', 'text');
const estimate = some({ estimated_size: of('1m', '100m', '10g') });
const source = fc.oneof(
  merged(sizes, keys, some({ salt: of(3), by: of('hash', 'range', 'round_robin', 'single'), rebalance: of(true) })),
  merged(sizes, keys, all({ files: of(1, 9) }), some({ format, row_group_size: of('1m') })),
  merged(keys, estimate, all({ earlier: of('stage') })),
  all({ earlier: of('cache') }),
);
const grouping = some({ groups: of(1, 50, 1e6), partial: fc.boolean() });
const key = of('long', 'other');
const operator = fc.oneof(
  all({ sort: some({ key }) }),
  all({ window: some({ key }) }),
  all({ hash_aggregate: grouping }),
  all({ sort_aggregate: merged(grouping, some({ group_exponent: of(0.5) })) }),
  all({ collect_list: merged(grouping, some({ key, max_values: of(1000) })) }),
  all({ map_groups: some({ key, held_share: of(0, 0.5) }) }),
  all({ map_partitions: some({ held_share: of(0, 1), fields: of({ bigint: 2, string: 1, map: 1 }) }) }),
  all({ to_rdd: some({ fields: of({ int: 3, decimal: 1 }), boxed: of(true) }) }),
  all({ take_ordered: all({ limit: of(0, 10, 1e6) }) }),
  all({ write: some({ format, partition_by: key, files_per_task: of(30) }) }),
  all({
    write: merged(
      all({ table_format: of('delta', 'iceberg', 'hudi') }),
      some({ partition_values: of(1, 40), distribution: of('none', 'hash', 'range'), merge: of(true) }),
    ),
  }),
  all({ reduce_by_key: grouping }),
  of('group_by_key'),
  all({ transform: some({ keep: of(0, 0.3, 2), row_size: of(20, 200) }) }),
  all({ broadcast_join: merged(all({ size: of('1m', '150m'), key }), estimate, some({ build: of('left') })) }),
  all({ broadcast: all({ size: of('1m', '200m') }) }),
  all({ cache: all({ level: of(...STORAGE_LEVELS), name: of('set later') }) }),
  all({
    python: merged(
      all({ function: of('udf', 'pandas_udf', 'mapInArrow', 'applyInPandas', 'rdd_shuffle') }),
      some({ strings: of(0, 3), memory_per_task: of('100m') }),
    ),
  }),
  all({
    user_code: some({
      heap_per_task: of('100m'),
      heap_per_row: of(90),
      direct_per_task: of('15m'),
      native_per_task: of('150m'),
      native_leak_per_task: of('20m'),
      python_per_row: of(100),
      time_per_row: of('5us'),
    }),
  }),
);
const operators = fc.array(operator, { maxLength: 2 });
const join = some({ type: of(...JOIN_TYPES), key });
const combiner = fc.oneof(
  all({ sort_merge_join: join }),
  all({ shuffled_hash_join: join }),
  of('union', 'group_by_key'),
);
const treeOver = (input) =>
  fc.oneof(
    all({ read: fc.tuple(input), operators }),
    all({
      read: fc.tuple(input, input),
      operators: fc.tuple(combiner, operators).map(([first, rest]) => [first, ...rest]),
    }),
  );
const stage = merged(
  treeOver(
    fc.oneof(
      { arbitrary: source, weight: 4 },
      { arbitrary: merged(treeOver(source), estimate, of({}, { coalesce: 2 })), weight: 1 },
    ),
  ),
  of(
    {},
    {},
    { partitions: 5 },
    { coalesce: 2 },
    { delay: '70s' },
    { stragglers: [{ task: 2, of: 3, extra: '9s', wait: '1s' }] },
  ),
);

/** Names the stages and caches, and points each `earlier` entry at one before it. */
function link(stages, collects) {
  const caches = [];
  return stages.map((written, position) => {
    const known = [...caches];
    const resolve = ({ earlier, ...entry }) => {
      if (entry.read) {
        const read = entry.read.map(resolve);
        const named = (fields) => ({
          cache: { ...fields, name: `cache ${caches.push(`cache ${caches.length + 1}`)}` },
        });
        return { ...entry, read, operators: entry.operators.map((step) => (step.cache ? named(step.cache) : step)) };
      }
      if (earlier === 'cache' && known.length > 0) return { cache: known.at(-1) };
      if (!earlier) return entry;
      return position > 0 ? { ...entry, stage: `s${position - 1}` } : { ...entry, size: '300m' };
    };
    const resolved = { ...resolve(written), name: `s${position}` };
    if (collects && position === stages.length - 1) resolved.operators.push('collect');
    return resolved;
  });
}

/** A whole scenario as a user could write it, over every operator, source and failure kind. */
export const randomScenario = fc
  .record({
    settings,
    stages: fc.array(stage, { minLength: 1, maxLength: 4 }),
    collects: fc.boolean(),
    seed: fc.nat(99),
    manager: of('yarn', 'kubernetes', 'standalone', 'serverless', 'local'),
  })
  .map(({ settings, stages, collects, seed, manager }) => ({
    seed,
    cluster: { manager },
    conf: conf(settings),
    stages: link(stages, collects),
  }));

const LARGE_TASKS = 52_000;
const largeSource = fc
  .tuple(
    of(2e4, 3e5, 2e6),
    of(30, 100),
    of({}, { splits: LARGE_TASKS }),
    of(
      {},
      {},
      { keys: 3e6 },
      { skew: { hot_keys: [0.0005, 0.0001] } },
      { skew: { tasks: LARGE_TASKS, quantiles: [2e6, 3e6, 4e6, 5e6, 7e6] } },
    ),
  )
  .map(([rows, rowBytes, scan, skew]) => ({ rows: rows * LARGE_TASKS, row_size: rowBytes, ...scan, ...skew }));

/** One stage with more tasks than are played in full, in many waves. */
export const largeScenario = fc
  .record({
    settings,
    size: all({
      'executor.memory': of('1g', '4g', '12g'),
      'executor.instances': of(3, 20, 100),
      'driver.memory': of('8g'),
      'driver.maxResultSize': of(0),
      'network.timeout': of('120s'),
      'sql.shuffle.partitions': of(LARGE_TASKS),
      'sql.adaptive.coalescePartitions.enabled': of(false),
    }),
    stage: merged(
      treeOver(largeSource),
      of({}, {}, { task_spread: 0.5 }, { stragglers: [{ task: 2, of: 5, extra: '900s', wait: '1s' }] }),
    ),
    seed: fc.nat(99),
    cluster: of({ manager: 'yarn' }, { manager: 'kubernetes' }, { manager: 'standalone', nodes: 3 }),
  })
  .map(({ settings, size, stage, seed, cluster }) => ({
    seed,
    cluster,
    conf: conf({ ...settings, ...size }),
    stages: link([stage], false),
  }));

const state = merged(
  all({ kind: of(...Object.keys(STATE_KINDS)) }),
  some({ rows: of(0, 1e5), keys: of(1, 1e6), retention: of('1s', '1h'), added_size: of('1m'), row_size: of(30) }),
);
const stream = merged(
  of({ trigger: '10s' }, { interval: '1s' }, { trigger: 'available_now', interval: '1min' }),
  of({ batches: 3 }, { batches: 0.5 }, { run_for: '1h' }, { run_for: '90d' }),
  some({ backlog: of('1min'), max_batch: of(0.5, 2) }),
);

/** Any job as a stream, with state in its first stage. */
export const randomStream = fc
  .tuple(randomScenario, stream, state, of({}, { 'sql.streaming.stateStore.providerClass': ROCKSDB_PROVIDER }))
  .map(([{ stages, ...scenario }, stream, state, provider]) => {
    const [{ operators, ...first }, ...later] = stages;
    const at = Number(first.read.length > 1);
    const withState = { ...first, operators: operators.toSpliced(at, 0, { state }) };
    return { ...scenario, conf: { ...scenario.conf, ...conf(provider) }, stream, stages: [withState, ...later] };
  });
