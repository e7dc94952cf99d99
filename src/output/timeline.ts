import type { TimelineRow } from '../engine/results.js';

// Millions of rows pass through here, so those that are kept are numbers in a row, and not objects.

/** A row's numbers start with its serial number and its time. Those from `FIRST_PEAK` on are the columns that peak. */
const SERIAL = 0;
const TIME = 1;
const FIRST_PEAK = 3;
const WIDTH = 16;

function pack(row: TimelineRow, serial: number, into: Float64Array): void {
  into[SERIAL] = serial;
  into[TIME] = row.time_ms;
  into[2] = row.gc_ms;
  // Without the lowest execution memory, a spill would not show.
  into[3] = -row.execution_bytes;
  into[4] = row.running_tasks;
  into[5] = row.execution_bytes;
  into[6] = row.storage_bytes;
  into[7] = row.user_bytes;
  into[8] = row.heap_live_bytes;
  into[9] = row.off_heap_bytes;
  into[10] = row.direct_bytes;
  into[11] = row.container_bytes;
  into[12] = row.native_bytes;
  into[13] = row.python_bytes;
  into[14] = row.state_bytes;
  into[15] = row.rocksdb_bytes;
}

function unpack(values: ArrayLike<number>, at: number, executor: number): TimelineRow {
  return {
    time_ms: values[at + TIME],
    executor,
    running_tasks: values[at + 4],
    execution_bytes: values[at + 5],
    storage_bytes: values[at + 6],
    user_bytes: values[at + 7],
    heap_live_bytes: values[at + 8],
    off_heap_bytes: values[at + 9],
    direct_bytes: values[at + 10],
    container_bytes: values[at + 11],
    gc_ms: values[at + 2],
    native_bytes: values[at + 12],
    python_bytes: values[at + 13],
    state_bytes: values[at + 14],
    rocksdb_bytes: values[at + 15],
  };
}

/** Where a track's open span has each column's peak, its last row, and for each column the first row with that peak. */
const PEAKS = 0;
const LAST = WIDTH;
const rowAtPeak = (column: number): number => WIDTH * (2 + column - FIRST_PEAK);

/** One executor's rows. */
class Track {
  spans = 0;
  private openIndex = -1;
  private closed: number[] = [];
  private readonly open = new Float64Array(rowAtPeak(WIDTH));

  /** `index` numbers the span of time that the row falls into. */
  add(values: Float64Array, index: number): void {
    const { open } = this;
    const isFirst = index > this.openIndex;
    if (isFirst) {
      this.copyOpenTo(this.closed);
      this.openIndex = index;
      this.spans++;
    }
    for (let column = FIRST_PEAK; column < WIDTH; column++) {
      if (!isFirst && values[column] <= open[PEAKS + column]) continue;
      open[PEAKS + column] = values[column];
      copyRow(values, open, rowAtPeak(column));
    }
    copyRow(values, open, LAST);
  }

  latest(executor: number): TimelineRow {
    return unpack(this.open, LAST, executor);
  }

  /** The numbers of the rows that are kept, in their order. */
  kept(): number[] {
    return this.copyOpenTo([...this.closed]);
  }

  regroup(spanMs: number): void {
    const [kept, values] = [this.copyOpenTo(this.closed), new Float64Array(WIDTH)];
    [this.closed, this.openIndex, this.spans] = [[], -1, 0];
    for (let at = 0; at < kept.length; at += WIDTH) {
      for (let column = 0; column < WIDTH; column++) values[column] = kept[at + column];
      this.add(values, Math.floor(values[TIME] / spanMs));
    }
  }

  /** Adds each row of the open span once, the earliest first. */
  private copyOpenTo(kept: number[]): number[] {
    const { open } = this;
    for (let serial = -1; this.spans > 0 && serial < open[LAST + SERIAL]; ) {
      let next = LAST;
      for (let at = rowAtPeak(FIRST_PEAK); at < open.length; at += WIDTH)
        if (open[at + SERIAL] > serial && open[at + SERIAL] < open[next + SERIAL]) next = at;
      for (let column = 0; column < WIDTH; column++) kept.push(open[next + column]);
      serial = open[next + SERIAL];
    }
    return kept;
  }
}

function copyRow(from: Float64Array, into: Float64Array, at: number): void {
  for (let column = 0; column < WIDTH; column++) into[at + column] = from[column];
}

/**
 * Keeps, for each executor and span of time, the rows in which a column peaks, and the last row.
 * The spans double as the run goes on, so memory is bounded, and every row kept is one that really occurred.
 */
export class Timeline {
  private readonly byExecutor = new Map<number, Track>();
  private readonly values = new Float64Array(WIDTH);
  private spanMs = 1;
  private buckets = 0;
  private added = 0;

  constructor(
    private readonly maxSpans = 256,
    /** The spans of all executors together. Many executors get longer spans. */
    private readonly maxBuckets = 20_000,
  ) {}

  /** Takes rows in the order of time. */
  add(row: TimelineRow): void {
    const { time_ms: timeMs, executor } = row;
    while (timeMs >= this.spanMs * this.maxSpans || (this.buckets > this.maxBuckets && timeMs >= this.spanMs))
      this.doubleSpans();
    let track = this.byExecutor.get(executor);
    if (!track) {
      track = new Track();
      this.byExecutor.set(executor, track);
    }
    pack(row, this.added++, this.values);
    this.buckets -= track.spans;
    track.add(this.values, Math.floor(timeMs / this.spanMs));
    this.buckets += track.spans;
  }

  get executors(): number[] {
    return [...this.byExecutor.keys()];
  }

  latestOf(executor: number): TimelineRow | undefined {
    return this.byExecutor.get(executor)?.latest(executor);
  }

  /** In the order of time. */
  rowsOf(executor: number): TimelineRow[] {
    const kept = this.byExecutor.get(executor)?.kept() ?? [];
    return Array.from({ length: kept.length / WIDTH }, (_, row) => unpack(kept, row * WIDTH, executor));
  }

  /** Of all executors, in the order of time. */
  rows(): TimelineRow[] {
    return this.executors.flatMap((executor) => this.rowsOf(executor)).sort((a, b) => a.time_ms - b.time_ms);
  }

  private doubleSpans(): void {
    this.spanMs *= 2;
    this.buckets = 0;
    for (const track of this.byExecutor.values()) {
      track.regroup(this.spanMs);
      this.buckets += track.spans;
    }
  }
}
