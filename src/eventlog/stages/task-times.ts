import { median, sum } from '../../kernel/statistics.js';
import type { Stage } from '../record/application.js';
import { significant } from '../rounding.js';
import { lowerMedian } from './skew.js';

/** A slot that stays empty for longer was waiting for work, not for the scheduler. */
const LONGEST_HANDOVER_MS = 500;

export interface StageTimes {
  task_overhead?: number;
  warm_up?: number;
}

const mean = (values: number[]): number => sum(values) / values.length;

/** Measures the time around tasks. It is given the stages in order, and so knows which executors are still cold. */
export class TaskTimes {
  private readonly tasksByExecutor = new Map<number, number>();
  private readonly coldMs: number[] = [];
  private readonly warmMs: number[] = [];

  constructor(private readonly slotsPerExecutor: number) {}

  /** What each slot's first task on an executor spends outside its run time, beyond what later ones do. */
  get coldStartMs(): number | undefined {
    return this.coldMs.length > 0 ? Math.round(Math.max(0, mean(this.coldMs) - median(this.warmMs))) : undefined;
  }

  measure({ succeeded }: Stage): StageTimes {
    const [launch, finish, run, executors] = (['launchMs', 'finishMs', 'runMs', 'executor'] as const).map((column) =>
      succeeded.column(column),
    );
    const byExecutor = new Map<number, number[]>();
    for (const task of [...launch.keys()].sort((a, b) => launch[a] - launch[b])) {
      if (!byExecutor.get(executors[task])?.push(task)) byExecutor.set(executors[task], [task]);
    }
    const [overheads, handovers, first, later]: number[][] = [[], [], [], []];
    for (const [executor, tasks] of byExecutor) {
      const before = this.tasksByExecutor.get(executor) ?? 0;
      const freedMs = Float64Array.from(tasks, (task) => finish[task]).sort();
      tasks.forEach((task, position) => {
        const isCold = before + position < this.slotsPerExecutor;
        (isCold ? this.coldMs : overheads).push(Math.max(0, finish[task] - launch[task] - run[task]));
        (position < this.slotsPerExecutor ? first : later).push(task);
        // Spark may launch the next task before it notes the end of the last, so this can be negative.
        const handoverMs = launch[task] - freedMs[position - this.slotsPerExecutor];
        if (Math.abs(handoverMs) < LONGEST_HANDOVER_MS) handovers.push(handoverMs);
      });
      this.tasksByExecutor.set(executor, before + tasks.length);
    }
    if (overheads.length > 0) this.warmMs.push(median(overheads));
    const rows = succeeded.column('inputRows');
    succeeded.column('shuffleReadRows').forEach((read, task) => {
      rows[task] += read;
    });
    return {
      task_overhead:
        overheads.length > 0 ? significant(Math.max(0, mean(overheads) + median(handovers)), 3) : undefined,
      warm_up: warmUpMs(first, later, run, rows),
    };
  }
}

/** What the first wave took beyond later tasks with about as many rows. */
function warmUpMs(first: number[], later: number[], run: Float64Array, rows: Float64Array): number | undefined {
  const usualRows = lowerMedian(later.map((task) => rows[task]));
  const isUsual = (task: number): boolean => rows[task] <= 2 * usualRows && rows[task] >= usualRows / 2;
  const weight = (task: number): number => (usualRows > 0 ? rows[task] / usualRows : 1);
  const [early, warm] = [first.filter(isUsual), later.filter(isUsual)];
  if (early.length === 0 || warm.length === 0) return undefined;
  const usualMs = median(warm.map((task) => run[task] / weight(task)));
  return Math.round(Math.max(0, median(early.map((task) => run[task] - usualMs * weight(task)))));
}
