import { PYTHON, type PythonFormat } from '../calibration/python.js';
import { formatBytes } from '../quantities/format.js';
import { estimateOver } from './explanations.js';
import { Failure } from './failure.js';
import { Holding } from './holding.js';
import type { Layout } from './layout.js';
import { type ProcessMemory, Use } from './process-memory.js';

/** Spark stops its idle workers once none has been taken or given back for this long. */
const IDLE_TIMEOUT_MS = 60_000;

/** One Python process. It never unloads a library, and does not hand back all the memory that its data took. */
export class PythonWorker {
  /** What the running task's function keeps whatever its data. */
  functionBytes = 0;
  private libraryBytes = 0;
  private peakDataBytes = 0;
  readonly holding: Holding;
  private readonly layout: Layout;

  constructor(process: ProcessMemory) {
    this.holding = new Holding(process, Use.python);
    this.layout = process.layout;
  }

  /** Fails the task where the worker passes its part of spark.executor.pyspark.memory, which limits address space. */
  load({ libraryBytes, reservedBytes }: PythonFormat, dataBytes: number): void {
    const neededBytes = libraryBytes + reservedBytes + this.functionBytes + dataBytes;
    const limitBytes = this.layout.pythonBytes / this.layout.cores || Infinity;
    if (neededBytes > limitBytes) {
      const explanation = `needed ${estimateOver(neededBytes, limitBytes)} of address space in its Python worker, and each worker may have ${formatBytes(limitBytes)}: spark.executor.pyspark.memory divided by the executor's cores.`;
      throw new Failure('python_oom', 'task', explanation, 'PythonException: MemoryError', neededBytes);
    }
    this.libraryBytes = Math.max(this.libraryBytes, libraryBytes);
    this.peakDataBytes = Math.max(this.peakDataBytes, dataBytes);
    this.holding.resize(this.libraryBytes + this.functionBytes + Math.max(dataBytes, this.keptBytes));
  }

  unload(): void {
    this.holding.resize(this.libraryBytes + this.keptBytes);
  }

  stop(): void {
    this.holding.release();
  }

  private get keptBytes(): number {
    return PYTHON.keptShare * this.peakDataBytes;
  }
}

/** An executor's Python processes: a daemon from the first function on, and the workers that it has forked. */
export class PythonWorkers {
  private readonly daemon: Holding;
  private readonly idle: PythonWorker[] = [];
  private lastUsedMs = 0;

  constructor(private readonly process: ProcessMemory) {
    this.daemon = new Holding(process, Use.python);
  }

  take(nowMs: number): PythonWorker {
    this.stopUnused(nowMs);
    this.lastUsedMs = nowMs;
    this.daemon.resize(PYTHON.daemonBytes);
    return this.idle.shift() ?? new PythonWorker(this.process);
  }

  /** The worker waits for another task. */
  giveBack(worker: PythonWorker, nowMs: number): void {
    this.lastUsedMs = nowMs;
    worker.unload();
    this.idle.push(worker);
  }

  stopUnused(nowMs: number): void {
    if (this.idle.length === 0 || nowMs - this.lastUsedMs <= IDLE_TIMEOUT_MS) return;
    for (const worker of this.idle.splice(0)) worker.stop();
  }
}
