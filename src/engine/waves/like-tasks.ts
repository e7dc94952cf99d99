import { WAVES } from '../../calibration/waves.js';
import type { Attempt, Task } from '../task.js';

const LOG_SIZE_STEP = Math.log(WAVES.sizeStep);

/** The tasks of one size that were played, and what follows from them for another of that size. */
export class LikeTasks {
  private count = 0;
  private maxBytes = 0;
  private maxDraw = -Infinity;
  private bytes = 0;
  /** Each task's bytes times its pace, and the time that went with that. */
  private work = 0;
  private workMs = 0;
  private gcMs = 0;
  private spillMs = 0;
  private waitMs = 0;
  /** In the driver's queue of launches. */
  private queuedMs = 0;
  private memorySpilledBytes = 0;
  private diskSpilledBytes = 0;
  private outputRows = 0;
  private outputBytes = 0;

  constructor(private readonly minPlayed: number) {}

  static sizeOf(inputBytes: number): number {
    return inputBytes > 0 ? Math.floor(Math.log(inputBytes) / LOG_SIZE_STEP) : -1;
  }

  /** A task that is larger than all before it may be the first to spill or to fail, and one that draws higher may report more. */
  standFor(inputBytes: number, draw: number): boolean {
    return this.count >= this.minPlayed && inputBytes <= this.maxBytes && draw <= this.maxDraw;
  }

  add(task: Task, inputBytes: number): void {
    // Full collections can be rarer than the measured waves are long.
    const { metrics, pace, deferredGcMs } = task;
    const { times } = task.stage;
    const weight = inputBytes || 1;
    this.count++;
    this.maxBytes = Math.max(this.maxBytes, inputBytes);
    this.maxDraw = Math.max(this.maxDraw, times.uniformDraw(task.index));
    this.bytes += weight;
    this.work += weight * pace;
    this.workMs += metrics.runMs + deferredGcMs - pace * times.fixedMsOf(task);
    this.gcMs += metrics.gcMs + deferredGcMs;
    this.spillMs += metrics.spillMs;
    this.waitMs += metrics.waitMs;
    this.queuedMs += metrics.runStartMs - metrics.launchMs - times.overheadMsOf(task);
    this.memorySpilledBytes += metrics.memorySpilledBytes;
    this.diskSpilledBytes += metrics.diskSpilledBytes;
    this.outputRows += metrics.outputRows;
    this.outputBytes += metrics.outputBytes;
  }

  /** Fills in the metrics of an attempt of which only the input is known. Returns its time from launch to end. */
  estimate(attempt: Attempt): number {
    const { metrics } = attempt;
    const { times } = attempt.stage;
    const weight = metrics.inputBytes || 1;
    const byteShare = weight / this.bytes;
    metrics.runMs = times.paceOf(attempt) * (times.fixedMsOf(attempt) + (weight * this.workMs) / this.work);
    metrics.gcMs = this.gcMs * byteShare;
    metrics.spillMs = this.spillMs * byteShare;
    metrics.waitMs = this.waitMs * byteShare;
    metrics.memorySpilledBytes = Math.round(this.memorySpilledBytes * byteShare);
    metrics.diskSpilledBytes = Math.round(this.diskSpilledBytes * byteShare);
    metrics.outputRows = this.outputRows * byteShare;
    metrics.outputBytes = this.outputBytes * byteShare;
    return times.overheadMsOf(attempt) + this.queuedMs / this.count + metrics.runMs;
  }
}
