import { GC } from '../calibration/gc.js';
import { ROW_COST, TIME } from '../calibration/time.js';
import type { Queued } from '../kernel/event-queue.js';
import type { SharedLink, Transfer } from '../kernel/shared-link.js';
import type { BlockManager } from '../memory/block-manager.js';
import { Failure } from '../memory/failure.js';
import { Holding } from '../memory/holding.js';
import { Use } from '../memory/process-memory.js';
import { SUSPENDED, TaskMemory } from '../memory/task-memory.js';
import type { UnifiedPool } from '../memory/unified-pool.js';
import { costMs, type Spill, type TaskContext } from '../operators/parts/operator.js';
import type { Phase, Program } from '../operators/parts/phase.js';
import type { Executor } from './executor.js';
import type { StageRun } from './stage-run.js';
import { TaskMetrics } from './task-metrics.js';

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

interface Link<T> {
  item: T;
  next: Link<T> | undefined;
}

/** One attempt at a partition: its phases in turn, each advanced to the nearest row at which an operator must act. */
export class Task implements TaskContext, Queued {
  queueIndex = -1;
  sequence = 0;
  isOver = false;
  /** The other attempt, while a speculative one runs. */
  twin: Task | undefined = undefined;
  /** Time per unit of work. */
  pace = 1;
  readonly slot: number;
  /** Tasks of its stage that its executor has had before. */
  readonly earlierTasks: number;
  readonly blocks: BlockManager;
  readonly heapMemory: TaskMemory;
  readonly pageMemory: TaskMemory;
  readonly metrics: TaskMetrics;
  private phase: Phase | undefined = undefined;
  private lastPhase: Phase | undefined = undefined;
  private suspended: Program | undefined = undefined;
  private releases: Link<{ release(): void }> | undefined = undefined;
  private transfers: Link<Transfer> | undefined = undefined;
  private hasAwaitedTransfers = false;
  private spilling: { transfer: Transfer; sinceMs: number } | undefined = undefined;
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
    this.earlierTasks = stage.times.countLaunch(executor);
  }

  get nowMs(): number {
    return this.executor.clock.nowMs;
  }

  /** False while it is still being launched. */
  get hasStarted(): boolean {
    return this.metrics.runStartMs >= 0;
  }

  /** Goes on until it has to wait, ends or fails. */
  proceed(): void {
    try {
      if (!this.hasStarted) this.start();
      if (!this.runPhases()) return;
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
    for (let link = this.releases; link; link = link.next) link.item.release();
    for (let link = this.transfers; link; link = link.next) link.item.link.cancel(link.item);
    this.spilling?.transfer.link.cancel(this.spilling.transfer);
    this.heapMemory.releaseAll();
    if (this.pageMemory !== this.heapMemory) this.pageMemory.releaseAll();
    this.executor.dismiss(this);
    this.metrics.finish(this.nowMs, this.executor.gcMs, Math.max(this.heapMemory.peakBytes, this.pageMemory.peakBytes));
  }

  close(phase: Phase): void {
    if (this.lastPhase) this.lastPhase.next = phase;
    else this.phase = phase;
    this.lastPhase = phase;
  }

  hold(use: Use): Holding {
    const holding = new Holding(this.blocks.process, use, use === Use.keyValues ? this.stage.keyHeapFactor : 1);
    this.releases = { item: holding, next: this.releases };
    return holding;
  }

  atEnd(release: () => void): void {
    this.releases = { item: { release }, next: this.releases };
  }

  work(ms: number): number {
    this.executor.resume(this, ms * this.pace);
    return SUSPENDED;
  }

  spill(spill: Spill): number {
    this.metrics.memorySpilledBytes += spill.reportedMemoryBytes;
    this.metrics.diskSpilledBytes += spill.reportedDiskBytes;
    this.spilling = { transfer: this.executor.machine.disk.start(spill.diskBytes), sinceMs: this.nowMs };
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
    this.transfer(this.executor.machine.disk, bytes);
  }

  useNetwork(bytes: number): void {
    this.transfer(this.executor.machine.network, bytes);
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

  normalDraw(): number {
    return this.stage.times.normalDraw(this.index);
  }

  peer(): BlockManager | undefined {
    return this.listener.peerOf(this.executor)?.blocks;
  }

  private start(): void {
    const { stage, metrics } = this;
    metrics.start(this.nowMs, this.executor.gcMs);
    const output = stage.plan.root.open(this, this.index);
    this.close(output.phase);
    metrics.outputRows = output.rows;
    metrics.outputBytes = output.rows * output.rowBytes;
    this.pace = stage.times.paceOf(this);
    metrics.warmUpMs = stage.times.warmUpMsOf(this);
    // Time that does not depend on the rows is spread over them, as slow code is.
    const fixedMs = metrics.warmUpMs / this.pace + stage.times.fixedMsOf(this);
    let cpuMs = 0;
    for (let phase = this.phase; phase; phase = phase.next) cpuMs += phase.cpuMs;
    if (cpuMs === 0) output.phase.cpuMs = fixedMs;
    else for (let phase = this.phase; phase; phase = phase.next) phase.cpuMs *= 1 + fixedMs / cpuMs;
    this.blocks.process.owedPauseMs += GC.perTaskMs;
  }

  /** Returns true when the last phase is over. */
  private runPhases(): boolean {
    if (this.spilling) {
      if (this.mustAwait(this.spilling.transfer)) return false;
      this.metrics.spillMs += this.nowMs - this.spilling.sinceMs;
      this.spilling = undefined;
    }
    for (; this.phase; this.phase = this.phase.next) {
      if (!this.runPhase(this.phase)) return false;
      this.hasAwaitedTransfers = false;
    }
    return this.transfersAreDone();
  }

  private runPhase(phase: Phase): boolean {
    for (;;) {
      let program = this.suspended;
      this.suspended = undefined;
      if (!program) {
        program = phase.nextProgram();
        const target = program ? program.dueAt : 1;
        const ms = (target - phase.progress) * phase.cpuMs + this.takeOwedWrites();
        phase.progress = target;
        if (ms > 0) {
          this.work(ms);
          return false;
        }
        if (target === 1 && !this.hasAwaitedTransfers) {
          if (!this.transfersAreDone()) return false;
          this.hasAwaitedTransfers = true;
        }
        if (!program) return true;
      }
      const { done, value } = program.steps.next();
      if (value === SUSPENDED) {
        this.suspended = program;
        return false;
      }
      if (done) program.dueAt = Infinity;
      else program.dueAt = value >= program.inputRows ? 1 : Math.max(phase.progress, value / program.inputRows);
    }
  }

  /** Blocks that a request evicted to disk are written by the task that made it. */
  private takeOwedWrites(): number {
    const bytes = this.blocks.owedDiskBytes;
    if (bytes === 0) return 0;
    this.blocks.owedDiskBytes = 0;
    this.useDisk(bytes);
    return costMs(ROW_COST.blockCopy, 1, bytes);
  }

  private transfer(link: SharedLink, bytes: number): void {
    if (bytes > 0) this.transfers = { item: link.start(bytes), next: this.transfers };
  }

  private transfersAreDone(): boolean {
    for (; this.transfers; this.transfers = this.transfers.next) if (this.mustAwait(this.transfers.item)) return false;
    return true;
  }

  private mustAwait(transfer: Transfer): boolean {
    if (transfer.link.isDone(transfer)) return false;
    transfer.link.await(transfer, () => this.wake());
    return true;
  }

  private wake(): void {
    if (!this.isOver) this.executor.resume(this, 0);
  }
}
