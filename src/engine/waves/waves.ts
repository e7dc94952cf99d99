import { TIME } from '../../calibration/time.js';
import { WAVES, type WaveRules } from '../../calibration/waves.js';
import { taskShareBytes } from '../../memory/layout.js';
import { NEAR_SHARE } from '../../memory/near-limit.js';
import { heartbeatTimeoutMs } from '../../model/setup/platform.js';
import type { Executor, Machine } from '../executor.js';
import type { Outcomes } from '../outcomes.js';
import type { RunCore } from '../run-core.js';
import type { StageRun } from '../stage-run.js';
import type { StageScheduler } from '../stage-scheduler.js';
import type { Task } from '../task.js';
import { TaskMetrics } from '../task-metrics.js';
import type { Together } from '../worst-case.js';
import { WorstCase } from '../worst-case.js';
import { LikeTasks } from './like-tasks.js';

const NOTE =
  'Some of its tasks are counted from like ones that were simulated. Those have no row in tasks.csv. --full simulates them all.';

/** What the skipping of waves needs of its run. */
export interface WavesHost extends RunCore {
  readonly stages: StageScheduler;
  readonly outcomes: Outcomes;
}

/** What the played tasks of one stage show, on a cluster of one size. */
interface Measured {
  stage: StageRun;
  executors: number;
  bytesOf(index: number): number;
  bySize: Map<number, LikeTasks>;
  worstCase: WorstCase;
  tasks: number;
  slotMs: number;
}

/**
 * Plays the like waves of a large stage only a few times. A machine on which all tasks are like measured ones stands
 * still for as long as the next such tasks would take it, and those count as done. Its own tasks then go on, so that
 * one which is unlike the others is played among real neighbours.
 */
export class Waves {
  skippedTasks = 0;
  private measured: Measured | undefined = undefined;
  private readonly metrics = new TaskMetrics(0);

  constructor(
    private readonly run: WavesHost,
    private readonly rules: WaveRules,
  ) {}

  /** Call when a task has succeeded, and its slot has been filled. */
  consider(task: Task): void {
    const { stage, executor, index } = task;
    const { bytesOf, partitions } = stage.plan.root;
    if (this.run.stages.plannedTasks <= this.rules.playedInFull || partitions <= this.rules.minMeasured) return;
    if (!bytesOf || !this.isSteady(stage) || !isWarm(task)) return;
    const executors = this.run.cluster.alive.size;
    if (this.measured?.stage !== stage || this.measured.executors !== executors)
      this.measured = { stage, executors, bytesOf, bySize: new Map(), worstCase: new WorstCase(), tasks: 0, slotMs: 0 };
    const { measured } = this;
    const bytes = bytesOf(index);
    if (Number.isNaN(bytes) || stage.times.isStraggler(index)) return;
    const size = LikeTasks.sizeOf(bytes);
    if (!measured.bySize.has(size)) measured.bySize.set(size, new LikeTasks(this.rules.minOfOneSize));
    measured.bySize.get(size)?.add(task, bytes);
    measured.worstCase.add(task);
    measured.slotMs += task.metrics.endMs - task.metrics.launchMs;
    const isEnough = ++measured.tasks >= Math.max(this.rules.minMeasured, WAVES.measured * this.slots);
    // Once in each wave is often enough to ask.
    if (isEnough && task.slot === 0) this.skipOn(executor.machine, measured);
  }

  get hasMeasured(): boolean {
    return this.measured !== undefined;
  }

  private get slots(): number {
    return this.run.cluster.alive.size * this.run.layout.taskSlots;
  }

  /** Whether the stage has the cluster to itself for some waves yet, and nothing has gone wrong. */
  private isSteady(stage: StageRun): boolean {
    const { stages, journal, isOver } = this.run;
    return (
      stage.priority === stages.firstUnfinished &&
      stage.pending.count > WAVES.last * this.slots &&
      stage.status === 'running' &&
      !journal.firstFailure &&
      !isOver
    );
  }

  private skipOn(machine: Machine, measured: Measured): void {
    const { run, slots } = this;
    const { stage } = measured;
    const executors = [...machine.executors];
    const ownSlots = executors.length * run.layout.taskSlots;
    // Toward the end the stretches get shorter, so that all machines are back in time.
    const waves = Math.min(
      Math.max(1, stage.plan.tasks / slots / this.rules.stretches),
      stage.pending.count / slots / 2,
    );
    const stretchMs = (waves * measured.slotMs) / measured.tasks;
    if (!this.isSteady(stage) || !this.maySkip(executors, measured, stretchMs)) return;
    let [count, slotMs, workMs] = [0, 0, 0];
    while (slotMs < stretchMs * ownSlots && this.isSteady(stage) && stage.pending.nextInOrder >= 0) {
      const executor = executors[this.skippedTasks % executors.length];
      const ms = this.skipTask(executor, measured);
      if (ms === undefined) {
        // Left in the queue, all unlike tasks would go to the few machines that are not standing still.
        stage.pending.reserveNextFor(executor.id);
        break;
      }
      count++;
      slotMs += ms;
      workMs += this.metrics.runMs - this.metrics.gcMs;
    }
    if (count === 0) return;
    run.journal.assume(NOTE, stage.name);
    // Tasks get shorter as the code warms up, but the driver launches only so many.
    const ms = Math.max(slotMs, count * slots * TIME.driverLaunchMs) / ownSlots;
    for (const executor of executors) executor.postpone(ms, (workMs * stage.garbageBytesPerMs) / executors.length);
    machine.disk.postpone(ms);
    machine.network.postpone(ms);
    run.clock.after(ms, () => this.measured === measured && this.skipOn(machine, measured));
  }

  private maySkip(executors: Executor[], measured: Measured, stretchMs: number): boolean {
    const { stage } = measured;
    const isLike = (task: Task | undefined): boolean =>
      task?.stage === stage && isWarm(task) && likeOf(task.index, measured.bytesOf(task.index), measured) !== undefined;
    return (
      (this.slots * TIME.driverLaunchMs * measured.tasks) / measured.slotMs < WAVES.maxDriverLoad &&
      executors.every(({ id, slots }) => slots.every(isLike) && !stage.pending.hasReservedFor(id)) &&
      executors.every(({ blocks }) => stage.plan.broadcasts.every((broadcast) => broadcast.isStoredOn(blocks))) &&
      [...stage.sources].every(({ missing }) => missing === 0) &&
      (!this.rules.playsRisks || this.isSafe(executors, measured, stretchMs))
    );
  }

  /** Whether the tasks of the next stretch neither race for the pool nor come close to a limit. */
  private isSafe(executors: Executor[], { stage, worstCase }: Measured, stretchMs: number): boolean {
    const { layout, settings } = this.run;
    const garbageBytes = stretchMs * layout.taskSlots * stage.garbageBytesPerMs;
    // The tasks that are skipped have not been seen, so any of them may be as hungry as the hungriest.
    const inEachSlot: Together = ([most]) => layout.taskSlots * most;
    const fits = (executor: Executor): boolean => {
      const [{ process }, more] = [executor, worstCase.growthOf(executor, inEachSlot)];
      return (
        worstCase.fitsJvm(process, more, heartbeatTimeoutMs(settings)) &&
        !process.resident.comesNearLimit(process, more, garbageBytes)
      );
    };
    return (
      stage.stats.peakUnspillableBytes < NEAR_SHARE * taskShareBytes(layout) &&
      !executors.some((executor) => worstCase.racesForPool(executor)) &&
      executors.every(fits)
    );
  }

  /** Counts the next task as done, unless it has to be played. Returns for how long it would have had its slot. */
  private skipTask(executor: Executor, measured: Measured): number | undefined {
    const { run, metrics } = this;
    const { stage } = measured;
    const index = stage.pending.nextInOrder;
    metrics.inputBytes = measured.bytesOf(index);
    const like = likeOf(index, metrics.inputBytes, measured);
    if (!like) return undefined;
    const attempt = { stage, index, attempt: 0, executor, earlierTasks: stage.times.launchesOn(executor), metrics };
    const ms = like.estimate(attempt);
    // One that may outlast all others decides when the stage ends.
    if (ms > (stage.pending.count / this.slots) * (measured.slotMs / measured.tasks)) return undefined;
    stage.nextAttempt(stage.pending.take(executor.id, run.clock.nowMs));
    stage.times.countLaunch(executor);
    metrics.runStartMs = 0;
    metrics.endMs = run.clock.nowMs;
    metrics.launchMs = metrics.endMs - ms;
    stage.stats.addAttempt(metrics, true, true);
    run.outcomes.noteSuccess(attempt);
    run.journal.skipped(attempt);
    this.skippedTasks++;
    return ms;
  }
}

function isWarm({ earlierTasks, executor }: Task): boolean {
  return earlierTasks >= WAVES.first * executor.slots.length;
}

function likeOf(index: number, bytes: number, { stage, bySize }: Measured): LikeTasks | undefined {
  const like = bySize.get(LikeTasks.sizeOf(bytes));
  return like?.standFor(bytes, stage.times.uniformDraw(index)) && !stage.times.isStraggler(index) ? like : undefined;
}
