import type { Message } from '../../errors/messages.js';
import type { Kinds } from '../../errors/read-message.js';
import { picked } from '../../kernel/objects.js';
import type { Progress } from './progress.js';
import type { RddKind } from './rdd-kind.js';
import type { StreamTrend, Thinned } from './stream-trend.js';
import type { TaskTable } from './task-table.js';

/**
 * What an event log says about one application. Times are epoch milliseconds.
 * It holds names, paths and secrets as the log does, so it must never be written out as it stands.
 */
export interface Application {
  id: string;
  name: string;
  sparkVersion: string;
  javaVersion: string;
  /** Whether the driver's id is `<driver>`, as in the earliest versions. */
  hasBracketedDriver: boolean;
  /** Only the keys that were set. */
  sparkSettings: Map<string, string>;
  yarnSettings: Map<string, string>;
  /** Whether the log holds the application's end, or all that a session has run so far. */
  ended: boolean;
  /** It is a Thrift or a Connect server. */
  isServer: boolean;
  firstLaunchMs?: number;
  executors: Map<string, LoggedExecutor>;
  jobs: Map<number, LoggedJob>;
  /** Those that were submitted; skipped stages are not here. */
  stages: Map<number, LoggedStage>;
  /** The jobs that have started and not ended, by the id of each of their stages. */
  runningJobs: Map<number, LoggedJob[]>;
  rdds: Map<number, Rdd>;
  queries: Map<number, Query>;
  /** By their ids: the streaming queries that finished a batch. Most of their batches are not among the jobs. */
  streams: Map<string, LoggedStream>;
  /** The tasks of those batches. */
  droppedTasks: TaskTotals;
  /** SQL metrics that the driver reported, by accumulator id. */
  driverMetrics: Map<number, number>;
  /** By RDD, then by partition. Empty unless the log or its tasks hold block updates. */
  cachedBlocks: Map<number, Map<number, CachedBlock>>;
  logsBlockUpdates: boolean;
  /** Whether stages and queries get their `caller`, which only a scenario with names has use for. */
  readsStacks: boolean;
  evictedBlocks: number;
  /** RDDs that were unpersisted since the last stage began. */
  unpersistedRddIds: number[];
  /** What was amiss in reading the log, as sentences for the user. */
  notes: string[];
  /** Those of the notes that tell of work which is missing from it, other than at its end. */
  gaps: string[];
}

export interface LoggedExecutor {
  id: string;
  /** Its position in the application's `executors`. */
  index: number;
  host: string;
  cores: number;
  addedMs?: number;
  removedMs?: number;
  /** The on-heap unified memory, from which the heap follows. */
  unifiedBytes?: number;
  /** As of its latest sample. */
  majorCollections?: number;
  /** Why it was removed. */
  loss?: Message;
}

/** What an attempt, a job or a query failed of. Its kinds are set once the whole log has been read. */
export interface LoggedFailure extends Kinds {
  message?: Message;
  /** The log shows only that an executor was shutting down. */
  isPresumed?: boolean;
}

/** How a job or a query failed. */
export interface Ending extends LoggedFailure {
  /** Its message quotes that of a task. */
  isOfTask: boolean;
  /** The mean size of a task's result, where the message gives that. */
  resultBytes?: number;
}

export interface LoggedJob {
  id: number;
  submittedMs: number;
  endedMs?: number;
  /** With those that were skipped or never reached. */
  stageIds: number[];
  /** Of a job that failed: all its stages as they were planned, each with those that it reads. */
  planned?: { stage: LoggedStage; parentIds: number[] }[];
  queryId?: number;
  failure?: Ending;
}

/** All attempts of a stage together. */
export interface LoggedStage {
  id: number;
  /** The call site, such as `count at Job.scala:12`. */
  name: string;
  /** The first line of the job's own code in its stack, if that has one. */
  caller?: string;
  /** MLlib or GraphX asked for it. */
  isOfLibrary?: boolean;
  jobId?: number;
  /** Of the first attempt: a later one runs only what is missing. */
  taskCount: number;
  /** The RDD that the stage computes comes first. */
  rddIds: number[];
  /** RDDs that were unpersisted just before it. */
  unpersistedRddIds: number[];
  submittedMs?: number;
  /** Whether an attempt of it ran to its end. */
  completed: boolean;
  /** How many tasks had finished when its job failed. Spark drops the SQL metrics of any later ones. */
  tasksInTime?: number;
  /** A memory failure ended its job or its query first. */
  isCutShort?: boolean;
  writesShuffle: boolean;
  succeeded: TaskTable;
  failures: FailedTask[];
  /** The mean size of a task's result, where its job ended for too large results. */
  refusedResultBytes?: number;
  /** SQL metrics of the successful tasks, by accumulator id. */
  metrics: Map<number, StageMetric>;
  peaks: ExecutorPeaks;
  /** The major collections that the executors' samples first showed during it. */
  majorCollections: number;
}

export interface StageMetric {
  name: string;
  total: number;
  /** How many tasks reported it. */
  tasks: number;
  /** By row of the stage's `succeeded` table; kept only for the rows and bytes that show skew. */
  perTask?: number[];
}

export interface FailedTask extends LoggedFailure {
  partition: number;
  executorId: string;
  launchMs: number;
  finishMs: number;
  /** Spark's name for it, such as `ExceptionFailure`. */
  reason: string;
  /** What it had scanned by then; 0 when its executor took the figures with it. */
  inputRows: number;
}

/** The largest samples of any executor. Zero means "not sampled". */
export interface ExecutorPeaks {
  /** With the garbage in it. */
  heapBytes: number;
  storageBytes: number;
  jvmResidentBytes: number;
  pythonResidentBytes: number;
  otherResidentBytes: number;
  directBytes: number;
}

export interface Rdd extends RddKind {
  id: number;
  /** Its class, unless the user or a cache named it. */
  name: string;
  /** The operation that made it, such as `groupByKey` or `Exchange`. */
  scope: string;
  callSite: string;
  /** MLlib or GraphX made it. */
  isOfLibrary: boolean;
  parentIds: number[];
  partitions: number;
  /** Spark's name for its storage level, if it is persisted. */
  level?: string;
}

export interface CachedBlock {
  /** The largest sizes that it ever had. */
  memoryBytes: number;
  diskBytes: number;
  inMemory: boolean;
}

/** An SQL execution. */
export interface Query {
  id: number;
  description: string;
  /** As of a stage. */
  caller?: string;
  /** The last version of the plan. */
  plan: SparkPlanNode;
  /** Parts that adaptive execution had started, and then dropped from the plan. */
  droppedPlans: SparkPlanNode[];
  /** SQL settings in force, which override the application's. */
  settings: Map<string, string>;
  endedMs?: number;
  failure?: Ending;
}

export interface SparkPlanNode {
  name: string;
  /** The node's line in `EXPLAIN`. */
  detail: string;
  /** Of a file scan: the columns read, as `struct<id:bigint>`. */
  readSchema: string;
  /** Of a file scan: where its files are. */
  location: string;
  /** Accumulator ids by metric name. */
  metricIds: Record<string, number>;
  children: SparkPlanNode[];
}

export const NO_TASKS = {
  tasks: 0,
  failed_tasks: 0,
  memory_spilled_bytes: 0,
  disk_spilled_bytes: 0,
  task_run_ms: 0,
  task_gc_ms: 0,
  peak_task_execution_bytes: 0,
};

/** The figures of some stages' tasks, under the names of a simulation's summary. */
export type TaskTotals = typeof NO_TASKS;

/** The work of one micro-batch. */
export interface LoggedBatch {
  id: number;
  jobs: LoggedJob[];
  stages: LoggedStage[];
  queryIds: number[];
  /** Undefined where it did not finish. */
  progress?: Progress;
}

/** One streaming query, over all its restarts. */
export interface LoggedStream {
  trend: StreamTrend;
  /** Whole batches with input, from all over the log. */
  healthy: Thinned<LoggedBatch>;
  /** The first and the last of those that lost attempts, or failed. */
  troubled: LoggedBatch[];
  /** Of all batches that finished, and of the first alone. */
  totals: TaskTotals;
  firstTotals?: TaskTotals;
  /** The time of the batches after the first in which none of their tasks had started, or all had ended. */
  driverMs: number;
  /** All batches whose work is still in the application, the latest last. */
  held: LoggedBatch[];
  pending?: LoggedBatch;
  hasEnded: boolean;
  hasFailed: boolean;
}

/** The one that the stage computes comes first. */
export function rddsOf({ rdds }: Application, { rddIds }: LoggedStage): Rdd[] {
  return picked(rddIds, (id) => rdds.get(id));
}

export function emptyApplication(readsStacks = true): Application {
  return {
    id: '',
    name: '',
    sparkVersion: '',
    javaVersion: '',
    hasBracketedDriver: false,
    sparkSettings: new Map(),
    yarnSettings: new Map(),
    ended: false,
    isServer: false,
    executors: new Map(),
    jobs: new Map(),
    stages: new Map(),
    runningJobs: new Map(),
    rdds: new Map(),
    queries: new Map(),
    streams: new Map(),
    droppedTasks: NO_TASKS,
    driverMetrics: new Map(),
    cachedBlocks: new Map(),
    logsBlockUpdates: false,
    readsStacks,
    evictedBlocks: 0,
    unpersistedRddIds: [],
    notes: [],
    gaps: [],
  };
}
