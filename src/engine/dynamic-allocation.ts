import { Timer } from '../kernel/clock.js';
import { clamp } from '../kernel/statistics.js';
import type { Executor } from './executor.js';
import type { Outcomes } from './outcomes.js';
import type { RunCore } from './run-core.js';
import type { StageScheduler } from './stage-scheduler.js';
import type { TaskScheduler } from './task-scheduler.js';

/** What dynamic allocation needs of its run. */
export interface AllocationHost extends RunCore {
  readonly tasks: TaskScheduler;
  readonly stages: StageScheduler;
  readonly outcomes: Outcomes;
}

/** Asks for 1, 2, 4... more executors while tasks queue, and gives back those that stay idle. */
export class DynamicAllocation {
  private target: number;
  private step = 1;
  private readonly backlogTimer = new Timer(() => this.raiseTarget());
  private readonly idleTimers = new WeakMap<Executor, Timer>();

  constructor(private readonly run: AllocationHost) {
    this.target = Math.max(1, run.cluster.wanted);
  }

  noteBacklog(): void {
    if (!this.backlogTimer.isSet && this.run.tasks.pendingTasks > 0) this.checkBacklogLater();
  }

  noteIdle(executor: Executor): void {
    const { clock, settings } = this.run;
    this.setTarget(Math.min(this.target, this.needed));
    const timer = this.idleTimers.get(executor) ?? new Timer(() => this.retire(executor));
    this.idleTimers.set(executor, timer);
    const timeoutMs = executor.blocks.holdsCachedData
      ? settings['spark.dynamicAllocation.cachedExecutorIdleTimeout']
      : settings['spark.dynamicAllocation.executorIdleTimeout'];
    if (timeoutMs === undefined) clock.cancel(timer);
    else clock.set(timer, clock.nowMs + timeoutMs);
  }

  /** Executors that were kept for a stage that has now finished may be free to go. */
  reconsiderIdle(): void {
    for (const executor of this.run.cluster.alive) {
      if (executor.runningTasks === 0 && !this.idleTimers.get(executor)?.isSet) this.noteIdle(executor);
    }
  }

  private get needed(): number {
    const { tasks, settings, layout, cluster } = this.run;
    const load =
      (tasks.pendingTasks + tasks.runningTasks) * settings['spark.dynamicAllocation.executorAllocationRatio'];
    return clamp(
      Math.ceil(load / layout.taskSlots),
      settings['spark.dynamicAllocation.minExecutors'],
      cluster.capacity,
    );
  }

  private checkBacklogLater(): void {
    const { clock, settings } = this.run;
    clock.set(
      this.backlogTimer,
      clock.nowMs + Math.max(100, settings['spark.dynamicAllocation.schedulerBacklogTimeout']),
    );
  }

  private raiseTarget(): void {
    const { needed } = this;
    const raised = Math.max(this.target, this.run.cluster.alive.size) + this.step;
    const hasBacklog = this.run.tasks.pendingTasks > 0;
    this.setTarget(Math.min(needed, hasBacklog ? raised : this.target));
    this.step = hasBacklog && raised < needed ? 2 * this.step : 1;
    if (hasBacklog && this.target < needed) this.checkBacklogLater();
  }

  private setTarget(count: number): void {
    this.target = count;
    this.run.cluster.setTarget(count);
  }

  private retire(executor: Executor): void {
    const { cluster, stages, outcomes } = this.run;
    if (!executor.isAlive || executor.runningTasks > 0) return;
    this.setTarget(Math.min(this.target, this.needed));
    const holdsOutput = [...executor.outputs.keys()].some((stage) => stages.isNeeded(stage));
    if (!holdsOutput && cluster.alive.size > this.needed) outcomes.release(executor);
  }
}
