import { GC } from '../calibration/gc.js';
import type { Collector } from '../conf/java-options.js';
import { Use } from '../memory/process-memory.js';
import { stageTitle } from '../model/job/stage-title.js';
import type { JobStage } from '../plan/stage-graph.js';
import type { StagePlan } from '../plan/stage-plan.js';
import { MapStatuses } from './map-statuses.js';
import { type LocalityWait, PendingTasks } from './pending-tasks.js';
import { StageStats } from './stage-stats.js';
import type { Attempt } from './task.js';
import { TaskTimes } from './task-times.js';
import { UnseenMemory } from './unseen-memory.js';

const Output = { never: 0, there: 1, lost: 2 } as const;

/** A stage from its submission on: which partitions are done, pending or lost, and how often they have failed. */
export class StageRun {
  /** `stalled`: it waits for a parent's lost output. A stage that is done runs again when a reader misses its output. */
  status: 'stalled' | 'running' | 'done' = 'stalled';
  /** Partitions whose output does not exist now. */
  missing: number;
  failedAttempts = 0;
  hasEverFinished = false;
  readonly stats = new StageStats();
  readonly pending: PendingTasks;
  readonly mapStatuses: MapStatuses;
  readonly times: TaskTimes;
  /** Multiplies the pauses for what its tasks keep. */
  readonly copyFactor: number;
  readonly unseenMemory: UnseenMemory | undefined;
  /** What one of its tasks allocates, and how much usual garbage would cost the same in young collections. */
  readonly garbageBytesPerMs: number;
  readonly youngLoad: number;
  /** Stages whose shuffle output it reads, and stalled stages that wait for its own. */
  readonly sources = new Set<StageRun>();
  waiters: Set<StageRun> | undefined = undefined;
  /** Those of its sources' statuses that an executor has to hold. A wide union has thousands of others. */
  readonly fetchedStatuses: MapStatuses[] = [];
  private readonly keyHeapFactor: number;
  private readonly bufferFactor: number;
  private readonly outputs: Uint8Array;
  private readonly attempts: Uint16Array;
  private failures: Map<number, number> | undefined = undefined;

  constructor(
    readonly definition: JobStage,
    /** Stages that stand earlier in the scenario get free slots first. */
    readonly priority: number,
    readonly plan: StagePlan,
    seed: number,
    localityWait: LocalityWait,
    measuredCollector: Collector,
  ) {
    const { partitions, locate } = plan.root;
    this.missing = partitions;
    this.outputs = new Uint8Array(partitions);
    this.attempts = new Uint16Array(partitions);
    this.pending = new PendingTasks(partitions, locate, localityWait);
    this.mapStatuses = new MapStatuses(plan);
    this.times = new TaskTimes(definition, partitions, plan.input.bytes / plan.tasks, seed);
    const { unknownValues } = definition.stage;
    this.unseenMemory = unknownValues && new UnseenMemory(definition.stage, unknownValues);
    this.keyHeapFactor = definition.stage.key_heap_factor ?? 1;
    this.bufferFactor = unknownValues?.buffer_factor ?? 1;
    const { gc_factor: gcFactor = 1 } = definition.stage;
    this.copyFactor = Math.min(gcFactor, GC.maxCopyFactor);
    this.garbageBytesPerMs = Math.round(
      GC.garbageBytesPerMs * Math.min(gcFactor, GC.maxGarbageFactor[measuredCollector]),
    );
    this.youngLoad = Math.round(GC.garbageBytesPerMs * gcFactor);
  }

  get name(): string {
    return this.definition.name;
  }

  /** How a sentence names it. */
  get title(): string {
    return stageTitle({ stage: this.name, label: this.definition.label });
  }

  /** What corrects the sizes that its tasks hold for this use. */
  factorFor(use: Use): number {
    return use === Use.keyValues ? this.keyHeapFactor : use === Use.buffers ? this.bufferFactor : 1;
  }

  addSource(source: StageRun): void {
    if (!this.sources.has(source) && !source.mapStatuses.isNegligible) this.fetchedStatuses.push(source.mapStatuses);
    this.sources.add(source);
  }

  nextAttempt(index: number): number {
    return this.attempts[index]++;
  }

  markDone({ index, metrics }: Attempt): void {
    if (this.outputs[index] === Output.never) {
      if (metrics.outputRows > 0) this.stats.tasksWithOutput++;
      this.stats.outputRows += metrics.outputRows;
      this.stats.outputBytes += metrics.outputBytes;
    }
    this.outputs[index] = Output.there;
    this.failures?.delete(index);
    this.missing--;
  }

  markLost(index: number): void {
    this.outputs[index] = Output.lost;
    this.missing++;
    this.pending.requeue(index);
  }

  /** Returns how often this task has now failed within the stage's present attempt. */
  countFailure(index: number): number {
    this.failures ??= new Map();
    const count = (this.failures.get(index) ?? 0) + 1;
    this.failures.set(index, count);
    return count;
  }

  startAttempt(): void {
    this.status = 'running';
    this.failures = undefined;
    this.stats.startStageAttempt();
  }
}
