import { TIME } from '../calibration/time.js';
import { PREDICTION_WAVES, type WaveRules } from '../calibration/waves.js';
import { resolveSettings, type Settings } from '../conf/settings.js';
import { Clock } from '../kernel/clock.js';
import { Failure } from '../memory/failure.js';
import { computeLayout, type Layout } from '../memory/layout.js';
import type { FittedJob } from '../model/job/fitted-job.js';
import type { Parameters } from '../model/parameters.js';
import { platformOf } from '../model/setup/platform.js';
import type { Setup } from '../model/setup/setup.js';
import type { Broadcast } from '../operators/parts/broadcast-value.js';
import type { CachedDataset } from '../operators/parts/cached-dataset.js';
import { StateStores } from '../operators/parts/state-stores.js';
import type { PlannedModel } from '../plan/planner.js';
import type { RunState, StageOutput } from '../plan/stage-context.js';
import type { JobStage, StageGraph } from '../plan/stage-graph.js';
import { activity } from './activity.js';
import { Cluster } from './cluster.js';
import { Driver } from './driver.js';
import { DynamicAllocation } from './dynamic-allocation.js';
import { EVENTS_PER_CHECK, refuseEndless } from './event-limit.js';
import { Journal } from './journal.js';
import { Outcomes } from './outcomes.js';
import type { FailureReport, Observer, RunResult, Simulation } from './results.js';
import type { RunCore } from './run-core.js';
import { runResultOf } from './run-result.js';
import { Speculation } from './speculation.js';
import type { StageRun } from './stage-run.js';
import { StageScheduler } from './stage-scheduler.js';
import { settingsRefusal } from './start-up.js';
import { Batches } from './stream/batches.js';
import { MissingOutput } from './task.js';
import { TaskScheduler } from './task-scheduler.js';
import { residentRulesOf } from './usage-trace.js';
import { Waves } from './waves/waves.js';

const EVENTS_PER_STEP = 20_000;

/** One simulated application: its parts, and its beginning and end. */
export class Run implements Simulation, RunCore, RunState {
  readonly clock = new Clock();
  readonly job: FittedJob;
  readonly setup: Setup;
  readonly parameters: Parameters;
  readonly settings: Settings;
  readonly layout: Layout;
  readonly spark: number;
  readonly seed: number;
  readonly coldStartMs: number;
  /** A stream has one for each batch. */
  graph: StageGraph;
  readonly journal: Journal;
  readonly driver: Driver;
  readonly outcomes: Outcomes;
  readonly cluster: Cluster;
  readonly tasks: TaskScheduler;
  readonly stages: StageScheduler;
  readonly allocation: DynamicAllocation | undefined;
  readonly speculation: Speculation | undefined;
  readonly waves: Waves | undefined;
  readonly batches: Batches | undefined;
  readonly state: StateStores | undefined;
  readonly caches = new Map<string, CachedDataset>();
  readonly namedBroadcasts = new Map<string, Broadcast>();
  evictedBlocks = 0;
  isOver = false;
  /** What ended the job, and in which stage. */
  fatal: { report: FailureReport; stage: StageRun | undefined } | undefined = undefined;
  private events = 0;

  constructor(
    { job, setup, parameters, seed, isFull, settings, graph, batches }: PlannedModel,
    observer: Observer | undefined,
    waveRules: WaveRules = PREDICTION_WAVES,
  ) {
    const platform = platformOf(setup);
    this.job = job;
    this.setup = setup;
    this.parameters = parameters;
    this.settings = settings;
    this.layout = computeLayout(this.settings, platform);
    this.spark = platform.spark;
    this.seed = seed;
    this.coldStartMs = setup.jvm?.cold_start ?? TIME.coldStartMs;
    this.graph = graph;
    this.journal = new Journal(this.clock, observer);
    this.driver = new Driver(this.settings, platform, job.unknownValues?.driver_factor);
    this.outcomes = new Outcomes(this);
    this.cluster = new Cluster(
      setup,
      residentRulesOf(this.layout, setup, job.unknownValues),
      this.settings,
      this.layout,
      this.clock,
      this.outcomes,
    );
    this.tasks = new TaskScheduler(this);
    this.stages = new StageScheduler(this);
    this.allocation = this.settings['spark.dynamicAllocation.enabled'] ? new DynamicAllocation(this) : undefined;
    this.speculation = this.settings['spark.speculation'] ? new Speculation(this) : undefined;
    this.waves = isFull ? undefined : new Waves(this, waveRules);
    this.state = batches && new StateStores(batches.inflow);
    this.batches = batches && this.state && new Batches(this, batches, this.state, isFull === true);
    this.clock.after(0, () => this.start());
  }

  get executors(): number {
    return this.cluster.alive.size;
  }

  get progress(): number {
    const { stages, graph } = this;
    let done = stages.finishedStages;
    for (const { missing, plan } of stages.unfinished) done += 1 - missing / plan.tasks;
    return this.isOver ? 1 : (this.batches?.progress ?? done / graph.stages.length);
  }

  get skippedTasks(): number {
    return this.waves?.skippedTasks ?? 0;
  }

  advance(events: number): boolean {
    for (let count = 0; count < events && !this.isOver; count++) {
      if (!this.clock.tick())
        throw new Error('The simulation stopped with work left. Please report this, with the scenario.');
      if (this.events++ % EVENTS_PER_STEP === 0) activity.onStep?.();
      if (this.events % EVENTS_PER_CHECK === 0) refuseEndless(this, this.events);
    }
    return this.isOver;
  }

  summary(): RunResult {
    return runResultOf(this);
  }

  settingsOf({ stage }: JobStage): Settings {
    return stage.conf ? resolveSettings(stage.conf, this.spark, this.settings) : this.settings;
  }

  outputOf(stage: JobStage): StageOutput {
    const { plan, stats } = this.stages.runs.get(stage) as StageRun;
    const { keys, compression, form, isCombined, followsTasks, filesPerTask, partitions } = plan.root;
    const rowBytes = stats.outputRows > 0 ? stats.outputBytes / stats.outputRows : plan.root.rowBytes;
    return {
      rows: stats.outputRows,
      rowBytes,
      keys,
      compression,
      form,
      isCombined,
      isInSortedRuns: isCombined && stats.memorySpilledBytes > 0,
      followsTasks,
      tasks: partitions,
      files: filesPerTask && filesPerTask * stats.tasksWithOutput,
    };
  }

  plannedTasksOf(stage: JobStage): number | undefined {
    return this.stages.runs.get(stage)?.plan.tasks;
  }

  requireOutput(stage: JobStage): void {
    const writer = this.stages.runs.get(stage) as StageRun;
    if (writer.missing > 0) throw new MissingOutput(writer);
  }

  assume(text: string, stage?: string): void {
    this.journal.assume(text, stage);
  }

  onDriver(stage: StageRun, action: () => void): void {
    try {
      action();
    } catch (failure) {
      if (!(failure instanceof Failure)) throw failure;
      this.journal.failure(failure, undefined, stage.name);
      this.abort(stage, '');
    }
  }

  abort(stage: StageRun | undefined, reason: string): void {
    if (this.isOver) return;
    const cause = this.journal.lastFailure as FailureReport;
    this.fatal = { report: { ...cause, explanation: `${cause.explanation} ${reason}`.trim() }, stage };
    this.finish();
  }

  finishGraph(): void {
    if (this.batches) this.batches.end();
    else this.finish();
  }

  finish(): void {
    this.isOver = true;
    activity.simulations++;
    for (const executor of this.cluster.alive) {
      for (const task of executor.slots) if (task) this.outcomes.end(task, 'killed');
      this.journal.sample(executor);
    }
  }

  private start(): void {
    const refusal = this.layout.refusal ?? settingsRefusal(this.setup, this.settings, this.cluster.capacity);
    if (refusal) {
      this.journal.failure(new Failure('cannot_start', 'job', refusal.explanation, refusal.sparkMessage), undefined);
      this.abort(undefined, '');
      return;
    }
    this.cluster.start();
    this.stages.start();
  }
}
