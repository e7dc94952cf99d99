import { GC_LOGS } from '../../calibration/import.js';
import { InputError } from '../../input/input-error.js';
import { firstWhere, largest } from '../../kernel/statistics.js';
import { formatBytes } from '../../quantities/format.js';
import type { Application, LoggedStage } from '../record/application.js';
import type { Collection } from '../record/gc-log.js';
import { finishMs, launchMs, startedAt } from '../recorded.js';

/** The most that can have been live on one executor's heap during a stage, beyond an idle executor's. */
export interface LiveHeap {
  bytes: number;
  /** It covers the largest task too, and not only the usual ones. */
  isOfAllTasks: boolean;
}

/** The GC logs of some of a run's executors. */
export class GcLogs {
  private readonly logs: Collection[][];
  private readonly executorCount: number;
  /** An executor's JVM started between these. */
  private readonly earliestStartMs: number;
  private readonly latestStartMs: number;

  constructor(logs: Collection[][], app: Application, ran: LoggedStage[], maxHeapBytes: number) {
    const workers = new Set(ran.flatMap(({ succeeded }) => [...new Set(succeeded.column('executor'))]));
    const addedMs = [...app.executors.values()].flatMap(({ index, addedMs }) => (workers.has(index) && addedMs) || []);
    this.executorCount = workers.size;
    this.earliestStartMs = addedMs.reduce((a, b) => Math.min(a, b), Infinity) - GC_LOGS.maxStartUpMs;
    this.latestStartMs = largest(addedMs) || Infinity;
    const fromMs = ran.reduce((first, stage) => Math.min(first, launchMs(stage)), Infinity);
    const toMs = largest(ran.map(finishMs));
    // A larger heap is the driver's, or another run's.
    const fitting = logs.filter((log) =>
      log.every(({ capacityBytes }) => capacityBytes <= GC_LOGS.heapSlack * maxHeapBytes),
    );
    this.logs = fitting.filter((log) => this.between(log, fromMs, toMs).length > 0);
    if (this.logs.length > 0) return;
    throw new InputError(
      fitting.length === 0
        ? `The GC logs are of a larger heap than the executors' ${formatBytes(maxHeapBytes)}.`
        : `The GC logs have no collection from the time of this run, which began at ${startedAt(fromMs) ?? 'an unknown time'}.`,
      "Give --gc-log the logs of this run's executors.",
    );
  }

  /** Collections meet tasks at any point of their work, so a few of them may all have missed the peak. */
  liveHeapIn(stage: LoggedStage): LiveHeap | undefined {
    const met = this.logs.flatMap((log) => this.between(log, launchMs(stage), finishMs(stage)));
    if (met.length < GC_LOGS.minCollections) return undefined;
    const bytes = Math.max(0, largest(met.map(({ afterBytes }) => afterBytes)) - GC_LOGS.minIdleBytes);
    return {
      bytes: bytes * (1 + GC_LOGS.missedPeak / met.length),
      isOfAllTasks: this.logs.length >= this.executorCount,
    };
  }

  /** The collections that may lie in this time. The log is in order. */
  private between(log: Collection[], fromMs: number, toMs: number): Collection[] {
    const at = (index: number, startMs: number): number => log[index].epochMs ?? startMs + (log[index].uptimeMs ?? NaN);
    const first = firstWhere(log.length, (index) => !(at(index, this.latestStartMs) < fromMs));
    return log.slice(
      first,
      firstWhere(log.length, (index) => at(index, this.earliestStartMs) > toMs),
    );
  }
}
