import { Sample } from '../kernel/statistics.js';
import type { FailureKind } from '../memory/failure.js';
import { type ProcessMemory, Use } from '../memory/process-memory.js';
import type { TaskMetrics } from './task-metrics.js';
import { WorstCase } from './worst-case.js';

/** A stage's figures so far. */
export class StageStats {
  startMs = -1;
  endMs = 0;
  private attemptStartMs = -1;
  private earlierAttemptsMs = 0;
  tasks = 0;
  failedTasks = 0;
  firstFailure: FailureKind | null = null;
  memorySpilledBytes = 0;
  diskSpilledBytes = 0;
  failedMemorySpilledBytes = 0;
  failedDiskSpilledBytes = 0;
  runMs = 0;
  gcMs = 0;
  spillMs = 0;
  waitMs = 0;
  warmUpMs = 0;
  /** Of all attempts, from launch to end. */
  slotMs = 0;
  /** Of the successful attempts, and the bytes that those read. */
  events = 0;
  inputBytes = 0;
  recomputedTasks = 0;
  recomputedMs = 0;
  tasksWithOutput = 0;
  outputRows = 0;
  outputBytes = 0;
  evictedBlocks = 0;
  peakExecutionBytes = 0;
  peakHeldBytes = 0;
  peakUnspillableBytes = 0;
  peakContainerBytes = 0;
  peakHeapBytes = 0;
  peakJvmBytes = 0;
  peakPythonBytes = 0;
  largestKeyBytes = 0;
  maxInputBytes = 0;
  maxRunMs = 0;
  readonly inputSizes = new Sample();
  readonly runTimes = new Sample();
  readonly worstCase = new WorstCase();

  /** Without the gaps between its attempts. */
  get durationMs(): number {
    return this.earlierAttemptsMs + (this.attemptStartMs < 0 ? 0 : Math.max(0, this.endMs - this.attemptStartMs));
  }

  noteLaunch(nowMs: number): void {
    if (this.startMs < 0) this.startMs = nowMs;
    if (this.attemptStartMs < 0) this.attemptStartMs = nowMs;
  }

  noteMemory({ resident: { bytes }, usedBytes, heapLiveBytes }: ProcessMemory): void {
    const pythonBytes = usedBytes[Use.python];
    this.peakHeapBytes = Math.max(this.peakHeapBytes, heapLiveBytes);
    this.peakContainerBytes = Math.max(this.peakContainerBytes, bytes);
    this.peakJvmBytes = Math.max(this.peakJvmBytes, bytes - pythonBytes);
    this.peakPythonBytes = Math.max(this.peakPythonBytes, pythonBytes);
  }

  startStageAttempt(): void {
    this.earlierAttemptsMs = this.durationMs;
    this.attemptStartMs = -1;
  }

  addAttempt(metrics: TaskMetrics, isFirst: boolean, isSuccess: boolean): void {
    this.endMs = metrics.endMs;
    this.slotMs += metrics.endMs - metrics.launchMs;
    this.maxInputBytes = Math.max(this.maxInputBytes, metrics.inputBytes);
    this.largestKeyBytes = Math.max(this.largestKeyBytes, metrics.largestKeyBytes);
    this.peakHeldBytes = Math.max(this.peakHeldBytes, metrics.peakHeldBytes);
    if (isFirst && metrics.runStartMs >= 0) this.inputSizes.add(metrics.inputBytes);
    if (!isSuccess) {
      this.failedTasks++;
      this.failedMemorySpilledBytes += metrics.memorySpilledBytes;
      this.failedDiskSpilledBytes += metrics.diskSpilledBytes;
      return;
    }
    this.tasks++;
    this.inputBytes += metrics.inputBytes;
    this.memorySpilledBytes += metrics.memorySpilledBytes;
    this.diskSpilledBytes += metrics.diskSpilledBytes;
    this.runMs += metrics.runMs;
    this.gcMs += metrics.gcMs;
    this.spillMs += metrics.spillMs;
    this.waitMs += metrics.waitMs;
    this.warmUpMs += metrics.warmUpMs;
    if (metrics.recomputes) {
      this.recomputedTasks++;
      this.recomputedMs += metrics.runMs;
    }
    this.peakExecutionBytes = Math.max(this.peakExecutionBytes, metrics.peakExecutionBytes);
    this.maxRunMs = Math.max(this.maxRunMs, metrics.runMs);
    this.runTimes.add(metrics.runMs);
  }
}
