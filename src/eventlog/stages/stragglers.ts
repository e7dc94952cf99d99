import { STRAGGLERS } from '../../calibration/import-times.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { median, significant, sum } from '../../kernel/statistics.js';
import type { Stage, Straggler } from '../../model/job/stage.js';
import type { FailedTask, LoggedStage } from '../record/application.js';
import { CANCELLED_REASONS, finishMs, launchMs } from '../record/task-totals.js';

/** The median deviation of a normal distribution, in standard deviations. */
const MEDIAN_DEVIATION = 0.6745;

/**
 * Tasks that took far longer than their data explain, and the spread of the others. `warmUpMs` is lost in the first
 * wave, and `waitsMs` is what each task spent outside its run time beyond the usual. `lostMsOf` leaves an executor's
 * start out of an attempt's time.
 */
export function stragglersOf(
  stage: LoggedStage,
  warmUpMs: number,
  waitsMs: Float64Array,
  lostMsOf: (attempt: FailedTask) => number,
): Pick<Stage, 'stragglers' | 'task_spread'> {
  const { succeeded, failures, taskCount } = stage;
  if (succeeded.length < STRAGGLERS.minTasks || succeeded.length > taskCount || failures.some(({ kind }) => kind))
    return {};
  // Where most splits hold no row group, the usual task says nothing of those that have rows.
  const rows = succeeded.rowsRead();
  if (median(rows) === 0 && sum(rows) > 0) return {};
  const [partitions, launches, finishes, runs, gcs, spills] = (
    ['partition', 'launchMs', 'finishMs', 'runMs', 'gcMs', 'diskSpilledBytes'] as const
  ).map((column) => succeeded.column(column));
  const firstEndMs = finishes.reduce((min, ms) => Math.min(min, ms));
  const workMs = runs.map((ms, task) => Math.max(1, ms - gcs[task] - (launches[task] < firstEndMs ? warmUpMs : 0)));
  const weights = relativeSizesOf(stage);
  const usualMs = median(workMs.map((ms, task) => ms / weights[task]));
  const logSlowdowns = workMs.map((ms, task) => Math.log(ms / weights[task] / usualMs));
  const spread = median(logSlowdowns.map(Math.abs)) / MEDIAN_DEVIATION;
  const maxLogSlowdown = Math.max(Math.log(STRAGGLERS.minFactor), STRAGGLERS.minDeviations * spread);
  const minLossMs = Math.max(STRAGGLERS.minLossMs, STRAGGLERS.minLossShare * (finishMs(stage) - launchMs(stage)));
  // Many slow launches are a wait of the whole stage.
  const areWaitsFew = waitsMs.filter((ms) => ms >= minLossMs).length <= STRAGGLERS.maxCount;
  const usuallySpills = median(spills) > 0;
  const firstAttempts = new Map(
    failures.toSorted((a, b) => b.launchMs - a.launchMs).map((task) => [task.partition, task]),
  );

  const found = [...partitions].flatMap((partition, task): Straggler[] => {
    const place = { task: Math.min(partition, taskCount - 1), of: taskCount };
    const first = firstAttempts.get(partition);
    if (first && first.launchMs < launches[task] - minLossMs) {
      // A speculative copy overtook the first attempt, or that failed and was run again.
      return CANCELLED_REASONS.includes(first.reason)
        ? [{ ...place, extra: Math.round(finishes[task] - first.launchMs - runs[task]), overtaken: true }]
        : [{ ...place, wait: Math.round(lostMsOf({ ...first, finishMs: Math.min(launches[task], first.finishMs) })) }];
    }
    // What a spill costs is simulated, and more memory cures it.
    const isSlow = logSlowdowns[task] > maxLogSlowdown && (usuallySpills || spills[task] === 0);
    const extra = isSlow ? Math.round(workMs[task] - usualMs * weights[task]) : undefined;
    const wait = areWaitsFew && waitsMs[task] >= minLossMs ? Math.round(waitsMs[task]) : undefined;
    // A copy that was stopped after far longer than the usual task was slow too.
    const isOwnWork = extra && first && lostMsOf(first) > Math.exp(maxLogSlowdown) * usualMs * weights[task] + warmUpMs;
    return extra || wait ? [withoutBlanks({ ...place, extra, wait, every_attempt: isOwnWork || undefined })] : [];
  });
  const lossOf = ({ extra = 0, wait = 0 }: Straggler): number => extra + wait;
  const stragglers = found
    .filter((straggler) => lossOf(straggler) >= minLossMs)
    .sort((a, b) => lossOf(b) - lossOf(a))
    .slice(0, STRAGGLERS.maxCount);
  const isSlowest = stragglers.some(({ extra, overtaken }) => extra && !overtaken);
  return withoutBlanks({
    stragglers,
    task_spread: isSlowest ? significant(Math.min(STRAGGLERS.maxSpread, spread), 3) : undefined,
  });
}

/** Each task's data over the median task's, by the largest of its measures. No task counts for less than that one. */
function relativeSizesOf({ succeeded }: LoggedStage): Float64Array {
  const weights = new Float64Array(succeeded.length).fill(1);
  for (const column of ['inputRows', 'inputBytes', 'shuffleReadRows', 'shuffleWriteBytes', 'outputBytes'] as const) {
    const values = succeeded.column(column);
    const usual = median(values) || sum(values) / values.length;
    if (usual > 0) for (const [task, value] of values.entries()) weights[task] = Math.max(weights[task], value / usual);
  }
  return weights;
}
