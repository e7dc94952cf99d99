import { DATA } from '../calibration/data.js';
import { PYTHON_FUNCTION } from '../calibration/python.js';
import { significant } from '../kernel/statistics.js';
import { formatBytes, formatCount, formatShare } from '../quantities/format.js';
import { MIB } from '../quantities/units.js';

/** One field takes them all, so a value in the wrong measure has to be told by its size. */
export const UNKNOWN_MEASURES = {
  size: { allows: (bytes: number) => bytes === 0 || bytes >= 1, example: 'a size, such as 512m' },
  rowSize: { allows: () => true, example: 'a size, such as 200' },
  share: { allows: (share: number) => share <= 1, example: 'a share, such as 30%' },
  factor: { allows: (factor: number) => factor > 0 && factor <= 1000, example: 'a factor above 0, such as 1.5' },
};

/** A quantity that a scenario or a log can leave open. A larger value takes more memory, unless it `isOfGrowth`. */
export interface UnknownKind {
  measure: keyof typeof UNKNOWN_MEASURES;
  /** What the model takes where the unknown has no `value`. */
  neutral: number;
  /** What is not known, to follow "depends on". */
  subject: string;
  /** The quantity at one value, to follow "if". */
  clause(value: number): string;
  /** The cheapest way to find out. */
  settleWith: string;
  /** Set where it adds its value for each running task to the heap, or adds to one other limit alone. */
  addsTo?: 'heap' | 'container' | 'result_size';
  /** It multiplies a part of the heap, and does nothing else. */
  multipliesHeap?: boolean;
  /** It changes spill and time too, and not only whether the job survives. */
  movesFigures?: boolean;
  /** It says how the data grow. It does nothing without a scale, and either bound can take more memory. */
  isOfGrowth?: boolean;
  /** It belongs to an executor or the driver, and so to no one stage. */
  isOfJob?: boolean;
}

const NEGLIGIBLE_BYTES = 4 * MIB;
const times = (factor: number): string => `${significant(factor, 2)} times`;

export const TRIAL_RUN = 'Run these settings once, and give Spillway that log.';
const HEAP_DUMP =
  'Run it with -XX:+HeapDumpOnOutOfMemoryError in spark.executor.extraJavaOptions, and give what the dump shows as `user_code`.';
export const PROCESS_SAMPLES =
  'Record a run with spark.executor.processTreeMetrics.enabled=true and spark.eventLog.logStageExecutorMetrics=true.';
const COUNT_KEYS =
  'Count each input\'s keys with df.groupBy(KEY).count().orderBy(desc("count")), and give them as `skew.hot_keys`.';

const KINDS = {
  buffers_per_task: {
    measure: 'size',
    neutral: 0,
    subject: "the heap that each task's file readers and writers hold",
    clause: (bytes) => `each task holds another ${formatBytes(bytes)} of buffers`,
    settleWith: TRIAL_RUN,
    addsTo: 'heap',
  },
  buffer_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the size of read and write buffers',
    clause: (factor) => `buffers take ${formatShare(factor)} of their usual size`,
    settleWith: TRIAL_RUN,
    multipliesHeap: true,
  },
  spill_file_factor: {
    measure: 'factor',
    neutral: 1,
    subject: "how many spill files a window's buffer writes when an earlier window has taken memory",
    clause: (factor) => `a window's buffer spills ${times(factor)} as many files, each with a reader on the heap`,
    settleWith: TRIAL_RUN,
  },
  heap_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the heap that each task holds and Spark does not track',
    clause: (bytes) => `each task holds ${formatBytes(bytes)} of heap however few rows it has`,
    settleWith: HEAP_DUMP,
    addsTo: 'heap',
  },
  heap_per_row: {
    measure: 'rowSize',
    neutral: 0,
    subject: "the heap that grows with a task's rows and Spark does not track",
    clause: (bytes) => `a task keeps ${formatBytes(bytes)} of heap for each row that it reads`,
    settleWith: HEAP_DUMP,
  },
  key_heap_factor: {
    measure: 'factor',
    neutral: 1,
    subject: "the heap that one key's rows take",
    clause: (factor) => `one key's rows take ${times(factor)} the usual heap`,
    settleWith: TRIAL_RUN,
  },
  hot_key_share: {
    measure: 'share',
    neutral: 0,
    subject: 'the size of the largest key',
    clause: (share) => `one key holds ${formatShare(share)} of the rows`,
    settleWith: COUNT_KEYS,
  },
  join_key_share: {
    measure: 'share',
    neutral: 0,
    subject: 'the largest key of a join that is no longer a broadcast',
    clause: (share) => `one key holds ${formatShare(share)} of the join's larger side`,
    settleWith: `Count that side's keys with df.groupBy(KEY).count().orderBy(desc("count")).`,
  },
  overestimate_factor: {
    measure: 'factor',
    neutral: 1,
    subject: "the size that Spark's planner estimates for a side of a join",
    clause: (factor) => `Spark's estimates are ${times(1 / factor)} the modelled ones`,
    settleWith: "Read Spark's estimates from EXPLAIN COST, and give them as `estimated_size`.",
    movesFigures: true,
  },
  one_key: {
    measure: 'share',
    neutral: 1,
    subject: 'whether an outsized partition is one key',
    clause: (isOne) => `the outsized partition is ${isOne > 0 ? 'one key' : 'many keys'}`,
    settleWith: `${COUNT_KEYS} If no key stands out, set \`skew.many_keys\`.`,
  },
  expansion: {
    measure: 'factor',
    neutral: 1 / DATA.compression,
    subject: 'the size of the stored data in memory',
    clause: (factor) => `the rows take ${times(factor)} their stored size`,
    settleWith: 'Give `size`, which is "data size" of the Exchange in the SQL tab.',
    movesFigures: true,
  },
  row_size_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the size of a row, which the log does not show',
    clause: (factor) => `rows are ${times(factor)} as large as estimated`,
    settleWith: 'Record a run in which the stage spills, or set its `row_size`.',
    movesFigures: true,
  },
  native_per_executor: {
    measure: 'size',
    neutral: 0,
    subject: "the JVM's resident memory",
    clause: (bytes) =>
      `the whole heap is resident${bytes < NEGLIGIBLE_BYTES ? '' : `, with ${formatBytes(bytes)} of native memory beyond the JVM's own`}`,
    settleWith: PROCESS_SAMPLES,
    addsTo: 'container',
  },
  native_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the native memory of each task',
    clause: (bytes) => `the whole heap is resident, and each task holds ${formatBytes(bytes)} of native memory`,
    settleWith: PROCESS_SAMPLES,
    addsTo: 'container',
  },
  touched_heap_factor: {
    isOfJob: true,
    measure: 'factor',
    neutral: 1,
    subject: 'how much of its heap the JVM keeps resident',
    clause: (factor) => `the JVM grows its heap to ${times(factor)} the usual size`,
    settleWith: PROCESS_SAMPLES,
  },
  sampled_native: {
    isOfJob: true,
    measure: 'size',
    neutral: 0,
    subject: "an executor's native memory",
    clause: (bytes) => `an executor holds ${formatBytes(bytes)} of native memory beyond the JVM's own`,
    settleWith: PROCESS_SAMPLES,
  },
  resident_factor: {
    isOfJob: true,
    measure: 'factor',
    neutral: 1,
    subject: 'the memory that counts against the container',
    clause: (factor) => `${formatShare(factor)} of the modelled memory counts against the container`,
    settleWith: PROCESS_SAMPLES,
  },
  python_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the fixed memory that the Python function keeps, such as an ML model',
    clause: (bytes) => `the function keeps a fixed ${formatBytes(bytes)} more in each Python worker`,
    settleWith: PROCESS_SAMPLES,
  },
  python_data_factor: {
    measure: 'factor',
    neutral: PYTHON_FUNCTION.dataFactor.likeliest,
    subject: 'the copies that the Python function makes of its data',
    clause: (factor) => `the function takes ${times(factor)} the memory of the data that it is given`,
    settleWith: PROCESS_SAMPLES,
  },
  group_share: {
    measure: 'share',
    neutral: 0,
    subject: 'the size of the groups, which coalesced partitions hide',
    clause: (share) =>
      share > 0 ? `there are ${formatCount(Math.round(1 / share))} groups of one size` : 'the groups are small',
    settleWith: 'Count them with df.select(KEY).distinct().count(), and give that as `keys` of the input.',
  },
  group_growth: {
    measure: 'share',
    neutral: 0.5,
    subject: 'whether more data bring new keys, or more rows for the same keys',
    clause: (share) =>
      share <= 0
        ? 'the number of keys grows with the data'
        : share >= 1
          ? 'more data bring no new keys'
          : `more data bring ${share < 0.5 ? 'mostly' : 'few'} new keys (group_growth ${significant(share, 2)})`,
    settleWith:
      'Add a run on another amount of data with --history, or give `group_growth` a value under `unknowns`: 0 for keys that grow, 1 for a fixed set.',
    movesFigures: true,
    isOfGrowth: true,
  },
  file_growth: {
    measure: 'share',
    neutral: 1,
    subject: 'whether a table grows by more files or by larger ones',
    clause: (share) => `a table grows by ${share >= 1 ? 'more' : share <= 0 ? 'larger' : 'more and larger'} files`,
    settleWith:
      'Add a run on another amount of data with --history, or give `file_growth` a value under `unknowns`: 1 for more files, 0 for larger ones.',
    movesFigures: true,
    isOfGrowth: true,
  },
  python_per_row: {
    measure: 'rowSize',
    neutral: 0,
    subject: "how a Python worker's memory grows with its task's rows",
    clause: (bytes) => `a Python worker holds ${formatBytes(bytes)} for each row of its task`,
    settleWith: `${PROCESS_SAMPLES} Use data of this size for that run.`,
  },
  direct_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the direct buffers of each task',
    clause: (bytes) => `each task holds ${formatBytes(bytes)} of direct buffers`,
    settleWith: 'Record a run with spark.eventLog.logStageExecutorMetrics=true.',
  },
  driver_factor: {
    isOfJob: true,
    measure: 'factor',
    neutral: 1,
    subject: "the driver's memory for results, broadcasts and tasks",
    clause: (factor) => `results, broadcasts and tasks take ${times(factor)} the usual memory on the driver`,
    settleWith: TRIAL_RUN,
  },
  result_per_task: {
    measure: 'size',
    neutral: 0,
    subject: 'the size of the result that each task sends to the driver',
    clause: (bytes) => `each task's result is ${formatBytes(bytes)} larger`,
    settleWith: 'Give the stage its `result_size`, which is "Result Size" of its tasks in an event log.',
    addsTo: 'result_size',
  },
  inferred_factor: {
    measure: 'factor',
    neutral: 1,
    subject: 'the memory of the `user_code` that is marked `inferred`',
    clause: (factor) => `the inferred memory is ${times(factor)} as large as stated`,
    settleWith: HEAP_DUMP,
  },
} satisfies Record<string, UnknownKind>;

export type UnknownName = keyof typeof KINDS;
export const UNKNOWN_KINDS: Readonly<Record<UnknownName, UnknownKind>> = KINDS;
export const UNKNOWN_NAMES = Object.keys(KINDS) as [UnknownName, ...UnknownName[]];
