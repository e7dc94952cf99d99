import { GC_LOGS } from '../../calibration/import.js';
import { InputError } from '../../input/input-error.js';
import { firstWhere, largest } from '../../kernel/statistics.js';
import { formatBytes } from '../../quantities/format.js';
import type { Application, LoggedStage } from '../record/application.js';
import type { GcPause } from '../record/gc-log.js';
import { finishMs, launchMs } from '../record/task-totals.js';
import { startedAt } from '../recorded.js';

/** The most live data that a stage's tasks can have added to one executor's heap. */
export interface AddedHeap {
  bytes: number;
  /** It covers the largest task too, and not only the usual ones. */
  isOfAllTasks: boolean;
}

const timeOf = ({ epochMs, uptimeMs = NaN }: GcPause, jvmStartMs: number): number => epochMs ?? jvmStartMs + uptimeMs;

/** The GC logs of some of a run's executors. */
export class GcLogs {
  private readonly logs: GcPause[][];
  private readonly executorCount: number;
  /** An executor's JVM started between these. */
  private readonly earliestStartMs: number;
  private readonly latestStartMs: number;

  constructor(logs: GcPause[][], app: Application, ran: LoggedStage[], maxHeapBytes: number) {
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
    this.logs = fitting.filter((log) => {
      const [first, end] = this.between(log, fromMs, toMs);
      return end > first;
    });
    if (this.logs.length > 0) return;
    throw new InputError(
      fitting.length === 0
        ? `The GC logs are of a larger heap than the executors' ${formatBytes(maxHeapBytes)}.`
        : `The GC logs have no collection from the time of this run, which began at ${startedAt(fromMs) ?? 'an unknown time'}.`,
      "Give --gc-log the logs of this run's executors.",
    );
  }

  /** How far the heap after a collection rose. Collections meet tasks at any point, so a few may all have missed the peak. */
  addedHeapIn(stage: LoggedStage): AddedHeap | undefined {
    const [fromMs, toMs] = [launchMs(stage), finishMs(stage)];
    const rises = this.logs.flatMap((log) => {
      const [first, end] = this.between(log, fromMs, toMs);
      if (end - first < GC_LOGS.minCollections || (end === log.length && this.stopsBefore(log.slice(first), toMs)))
        return [];
      const sizes = log.slice(Math.max(0, first - 1), end).map(({ afterBytes }) => afterBytes);
      const leastBytes = first > 0 ? sizes.reduce((a, b) => Math.min(a, b)) : 0;
      return (largest(sizes.slice(first > 0 ? 1 : 0)) - leastBytes) * (1 + GC_LOGS.missedPeak / (end - first));
    });
    return rises.length > 0 ? { bytes: largest(rises), isOfAllTasks: rises.length >= this.executorCount } : undefined;
  }

  /** A log that was cut off or rotated in the middle of a stage has not seen its peak. */
  private stopsBefore(pauses: GcPause[], toMs: number): boolean {
    const times = pauses.map((pause) => timeOf(pause, this.latestStartMs));
    const longestGapMs = largest(times.slice(1).map((ms, index) => ms - times[index]));
    return toMs - largest(times) > GC_LOGS.maxSilentGaps * longestGapMs;
  }

  /** The range of the collections that may lie in this time. The log is in order. */
  private between(log: GcPause[], fromMs: number, toMs: number): [first: number, end: number] {
    return [
      firstWhere(log.length, (index) => !(timeOf(log[index], this.latestStartMs) < fromMs)),
      firstWhere(log.length, (index) => timeOf(log[index], this.earliestStartMs) > toMs),
    ];
  }
}
