import { LIMITS, refuseOver } from '../input/limits.js';
import type { Broadcast } from '../operators/parts/broadcast-value.js';
import { traitsOf } from '../operators/table.js';
import type { JobStage } from '../plan/job.js';
import { refuseOversized, refuseTooManyTasks } from '../plan/job-limits.js';
import { sampleOf } from '../plan/sample.js';
import type { RunState } from '../plan/stage-context.js';
import { planStage, type StagePlan } from '../plan/stage-plan.js';
import { formatCount } from '../quantities/format.js';
import { hasTrait, operatorsOf, sourcesOf } from '../scenario/tree.js';
import type { RunCore } from './run-core.js';
import { StageRun } from './stage-run.js';
import type { TaskScheduler } from './task-scheduler.js';

const RESUBMIT_DELAY_MS = 200;
const FORCE_SPILL = 'spark.shuffle.spill.numElementsForceSpillThreshold';

interface Progress {
  position: number;
  unfinishedParents: number;
  unfinishedReaders: number;
  children: JobStage[];
}

const broadcastNamesOf = ({ stage }: JobStage): string[] =>
  operatorsOf(stage)
    .map(traitsOf)
    .flatMap(({ broadcast }) => broadcast?.name ?? broadcast?.from ?? []);

function forcedSpillsOf({ stage, settings }: JobStage, { input, root, shuffle }: StagePlan): number {
  const sorts = hasTrait(stage, 'sorts');
  const rows = (sorts ? Math.min(input.rows, root.rows) : 0) + (shuffle?.writer === 'serialised' ? root.rows : 0);
  return Math.floor(rows / settings[FORCE_SPILL]);
}

/** What the stage scheduler needs of its run. */
export interface StageSchedulerHost extends RunCore, Omit<RunState, 'scenario'> {
  readonly isSampled: boolean;
  readonly tasks: TaskScheduler;
  readonly allocation: { reconsiderIdle(): void } | undefined;
  finish(): void;
}

/** Submits each stage when its parents are done, and runs parents again whose output a reader misses. */
export class StageScheduler {
  readonly runs = new Map<JobStage, StageRun>();
  finishedStages = 0;
  private plannedTasks = 0;
  private plannedPages = 0;
  private forcedSpills = 0;
  private readonly progress = new Map<JobStage, Progress>();
  private readonly broadcastUses = new Map<string, number>();

  constructor(private readonly run: StageSchedulerHost) {
    const { stages } = run.job;
    for (const [position, stage] of stages.entries()) {
      this.progress.set(stage, {
        position,
        unfinishedParents: stage.parents.length,
        unfinishedReaders: 0,
        children: [],
      });
      for (const name of broadcastNamesOf(stage)) this.broadcastUses.set(name, (this.broadcastUses.get(name) ?? 0) + 1);
    }
    for (const stage of stages) {
      for (const parent of stage.parents) this.progressOf(parent).children.push(stage);
      for (const writer of this.writersOf(stage)) this.progressOf(writer).unfinishedReaders++;
    }
  }

  start(): void {
    refuseOversized(this.run.job);
    const roots = this.run.job.stages.filter(({ parents }) => parents.length === 0);
    // The run starts with its first task.
    const skippedMs = roots.reduce((min, { stage }) => Math.min(min, stage.delay ?? 0), Infinity);
    for (const root of roots) this.submitLater(root, skippedMs);
  }

  /** Whether a stage that has yet to finish reads its shuffle. */
  isNeeded({ definition }: StageRun): boolean {
    return this.progressOf(definition).unfinishedReaders > 0;
  }

  /** A failed fetch ends the stage's attempt: no new tasks start until `source` is whole again. */
  stall(stage: StageRun, source: StageRun | undefined): void {
    if (source) stage.sources.add(source);
    if (stage.status !== 'running') return;
    stage.status = 'stalled';
    if (++stage.failedAttempts >= this.run.settings['spark.stage.maxConsecutiveAttempts']) {
      this.run.abort(stage, `Stage ${stage.name} was given up after ${stage.failedAttempts} attempts.`);
    } else this.run.clock.after(RESUBMIT_DELAY_MS, () => this.resume(stage));
  }

  complete(stage: StageRun): void {
    stage.status = 'done';
    stage.failedAttempts = 0;
    if (!stage.hasEverFinished) this.finishForTheFirstTime(stage);
    const waiters = [...stage.waiters];
    stage.waiters.clear();
    for (const waiter of waiters) this.resume(waiter);
  }

  private finishForTheFirstTime(stage: StageRun): void {
    const { run } = this;
    run.onDriver(stage, () => run.driver.finish(stage));
    if (run.isOver) return;
    stage.hasEverFinished = true;
    for (const writer of this.writersOf(stage.definition)) {
      if (--this.progressOf(writer).unfinishedReaders === 0)
        run.driver.forgetShuffle(this.runs.get(writer) as StageRun);
    }
    this.cleanBroadcasts(stage);
    run.allocation?.reconsiderIdle();
    if (++this.finishedStages === run.job.stages.length) run.finish();
    for (const child of this.progressOf(stage.definition).children) {
      if (--this.progressOf(child).unfinishedParents === 0) this.submitLater(child);
    }
  }

  private cleanBroadcasts({ definition, plan }: StageRun): void {
    const stillUsed = new Set<Broadcast | undefined>();
    const names = broadcastNamesOf(definition);
    for (const name of names) this.broadcastUses.set(name, (this.broadcastUses.get(name) ?? 0) - 1);
    for (const name of names) if (this.broadcastUses.get(name)) stillUsed.add(this.run.namedBroadcasts.get(name));
    for (const broadcast of plan.broadcasts.filter((used) => !stillUsed.has(used))) {
      broadcast.destroy();
      this.run.driver.forgetBroadcast(broadcast);
    }
  }

  private submitLater(definition: JobStage, skippedMs = 0): void {
    this.run.clock.after((definition.stage.delay ?? 0) - skippedMs, () => this.submit(definition));
  }

  private submit(definition: JobStage): void {
    const { run } = this;
    for (const name of definition.stage.unpersist ?? []) run.caches.get(name)?.unpersist();
    const whole = planStage(definition, run);
    const plan = run.isSampled ? sampleOf(whole, definition.stage, run.cluster.capacity * run.layout.taskSlots) : whole;
    this.plannedTasks += plan.root.partitions;
    refuseTooManyTasks(this.plannedTasks);
    if (operatorsOf(definition.stage).length > 0 || plan.shuffle)
      this.plannedPages += plan.input.bytes / run.layout.pageBytes;
    const hint = `That is one for each memory page of ${formatCount(run.layout.pageBytes)} bytes. Simulate less data, or larger executors.`;
    refuseOver(LIMITS.events, this.plannedPages, 'simulated events', hint);
    this.forcedSpills += forcedSpillsOf(definition, plan);
    refuseOver(
      LIMITS.events,
      this.forcedSpills,
      'simulated events',
      `That is one for each forced spill. Raise ${FORCE_SPILL}.`,
    );

    const stage = new StageRun(definition, this.progressOf(definition).position, plan, run.seed, run.clock.nowMs);
    this.runs.set(definition, stage);
    for (const writer of this.writersOf(definition)) stage.sources.add(this.runs.get(writer) as StageRun);
    run.onDriver(stage, () => {
      // A stage's own delay has the building of its broadcasts in it.
      const buildMs = run.driver.prepare(stage) - (definition.stage.delay ?? 0);
      run.clock.after(Math.max(0, buildMs), () => this.resume(stage));
    });
  }

  private resume(first: StageRun): void {
    if (first.status !== 'stalled') return;
    const stages = [first];
    for (const stage of stages) {
      const broken = [...stage.sources].filter(({ missing }) => missing > 0);
      for (const source of broken) {
        source.waiters.add(stage);
        if (source.status !== 'done') continue;
        source.status = 'stalled';
        stages.push(source);
      }
      if (broken.length > 0) continue;
      stage.startAttempt();
      this.run.tasks.offer(stage);
    }
  }

  private writersOf({ stage }: JobStage): Set<JobStage> {
    return new Set(sourcesOf(stage).flatMap((entry) => this.run.job.sources.get(entry)?.writer ?? []));
  }

  private progressOf(stage: JobStage): Progress {
    return this.progress.get(stage) as Progress;
  }
}
