import { SKEWED_TASK_FACTOR } from '../../calibration/data.js';
import { SPEEDS } from '../../calibration/fit.js';
import { TIME } from '../../calibration/time.js';
import type { StageSummary } from '../../engine/results.js';
import { normalQuantile } from '../../kernel/draws.js';
import { clamp } from '../../kernel/statistics.js';
import { isShuffle } from '../../model/job/source.js';
import type { Speeds, Stage } from '../../model/job/stage.js';
import { hasTrait, isRddStage, sourcesOf } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import { rounded } from '../search.js';

/** A stage's real figures beside the model's. */
export interface StageTimes {
  observed: Observed;
  simulated: StageSummary;
  /** One of the two failed or ran tasks again, so they are compared task for task. */
  hasReruns: boolean;
}

export function firstSpeeds(observed: Observed, position: number): Speeds {
  const meanMs = (observed.task_run_ms ?? Infinity) / Math.max(1, observed.tasks ?? 1);
  const { task_run_ms: runMs = Infinity, max_task_ms: longestMs = 0, tasks = 1 } = observed;
  const othersMs = tasks > 1 ? Math.max(0, runMs - longestMs) / (tasks - 1) : Infinity;
  const warmUpMs = Math.min(position === 0 ? TIME.firstWarmUpMs : TIME.warmUpMs, othersMs);
  return {
    cpu_factor: 1,
    gc_factor: 1,
    task_spread: TIME.taskSpread,
    warm_up:
      observed.warm_up_ms ??
      (observed.tasks ? rounded(Math.min(warmUpMs, SPEEDS.maxDefaultWarmUpShare * meanMs)) : warmUpMs),
  };
}

/** One step toward what was observed, from the `current` speeds, which gave what was simulated. */
export function improvedSpeeds(current: Speeds, stated: Stage, times: StageTimes): Speeds {
  const { observed, simulated, hasReruns } = times;
  const perTask = hasReruns && observed.tasks ? simulated.tasks / observed.tasks : 1;
  const byDuration =
    observed.duration_ms && (simulated.task_run_ms * observed.duration_ms) / Math.max(1, simulated.duration_ms);
  const runMs =
    observed.task_run_ms === undefined ? (byDuration ?? simulated.task_run_ms) : observed.task_run_ms * perTask;
  const gcMs =
    observed.task_gc_ms === undefined ? undefined : Math.min(observed.task_gc_ms * perTask, SPEEDS.maxGcShare * runMs);
  const workMs = runMs - (gcMs ?? (simulated.task_gc_ms * runMs) / Math.max(1, simulated.task_run_ms));
  return {
    ...workSpeeds(current, stated, simulated, workMs),
    ...gcSpeed(current, simulated, gcMs, runMs),
    ...longestTaskSpeeds(current, times, runMs),
    ...spillFileSize(current, times),
  };
}

/** `workMs` is the stage's task time without GC. */
function workSpeeds(current: Speeds, stated: Stage, simulated: StageSummary, workMs: number): Speeds {
  const withoutGc = 1 - simulated.task_gc_ms / Math.max(1, simulated.task_run_ms);
  const memoryMs = (simulated.spill_ms + simulated.wait_ms) * withoutGc;
  const fixedMs = simulated.warm_up_ms + simulated.tasks * (current.time_per_task ?? 0);
  const rowMs = simulated.task_run_ms - simulated.task_gc_ms - memoryMs - fixedMs;
  const availableMs = Math.max(SPEEDS.minWorkShare * workMs, workMs - memoryMs, 0);
  const shareThatFits = (ms: number): number => Math.min(1, (SPEEDS.maxFixedShare * availableMs) / Math.max(1e-9, ms));
  const readsSqlShuffle =
    !isRddStage(stated) && !hasTrait(stated, 'runsUserCode') && sourcesOf(stated).every(isShuffle);
  // A stream runs each partition once for each batch.
  const tasks = Math.min(simulated.tasks, simulated.partitions);
  const hasData =
    simulated.input_rows >= SPEEDS.minRowsPerTask * tasks || simulated.input_bytes >= SPEEDS.minBytesPerTask * tasks;
  if (!hasData && stated.time_per_task === undefined) {
    // Spark SQL does nothing for a partition with no rows, so one wave of them shows only its compilation.
    const warmUps = simulated.warm_up_ms / (current.warm_up ?? 0);
    if (
      readsSqlShuffle &&
      stated.warm_up === undefined &&
      warmUps > 0 &&
      warmUps >= TIME.emptyWarmUpShare * simulated.tasks
    )
      return { cpu_factor: 0, warm_up: rounded(Math.max(1, availableMs - rowMs) / warmUps) };
    const share = shareThatFits(simulated.warm_up_ms);
    return {
      cpu_factor: 0,
      warm_up: rounded((current.warm_up ?? 0) * share),
      time_per_task: rounded(
        Math.max(0, availableMs - simulated.warm_up_ms * share - (current.cpu_factor ? 0 : rowMs)) / simulated.tasks,
      ),
    };
  }
  const share = shareThatFits(fixedMs);
  const ratio = (availableMs - fixedMs * share) / Math.max(0.5, rowMs);
  return {
    ...(share < 1 && { warm_up: rounded((current.warm_up ?? 0) * share) }),
    cpu_factor: rounded(clamp((current.cpu_factor ?? 1) * ratio, ...SPEEDS.cpuFactorRange)),
  };
}

/** Goes by GC's share of the time, which stays the same while the other speeds move. */
export function gcSpeed(current: Speeds, simulated: StageSummary, gcMs: number | undefined, runMs: number): Speeds {
  if (gcMs === undefined || simulated.task_run_ms <= 0 || runMs <= 0) return {};
  const { steadyingGcMs, factorRange } = SPEEDS;
  const ratio = (gcMs + steadyingGcMs) / runMs / ((simulated.task_gc_ms + steadyingGcMs) / simulated.task_run_ms);
  return { gc_factor: rounded(clamp((current.gc_factor ?? 1) * ratio, ...factorRange)) };
}

/** Among even tasks the longest shows how far their speeds differ. With a hot key it shows what that key's rows cost. */
function longestTaskSpeeds(current: Speeds, { observed, simulated, hasReruns }: StageTimes, runMs: number): Speeds {
  const { max_task_ms: longestMs } = observed;
  if (!longestMs) return {};
  if (simulated.max_task_input_bytes <= SKEWED_TASK_FACTOR * simulated.median_task_input_bytes) {
    if (simulated.max_task_ms <= 0 || simulated.tasks <= 1 || runMs <= 0) return {};
    const ratio = longestMs / runMs / (simulated.max_task_ms / simulated.task_run_ms);
    const deviations = Math.max(1, normalQuantile(1 - 0.5 / simulated.tasks));
    const spread = (current.task_spread ?? 0) + Math.log(ratio) / deviations;
    return { task_spread: rounded(clamp(spread, 0, SPEEDS.maxSpread)) };
  }
  const hasHotKey = simulated.largest_key_bytes > simulated.max_task_input_bytes / 2;
  if (!hasHotKey || hasReruns || runMs <= longestMs || simulated.task_run_ms <= simulated.max_task_ms) return {};
  const ratio =
    longestMs / (runMs - longestMs) / (simulated.max_task_ms / (simulated.task_run_ms - simulated.max_task_ms));
  const factor = (current.key_time_factor ?? TIME.hotKeyFactor) * ratio ** SPEEDS.keyFactorStep;
  return { key_time_factor: rounded(clamp(factor, ...SPEEDS.keyFactorRange)) };
}

function spillFileSize(current: Speeds, { observed, simulated }: StageTimes): Speeds {
  if (!observed.disk_spilled_bytes || simulated.disk_spilled_bytes <= 0) return {};
  const spilled =
    observed.memory_spilled_bytes && simulated.memory_spilled_bytes
      ? simulated.memory_spilled_bytes / observed.memory_spilled_bytes
      : 1;
  const ratio = (observed.disk_spilled_bytes * spilled) / simulated.disk_spilled_bytes;
  return { disk_spill_factor: rounded(clamp((current.disk_spill_factor ?? 1) * ratio, ...SPEEDS.factorRange)) };
}
