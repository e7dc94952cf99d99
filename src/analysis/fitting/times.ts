import { TIME } from '../../calibration/time.js';
import type { RunResult, StageSummary } from '../../engine/results.js';
import { simulate, simulateSample } from '../../engine/simulate.js';
import { normalQuantile } from '../../kernel/draws.js';
import { clamp, median } from '../../kernel/statistics.js';
import type { Observed, Scenario, Stage } from '../../scenario/schema.js';
import { stageName } from '../../scenario/tree.js';
import { rounded } from './edits.js';

const MAX_ROUNDS = 7;
const FULL_STEP_ROUNDS = 2;
/** A larger job is sampled, and gets fewer rounds: one comes close already, and each costs a simulation. */
const TASK_BUDGET = 30_000;
const SETTLED_SHARE = 0.01;
const SETTLING = ['cpu_factor', 'key_time_factor', 'time_per_task', 'warm_up'] as const;
/** Time that does not follow the rows is never taken to be more than this share of a stage. */
const MAX_FIXED_SHARE = 0.8;
const MAX_DEFAULT_WARM_UP_SHARE = 0.6;
/** Spark's GC time also covers a task's launch, so it can even pass the run time. */
const MAX_GC_SHARE = 0.7;
const KEY_FACTOR_RANGE = [0.3, 3] as const;
const MAX_SPREAD = 2;
const MIN_ROWS_PER_TASK = 10;

type Times = Pick<
  Stage,
  'cpu_factor' | 'gc_factor' | 'key_time_factor' | 'task_spread' | 'warm_up' | 'time_per_task' | 'disk_spill_factor'
>;

export function needsTimes(stage: Stage): boolean {
  return stage.observed !== undefined && [stage.cpu_factor, stage.gc_factor, stage.task_spread].includes(undefined);
}

/** Fits each stage's speed without its spill and GC, which are simulated. `result` is from the last round. */
export function fitTimes(given: Scenario): { scenario: Scenario; result: RunResult } {
  let stages = given.stages.map((stage, position) =>
    needsTimes(stage) ? { ...stage, ...unstated(firstGuess(stage, position), stage) } : stage,
  );
  const isLarge = (given.recorded?.tasks ?? 0) > TASK_BUDGET;
  for (let round = 1; ; round++) {
    const result = (isLarge ? simulateSample : simulate)({ ...given, stages });
    const simulated = new Map(result.stages.map((stage) => [stage.stage, stage]));
    const hasReruns = result.failed_tasks > 0 || (given.recorded?.failed_tasks ?? 0) > 0;
    const better = stages.map((stage, position): Times | undefined => {
      const original = given.stages[position];
      const summary = extrapolated(simulated.get(stageName(stage, position)) as StageSummary, stage);
      if (!needsTimes(original)) return {};
      if (summary.tasks === 0 || stage.observed?.tasks === 0) return undefined;
      const times = improve(stage, original, summary, hasReruns);
      // Speed decides which executors take part, and so how many warm up. Half steps keep that from swinging.
      if (round > FULL_STEP_ROUNDS && times.cpu_factor)
        times.cpu_factor = rounded(Math.sqrt(times.cpu_factor * (stage.cpu_factor ?? 1)));
      // A stated warm-up still shrinks where it would leave no time for the rows.
      return { ...unstated(times, original), warm_up: times.warm_up ?? stage.warm_up };
    });
    const usual = { cpu_factor: usualSpeed(better) };
    const isSettled = better.every((times, position) =>
      SETTLING.every((field) => isNear(times?.[field], stages[position][field])),
    );
    stages = stages.map((stage, position) => ({
      ...stage,
      ...(better[position] ?? unstated(usual, given.stages[position])),
    }));
    if (isSettled || round >= MAX_ROUNDS || round * result.tasks > TASK_BUDGET)
      return { scenario: { ...given, stages }, result };
  }
}

/** A sampled stage's figures, as they would be for all its tasks. */
function extrapolated(sample: StageSummary, { task_spread: spread = 0 }: Stage): StageSummary {
  if (sample.outcome !== 'ok' || sample.tasks >= sample.partitions) return sample;
  const times = sample.partitions / sample.tasks;
  const runMs = (sample.task_run_ms - sample.warm_up_ms) * times + sample.warm_up_ms;
  const unluckiestMs = sample.median_task_ms * Math.exp(spread * normalQuantile(1 - 0.5 / sample.partitions));
  return {
    ...sample,
    tasks: sample.partitions,
    task_run_ms: runMs,
    task_gc_ms: (sample.task_gc_ms * runMs) / Math.max(1, sample.task_run_ms),
    spill_ms: sample.spill_ms * times,
    wait_ms: sample.wait_ms * times,
    memory_spilled_bytes: sample.memory_spilled_bytes * times,
    disk_spilled_bytes: sample.disk_spilled_bytes * times,
    max_task_ms: Math.max(sample.max_task_ms, unluckiestMs),
  };
}

function unstated(times: Times, stage: Stage): Times {
  return Object.fromEntries(Object.entries(times).filter(([field]) => stage[field as keyof Times] === undefined));
}

function isNear(next: number | undefined, last: number | undefined): boolean {
  return next === undefined || last === undefined || Math.abs(next - last) <= SETTLED_SHARE * last;
}

/** For a stage in which no task finished: halfway between the other stages' speed and that of our recordings. */
function usualSpeed(fitted: (Times | undefined)[]): number {
  const factors = fitted.flatMap((times) => times?.cpu_factor || []);
  return factors.length > 0 ? rounded(Math.sqrt(median(factors))) : 1;
}

function firstGuess({ observed = {} }: Stage, position: number): Times {
  const meanMs = (observed.task_run_ms ?? Infinity) / Math.max(1, observed.tasks ?? 1);
  const { task_run_ms: runMs = Infinity, max_task_ms: longestMs = 0, tasks = 1 } = observed;
  const othersMs = tasks > 1 ? Math.max(0, runMs - longestMs) / (tasks - 1) : Infinity;
  const warmUpMs = Math.min(position === 0 ? TIME.firstWarmUpMs : TIME.warmUpMs, othersMs);
  return {
    cpu_factor: 1,
    gc_factor: 1,
    task_spread: TIME.taskSpread,
    warm_up: observed.tasks ? rounded(Math.min(warmUpMs, MAX_DEFAULT_WARM_UP_SHARE * meanMs)) : warmUpMs,
  };
}

function improve(stage: Stage, original: Stage, simulated: StageSummary, hasReruns: boolean): Times {
  const observed = stage.observed as Observed;
  // A run that failed, or ran tasks again, is compared task for task.
  const perTask = hasReruns && observed.tasks ? simulated.tasks / observed.tasks : 1;
  const byDuration =
    observed.duration_ms && (simulated.task_run_ms * observed.duration_ms) / Math.max(1, simulated.duration_ms);
  const runMs =
    observed.task_run_ms === undefined ? (byDuration ?? simulated.task_run_ms) : observed.task_run_ms * perTask;
  const gcMs =
    observed.task_gc_ms === undefined ? undefined : Math.min(observed.task_gc_ms * perTask, MAX_GC_SHARE * runMs);
  const times = improveSpeed(
    stage,
    original,
    simulated,
    runMs - (gcMs ?? (simulated.task_gc_ms * runMs) / Math.max(1, simulated.task_run_ms)),
  );
  if (gcMs !== undefined && simulated.task_run_ms > 0 && runMs > 0) {
    // Shares, not times, and steadied by a few milliseconds: a short stage may just have missed a collection.
    const ratio = (gcMs + 5) / runMs / ((simulated.task_gc_ms + 5) / simulated.task_run_ms);
    times.gc_factor = rounded(clamp((stage.gc_factor ?? 1) * ratio, 0.01, 100));
  }
  const isEven = simulated.max_task_input_bytes <= 2 * simulated.median_task_input_bytes;
  if (observed.max_task_ms && simulated.max_task_ms > 0 && simulated.tasks > 1 && isEven && runMs > 0) {
    const ratio = observed.max_task_ms / runMs / (simulated.max_task_ms / simulated.task_run_ms);
    const reach = Math.max(1, normalQuantile(1 - 0.5 / simulated.tasks));
    times.task_spread = rounded(clamp((stage.task_spread ?? 0) + Math.log(ratio) / reach, 0, MAX_SPREAD));
  }
  const hasHotTask = !isEven && simulated.largest_key_bytes > simulated.max_task_input_bytes / 2;
  if (
    observed.max_task_ms &&
    hasHotTask &&
    !hasReruns &&
    runMs > observed.max_task_ms &&
    simulated.task_run_ms > simulated.max_task_ms
  ) {
    const ratio =
      observed.max_task_ms /
      (runMs - observed.max_task_ms) /
      (simulated.max_task_ms / (simulated.task_run_ms - simulated.max_task_ms));
    times.key_time_factor = rounded(
      clamp((stage.key_time_factor ?? TIME.hotKeyFactor) * ratio ** 0.7, ...KEY_FACTOR_RANGE),
    );
  }
  if (observed.disk_spilled_bytes && simulated.disk_spilled_bytes > 0) {
    const spilled =
      observed.memory_spilled_bytes && simulated.memory_spilled_bytes
        ? simulated.memory_spilled_bytes / observed.memory_spilled_bytes
        : 1;
    const ratio = (observed.disk_spilled_bytes * spilled) / simulated.disk_spilled_bytes;
    times.disk_spill_factor = rounded(clamp((stage.disk_spill_factor ?? 1) * ratio, 0.01, 100));
  }
  return times;
}

/** `workMs` is the stage's task time without GC. */
function improveSpeed(stage: Stage, original: Stage, simulated: StageSummary, workMs: number): Times {
  const perTaskMs = stage.time_per_task ?? 0;
  const withoutGc = 1 - simulated.task_gc_ms / Math.max(1, simulated.task_run_ms);
  const memoryMs = (simulated.spill_ms + simulated.wait_ms) * withoutGc;
  const fixedMs = simulated.warm_up_ms + simulated.tasks * perTaskMs;
  const rowMs = simulated.task_run_ms - simulated.task_gc_ms - memoryMs - fixedMs;
  const availableMs = Math.max(0.1 * workMs, workMs - memoryMs, 0);
  const shrink = Math.min(1, (MAX_FIXED_SHARE * availableMs) / Math.max(1e-9, fixedMs));
  const times: Times = shrink < 1 ? { warm_up: rounded((stage.warm_up ?? 0) * shrink) } : {};
  if (simulated.input_rows < MIN_ROWS_PER_TASK * simulated.tasks && original.time_per_task === undefined) {
    const warmUpShrink = Math.min(1, (MAX_FIXED_SHARE * availableMs) / Math.max(1e-9, simulated.warm_up_ms));
    const restMs = Math.max(0, availableMs - simulated.warm_up_ms * warmUpShrink);
    return {
      cpu_factor: 0,
      warm_up: rounded((stage.warm_up ?? 0) * warmUpShrink),
      time_per_task: rounded(restMs / simulated.tasks),
    };
  }
  const ratio = (availableMs - fixedMs * shrink) / Math.max(0.5, rowMs);
  return { ...times, cpu_factor: rounded(clamp((stage.cpu_factor ?? 1) * ratio, 0.001, 1e8)) };
}
