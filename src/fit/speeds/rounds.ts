import { SPEEDS } from '../../calibration/fit.js';
import type { StageSummary } from '../../engine/results.js';
import { median } from '../../kernel/statistics.js';
import { type Speeds, type Stage, stageName } from '../../model/job/stage.js';
import type { Model } from '../../model/model.js';
import type { Parameters } from '../../model/parameters.js';
import type { Observed, Recording } from '../../model/recording.js';
import type { Replay } from '../replay.js';
import { rounded } from '../search.js';
import { recomputeSpeed, withoutRecomputation } from './recomputation.js';
import { firstSpeeds, gcSpeed, improvedSpeeds } from './step.js';

/** The rounds end when none of these moves any more. */
const SETTLING = ['cpu_factor', 'key_time_factor', 'recompute_factor', 'time_per_task', 'warm_up'] as const;

/** An observed stage whose speeds neither it nor the parameters give. */
interface UntimedStage {
  name: string;
  position: number;
  stage: Stage;
  observed: Observed;
}

export function untimedStages({ job, parameters }: Model, recording: Recording): UntimedStage[] {
  const timed = new Set(parameters.speeds?.map(({ stage }) => stage));
  return job.stages.flatMap((stage, position) => {
    const name = stageName(stage, position);
    const observed = recording.stages.get(name);
    const lacksSpeeds = [stage.cpu_factor, stage.gc_factor, stage.task_spread].includes(undefined);
    return observed && lacksSpeeds && !timed.has(name) ? { name, position, stage, observed } : [];
  });
}

/** Simulates and corrects the speeds in turn. Spill and GC are simulated, so a speed is that of the remaining time. */
export function speedsByRounds(replay: Replay): Parameters['speeds'] {
  const { model, recording } = replay;
  const open = untimedStages(model, recording).map((untimed) => ({
    ...untimed,
    speeds: unstated(firstSpeeds(untimed.observed, untimed.position), untimed.stage),
  }));
  const allSpeeds = (): Parameters['speeds'] =>
    open.length === 0
      ? model.parameters.speeds
      : [...(model.parameters.speeds ?? []), ...open.map(({ name, speeds }) => ({ stage: name, ...speeds }))];
  for (let round = 1; ; round++) {
    const { result } = replay.withParameters({ speeds: allSpeeds() });
    const simulated = new Map(result.stages.map((stage) => [stage.stage, stage]));
    const hasReruns = result.failed_tasks > 0 || (recording.totals?.failed_tasks ?? 0) > 0;
    const better = open.map(({ stage, name, observed: whole, speeds }): Speeds | undefined => {
      const current = { ...speeds, ...stage };
      const summary = simulated.get(name) as StageSummary;
      const observed = ofHealthyAttempts(whole, summary);
      if (summary.tasks === 0 || observed.tasks === 0 || isCutShort(observed, summary)) return undefined;
      const cached = withoutRecomputation(observed, summary);
      const again = recomputeSpeed(current, observed, summary);
      if (cached && (cached.observed.tasks === 0 || cached.simulated.tasks === 0))
        return (
          again &&
          unstated({ ...again, ...gcSpeed(current, summary, observed.task_gc_ms, observed.task_run_ms ?? 0) }, stage)
        );
      const times = cached ? { ...cached, hasReruns: true } : { observed, simulated: summary, hasReruns };
      const next = improvedSpeeds(current, stage, times);
      next.cpu_factor &&= Math.min(next.cpu_factor, maxCpuFactor(current, whole, summary));
      if (round > SPEEDS.fullStepRounds && next.cpu_factor)
        next.cpu_factor = rounded(Math.sqrt(next.cpu_factor * (current.cpu_factor ?? 1)));
      return unstated({ ...next, ...again }, stage);
    });
    const usual = { cpu_factor: usualSpeed(better) };
    const isSettled = better.every((next, index) =>
      SETTLING.every((field) => isNear(next?.[field], open[index].speeds[field])),
    );
    for (const [index, { stage, speeds }] of open.entries())
      Object.assign(speeds, unstated(usual, stage), better[index]);
    const work = result.tasks - result.skipped_tasks + SPEEDS.tasksPerStage * result.stages.length;
    if (isSettled || round >= SPEEDS.maxRounds || round * work > SPEEDS.taskBudget) return allSpeeds();
  }
}

/** The stage as if its undisturbed attempts had been its only ones, counted in tasks like those that the model finished. */
function ofHealthyAttempts(observed: Observed, simulated: StageSummary): Observed {
  const { healthy_share: share, healthy_run_ms: runMs, healthy_gc_ms: gcMs, failure } = observed;
  if (share === undefined) return observed;
  const { tasks, input_bytes: bytes, finished_input_bytes: finishedBytes, partitions } = simulated;
  const allTasks = finishedBytes > 0 ? (tasks * bytes) / finishedBytes : partitions;
  return { tasks: share * allTasks, task_run_ms: runMs, task_gc_ms: gcMs, failure };
}

/**
 * A few small tasks on a new executor spend their time on compiling, and so make every row seem slow. Dying makes a stage
 * no quicker, so the time that it took to fail is a limit.
 */
function maxCpuFactor({ cpu_factor: factor = 1 }: Speeds, observed: Observed, simulated: StageSummary): number {
  if (!observed.failure || !observed.duration_ms || simulated.outcome !== 'failed') return Infinity;
  const allowedMs = SPEEDS.maxDeathDelay * observed.duration_ms;
  return Math.max(1, rounded((factor * allowedMs) / Math.max(1, simulated.duration_ms)));
}

/** The simulated job failed when only the stage's quickest tasks were done, and they say nothing of the rest. */
function isCutShort(observed: Observed, simulated: StageSummary): boolean {
  if (simulated.outcome === 'ok' || simulated.outcome === 'retried') return false;
  // Splits that hold no row group are done at once.
  return !observed.failure || simulated.median_task_input_bytes === 0;
}

function unstated(speeds: Speeds, stage: Stage): Speeds {
  return Object.fromEntries(Object.entries(speeds).filter(([field]) => stage[field as keyof Speeds] === undefined));
}

function isNear(next: number | undefined, last: number | undefined): boolean {
  return next === undefined || last === undefined || Math.abs(next - last) <= SPEEDS.settledShare * last;
}

/** For a stage without times to go by: halfway between the other stages' speed and that of our recordings. */
function usualSpeed(fitted: (Speeds | undefined)[]): number {
  const factors = fitted.flatMap((speeds) => speeds?.cpu_factor || []);
  return factors.length > 0 ? rounded(Math.sqrt(median(factors))) : 1;
}
