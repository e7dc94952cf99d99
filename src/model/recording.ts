import type { Conf } from '../conf/settings.js';
import type { FailureKind } from '../memory/failure.js';
import type { Streaming } from './job/streaming.js';
import type { FigureName, OUTCOMES } from './metrics.js';

type Figures = Partial<Record<FigureName, number>> & { failure?: FailureKind | null };

/** The figures of one stage of a real run. */
export interface Observed
  extends Omit<Figures, 'evicted_blocks' | 'peak_container_bytes' | 'memory_gb_hours' | 'core_hours'> {
  max_task_ms?: number;
  warm_up_ms?: number;
  /** Where attempts ran out of memory: the share of its rows that undisturbed ones read, and their times. */
  healthy_share?: number;
  healthy_run_ms?: number;
  healthy_gc_ms?: number;
  recomputed_tasks?: number;
  recomputed_ms?: number;
  peak_jvm_bytes?: number;
  peak_python_bytes?: number;
  /** How often those two were sampled. Default: often enough to have met their peaks. */
  memory_samples?: number;
  /** The most live data that its tasks can have added to an executor's heap, by its samples or its GC log. */
  max_added_heap_bytes?: number;
  major_collections?: number;
}

/** The figures of a whole real run. */
export interface Recorded extends Figures {
  outcome: (typeof OUTCOMES)[number];
  /** What `failure` may have been instead, where the log's message fits both. */
  or_failure?: FailureKind;
  /** The name of its error in the table of messages, where that is not of memory or leaves the cause open. */
  error?: string;
  /** The log of the history that gave the scenario its stages, as this run failed before its end. */
  whole_job_from?: string;
  /** Stands for the application's name, without the dates and ids in it. */
  application?: string;
  /** When its first task was launched. */
  started?: string;
  /** False where the log ends before the application does. */
  complete?: boolean;
  /** What else is missing from the log. */
  gaps?: string[];
  /** Of a stream: the first batch in which memory ran out, and how its input came. */
  failed_batch?: number;
  stream?: Streaming;
  /** The settings that it ran under. */
  conf?: Conf;
}

export interface RecordedFailure {
  kind: FailureKind;
  /** What it may have been instead, where the log's message fits both. */
  otherKind?: FailureKind;
  /** Those that met it, in order. None where the recording does not say. */
  stages: string[];
  /** Otherwise it only cost attempts. */
  endedJob: boolean;
}

/** What a real run did: from a log, or as copied from the Spark UI. No fit and no what-if changes it. */
export interface Recording {
  /** Undefined where only single stages were observed. */
  totals: Recorded | undefined;
  stages: Map<string, Observed>;
  /** Undefined where it met no memory failure. */
  failure: RecordedFailure | undefined;
}

/** A log records the whole run. */
export interface LogRecording extends Recording {
  totals: Recorded;
}

export function createRecording<Totals extends Recorded | undefined>(
  totals: Totals,
  stages: Map<string, Observed>,
): Recording & { totals: Totals } {
  const kind = totals?.failure ?? [...stages.values()].findLast(({ failure }) => failure)?.failure;
  const failure = kind && {
    kind,
    otherKind: totals?.or_failure,
    stages: [...stages].flatMap(([name, observed]) => (observed.failure === kind ? name : [])),
    endedJob: !totals || totals.outcome === 'failed',
  };
  return { totals, stages, failure: failure ?? undefined };
}

export function kindsOf({ kind, otherKind }: RecordedFailure): FailureKind[] {
  return otherKind ? [kind, otherKind] : [kind];
}

/**
 * Whether the job went on after a container was killed. That depends on how much of its heap the next JVM happens to
 * touch, which no model knows, so a model that fails in this way still agrees with the run.
 */
export function survivedKill(failure: RecordedFailure | undefined): boolean {
  return failure?.kind === 'container_killed' && !failure.endedJob;
}
