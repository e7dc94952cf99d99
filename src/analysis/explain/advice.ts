import { EXPLAIN } from '../../calibration/findings.js';
import type { Conf, SettingKey, Settings } from '../../conf/settings.js';
import { PROVIDER_KEY, ROCKSDB_PROVIDER } from '../../conf/settings-table.js';
import type { Incident } from '../../errors/incident.js';
import type { MessageSizes } from '../../errors/sizes.js';
import type { StackOperator } from '../../errors/stack.js';
import { roundDown } from '../../kernel/statistics.js';
import type { FailureKind } from '../../memory/failure.js';
import { isContained, type Layout, outsideBytesOf } from '../../memory/layout.js';
import { executorCoresConf, heapKeyOf, overheadKeyOf, platformOf } from '../../model/setup/platform.js';
import type { Setup } from '../../model/setup/setup.js';
import { counted, formatCount, formatSparkSize } from '../../quantities/format.js';
import { GIB, MIB } from '../../quantities/units.js';
import { type Change, setting } from '../findings/change.js';
import { JOIN_BUFFER_ROWS, roundSize } from '../findings/setting-changes.js';

/** What is known when advice is given. */
export interface Case {
  incident: Incident;
  operator: StackOperator | undefined;
  sizes: MessageSizes;
  setup: Setup;
  settings: Settings;
  layout: Layout;
  /** Whether the job's value of a setting is known: it was given, or all the job's settings were and it has its default. */
  knows(key: SettingKey): boolean;
}

/** One kind of change. Without a simulation only its first step is offered. */
export interface Advice {
  steps: Change[];
  /** Why it may work, or when. */
  reason: string;
}

type Adviser = (known: Case) => Advice | false;

const inCode = (title: string, reason: string): Advice => ({
  steps: [{ title, change: 'code', overrides: {} }],
  reason,
});
const fixed = (title: string, conf: Conf, reason: string): Advice => ({ steps: [setting(title, conf)], reason });

/** A change that starts from a value which is not known has no flags, as any figure might be less than the job has now. */
function ifKnown(isKnown: boolean, words: string, steps: () => Change[], reason: string): Advice {
  return { steps: isKnown ? steps() : [setting(words, {})], reason };
}

const sized = (key: string, words: string, bytes: number): Change =>
  setting(`${formatSparkSize(roundSize(bytes))} ${words}`, { [key]: formatSparkSize(roundSize(bytes)) });

const moreHeap: Adviser = ({ setup, layout, knows }) =>
  ifKnown(
    knows(heapKeyOf(setup)),
    "twice the executors' memory",
    () => [sized(heapKeyOf(setup), 'of heap', 2 * layout.maxHeapBytes)],
    'It helps whatever fills the heap, and costs most.',
  );

/** One core that nothing states may only stand in for those that the cluster gives. */
export function knowsCores({ setup, layout, knows }: Case): boolean {
  return knows('spark.executor.cores') && (layout.taskSlots > 1 || setup.conf?.['spark.executor.cores'] !== undefined);
}

const fewerCores: Adviser = (known) => {
  const { setup, layout, settings } = known;
  const isKnown = knowsCores(known);
  if (isKnown && layout.taskSlots < 2) return false;
  const cores = Math.floor(layout.taskSlots / 2) * settings['spark.task.cpus'];
  return ifKnown(
    isKnown,
    'half the cores for each executor',
    () => [setting(`${counted(cores, 'core')} for each executor`, executorCoresConf(setup, cores))],
    'Each task gets twice the room. Add executors to keep the speed.',
  );
};

const morePartitions: Adviser = ({ settings, incident, knows, operator }) => {
  const key =
    operator === 'rdd_aggregate' || operator === 'group_by_key'
      ? 'spark.default.parallelism'
      : 'spark.sql.shuffle.partitions';
  const now = Math.max(incident.stageTasks ?? 0, (knows(key) && settings[key]) || 0);
  // A few tasks may be many partitions that were coalesced, so a count that is not known is never set below the default.
  const count = Math.max(EXPLAIN.partitionFactor * now, settings[key] ?? 0);
  const advisory = 'spark.sql.adaptive.advisoryPartitionSizeInBytes';
  // Adaptive execution would merge the new partitions again.
  const smaller = key === 'spark.sql.shuffle.partitions' &&
    settings['spark.sql.adaptive.enabled'] && {
      [advisory]: formatSparkSize(Math.max(MIB, settings[advisory] / EXPLAIN.partitionFactor)),
    };
  return ifKnown(
    now > 0,
    'four times the partitions',
    () => [
      setting(`${formatCount(count)} partitions${smaller ? `, merged only up to ${smaller[advisory]}` : ''}`, {
        [key]: count,
        ...smaller,
      }),
    ],
    'Each task holds fewer rows, unless they have one key or the code fixes the count.',
  );
};

const moreOverhead: Adviser = ({ setup, layout, sizes, knows }) => {
  const reason = 'It is the room for everything that is not on the heap.';
  const key = overheadKeyOf(setup);
  if (!isContained(platformOf(setup)))
    return {
      steps: [{ title: 'more memory on each machine, beside the heaps', change: 'cluster', overrides: {} }],
      reason,
    };
  if (knows(heapKeyOf(setup)))
    return {
      steps: EXPLAIN.overheadFactors.map((factor) => sized(key, 'of overhead', factor * outsideBytesOf(layout))),
      reason,
    };
  const { limit_bytes: limitBytes } = sizes;
  const steps = (): Change[] => [sized(key, 'of overhead', Math.max(GIB, EXPLAIN.overheadShare * Number(limitBytes)))];
  const unless = limitBytes ? ' If the job has that much already, double what it has.' : '';
  return ifKnown(limitBytes !== undefined, 'twice the overhead', steps, reason + unless);
};

const smallerBatches: Adviser = ({ setup, settings }) => {
  const key = 'spark.sql.execution.arrow.maxRecordsPerBatch';
  const rows = Math.ceil(settings[key] / 10);
  return (
    setup.language === 'python' &&
    rows > 0 &&
    fixed(
      `Arrow batches of ${formatCount(rows)} rows`,
      { [key]: rows },
      'It helps a pandas UDF or mapInPandas, but not applyInPandas, which gets whole groups.',
    )
  );
};

const finerGroups: Adviser = ({ setup, incident }) =>
  setup.language === 'python' &&
  incident.died !== 'any_task' &&
  inCode(
    'smaller groups for applyInPandas',
    'A worker loads a whole group, so add a column such as the date to the key.',
  );

const noBroadcast: Adviser = () =>
  fixed(
    'a merge join, not a broadcast',
    { 'spark.sql.autoBroadcastJoinThreshold': -1, 'spark.sql.adaptive.autoBroadcastJoinThreshold': -1 },
    'A merge join spills. A broadcast hint in the code has to go too.',
  );

const mergeJoin: Adviser = () =>
  fixed(
    'a merge join, not a hash join',
    { 'spark.sql.join.preferSortMergeJoin': true, 'spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold': 0 },
    'A merge join spills. A shuffle_hash hint in the code has to go too.',
  );

const skewSplit: Adviser = ({ setup }) =>
  platformOf(setup).spark >= 3 &&
  fixed(
    'adaptive skew splits from 32 MiB',
    {
      'spark.sql.adaptive.enabled': true,
      'spark.sql.adaptive.skewJoin.enabled': true,
      'spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes': '32m',
      'spark.sql.adaptive.advisoryPartitionSizeInBytes': '16m',
    },
    'If the stage is a join, a hot key is then shared among several tasks.',
  );

const spillingJoin: Adviser = () =>
  fixed(
    'let the join spill a key',
    {
      'spark.sql.sortMergeJoinExec.buffer.in.memory.threshold': JOIN_BUFFER_ROWS,
      'spark.sql.codegen.wholeStage': false,
    },
    "A merge join keeps one key's rows on the heap. This sends them to disk, and is slower.",
  );

const reduced: Adviser = () =>
  inCode(
    "reduce each key's values, if the job needs no list",
    'A list has to fit in one task, whatever the number of partitions.',
  );

const streamed: Adviser = () =>
  inCode('pass the iterator on', 'The function makes a collection of its whole partition, as with toList or toArray.');

const smallerPools: Adviser = ({ settings }) =>
  settings['spark.memory.fraction'] > EXPLAIN.lowFraction &&
  fixed(
    `a memory fraction of ${EXPLAIN.lowFraction}`,
    { 'spark.memory.fraction': EXPLAIN.lowFraction },
    'It leaves more of the heap for what Spark does not track, and costs more spill.',
  );

const smallerReads: Adviser = () =>
  fixed(
    'batches of 512 rows from files',
    { 'spark.sql.parquet.columnarReaderBatchSize': 512, 'spark.sql.orc.columnarReaderBatchSize': 512 },
    'It helps where single values are large.',
  );

const smallerRowGroups: Adviser = () =>
  fixed(
    'Parquet row groups of 32 MiB',
    { 'spark.hadoop.parquet.block.size': 32 * MIB },
    'Each open file holds one row group on the heap.',
  );

const rocksDb: Adviser = () =>
  fixed(
    'state in RocksDB',
    { [PROVIDER_KEY]: ROCKSDB_PROVIDER },
    'It keeps state off the heap. The query needs a new checkpoint.',
  );

const moreDriver: Adviser = ({ settings, knows, sizes, incident }) => {
  const bytes = Math.max(
    2 * settings['spark.driver.memory'],
    EXPLAIN.driverHeapPerResult * (resultBytesOf(sizes, incident) ?? 0),
  );
  return ifKnown(
    knows('spark.driver.memory'),
    "twice the driver's memory",
    () => [sized('spark.driver.memory', 'for the driver', bytes)],
    'It has to be set before the driver starts, and so not in the code.',
  );
};

const moreDriverOverhead: Adviser = ({ settings, knows }) =>
  ifKnown(
    knows('spark.driver.memory'),
    "twice the driver's overhead",
    () => [
      sized(
        'spark.driver.memoryOverhead',
        'of overhead for the driver',
        Math.max(GIB, 2 * (settings['spark.driver.memoryOverhead'] ?? 0), settings['spark.driver.memory'] / 2),
      ),
    ],
    "The driver's Python process and its native memory live there.",
  );

const noCollect: Adviser = () =>
  inCode('write the rows out', 'With collect or toPandas, every row passes through the driver.');

/** What all the tasks would send, where the text says how many there are. */
export function resultBytesOf(
  { used_bytes: bytes, tasks }: MessageSizes,
  { stageTasks }: Incident,
): number | undefined {
  return bytes && tasks && stageTasks ? (bytes * Math.max(tasks, stageTasks)) / tasks : undefined;
}

const largerResults: Adviser = ({ sizes, incident, settings, knows }) => {
  const allBytes = resultBytesOf(sizes, incident);
  const limitBytes = sizes.limit_bytes ?? settings['spark.driver.maxResultSize'];
  const bytes = roundSize(allBytes ? EXPLAIN.resultRoom * allBytes : EXPLAIN.resultLimitFactor * limitBytes);
  const maxHeapBytes = Math.max(EXPLAIN.maxDriverHeapBytes, settings['spark.driver.memory']);
  const heaps = [1, 2, 4]
    .map((factor) => factor * EXPLAIN.driverHeapPerResult * bytes)
    .filter((one) => one <= maxHeapBytes);
  if (heaps.length === 0) return false;
  const steps = heaps.map((heapBytes) => {
    const heap =
      knows('spark.driver.memory') &&
      heapBytes > settings['spark.driver.memory'] &&
      formatSparkSize(roundSize(heapBytes));
    return setting(`a result limit of ${formatSparkSize(bytes)}${heap ? `, and ${heap} for the driver` : ''}`, {
      'spark.driver.maxResultSize': formatSparkSize(bytes),
      ...(heap && { 'spark.driver.memory': heap }),
    });
  });
  const size = allBytes
    ? 'It is sized for all the tasks of the stage.'
    : 'Spark stops at the limit, so the whole result may be far larger.';
  return { steps, reason: `${size} The driver's heap has to hold it at least twice.` };
};

const longer =
  (key: 'spark.network.timeout' | 'spark.sql.broadcastTimeout', reason: string): Adviser =>
  ({ settings }) => {
    const time = `${Math.ceil((EXPLAIN.timeoutFactor * settings[key]) / 1000)}s`;
    return fixed(`a timeout of ${time}`, { [key]: time }, reason);
  };

const fetchToDisk: Adviser = () =>
  fixed(
    'shuffle fetches of 16m',
    { 'spark.reducer.maxSizeInFlight': '16m', 'spark.network.maxRemoteBlockSizeFetchToMem': '16m' },
    'Larger blocks then go to disk, and not into direct buffers.',
  );

const moreDirect: Adviser = ({ sizes, layout, knows, setup }) => {
  const limitBytes = sizes.limit_bytes ?? (knows(heapKeyOf(setup)) ? layout.directLimitBytes : undefined);
  const size = formatSparkSize(roundSize(2 * (limitBytes ?? GIB)));
  return ifKnown(
    limitBytes !== undefined,
    'twice the limit on direct memory',
    () => [
      setting(`a direct-memory limit of ${size}`, {
        'spark.executor.extraJavaOptions': `-XX:MaxDirectMemorySize=${size}`,
      }),
    ],
    "Append it to the job's other Java options. The overhead has to have room for it too.",
  );
};

const morePython: Adviser = ({ layout, knows }) =>
  (!knows('spark.executor.pyspark.memory') || layout.pythonBytes > 0) &&
  ifKnown(
    layout.pythonBytes > 0,
    'twice spark.executor.pyspark.memory, if it is set',
    () => [sized('spark.executor.pyspark.memory', 'for Python', 2 * layout.pythonBytes)],
    "It is divided among the executor's cores.",
  );

const fittingContainer: Adviser = ({ sizes: { limit_bytes: limitBytes }, layout, setup, incident, knows }) => {
  const key = incident.cause?.quote.includes('AM memory') ? 'spark.driver.memory' : heapKeyOf(setup);
  if (incident.cause?.quote.includes('must be at least'))
    return fixed(
      'a heap of 1g',
      { [incident.cause.quote.includes('System memory') ? 'spark.driver.memory' : key]: '1g' },
      'Spark needs at least 450 MiB.',
    );
  const bytes = knows(key)
    ? Number(limitBytes) - (layout.requestedBytes - layout.maxHeapBytes)
    : Number(limitBytes) / EXPLAIN.containerOverHeap;
  const size = formatSparkSize(roundDown(bytes, EXPLAIN.heapGrainBytes));
  return ifKnown(
    bytes >= EXPLAIN.heapGrainBytes,
    'smaller executors',
    () => [setting(`a heap of ${size}`, { [key]: size })],
    'The heap with its overhead has to fit on one node, and within what the cluster grants.',
  );
};

/** What comes first for the operator that the stack shows. */
const BY_OPERATOR: Readonly<Partial<Record<StackOperator, Adviser[]>>> = {
  merge_join: [skewSplit, spillingJoin],
  broadcast: [noBroadcast, moreHeap],
  hash_join: [morePartitions, mergeJoin],
  collect_list: [moreHeap, reduced],
  group_by_key: [moreHeap, reduced],
  user_code: [morePartitions, streamed],
  sort: [moreHeap, morePartitions],
  window: [moreHeap],
  file_read: [fewerCores, smallerReads],
  file_write: [fewerCores, smallerRowGroups],
  shuffle_write: [fewerCores],
  state: [rocksDb, moreHeap],
};

function againstHeap({ operator, incident }: Case): Adviser[] {
  const first = BY_OPERATOR[operator as StackOperator] ?? [];
  // One task that dies each time has a hot key, which no number of partitions splits. A stage of one task shows no such thing.
  const isHotKey = incident.died === 'one_task' && incident.stageTasks !== 1;
  if (!isHotKey) return [...first, moreHeap, fewerCores, morePartitions, smallerPools];
  return [
    ...first.filter((adviser) => adviser !== morePartitions),
    moreHeap,
    ...(operator ? [] : [skewSplit]),
    fewerCores,
  ];
}

const ADVISERS: Readonly<Record<FailureKind, (known: Case) => Adviser[]>> = {
  heap_oom: againstHeap,
  heartbeat_timeout: (known) => [
    ...againstHeap(known),
    longer('spark.network.timeout', 'It keeps the executor, and its pauses too.'),
  ],
  unable_to_acquire: ({ operator, incident }) => [
    ...(incident.died === 'one_task' ? [skewSplit] : []),
    morePartitions,
    ...(operator === 'hash_join' || incident.cause?.quote.includes('hash') ? [mergeJoin] : []),
    fewerCores,
    moreHeap,
  ],
  container_killed: () => [moreOverhead, fewerCores, smallerBatches, finerGroups],
  direct_oom: ({ operator }) =>
    operator === 'python' ? [moreDirect, fewerCores, finerGroups] : [fetchToDisk, fewerCores, moreDirect],
  python_oom: () => [morePython, fewerCores, smallerBatches, finerGroups],
  driver_oom({ incident: { cause }, operator }) {
    if (cause?.message?.name === 'broadcast_build' || operator === 'broadcast') return [noBroadcast, moreDriver];
    return cause?.message?.kind === 'heap_oom' ? [moreDriver, noCollect] : [moreDriverOverhead, noCollect, moreDriver];
  },
  result_too_large: ({ operator }) => [...(operator === 'broadcast' ? [noBroadcast] : []), largerResults, noCollect],
  broadcast_too_large: () => [noBroadcast],
  broadcast_timeout: () => [
    longer('spark.sql.broadcastTimeout', 'The stages that make the table may only have been waiting for cores.'),
    noBroadcast,
  ],
  cannot_start: () => [fittingContainer],
};

/** The changes for a failure of this kind, the likeliest to work first. */
export function adviceFor(kind: FailureKind, known: Case): Advice[] {
  return [...new Set(ADVISERS[kind](known))].flatMap((adviser) => adviser(known) || []);
}
