import { PROGRESS } from '../../calibration/streams.js';
import type { Progress, StateProgress } from './progress.js';

/** An operator's progress, with sums over all batches so far. */
export interface StateSample extends StateProgress {
  peakRows: number;
  allAddedRows: number;
  allUpdatedRows: number;
  allRemovedRows: number;
}

/** A batch that had input. */
export interface Sample extends Progress {
  allInputRows: number;
  /** From the start of the last such batch to its own, and the time before it in which no batch ran. */
  periodMs: number | undefined;
  pauseMs: number;
  state: StateSample[];
}

/** Every n-th of a series of any length, with n doubling as needed, and the latest. */
export class Thinned<Item> {
  private kept: Item[] = [];
  private latest: Item | undefined;
  private stride = 1;
  count = 0;

  constructor(private readonly max: number) {}

  add(item: Item): void {
    this.latest = item;
    if (this.count++ % this.stride !== 0 || this.kept.push(item) <= this.max) return;
    this.kept = this.kept.filter((_, index) => index % 2 === 0);
    this.stride *= 2;
  }

  get items(): Item[] {
    return this.latest === undefined || this.kept.at(-1) === this.latest ? this.kept : [...this.kept, this.latest];
  }
}

const FIRST_BATCHES = 8;

function stateSampleOf(now: StateProgress, before: StateSample | undefined, firstRows: number): StateSample {
  const allUpdatedRows = (before?.allUpdatedRows ?? 0) + now.updatedRows;
  // An outer join does not count the rows that it evicts from its outer side. Every row that a join writes is new.
  const goneRows = before && /join/i.test(now.name) && now.rows > 0 ? before.rows + now.updatedRows - now.rows : 0;
  const removedRows = Math.max(now.removedRows, goneRows);
  const allRemovedRows = (before?.allRemovedRows ?? 0) + removedRows;
  // RocksDB can be told not to count its rows. Each write is then taken for a new one.
  const isUncounted = now.writtenBytes !== undefined && now.rows === 0;
  const rows = isUncounted ? Math.max(0, allUpdatedRows - allRemovedRows) : now.rows;
  const peakRows = Math.max(rows, before?.peakRows ?? 0);
  return {
    ...now,
    rows,
    removedRows,
    peakRows,
    allAddedRows: rows + allRemovedRows - firstRows,
    allUpdatedRows,
    allRemovedRows,
  };
}

/** What the progress events of one streaming query show, in memory that does not grow with their number. */
export class StreamTrend {
  readonly samples = new Thinned<Sample>(PROGRESS.maxSamples);
  /** The first few batches, with or without input. */
  readonly first: Progress[] = [];
  /** Each operator's rows before the first batch. */
  firstRows: number[] = [];
  /** Whether a batch with input has followed one that found none. */
  hasRunDry = false;
  private latest: Sample | undefined;
  private inputStartMs: number | undefined;

  add(progress: Progress): void {
    const { latest } = this;
    if (this.first.length < FIRST_BATCHES) this.first.push(progress);
    // Spark does not say how many of the first batch's writes were new. Taking all to be so is exact for an empty state.
    if (!latest)
      this.firstRows = progress.state.map(({ rows, updatedRows, removedRows }) =>
        progress.batchId === 0 ? 0 : Math.max(0, rows + removedRows - updatedRows),
      );
    this.latest = {
      ...progress,
      allInputRows: (latest?.allInputRows ?? 0) + progress.inputRows,
      periodMs: this.inputStartMs === undefined ? undefined : progress.startMs - this.inputStartMs,
      pauseMs: latest ? progress.startMs - latest.startMs - latest.durationMs : 0,
      state: progress.state.map((now, index) => stateSampleOf(now, latest?.state[index], this.firstRows[index] ?? 0)),
    };
    if (progress.inputRows === 0) return;
    this.hasRunDry ||= latest?.inputRows === 0;
    this.inputStartMs = progress.startMs;
    this.samples.add(this.latest);
  }
}
