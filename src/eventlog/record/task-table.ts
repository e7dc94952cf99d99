export const TASK_COLUMNS = [
  'partition',
  'launchMs',
  'finishMs',
  'runMs',
  'peakExecutionBytes',
  'resultBytes',
  'gcMs',
  'memorySpilledBytes',
  'diskSpilledBytes',
  'remoteReadBytes',
  'localReadBytes',
  'shuffleReadRows',
  'shuffleWriteBytes',
  'shuffleWriteRows',
  'inputBytes',
  'inputRows',
  'outputBytes',
  /** The executor's position in the application's `executors`. */
  'executor',
] as const;

export type TaskColumn = (typeof TASK_COLUMNS)[number];

const WIDTH = TASK_COLUMNS.length;
const ROWS_PER_PAGE = 1024;

export function columnIndex(column: TaskColumn): number {
  return TASK_COLUMNS.indexOf(column);
}

/** The figures of a stage's tasks, one row each, in pages so that growing never copies more than one. */
export class TaskTable {
  length = 0;
  private readonly pages: Float64Array[] = [];
  /** By column, once one is asked for. */
  private sums: number[] | undefined;

  /** Takes one value per entry of `TASK_COLUMNS`. */
  add(row: Float64Array): void {
    const pageIndex = Math.floor(this.length / ROWS_PER_PAGE);
    const offset = (this.length % ROWS_PER_PAGE) * WIDTH;
    const page = this.pages[pageIndex];
    if (page === undefined || offset === page.length) {
      // The first page starts small: most stages have few tasks.
      const grown = new Float64Array(pageIndex > 0 ? ROWS_PER_PAGE * WIDTH : Math.max(WIDTH, offset * 2));
      if (page) grown.set(page);
      this.pages[pageIndex] = grown;
    }
    this.pages[pageIndex].set(row, offset);
    this.length++;
    this.sums = undefined;
  }

  /** A table of only its first rows. */
  first(count = this.length): TaskTable {
    return Object.assign(new TaskTable(), { length: Math.min(count, this.length), pages: this.pages });
  }

  column(column: TaskColumn): Float64Array {
    const index = columnIndex(column);
    const values = new Float64Array(this.length);
    for (let row = 0; row < this.length; row++) values[row] = this.at(row, index);
    return values;
  }

  /** The rows that each task read, from its scan and its shuffles. */
  rowsRead(): Float64Array {
    const shuffled = this.column('shuffleReadRows');
    return this.column('inputRows').map((scanned, task) => scanned + shuffled[task]);
  }

  sum(column: TaskColumn): number {
    this.sums ??= TASK_COLUMNS.map((_, index) => {
      let sum = 0;
      for (let row = 0; row < this.length; row++) sum += this.at(row, index);
      return sum;
    });
    return this.sums[columnIndex(column)];
  }

  max(column: TaskColumn): number {
    const index = columnIndex(column);
    let max = 0;
    for (let row = 0; row < this.length; row++) max = Math.max(max, this.at(row, index));
    return max;
  }

  /** Infinity where there is no task. */
  min(column: TaskColumn): number {
    const index = columnIndex(column);
    let min = Infinity;
    for (let row = 0; row < this.length; row++) min = Math.min(min, this.at(row, index));
    return min;
  }

  private at(row: number, index: number): number {
    return this.pages[Math.floor(row / ROWS_PER_PAGE)][(row % ROWS_PER_PAGE) * WIDTH + index];
  }
}
