import { coldFactor } from '../../calibration/time.js';
import { largest, median, significant, sum } from '../../kernel/statistics.js';
import type { LoggedStage } from '../record/application.js';
import { lowerMedian } from './skew.js';

/** A slot that stays empty for longer was waiting for work, not for the scheduler. */
const LONGEST_HANDOVER_MS = 500;

/** A few launches that met a long pause say nothing about the others. */
const MAX_MEAN_OVER_MEDIAN = 2;

/** A slow launch matters where it holds up the stage's end, takes this long, and longer than any task runs. */
const MIN_STALL_MS = 1000;

export interface StageOverheads {
  task_overhead?: number;
  launch_stall?: number;
  warm_up?: number;
}

const mean = (values: number[]): number => sum(values) / values.length;

/** Measures the time around tasks. It is given the stages in order, and so knows which executors are still cold. */
export class TaskOverheads {
  private readonly firstFinishMs = new Map<number, number>();
  /** Of the first stage's executors. Later ones that take longer show as a stall of their stage. */
  private coldMs: number[] = [];
  private readonly warmMs: number[] = [];

  constructor(
    private readonly slotsPerExecutor: number,
    private readonly localityWaitMs: number,
  ) {}

  /** What each slot's first task on an executor spends outside its run time, beyond what later ones do. */
  get coldStartMs(): number | undefined {
    return this.coldMs.length > 0 ? Math.round(Math.max(0, mean(this.coldMs) - median(this.warmMs))) : undefined;
  }

  measure({ succeeded, failures }: LoggedStage): StageOverheads {
    const [launch, finish, run, executors] = (['launchMs', 'finishMs', 'runMs', 'executor'] as const).map((column) =>
      succeeded.column(column),
    );
    const byExecutor = new Map<number, number[]>();
    for (const task of [...launch.keys()].sort((a, b) => launch[a] - launch[b])) {
      if (!byExecutor.get(executors[task])?.push(task)) byExecutor.set(executors[task], [task]);
    }
    const [colds, overheads, coldFactors, handovers, first, later]: number[][] = [[], [], [], [], [], []];
    // When a slot last fell empty and stayed so, though tasks were left: those were waiting for locality.
    let heldFromMs = 0;
    for (const [executor, tasks] of byExecutor) {
      const freedMs = Float64Array.from(tasks, (task) => finish[task]).sort();
      const loadedMs = Math.min(this.firstFinishMs.get(executor) ?? Infinity, freedMs[0]);
      this.firstFinishMs.set(executor, loadedMs);
      tasks.forEach((task, position) => {
        const isCold = launch[task] < loadedMs && position < this.slotsPerExecutor;
        (isCold ? colds : overheads).push(Math.max(0, finish[task] - launch[task] - run[task]));
        if (!isCold) coldFactors.push(coldFactor(position));
        (position < this.slotsPerExecutor ? first : later).push(task);
        // Spark may launch the next task before it notes the end of the last, so this can be negative.
        const handoverMs = launch[task] - freedMs[position - this.slotsPerExecutor];
        if (Math.abs(handoverMs) < LONGEST_HANDOVER_MS) handovers.push(handoverMs);
        else if (this.localityWaitMs > 0 && handoverMs > this.localityWaitMs)
          heldFromMs = Math.max(heldFromMs, launch[task] - handoverMs);
      });
    }
    if (this.coldMs.length === 0) this.coldMs = colds;
    const [endMs, longestMs] = [finish, run].map(largest);
    const lastMs = [...launch.keys()].map((task) =>
      endMs - finish[task] <= longestMs ? finish[task] - Math.min(launch[task], heldFromMs || Infinity) - run[task] : 0,
    );
    const stallMs = largest(lastMs) - Math.max(median(overheads), colds.length > 0 ? mean(this.coldMs) : 0);
    const isStalled = stallMs > Math.max(MIN_STALL_MS, longestMs);
    if (overheads.length > 0) this.warmMs.push(median(overheads));
    const rows = succeeded.column('inputRows');
    succeeded.column('shuffleReadRows').forEach((read, task) => {
      rows[task] += read;
    });
    // Attempts that failed for other reasons than memory are not simulated, but they took their slots' time.
    const lostMs = sum(
      failures.map((task) =>
        task.kind || task.reason !== 'ExceptionFailure' ? 0 : Math.max(0, task.finishMs - task.launchMs),
      ),
    );
    return {
      task_overhead:
        overheads.length > 0
          ? significant(
              Math.max(
                0,
                Math.min(mean(overheads), MAX_MEAN_OVER_MEDIAN * median(overheads)) +
                  median(handovers) +
                  lostMs / overheads.length,
              ) / mean(coldFactors),
              3,
            )
          : undefined,
      launch_stall: isStalled ? Math.round(stallMs) : undefined,
      warm_up: warmUpMs(first, later, run, rows),
    };
  }
}

/** What the first wave took beyond later tasks with about as many rows. */
function warmUpMs(first: number[], later: number[], run: Float64Array, rows: Float64Array): number | undefined {
  // A split that holds no row group is empty, and says nothing about the others.
  const usualRows = lowerMedian(later.flatMap((task) => rows[task] || []));
  const isUsual = (task: number): boolean => rows[task] <= 2 * usualRows && rows[task] >= usualRows / 2;
  const weight = (task: number): number => (usualRows > 0 ? rows[task] / usualRows : 1);
  const [early, warm] = [first.filter(isUsual), later.filter(isUsual)];
  if (early.length === 0 || warm.length === 0) return undefined;
  const usualMs = median(warm.map((task) => run[task] / weight(task)));
  return Math.round(Math.max(0, median(early.map((task) => run[task] - usualMs * weight(task)))));
}
