import { SPEEDS } from '../../calibration/fit.js';
import type { StageSummary } from '../../engine/results.js';
import { clamp } from '../../kernel/statistics.js';
import type { Speeds } from '../../model/job/stage.js';
import type { Observed } from '../../model/recording.js';
import { rounded } from '../search.js';

/**
 * The figures of the tasks that found their cached block, on both sides. Only they show the stage's own speed: the
 * others spent their time on the work of the stage that filled the cache. Undefined where no task computed one again.
 */
export function withoutRecomputation(
  observed: Observed,
  simulated: StageSummary,
): { observed: Observed; simulated: StageSummary } | undefined {
  const { tasks, task_run_ms: runMs, recomputed_tasks: missed, recomputed_ms: missedMs = 0, warm_up_ms } = observed;
  if (!missed || tasks === undefined || runMs === undefined) return undefined;
  const hits = simulated.tasks - simulated.recomputed_tasks;
  const hitsMs = simulated.task_run_ms - simulated.recomputed_ms;
  const share = hitsMs / Math.max(1, simulated.task_run_ms);
  return {
    observed: { tasks: Math.max(0, tasks - missed), task_run_ms: Math.max(0, runMs - missedMs), warm_up_ms },
    simulated: {
      ...simulated,
      tasks: hits,
      task_run_ms: hitsMs,
      task_gc_ms: share * simulated.task_gc_ms,
      spill_ms: share * simulated.spill_ms,
      wait_ms: share * simulated.wait_ms,
      // Tasks that have their block are launched first.
      warm_up_ms: Math.min(simulated.warm_up_ms, hitsMs),
    },
  };
}

/** Such a task does the first one's work in code that is compiled by now, and without what that did after the cache. */
export function recomputeSpeed(current: Speeds, observed: Observed, simulated: StageSummary): Speeds | undefined {
  const { recomputed_tasks: tasks, recomputed_ms: ms } = observed;
  if (!tasks || !ms || simulated.recomputed_ms <= 0) return undefined;
  const ratio = ms / tasks / (simulated.recomputed_ms / simulated.recomputed_tasks);
  return { recompute_factor: rounded(clamp((current.recompute_factor ?? 1) * ratio, ...SPEEDS.recomputeFactorRange)) };
}
