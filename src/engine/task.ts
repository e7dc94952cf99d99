import { GC } from '../calibration/gc.js';
import { ROW_COST, TIME } from '../calibration/time.js';
import { normalQuantile } from '../kernel/draws.js';
import type { BlockManager } from '../memory/block-manager.js';
import { Failure } from '../memory/failure.js';
import { Holding, type Release } from '../memory/holding.js';
import { Use } from '../memory/process-memory.js';
import type { PythonWorker } from '../memory/python-workers.js';
import { type Steps, SUSPENDED, TaskMemory } from '../memory/task-memory.js';
import type { UnifiedPool } from '../memory/unified-pool.js';
import { costMs, type Spill, type TaskContext } from '../operators/parts/operator.js';
import type { Phase } from '../operators/parts/phase.js';
import type { Executor } from './executor.js';
import type { StageRun } from './stage-run.js';
import { TaskMetrics } from './task-metrics.js';
import { type PhaseWorker, TaskPhases } from './task-phases.js';
import { TaskTransfers } from './task-transfers.js';

/** Thrown where a task needs shuffle output that was lost with its executor. */
export class MissingOutput {
  constructor(readonly stage: StageRun) {}
}

/** What a task tells the driver. */
export interface TaskListener {
  succeeded(task: Task): void;
  failed(task: Task, cause: Failure | MissingOutput): void;
  spilled(task: Task, spill: Spill): void;
  waited(task: Task, wantedBytes: number, waitMs: number): void;
  peerOf(executor: Executor): Executor | undefined;
}

/** What the driver goes by when an attempt has succeeded, whether that was played or skipped. */
export type Attempt = Pick<Task, 'stage' | 'index' | 'attempt' | 'executor' | 'earlierTasks' | 'metrics'>;

/** One attempt at a partition, from its launch to its end, and what operators can do in it. */
export class Task implements TaskContext, PhaseWorker {
  /** False while it is still being launched. */
  hasStarted = false;
  isOver = false;
  /** The other attempt, while a speculative one runs. */
  twin: Task | undefined = undefined;
  /** Time per unit of work. */
  pace = 1;
  /** Its rows for a unit of time, against a usual task's. */
  rate = 1;
  readonly slot: number;
  /** Tasks of its stage that its executor has had before. */
  readonly earlierTasks: number;
  readonly blocks: BlockManager;
  readonly heapMemory: TaskMemory;
  readonly pageMemory: TaskMemory;
  readonly metrics: TaskMetrics;
  readonly transfers = new TaskTransfers(this);
  readonly phases = new TaskPhases(this);
  private releases: Release | undefined = undefined;
  private workers: Holding[] | undefined = undefined;
  private promotedAtStart = 0;
  private spillingSinceMs = -1;
  private sleeping: { wantedBytes: number; sinceMs: number } | undefined = undefined;

  constructor(
    readonly stage: StageRun,
    readonly index: number,
    readonly attempt: number,
    readonly executor: Executor,
    private readonly listener: TaskListener,
  ) {
    this.blocks = executor.blocks;
    this.heapMemory = new TaskMemory(this.blocks.onHeap, this.blocks, this);
    this.pageMemory =
      this.blocks.offHeap.totalBytes > 0 ? new TaskMemory(this.blocks.offHeap, this.blocks, this) : this.heapMemory;
    this.metrics = new TaskMetrics(this.nowMs);
    this.slot = executor.admit(this);
    this.earlierTasks = stage.times.launchesOn(executor);
    stage.times.countLaunch(executor);
  }

  get nowMs(): number {
    return this.executor.clock.nowMs;
  }

  /** Goes on until it has to wait, ends or fails. */
  proceed(): void {
    try {
      if (!this.hasStarted) this.start();
      if (!this.finishSpill() || !this.phases.run()) return;
    } catch (cause) {
      if (!(cause instanceof Failure || cause instanceof MissingOutput)) throw cause;
      this.listener.failed(this, cause);
      return;
    }
    this.listener.succeeded(this);
  }

  /** Gives back all that it holds, and its slot. */
  end(): void {
    this.isOver = true;
    for (let item = this.releases; item; item = item.previous) item.release();
    this.transfers.cancel();
    this.heapMemory.releaseAll();
    if (this.pageMemory !== this.heapMemory) this.pageMemory.releaseAll();
    this.executor.dismiss(this);
    this.metrics.finish(this.nowMs, this.executor.gcMs, Math.max(this.heapMemory.peakBytes, this.pageMemory.peakBytes));
  }

  /** Its executor has stood still for so long, which is not its own time. */
  postpone(ms: number): void {
    this.metrics.launchMs += ms;
    if (this.hasStarted) this.metrics.runStartMs += ms;
    if (this.spillingSinceMs >= 0) this.spillingSinceMs += ms;
    if (this.sleeping) this.sleeping.sinceMs += ms;
  }

  /** The part of a later full collection that was brought on while it ran, less that of an earlier one which it sat out. */
  get deferredGcMs(): number {
    const { collector, heapLiveBytes, liveObjects } = this.executor.process;
    const share = (collector.promotedBytes - this.promotedAtStart) / collector.roomBytes(heapLiveBytes);
    return share * collector.fullPauseMs(heapLiveBytes, liveObjects);
  }

  /** All that it has held beside its pages, with its Python workers. */
  forEachHolding(visit: (holding: Holding) => void): void {
    this.workers?.forEach(visit);
    for (let item = this.releases; item; item = item.previous) if (item instanceof Holding) visit(item);
  }

  close(phase: Phase): void {
    this.phases.add(phase);
  }

  hold(use: Use): Holding {
    const holding = new Holding(this.blocks.process, use, this.stage.factorFor(use), this);
    holding.previous = this.releases;
    this.releases = holding;
    return holding;
  }

  bytesHeldFor(use: Use): number {
    let bytes = 0;
    this.forEachHolding((holding) => {
      if (holding.use === use) bytes += holding.bytes;
    });
    return bytes;
  }

  atEnd(release: () => void): void {
    this.releases = { release, previous: this.releases };
  }

  *inPython(program: (worker: PythonWorker) => Steps): Steps {
    const { stage, executor } = this;
    const worker = executor.pythonWorkers.take(this.nowMs);
    this.workers = [...(this.workers ?? []), worker.holding];
    let isReused = false;
    this.atEnd(() => isReused || worker.stop());
    worker.functionBytes = stage.unseenMemory?.pythonBytes(this.metrics.inputRows) ?? 0;
    yield* program(worker);
    isReused = stage.plan.settings['spark.python.worker.reuse'];
    if (isReused) executor.pythonWorkers.giveBack(worker, this.nowMs);
    else worker.stop();
  }

  work(ms: number): number {
    this.executor.resume(this, ms * this.pace);
    return SUSPENDED;
  }

  spill(spill: Spill): number {
    this.metrics.memorySpilledBytes += spill.reportedMemoryBytes;
    this.metrics.diskSpilledBytes += spill.reportedDiskBytes;
    if (this.blocks.process.layout.hasFilesInMemory) this.hold(Use.localFiles).resize(spill.diskBytes);
    this.transfers.startSpill(this.executor.machine.disk, spill.diskBytes);
    this.spillingSinceMs = this.nowMs;
    this.listener.spilled(this, spill);
    const isCold = this.metrics.warmUpMs > 0 && this.metrics.spillMs === 0;
    return this.work(spill.cpuMs + (isCold ? Math.min(spill.cpuMs, TIME.spillWarmUpMs) : 0));
  }

  sleepOn(pool: UnifiedPool, wantedBytes: number): number {
    this.sleeping ??= { wantedBytes, sinceMs: this.nowMs };
    pool.wait(() => this.wake());
    return SUSPENDED;
  }

  noteAnswer(): void {
    if (!this.sleeping) return;
    const waitMs = this.nowMs - this.sleeping.sinceMs;
    this.metrics.waitMs += waitMs;
    this.listener.waited(this, this.sleeping.wantedBytes, waitMs);
    this.sleeping = undefined;
  }

  useDisk(bytes: number): void {
    this.transfers.start(this.executor.machine.disk, bytes);
  }

  writeLastingFile(bytes: number): void {
    const { process } = this.blocks;
    if (process.layout.hasFilesInMemory) process.allocate(Use.localFiles, Math.ceil(bytes), 0);
    this.useDisk(bytes);
  }

  useNetwork(bytes: number): void {
    this.transfers.start(this.executor.machine.network, bytes);
  }

  reportPeak(bytes: number): void {
    this.metrics.peakExecutionBytes += bytes;
  }

  reportUnspillable(bytes: number): void {
    this.stage.stats.peakUnspillableBytes = Math.max(this.stage.stats.peakUnspillableBytes, bytes);
  }

  reportInput(rows: number, bytes: number, largestKeyBytes: number): void {
    this.metrics.inputRows += rows;
    this.metrics.inputBytes += bytes;
    this.metrics.largestKeyBytes = Math.max(this.metrics.largestKeyBytes, largestKeyBytes);
  }

  reportRecomputation(): void {
    this.metrics.recomputes = true;
  }

  normalDraw(): number {
    return normalQuantile(this.stage.times.uniformDraw(this.index));
  }

  peer(): BlockManager | undefined {
    return this.listener.peerOf(this.executor)?.blocks;
  }

  private start(): void {
    const { stage, metrics } = this;
    this.hasStarted = true;
    metrics.start(this.nowMs, this.executor.gcMs);
    this.promotedAtStart = this.executor.process.collector.promotedBytes;
    for (const statuses of stage.fetchedStatuses) statuses.fetchTo(this.executor);
    const output = stage.plan.root.open(this, this.index);
    this.close(output.phase);
    stage.unseenMemory?.attach(this, this.phases.current as Phase, metrics.inputRows, metrics.inputBytes);
    metrics.outputRows = output.rows;
    metrics.outputBytes = output.rows * output.rowBytes;
    this.pace = stage.times.paceOf(this);
    metrics.warmUpMs = stage.times.warmUpMsOf(this, this.phases.cpuMs);
    const workMs = this.phases.spread(metrics.warmUpMs / this.pace + stage.times.fixedMsOf(this));
    const extraMs = stage.times.extraMsOf(this);
    if (extraMs > 0) this.phases.spread(extraMs / this.pace);
    this.rate = workMs / (workMs * this.pace + extraMs);
    this.blocks.process.owedPauseMs += GC.perTaskMs;
  }

  private finishSpill(): boolean {
    if (this.spillingSinceMs < 0) return true;
    if (!this.transfers.isSpillWritten()) return false;
    this.metrics.spillMs += this.nowMs - this.spillingSinceMs;
    this.spillingSinceMs = -1;
    return true;
  }

  /** Blocks that a request evicted to disk are written by the task that made it. */
  takeOwedWrites(): number {
    const bytes = this.blocks.owedDiskBytes;
    if (bytes === 0) return 0;
    this.blocks.owedDiskBytes = 0;
    this.writeLastingFile(bytes);
    return costMs(ROW_COST.blockCopy, 1, bytes);
  }

  wake(): void {
    if (!this.isOver) this.executor.resume(this, 0);
  }
}
