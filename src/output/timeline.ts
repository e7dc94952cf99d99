import type { TimelineRow } from '../engine/results.js';

/** One executor's rows within one span of time. */
interface Bucket {
  index: number;
  /** For each of `scoresOf`, the first row that reached the highest score. */
  best: TimelineRow[];
  scores: number[];
  last: TimelineRow;
}

/** Each column's peak, and the lowest execution memory, without which a spill would not show. */
function scoresOf(row: TimelineRow): number[] {
  return [
    row.running_tasks,
    row.execution_bytes,
    -row.execution_bytes,
    row.storage_bytes,
    row.user_bytes,
    row.heap_live_bytes,
    row.off_heap_bytes,
    row.direct_bytes,
    row.container_bytes,
    row.native_bytes,
    row.python_bytes,
    row.state_bytes,
    row.rocksdb_bytes,
  ];
}

function absorb(bucket: Bucket, row: TimelineRow): void {
  const scores = scoresOf(row);
  for (let column = 0; column < scores.length; column++) {
    if (scores[column] <= bucket.scores[column]) continue;
    bucket.scores[column] = scores[column];
    bucket.best[column] = row;
  }
  bucket.last = row;
}

/**
 * Keeps, for each executor and span of time, the rows in which a column peaks, and the last row.
 * The spans double as the run goes on, so memory is bounded, and every row kept is one that really occurred.
 */
export class Timeline {
  private readonly byExecutor = new Map<number, Bucket[]>();
  private spanMs = 1;
  private buckets = 0;

  constructor(
    private readonly maxSpans = 256,
    /** For all executors together. Many executors get longer spans. */
    private readonly maxBuckets = 20_000,
  ) {}

  /** Takes rows in the order of time, and keeps the objects. */
  add(row: TimelineRow): void {
    while (
      row.time_ms >= this.spanMs * this.maxSpans ||
      (this.buckets > this.maxBuckets && row.time_ms >= this.spanMs)
    ) {
      this.doubleSpans();
    }
    let buckets = this.byExecutor.get(row.executor);
    if (!buckets) {
      buckets = [];
      this.byExecutor.set(row.executor, buckets);
    }
    const index = Math.floor(row.time_ms / this.spanMs);
    const latest = buckets.at(-1);
    if (latest && latest.index >= index) absorb(latest, row);
    else {
      const scores = scoresOf(row);
      buckets.push({ index, scores, best: scores.map(() => row), last: row });
      this.buckets++;
    }
  }

  get executors(): number[] {
    return [...this.byExecutor.keys()];
  }

  /** In the order of time. */
  rowsOf(executor: number): TimelineRow[] {
    return (this.byExecutor.get(executor) ?? []).flatMap(keptRows);
  }

  /** Of all executors, in the order of time. */
  rows(): TimelineRow[] {
    return this.executors.flatMap((executor) => this.rowsOf(executor)).sort((a, b) => a.time_ms - b.time_ms);
  }

  private doubleSpans(): void {
    this.spanMs *= 2;
    this.buckets = 0;
    for (const [executor, buckets] of this.byExecutor) {
      const merged: Bucket[] = [];
      for (const bucket of buckets) {
        bucket.index = Math.floor(bucket.index / 2);
        const previous = merged.at(-1);
        if (previous?.index === bucket.index) for (const row of keptRows(bucket)) absorb(previous, row);
        else merged.push(bucket);
      }
      this.byExecutor.set(executor, merged);
      this.buckets += merged.length;
    }
  }
}

/** The last row stays last among rows of the same moment, since it is the state that lasts. */
function keptRows({ best, last }: Bucket): TimelineRow[] {
  const earlier = [...new Set(best)].filter((row) => row !== last);
  return [...earlier.sort((a, b) => a.time_ms - b.time_ms), last];
}
