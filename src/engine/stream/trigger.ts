import { BATCHES } from '../../calibration/streams.js';
import { firstBatchOf, type Inflow } from '../../model/job/streaming.js';
import type { BatchInput } from '../../operators/parts/state-stores.js';

/** Less than this share of a usual batch is what rounding leaves over. */
const NEGLIGIBLE_SHARE = 1e-3;

/** Some like batches that follow one another. */
export interface Stretch {
  count: number;
  ms: number;
  /** The last of them. */
  last: BatchInput;
}

/** When each batch of a stream starts, and how much of the input that has arrived it takes. Times count from the first. */
export class Trigger {
  batch: BatchInput;
  startMs = 0;
  private readonly maxBatch: number;

  constructor(private readonly inflow: Inflow) {
    const size = firstBatchOf(inflow);
    this.batch = { from: 0, sizeBefore: 0, size };
    this.maxBatch = Math.min(inflow.maxBatch, Math.max(size, BATCHES.maxSwelling * inflow.usualBatch));
  }

  /** The input of all batches so far, the present one included. */
  get taken(): number {
    return this.batch.from + this.batch.size;
  }

  get isLast(): boolean {
    return this.inflow.total - this.taken <= NEGLIGIBLE_SHARE * this.inflow.usualBatch;
  }

  /** Whether input was still arriving when the present batch began, so that there is something to keep up with. */
  get isLive(): boolean {
    return this.inflow.waiting < this.inflow.total && this.arrivedBy(this.startMs) < this.inflow.total;
  }

  /** Whether the stream has fallen so far behind that its batches are simulated smaller than they would be. */
  get isSwollen(): boolean {
    return this.batch.size >= this.maxBatch && this.maxBatch < this.inflow.maxBatch && this.batch.from > 0;
  }

  /** How long it took for the input to arrive that waits at the present batch's start, beyond a usual batch. */
  get lagMs(): number {
    const { usualBatch, perMs, waiting, total } = this.inflow;
    return waiting < total ? Math.max(0, this.arrivedBy(this.startMs) - this.batch.from - usualBatch) / perMs : 0;
  }

  /** Whether the present batch, if it takes so long, overruns its trigger or is slower than its input. */
  isLate(durationMs: number): boolean {
    const { triggerMs, perMs } = this.inflow;
    const { size } = this.batch;
    if (size >= this.maxBatch && Math.max(durationMs, triggerMs) > (BATCHES.lateFactor * size) / perMs) return true;
    return durationMs > (triggerMs || (BATCHES.lateFactor * size) / perMs);
  }

  /** Spark starts a batch at the next multiple of the trigger, or at once if the last one has overrun that. */
  moveOn(endMs: number): void {
    const { triggerMs, usualBatch, perMs } = this.inflow;
    const dueMs = triggerMs > 0 ? (Math.floor(this.startMs / triggerMs + NEGLIGIBLE_SHARE) + 1) * triggerMs : 0;
    const startMs = Math.max(endMs, dueMs);
    const lackingMs = (this.taken + NEGLIGIBLE_SHARE * usualBatch - this.arrivedBy(startMs)) / perMs;
    this.startMs = startMs + Math.max(0, lackingMs);
    this.takeAfter(this.batch);
  }

  /** How many batches, from the present one on, will be like one that took so long. The last is never among them. */
  likeBatches(durationMs: number): number {
    const { total, perMs, triggerMs } = this.inflow;
    const { from, size } = this.batch;
    const arrives = Math.max(durationMs, triggerMs) * perMs;
    const beforeEnd = Math.floor((total - from) / Math.max(size, Math.min(arrives, this.maxBatch))) - 1;
    const waiting = this.arrivedBy(this.startMs) - from - size;
    const isCatchingUp = this.isLive && size >= this.maxBatch && size > arrives;
    return Math.max(0, Math.min(beforeEnd, isCatchingUp ? Math.floor(waiting / (size - arrives)) : Infinity));
  }

  /** The next `count` batches, from the present one on, if each takes so long. */
  stretchOf(count: number, durationMs: number): Stretch {
    const periodMs = Math.max(durationMs, this.inflow.triggerMs);
    const { from, size } = this.batch;
    const taken = Math.min(from + count * this.maxBatch, this.arrivedBy(this.startMs + (count - 1) * periodMs));
    return { count, ms: count * periodMs, last: { from: Math.max(from, taken - size), sizeBefore: size, size } };
  }

  skip({ ms, last }: Stretch): void {
    this.startMs += ms;
    this.takeAfter(last);
  }

  private takeAfter({ from, size }: BatchInput): void {
    const taken = from + size;
    const waiting = Math.max(this.arrivedBy(this.startMs) - taken, NEGLIGIBLE_SHARE * this.inflow.usualBatch);
    this.batch = { from: taken, sizeBefore: size, size: Math.min(waiting, this.maxBatch) };
  }

  private arrivedBy(ms: number): number {
    const { waiting, perMs, total } = this.inflow;
    return Math.min(total, waiting + ms * perMs);
  }
}
