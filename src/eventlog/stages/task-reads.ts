import { MAX_TASKS_DYING_WITH_ONE } from '../../calibration/import-skew.js';
import { grouped } from '../../kernel/objects.js';
import { lowerMedian, sum } from '../../kernel/statistics.js';
import { failsAlone } from '../../memory/failure.js';
import type { StageCaveats } from '../caveats.js';
import type { FailedTask } from '../record/application.js';
import type { TaskTable } from '../record/task-table.js';
import type { StageTasks } from './stage-facts.js';

/** An amount of data: what a task read from one input, or what a stage wrote. */
export interface DataSize {
  rows: number;
  bytes: number;
}

/** What each successful task read, by row of the stage's table. */
export interface TaskReads {
  rows: ArrayLike<number | undefined>;
  bytes: ArrayLike<number | undefined>;
}

/** All shuffles together, times `share`: for a log that does not tell them apart. */
export function shuffleReads(succeeded: TaskTable, share: number): TaskReads {
  const remote = succeeded.column('remoteReadBytes');
  return {
    rows: succeeded.column('shuffleReadRows').map((rows) => rows * share),
    bytes: succeeded.column('localReadBytes').map((bytes, row) => (bytes + remote[row]) * share),
  };
}

export function totalOf(reads: TaskReads): DataSize {
  const total = (values: ArrayLike<number | undefined>): number => {
    let read = 0;
    for (let row = 0; row < values.length; row++) read += values[row] ?? 0;
    return read;
  };
  return { rows: total(reads.rows), bytes: total(reads.bytes) };
}

/** By partition; undefined where no attempt succeeded. */
export function byPartition({ logged, tasks }: StageTasks, reads: TaskReads): (DataSize | undefined)[] {
  const sizes: (DataSize | undefined)[] = new Array(tasks).fill(undefined);
  logged.succeeded.column('partition').forEach((partition, row) => {
    // Before Spark 3.3 a later attempt of a stage numbers its tasks anew, so the first to claim a number has it.
    if (partition < tasks) sizes[partition] ??= { rows: reads.rows[row] ?? 0, bytes: reads.bytes[row] ?? 0 };
  });
  return sizes;
}

/**
 * What each task read, by partition. Those that never finished are filled in from what the map side wrote: each gets a
 * usual task's data, and what is left over goes to those that kept failing.
 */
export function sizesOfAllTasks(
  stage: StageTasks,
  reads: TaskReads,
  written: DataSize,
  caveats: StageCaveats,
): DataSize[] {
  const { failures } = stage.logged;
  const sizes = byPartition(stage, reads);
  const known = sizes.filter((size) => size !== undefined);
  const missing = sizes.length - known.length;
  if (missing === 0) return known;
  const failed = failures.filter((task) => task.kind && task.partition < sizes.length && !sizes[task.partition]);
  const failing = outsizedPartitions(failed, known.length);
  if (failures.length > 0) {
    caveats.assume(
      failing.size === 0
        ? 'Tasks that never finished are taken to read equal shares of the shuffle, as the log cannot show skew among them.'
        : 'Each unfinished task is taken to read a usual share of the shuffle, and any that kept failing all the rest.',
    );
  }
  const fill = (measure: keyof DataSize, isFailing: boolean): number => {
    const left = Math.max(0, written[measure] - sum(known.map((size) => size[measure])));
    const usual = Math.min(left / missing, lowerMedian(known.map((size) => size[measure])));
    if (failing.size === 0) return left / missing;
    return isFailing ? (left - usual * (missing - failing.size)) / failing.size : usual;
  };
  const [usual, remainder] = [false, true].map((isFailing) => ({
    rows: fill('rows', isFailing),
    bytes: fill('bytes', isFailing),
  }));
  return sizes.map((size, partition) => size ?? (failing.has(partition) ? remainder : usual));
}

/** The partitions whose failures show them to be larger than those that finished. */
function outsizedPartitions(failed: FailedTask[], finished: number): Set<number> {
  const attempts = [...grouped(failed, ({ partition }) => partition).values()].sort((a, b) => b.length - a.length);
  // Where most tasks died, the few that finished were only the smallest.
  if (finished === 0 || attempts.length > Math.max(finished, MAX_TASKS_DYING_WITH_ONE)) return new Set();
  const keptFailing = (own: FailedTask[], rank: number): boolean =>
    rank === 0 || own.filter(({ kind }) => failsAlone(kind)).length > 1;
  return new Set(attempts.filter(keptFailing).map(([{ partition }]) => partition));
}

/**
 * Undoes a skew split. Each piece of a split partition reads the whole matching partition of the other side, so
 * neighbours that read exactly the same of one side were one partition.
 */
export function undoSkewSplit(
  own: DataSize[],
  other: DataSize[],
  splits: { own: boolean; other: boolean },
): DataSize[] {
  const repeats = (side: DataSize[], task: number): boolean =>
    task > 0 &&
    side[task].bytes > 0 &&
    side[task].bytes === side[task - 1].bytes &&
    side[task].rows === side[task - 1].rows;
  const merged: DataSize[] = [];
  own.forEach((size, task) => {
    if (splits.other && repeats(own, task)) return;
    const last = splits.own && repeats(other, task) ? merged.pop() : undefined;
    merged.push({ rows: size.rows + (last?.rows ?? 0), bytes: size.bytes + (last?.bytes ?? 0) });
  });
  return merged;
}
