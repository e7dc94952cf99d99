import { type Clock, Timer } from '../kernel/clock.js';
import { EventQueue } from '../kernel/event-queue.js';
import type { SharedLink } from '../kernel/shared-link.js';
import { type Block, BlockManager } from '../memory/block-manager.js';
import type { Failure } from '../memory/failure.js';
import type { ProcessMemory } from '../memory/process-memory.js';
import { PythonWorkers } from '../memory/python-workers.js';
import type { StageRun } from './stage-run.js';
import type { Task } from './task.js';
import type { UsageTrace } from './usage-trace.js';

export interface Machine {
  disk: SharedLink;
  network: SharedLink;
  /** Those that are alive. */
  executors: Set<Executor>;
}

/** What an executor tells the driver. */
export interface ExecutorListener {
  crashed(executor: Executor, failure: Failure, culprit: Task): void;
  evicted(executor: Executor, block: Block): void;
  fullyCollected(executor: Executor, count: number, pauseMs: number): void;
  changed(executor: Executor): void;
}

/**
 * An executor queues its tasks in its own working time, and the global clock holds only its next event.
 * Young collections make working time pass more slowly than real time; a pause stops it.
 */
export class Executor {
  readonly blocks: BlockManager;
  readonly pythonWorkers: PythonWorkers;
  readonly slots: (Task | undefined)[];
  /** The map outputs that would be lost with it. */
  readonly outputs = new Map<StageRun, number[]>();
  /** Of their stages, those that dynamic allocation has yet to see out of use, and when the last of the others went. */
  readonly tracked = { stages: [] as StageRun[], unusedSinceMs: -Infinity };
  runningTasks = 0;
  launchedTasks = 0;
  /** Its first task sets off the loading of classes, which holds up every task until then. */
  loadedAtMs = 0;
  /** All its pauses so far. */
  gcMs = 0;
  /** The task that is taking a step, and so causes whatever happens now. */
  current: Task | undefined = undefined;
  /** Of its slots. */
  private readonly queue = new EventQueue();
  private readonly timer = new Timer(() => this.takeStep());
  private workMs = 0;
  /** The real time that `workMs` stands for. It lies ahead during a pause. */
  private syncedMs: number;
  private pauseMsPerWorkMs = 0;
  private garbageBytesPerMs = 0;
  private youngLoad = 0;
  private newGarbageBytes = 0;

  constructor(
    readonly id: number,
    readonly machine: Machine,
    readonly process: ProcessMemory,
    readonly clock: Clock,
    private readonly listener: ExecutorListener,
    private readonly trace: UsageTrace,
  ) {
    this.blocks = new BlockManager(id, process, (block) => listener.evicted(this, block));
    this.pythonWorkers = new PythonWorkers(process);
    this.slots = new Array(process.layout.taskSlots).fill(undefined);
    this.syncedMs = clock.nowMs;
  }

  get isAlive(): boolean {
    return this.blocks.isAlive;
  }

  get hasFreeSlot(): boolean {
    return this.runningTasks < this.slots.length && this.blocks.isAlive;
  }

  /** Returns the task's slot. */
  admit(task: Task): number {
    const slot = this.slots.indexOf(undefined);
    this.sync();
    this.slots[slot] = task;
    this.runningTasks++;
    this.launchedTasks++;
    return slot;
  }

  /** Has a launched task start after this much real time. */
  startAfter(task: Task, delayMs: number): void {
    this.resume(task, delayMs / (1 + this.pauseMsPerWorkMs));
  }

  dismiss(task: Task): void {
    this.sync();
    this.queue.remove(task.slot);
    this.slots[task.slot] = undefined;
    if (task.hasStarted) this.countGarbageOf(task, -1);
    if (--this.runningTasks === 0) this.garbageBytesPerMs = this.youngLoad = 0;
    if (this.current) return;
    this.setTimer();
    this.listener.changed(this);
  }

  /** Has the task go on after this much working time. */
  resume(task: Task, afterMs: number): void {
    if (!this.current) this.sync();
    this.queue.schedule(task.slot, this.workMs + afterMs);
    if (!this.current) this.setTimer();
  }

  /** Stands still for so long, as if other tasks ran in its slots and left this much garbage. */
  postpone(ms: number, garbageBytes: number): void {
    this.sync();
    this.syncedMs += ms;
    this.process.resident.touch(this.process, garbageBytes);
    for (const task of this.slots) task?.postpone(ms);
    if (!this.current) this.setTimer();
  }

  stop(): void {
    this.blocks.isAlive = false;
    this.clock.cancel(this.timer);
  }

  /** Takes note of memory as it stands. Returns whether the container is over its limit. */
  measure(task: Task): boolean {
    this.pythonWorkers.stopUnused(this.clock.nowMs);
    const isOver = this.process.resident.touch(this.process, this.newGarbageBytes);
    this.trace.touched(this, task.stage, this.newGarbageBytes);
    this.newGarbageBytes = 0;
    task.stage.stats.noteMemory(this.process);
    return isOver;
  }

  private takeStep(): void {
    const task = this.slots[this.queue.first] as Task;
    const { process } = this;
    this.sync();
    this.workMs = Math.max(this.workMs, this.queue.firstTime);
    this.current = task;
    const fullCount = process.collector.fullCollectionsAfter(this.newGarbageBytes, process.heapLiveBytes);
    if (fullCount > 0) {
      const pauseMs = process.collector.fullPauseMs(process.heapLiveBytes, process.liveObjects);
      this.pause(fullCount * pauseMs);
      this.listener.fullyCollected(this, fullCount, pauseMs);
    } else {
      const { firstSequence } = this.queue;
      if (!task.hasStarted) this.countGarbageOf(task, 1);
      task.proceed();
      if (this.queue.firstSequence === firstSequence) this.queue.remove(task.slot);
    }
    if (this.isAlive && this.measure(task)) this.listener.crashed(this, process.containerKill(), task);
    this.current = undefined;
    if (!this.isAlive) return;
    if (process.owedPauseMs > 0) this.pause(process.owedPauseMs * task.stage.copyFactor);
    process.owedPauseMs = 0;
    this.setTimer();
    this.listener.changed(this);
  }

  private countGarbageOf({ stage }: Task, sign: 1 | -1): void {
    this.garbageBytesPerMs += sign * stage.garbageBytesPerMs;
    this.youngLoad += sign * stage.youngLoad;
  }

  private sync(): void {
    const elapsedMs = this.clock.nowMs - this.syncedMs;
    if (elapsedMs <= 0) return;
    const workedMs = elapsedMs / (1 + this.pauseMsPerWorkMs);
    this.workMs += workedMs;
    this.gcMs += elapsedMs - workedMs;
    this.newGarbageBytes += workedMs * this.garbageBytesPerMs;
    this.syncedMs = this.clock.nowMs;
  }

  private pause(ms: number): void {
    this.syncedMs += ms;
    this.gcMs += ms;
  }

  private setTimer(): void {
    const { collector, heapLiveBytes } = this.process;
    this.pauseMsPerWorkMs = this.youngLoad * collector.youngPauseMsPerByte(heapLiveBytes);
    if (this.queue.first < 0 || !this.isAlive) this.clock.cancel(this.timer);
    else
      this.clock.set(
        this.timer,
        this.syncedMs + Math.max(0, this.queue.firstTime - this.workMs) * (1 + this.pauseMsPerWorkMs),
      );
  }
}
