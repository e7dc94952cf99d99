import type { SizeRun } from '../run-data.js';

/** Sizes within 9% of one another share a bin. */
const BINS_PER_DOUBLING = 8;

/** The input sizes of one stage's tasks, in a bounded number of bins. */
export class PartitionSizes {
  private readonly bins = new Map<number, { tasks: number; totalBytes: number }>();
  private largestBytes = 0;

  add(bytes: number): void {
    const index = Math.floor(BINS_PER_DOUBLING * Math.log2(1 + bytes));
    const bin = this.bins.get(index);
    if (bin) {
      bin.tasks++;
      bin.totalBytes += bytes;
    } else this.bins.set(index, { tasks: 1, totalBytes: bytes });
    if (bytes > this.largestBytes) this.largestBytes = bytes;
  }

  /** Each bin at its mean size, but the largest task as it is. */
  runs(): SizeRun[] {
    const bins = [...this.bins].sort(([a], [b]) => b - a).map(([, bin]) => bin);
    if (bins.length === 0) return [];
    const [top, ...lower] = bins;
    const rest = [{ tasks: top.tasks - 1, totalBytes: top.totalBytes - this.largestBytes }, ...lower];
    return [
      [1, this.largestBytes],
      ...rest
        .filter(({ tasks }) => tasks > 0)
        .map(({ tasks, totalBytes }): SizeRun => [tasks, Math.round(totalBytes / tasks)]),
    ];
  }
}
