import { largest } from '../kernel/statistics.js';
import type { FailureKind } from '../memory/failure.js';
import type { UseName } from '../memory/process-memory.js';
import type { Recorded } from '../model/recording.js';
import type { ShuffleWriter } from '../operators/shuffle-write.js';
import type { Partitioning } from '../plan/partition-count.js';

export type Outcome = 'ok' | 'retried' | 'failed';

/** What a run and each of its stages report. Sums are over successful attempts, as in the Spark UI. */
export interface Figures {
  outcome: Outcome;
  /** What ended the job, or else what failed its first attempt. */
  failure: FailureKind | null;
  duration_ms: number;
  tasks: number;
  failed_tasks: number;
  memory_spilled_bytes: number;
  disk_spilled_bytes: number;
  task_run_ms: number;
  task_gc_ms: number;
  peak_task_execution_bytes: number;
  evicted_blocks: number;
  peak_container_bytes: number;
  memory_gb_hours: number;
  core_hours: number;
  /** Money for whole nodes, where theirs has a price. */
  cost?: number;
  /** A stream takes as long as its input does to arrive, so it is compared by its last batches. */
  batch_ms?: number;
  is_late?: boolean;
}

/** What the attempts that did not succeed have spilled, which `Figures` leave out. */
export interface FailedSpill {
  failed_memory_spilled_bytes: number;
  failed_disk_spilled_bytes: number;
}

export interface StageSummary extends Omit<Figures, 'outcome' | 'cost' | 'batch_ms' | 'is_late'>, FailedSpill {
  stage: string;
  /** What it does, from its plan: "merge join, then window". */
  label: string;
  /** `not_run` where the job failed first, or where a join that was planned anew has no use for it. */
  outcome: Outcome | 'not_run';
  execution: number | null;
  start_ms: number;
  /** Of its last attempt. `duration_ms` leaves out the gaps between attempts. */
  end_ms: number;
  /** Its task count, and what decides that. */
  partitions: number;
  partitioning: Partitioning | null;
  shuffle_writer: ShuffleWriter | null;
  input_rows: number;
  input_bytes: number;
  input_stored_bytes: number;
  /** What its successful attempts read, as rows in memory. */
  finished_input_bytes: number;
  output_rows: number;
  output_bytes: number;
  /** What it fetches from shuffles and writes to one, compressed, as in the Spark UI. */
  shuffle_read_bytes: number;
  shuffle_write_bytes: number;
  /** Over all attempts, so that a task that never finished counts. */
  median_task_input_bytes: number;
  max_task_input_bytes: number;
  /** The rows of the heaviest key in one task. */
  largest_key_bytes: number;
  median_task_ms: number;
  max_task_ms: number;
  /** Parts of `task_run_ms`: writing spills, waiting for memory, and compilation. */
  spill_ms: number;
  wait_ms: number;
  warm_up_ms: number;
  /** Tasks that computed a cached block again, and their part of `task_run_ms`. */
  recomputed_tasks: number;
  recomputed_ms: number;
  /** The most execution memory that one task really held at once. */
  peak_task_held_bytes: number;
  /** The most that was live on one executor's heap. */
  peak_live_heap_bytes: number;
  /** The most resident memory of one executor's JVM, and of its Python processes together. */
  peak_jvm_bytes: number;
  peak_python_bytes: number;
}

export interface FailureReport {
  kind: FailureKind;
  time_ms: number;
  /** Set in a stream. */
  batch?: number;
  stage: string | null;
  task: number | null;
  executor: number | null;
  /** One sentence: who asked for what, what it got, and what held the rest. */
  explanation: string;
  /** What Spark or the cluster manager prints. */
  spark_message: string;
  /** What the executor's memory was used for at that moment. */
  held_bytes: Partial<Record<UseName, number>>;
}

export type LimitName =
  'heap' | 'execution' | 'direct' | 'container' | 'heartbeat' | 'driver_heap' | 'driver_container' | 'result_size';

/** How close the run came to one limit. `execution` is memory that cannot spill, against a task's fair share. */
export interface Margin {
  limit: LimitName;
  unit: 'bytes' | 'ms';
  peak: number;
  allowed: number;
  /** `peak` over `allowed`. */
  used_share: number;
  /** For the container: its peak if the JVM had touched all of its heap. */
  with_whole_heap?: number;
}

export interface Assumption {
  text: string;
  /** The stages that it applies to; none where it is about the whole job. */
  stages: string[];
}

/** One micro-batch that was played. */
export interface BatchRow {
  /** Spark's number for it. */
  batch: number;
  start_ms: number;
  duration_ms: number;
  /** In batches as stated. */
  input: number;
  /** How long it takes for the input to arrive that it has to leave waiting, or that it gets beyond the usual. */
  lag_ms: number;
  /** What the state has after it, over all executors: its rows, and the bytes of their keys and values. */
  state_rows: number;
  state_data_bytes: number;
}

export interface StreamSummary {
  /** Those that finished, played or not. */
  batches: number;
  /** null without a trigger by time. */
  trigger_ms: number | null;
  /** The time of the last batch that had its whole input. */
  batch_ms: number;
  /** Since when each batch is late. null where the stream keeps up at its end, or has all its input from the start. */
  late_from_ms: number | null;
  /** How far the last batch is behind the input that arrives, and the furthest that any is. */
  lag_ms: number;
  max_lag_ms: number;
  /** When a backlog has been worked off. null where there is none, or that never happens. */
  caught_up_ms: number | null;
  /** null for a stream without state. */
  state_store: 'heap' | 'rocksdb' | null;
  state_rows: number;
  state_data_bytes: number;
  /** The most that one executor's state takes between two batches. */
  peak_state_bytes: number;
  /** The most heap that it asks for during one, granted or not. */
  needed_state_bytes: number;
  /** Whether the state would stay about as large with ten times the input. */
  levels_off: boolean;
  /** When memory first runs out. A stream may go on for a few batches after that, on new executors. */
  first_failure: { kind: FailureKind; batch: number; time_ms: number; executor: number | null } | null;
  played: BatchRow[];
}

export interface RunResult extends Figures, FailedSpill {
  name: string;
  seed: number;
  failure_report: FailureReport | null;
  margins: Margin[];
  peak_executors: number;
  /** Where the size or the number of the nodes is known. A node counts while it holds an executor. */
  node_hours?: number;
  peak_nodes?: number;
  /** The share of the executors' slot time in which a task ran. */
  slot_use: number;
  /** Tasks of like waves, and of a stream's like batches, that were counted and not played. They have no rows. */
  skipped_tasks: number;
  /** Whether its tasks hold so much that another seed could bring them to a limit. */
  may_race: boolean;
  assumptions: Assumption[];
  /** Those of a stream have the times, tasks and spill of all its batches, and the data of the largest. */
  stages: StageSummary[];
  stream?: StreamSummary;
  recorded?: Recorded;
}

export type EventKind =
  | 'spill'
  | 'eviction'
  | 'memory_wait'
  | 'full_gc'
  | 'executor_added'
  | 'executor_lost'
  | 'executor_removed'
  | 'fetch_failed'
  | FailureKind;

export interface EventRow {
  time_ms: number;
  kind: EventKind;
  executor: number | null;
  stage: string | null;
  task: number | null;
  attempt: number | null;
  bytes: number;
  detail: string;
}

export interface TaskRow {
  stage: string;
  task: number;
  attempt: number;
  executor: number;
  start_ms: number;
  end_ms: number;
  /** `killed`: its speculative twin won, or the job ended. */
  status: 'success' | 'killed' | 'fetch_failed' | FailureKind;
  input_bytes: number;
  input_rows: number;
  peak_execution_bytes: number;
  memory_spilled_bytes: number;
  disk_spilled_bytes: number;
  gc_ms: number;
  spill_ms: number;
  wait_ms: number;
  /** Which of its executor's slots it ran in, from 0. */
  slot: number;
}

export type SkippedRow = Pick<TaskRow, 'stage' | 'executor' | 'input_bytes' | 'memory_spilled_bytes'>;

export interface TimelineRow {
  time_ms: number;
  executor: number;
  running_tasks: number;
  /** Granted by the pools, on and off the heap. */
  execution_bytes: number;
  storage_bytes: number;
  /** On the heap, where Spark does not track it: user objects, one key's values, buffers. */
  user_bytes: number;
  heap_live_bytes: number;
  off_heap_bytes: number;
  direct_bytes: number;
  /** Resident memory of the whole container. */
  container_bytes: number;
  /** The executor's pauses so far. */
  gc_ms: number;
  native_bytes: number;
  python_bytes: number;
  /** A stream's state: on the heap, and in RocksDB's native memory. */
  state_bytes: number;
  rocksdb_bytes: number;
}

/** Receives rows in the order of time. It changes no figure. */
export interface Observer {
  task?(row: TaskRow): void;
  /** In place of `task`, for one that was counted and not played. */
  skipped?(row: SkippedRow): void;
  event?(row: EventRow): void;
  /** Called at every change, so it needs thinning. */
  sample?(row: TimelineRow): void;
}

/** A run that its host drives, which allows back-pressure, progress and cancelling. */
export interface Simulation {
  /** Plays out up to this many events. Returns true once the job is over. */
  advance(events: number): boolean;
  /** From 0 to 1, roughly. */
  readonly progress: number;
  /** Tasks of like waves that it has counted and not played. */
  readonly skippedTasks: number;
  summary(): RunResult;
}

export function peakPythonBytes({ stages }: RunResult): number {
  return largest(stages.map((stage) => stage.peak_python_bytes));
}
