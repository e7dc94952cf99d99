import { lowerMedian, sum } from '../../kernel/statistics.js';
import { commonest } from '../recorded.js';
import type { ImportContext } from './context.js';
import type { Volume } from './skew.js';

/** What each successful task read, by row of the stage's table. */
export interface TaskReads {
  rows: ArrayLike<number | undefined>;
  bytes: ArrayLike<number | undefined>;
}

/** All shuffles together, times `share`: what is left when a log does not tell them apart. */
export function shuffleReads({ stage: { succeeded } }: ImportContext, share = 1): TaskReads {
  const remote = succeeded.column('remoteReadBytes');
  return {
    rows: succeeded.column('shuffleReadRows').map((rows) => rows * share),
    bytes: succeeded.column('localReadBytes').map((bytes, row) => (bytes + remote[row]) * share),
  };
}

export function totalOf(reads: TaskReads): Volume {
  const total = (values: ArrayLike<number | undefined>): number => {
    let read = 0;
    for (let row = 0; row < values.length; row++) read += values[row] ?? 0;
    return read;
  };
  return { rows: total(reads.rows), bytes: total(reads.bytes) };
}

/** By partition; undefined where no attempt succeeded. */
export function byPartition({ stage, tasks }: ImportContext, reads: TaskReads): (Volume | undefined)[] {
  const volumes: (Volume | undefined)[] = new Array(tasks).fill(undefined);
  stage.succeeded.column('partition').forEach((partition, row) => {
    // Before Spark 3.3 a later attempt of a stage numbers its tasks anew, so the first to claim a number has it.
    if (partition < tasks) volumes[partition] ??= { rows: reads.rows[row] ?? 0, bytes: reads.bytes[row] ?? 0 };
  });
  return volumes;
}

/**
 * Fills in the tasks that never finished from what the map side wrote. Each gets a usual task's data, and what is
 * left over goes to the one that failed most often.
 */
export function completed(context: ImportContext, volumes: (Volume | undefined)[], written: Volume): Volume[] {
  const known = volumes.filter((volume) => volume !== undefined);
  const missing = volumes.length - known.length;
  if (missing === 0) return known;
  const failed = context.stage.failures.filter(
    (task) => task.kind && task.partition < volumes.length && !volumes[task.partition],
  );
  const culprit = known.length > 0 ? commonest(failed.map((task) => task.partition)) : undefined;
  if (context.stage.failures.length > 0) {
    context.assume(
      culprit === undefined
        ? 'Tasks that never finished are taken to read equal shares of the shuffle, as the log cannot show skew among them.'
        : 'Each unfinished task is taken to read a usual share of the shuffle, and the one that kept failing all the rest.',
    );
  }
  const fill = (measure: keyof Volume, isCulprit: boolean): number => {
    const left = Math.max(0, written[measure] - sum(known.map((volume) => volume[measure])));
    const usual = Math.min(left / missing, lowerMedian(known.map((volume) => volume[measure])));
    if (culprit === undefined) return left / missing;
    return isCulprit ? left - usual * (missing - 1) : usual;
  };
  const [usual, outsized] = [false, true].map((isCulprit) => ({
    rows: fill('rows', isCulprit),
    bytes: fill('bytes', isCulprit),
  }));
  return volumes.map((volume, partition) => volume ?? (partition === culprit ? outsized : usual));
}

/**
 * Undoes a skew split. Each piece of a split partition reads the whole matching partition of the other side, so
 * neighbours that read exactly the same of one side were one partition.
 */
export function unsplit(own: Volume[], other: Volume[], splits: { own: boolean; other: boolean }): Volume[] {
  const repeats = (side: Volume[], task: number): boolean =>
    task > 0 &&
    side[task].bytes > 0 &&
    side[task].bytes === side[task - 1].bytes &&
    side[task].rows === side[task - 1].rows;
  const merged: Volume[] = [];
  own.forEach((volume, task) => {
    if (splits.other && repeats(own, task)) return;
    const last = splits.own && repeats(other, task) ? merged.pop() : undefined;
    merged.push({ rows: volume.rows + (last?.rows ?? 0), bytes: volume.bytes + (last?.bytes ?? 0) });
  });
  return merged;
}
