import { coldFactor, TIME } from '../calibration/time.js';
import { Draws, normalQuantile } from '../kernel/draws.js';
import { machineFactorOf } from '../model/machine-factor.js';
import type { JobStage } from '../plan/stage-graph.js';
import type { Executor } from './executor.js';
import type { Attempt } from './task.js';

/** Up to this many tasks, the mean pace is worked out exactly. */
const MAX_SUMMED_TASKS = 256;

/** The parts of a stage's task times that do not come from its rows. */
export class TaskTimes {
  private readonly overheadMs: number;
  private readonly stallMs: number;
  private readonly keyFactor: number;
  private readonly machinePace: number;
  private readonly recomputeFactor: number;
  private readonly ownMs: number;
  private readonly machineFactor: number;
  private readonly warmUpMs: number;
  private readonly isCut: boolean;
  private readonly spread: number;
  private readonly draws: Draws;
  private readonly rankOf: (index: number) => number;
  private readonly meanPace: number;
  private readonly stragglers: Map<number, { extraMs: number; waitMs: number; isOwnWork?: boolean }> | undefined;
  private readonly launchedByExecutor: number[] = [];

  constructor(
    { name, stage }: JobStage,
    private readonly tasks: number,
    private readonly meanInputBytes: number,
    seed: number,
  ) {
    this.overheadMs = stage.task_overhead ?? TIME.taskOverheadMs;
    this.stallMs = stage.launch_stall ?? 0;
    this.keyFactor = stage.key_time_factor ?? TIME.hotKeyFactor;
    this.recomputeFactor = stage.recompute_factor ?? 1;
    this.machinePace = stage.unknownValues?.machine_pace ?? 1;
    this.ownMs = stage.time_per_task ?? 0;
    this.machineFactor = machineFactorOf(stage);
    this.warmUpMs = stage.warm_up ?? TIME.warmUpMs;
    this.isCut = stage.isCut ?? false;
    this.spread = stage.task_spread ?? TIME.taskSpread;
    this.draws = new Draws(seed, `speed/${name}`);
    this.rankOf = this.draws.permutation(tasks);
    let meanPace = 0;
    if (tasks > MAX_SUMMED_TASKS) meanPace = Math.exp(this.spread ** 2 / 2);
    else if (tasks > 1) for (let index = 0; index < tasks; index++) meanPace += this.rawPace(index, 0) / tasks;
    this.meanPace = meanPace;
    this.stragglers = stage.stragglers && new Map();
    for (const {
      task,
      of: seenTasks,
      extra = 0,
      wait = 0,
      every_attempt: isOwnWork,
    } of stage.stragglers?.toReversed() ?? []) {
      const index = Math.min(tasks - 1, Math.floor(((task + 0.5) * tasks) / seenTasks));
      this.stragglers?.set(index, { extraMs: extra * Math.min(1, seenTasks / tasks), waitMs: wait, isOwnWork });
    }
  }

  /** Time per unit of work, 1 on average. Each task draws from its own slice of the distribution, so that the draws even out. */
  paceOf({ index, attempt, metrics: { inputBytes, largestKeyBytes, recomputes } }: Attempt): number {
    const drawn = this.drawnPace(index, attempt);
    // Over an outsized task, fast and slow stretches average out.
    const own =
      inputBytes > 2 * this.meanInputBytes ? 1 + (drawn - 1) * Math.sqrt(this.meanInputBytes / inputBytes) : drawn;
    const pace = own * this.machinePace * (recomputes ? this.recomputeFactor : 1);
    return largestKeyBytes > 0 ? pace * (1 + ((this.keyFactor - 1) * largestKeyBytes) / inputBytes) : pace;
  }

  /** What a straggler takes beyond its work. Another attempt runs at the usual pace, unless the work itself is slow. */
  extraMsOf({ index, attempt }: Attempt): number {
    const straggler = this.stragglers?.get(index);
    return straggler && (attempt === 0 || straggler.isOwnWork) ? straggler.extraMs : 0;
  }

  isStraggler(index: number): boolean {
    return this.stragglers?.has(index) ?? false;
  }

  /** How many tasks of this stage the executor has had. */
  launchesOn({ id }: Executor): number {
    return this.launchedByExecutor[id] ?? 0;
  }

  countLaunch(executor: Executor): void {
    this.launchedByExecutor[executor.id] = this.launchesOn(executor) + 1;
  }

  overheadMsOf({ earlierTasks, index, attempt }: Attempt): number {
    const usualMs = this.overheadMs * coldFactor(earlierTasks);
    if (attempt > 0) return usualMs;
    return usualMs + (index === this.tasks - 1 ? this.stallMs : 0) + (this.stragglers?.get(index)?.waitMs ?? 0);
  }

  fixedMsOf({ earlierTasks }: Attempt): number {
    const { warm, cold } = TIME.perTaskMs;
    return this.ownMs + (warm + cold / Math.sqrt(earlierTasks + 1)) * this.machineFactor;
  }

  /** Compilation slows the first task of this stage in each slot. */
  warmUpMsOf({ earlierTasks, executor, metrics }: Attempt, workMs: number): number {
    if (earlierTasks >= executor.slots.length) return 0;
    const isEmpty = metrics.inputRows === 0 && this.meanInputBytes > 0;
    const ms = isEmpty ? TIME.emptyWarmUpShare * this.warmUpMs : this.warmUpMs;
    return this.isCut ? Math.min(ms, TIME.maxWarmUpFactor * workMs) : ms;
  }

  /** For whatever else varies from task to task. */
  uniformDraw(index: number): number {
    return this.draws.uniform(index, -2);
  }

  private drawnPace(index: number, attempt: number): number {
    if (this.tasks > 1) return this.rawPace(index, attempt) / this.meanPace;
    return attempt === 0 ? 1 : this.rawPace(index, attempt) / this.rawPace(index, 0);
  }

  private rawPace(index: number, attempt: number): number {
    const uniform = this.draws.uniform(index, attempt);
    const quantile = attempt === 0 ? (this.rankOf(index) + 0.25 + uniform / 2) / this.tasks : uniform;
    return Math.exp(this.spread * normalQuantile(quantile));
  }
}
