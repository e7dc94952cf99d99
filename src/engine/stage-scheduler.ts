import { LIMITS, refuseOver } from '../input/limits.js';
import { refuseOversized, refuseTooManyTasks } from '../plan/job-limits.js';
import type { RunState } from '../plan/stage-context.js';
import type { JobStage } from '../plan/stage-graph.js';
import { planStage, type StagePlan } from '../plan/stage-plan.js';
import { formatBytes } from '../quantities/format.js';
import { Broadcasts } from './broadcasts.js';
import type { RunCore } from './run-core.js';
import { StageRun } from './stage-run.js';
import type { TaskScheduler } from './task-scheduler.js';

const RESUBMIT_DELAY_MS = 200;
const FORCE_SPILL = 'spark.shuffle.spill.numElementsForceSpillThreshold';

interface Progress {
  position: number;
  unfinishedParents: number;
  /** Its readers that have not finished, or whose own output is still in use. */
  readersInUse: number;
  unusedSinceMs: number;
  children: JobStage[];
}

function forcedSpillsOf({ sorts }: JobStage, { input, root, shuffle, settings }: StagePlan): number {
  const rows = (sorts ? Math.min(input.rows, root.rows) : 0) + (shuffle?.writer === 'serialised' ? root.rows : 0);
  return Math.floor(rows / settings[FORCE_SPILL]);
}

/** What the stage scheduler needs of its run. */
export interface StageSchedulerHost extends RunCore, RunState {
  readonly tasks: TaskScheduler;
  readonly allocation: { reconsiderIdle(): void } | undefined;
  /** Every stage of the graph is done. */
  finishGraph(): void;
}

/** Submits each stage when its parents are done, and runs parents again whose output a reader misses. */
export class StageScheduler {
  readonly runs = new Map<JobStage, StageRun>();
  /** Those of them that have never finished. */
  readonly unfinished = new Set<StageRun>();
  plannedTasks = 0;
  /** The position of the first stage that has not finished. No other can take slots from it. */
  firstUnfinished = 0;
  private plannedPages = 0;
  private forcedSpills = 0;
  private readonly progress = new Map<JobStage, Progress>();
  private broadcasts!: Broadcasts;
  /** Of the present graph. */
  finishedStages = 0;

  constructor(private readonly run: StageSchedulerHost) {}

  /** Submits the first stages of the run's graph. A stream calls it for each batch that it plays. */
  start(): void {
    const { run } = this;
    const { stages } = run.graph;
    refuseOversized(run);
    this.broadcasts = new Broadcasts(run);
    this.finishedStages = this.firstUnfinished = 0;
    for (const [position, stage] of stages.entries()) {
      this.runs.delete(stage);
      this.progress.set(stage, {
        position,
        unfinishedParents: stage.parents.length,
        readersInUse: 0,
        unusedSinceMs: Infinity,
        children: [],
      });
    }
    for (const stage of stages) {
      for (const parent of stage.parents) this.progressOf(parent).children.push(stage);
      for (const writer of stage.writers) this.progressOf(writer).readersInUse++;
    }
    const roots = stages.filter(({ parents }) => parents.length === 0);
    // The run starts with its first task.
    const skippedMs = run.tasks.hasLaunched
      ? 0
      : roots.reduce((min, { stage }) => Math.min(min, stage.delay ?? 0), Infinity);
    for (const root of roots) this.submitLater(root, skippedMs);
  }

  /** Since when no unfinished stage derives from its shuffle, or Infinity while one does. */
  unusedSinceMs({ definition }: StageRun): number {
    return this.progressOf(definition).unusedSinceMs;
  }

  /** A failed fetch ends the stage's attempt: no new tasks start until `source` is whole again. */
  stall(stage: StageRun, source: StageRun | undefined): void {
    if (source) stage.addSource(source);
    if (stage.status !== 'running') return;
    stage.status = 'stalled';
    if (++stage.failedAttempts >= this.run.settings['spark.stage.maxConsecutiveAttempts']) {
      // The failure that is reported just before has named its own stage.
      const which = this.run.journal.lastFailure?.stage === stage.name ? 'this stage' : stage.title;
      const attempts = `${stage.failedAttempts} failed ${stage.failedAttempts === 1 ? 'attempt' : 'attempts'}`;
      this.run.abort(stage, `Spark aborted the job after ${attempts} of ${which}.`);
    } else this.run.clock.after(RESUBMIT_DELAY_MS, () => this.resume(stage));
  }

  complete(stage: StageRun): void {
    stage.status = 'done';
    stage.failedAttempts = 0;
    if (!stage.hasEverFinished) this.finishForTheFirstTime(stage);
    const { waiters = [] } = stage;
    stage.waiters = undefined;
    for (const waiter of waiters) this.resume(waiter);
  }

  private finishForTheFirstTime(stage: StageRun): void {
    const { run } = this;
    run.onDriver(stage, () => run.driver.finish(stage));
    if (run.isOver) return;
    stage.hasEverFinished = true;
    this.unfinished.delete(stage);
    while (this.runs.get(run.graph.stages[this.firstUnfinished])?.hasEverFinished) this.firstUnfinished++;
    if (this.progressOf(stage.definition).readersInUse === 0) this.dropShufflesUnder(stage.definition);
    this.broadcasts.finish(stage);
    run.allocation?.reconsiderIdle();
    if (++this.finishedStages === run.graph.stages.length) run.finishGraph();
    for (const child of this.progressOf(stage.definition).children) {
      if (--this.progressOf(child).unfinishedParents === 0) this.submitLater(child);
    }
  }

  /** An RDD refers to all that it derives from, so a shuffle outlives its reader until the job that follows has ended. */
  private dropShufflesUnder(last: JobStage): void {
    const { run } = this;
    const unused = [last];
    for (const stage of unused) {
      for (const writer of stage.writers) {
        const progress = this.progressOf(writer);
        if (--progress.readersInUse > 0) continue;
        const written = this.runs.get(writer) as StageRun;
        progress.unusedSinceMs = run.clock.nowMs;
        run.driver.forgetShuffle(written);
        written.mapStatuses.forget();
        unused.push(writer);
      }
    }
  }

  private submitLater(definition: JobStage, skippedMs = 0): void {
    this.run.clock.after((definition.stage.delay ?? 0) - skippedMs, () => this.submit(definition));
  }

  private submit(definition: JobStage): void {
    const { run } = this;
    for (const name of definition.stage.unpersist ?? []) run.caches.get(name)?.unpersist();
    if (definition.stage.unpersist) run.allocation?.reconsiderIdle();
    const plan = planStage(definition, run);
    this.countWork(definition, plan);
    const stage = new StageRun(
      definition,
      this.progressOf(definition).position,
      plan,
      run.seed,
      {
        startMs: run.clock.nowMs,
        // Spark waits once for the executor, and once more for its host.
        waitMs: plan.settings['spark.locality.wait'] * (run.cluster.spansMachines ? 2 : 1),
        alwaysRestarts: run.spark < 3.1,
      },
      run.job.measured_with?.collector ?? 'g1',
    );
    this.runs.set(definition, stage);
    this.unfinished.add(stage);
    for (const writer of definition.writers) stage.addSource(this.runs.get(writer) as StageRun);
    this.broadcasts.watch(stage);
    run.onDriver(stage, () => {
      // A stage's own delay has the building of its broadcasts in it.
      const buildMs = run.driver.prepare(stage) - (definition.stage.delay ?? 0);
      run.clock.after(Math.max(0, buildMs), () => this.resume(stage));
    });
  }

  private countWork(definition: JobStage, plan: StagePlan): void {
    const { pageBytes } = this.run.layout;
    this.plannedTasks += plan.tasks;
    refuseTooManyTasks(this.plannedTasks);
    if (plan.shuffle || definition.hasOperators) this.plannedPages += plan.input.bytes / pageBytes;
    this.forcedSpills += forcedSpillsOf(definition, plan);
    if (Math.max(this.plannedPages, this.forcedSpills) <= LIMITS.events) return;
    const hint = `There is one for each memory page of ${formatBytes(pageBytes)}. Simulate less data, or larger executors.`;
    refuseOver(LIMITS.events, this.plannedPages, 'simulated events', hint);
    const forcedHint = `There is one for each forced spill. Raise ${FORCE_SPILL}.`;
    refuseOver(LIMITS.events, this.forcedSpills, 'simulated events', forcedHint);
  }

  private resume(first: StageRun): void {
    if (first.status !== 'stalled') return;
    const stages = [first];
    for (const stage of stages) {
      const broken = [...stage.sources].filter(({ missing }) => missing > 0);
      for (const source of broken) {
        source.waiters ??= new Set();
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

  private progressOf(stage: JobStage): Progress {
    return this.progress.get(stage) as Progress;
  }
}
