/** What one attempt did. */
export class TaskMetrics {
  /** After its launch overhead, or -1 until then. */
  runStartMs = -1;
  endMs = 0;
  runMs = 0;
  /** The whole executor's pauses while it ran, as Spark reports them. */
  gcMs = 0;
  spillMs = 0;
  waitMs = 0;
  warmUpMs = 0;
  inputRows = 0;
  inputBytes = 0;
  largestKeyBytes = 0;
  outputRows = 0;
  outputBytes = 0;
  memorySpilledBytes = 0;
  diskSpilledBytes = 0;
  peakExecutionBytes = 0;
  peakHeldBytes = 0;
  recomputes = false;

  constructor(public launchMs: number) {}

  start(nowMs: number, executorGcMs: number): void {
    this.runStartMs = nowMs;
    this.gcMs = -executorGcMs;
  }

  finish(nowMs: number, executorGcMs: number, peakHeldBytes: number): void {
    this.endMs = nowMs;
    this.peakHeldBytes = peakHeldBytes;
    if (this.runStartMs < 0) return;
    this.runMs = nowMs - this.runStartMs;
    // A pause is counted when it begins, and a task can be killed in the middle of one.
    this.gcMs = Math.min(this.runMs, this.gcMs + executorGcMs);
  }
}
