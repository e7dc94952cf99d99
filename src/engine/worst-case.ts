import type { Holding } from '../memory/holding.js';
import { NEAR_SHARE } from '../memory/near-limit.js';
import { type ProcessMemory, Use } from '../memory/process-memory.js';
import type { Footprint } from '../memory/resident-memory.js';
import type { UnifiedPool } from '../memory/unified-pool.js';
import type { Executor } from './executor.js';
import type { Task } from './task.js';

/** Sums up holdings. Execution memory on the heap is left out, as the pool bounds that. */
class Tally implements Footprint {
  heapBytes = 0;
  objects = 0;
  outsideBytes = 0;
  directBytes = 0;

  clear(): void {
    this.heapBytes = this.objects = this.outsideBytes = this.directBytes = 0;
  }

  add(use: Use, bytes: number, objects: number): void {
    this.objects += objects;
    if (use > Use.buffers) this.outsideBytes += bytes;
    else if (use !== Use.execution) this.heapBytes += bytes;
    if (use === Use.direct) this.directBytes += bytes;
  }
}

/** Each task that ends is summed up here, which spares a million objects. */
const peaks = new Tally();
const addPeak = ({ use, peakBytes, peakObjects }: Holding): void => peaks.add(use, peakBytes, peakObjects);

function heldBy(tasks: (Task | undefined)[]): Footprint {
  const held = new Tally();
  // One Python worker may have served several of them.
  let workers: Set<Holding> | undefined;
  const add = (holding: Holding): void => {
    if (holding.use === Use.python) {
      workers ??= new Set();
      if (workers.size === workers.add(holding).size) return;
    }
    held.add(holding.use, holding.bytes, holding.objects);
  };
  for (const task of tasks) task?.forEachHolding(add);
  return held;
}

/** Keeps the few largest of many values, the largest first. */
function keepLargest(values: number[], value: number, count: number): void {
  if (values.length < count) values.push(value);
  else if (value <= values[count - 1]) return;
  let place = values.length - 1;
  for (; place > 0 && values[place - 1] < value; place--) values[place] = values[place - 1];
  values[place] = value;
}

/** What an executor's tasks hold together, from what the hungriest ones hold, the hungriest first. */
export type Together = (hungriest: number[]) => number;

/** What an executor would hold if the hungriest of some tasks were at their peaks at once. */
export class WorstCase {
  private readonly own: Record<keyof Footprint, number[]> = {
    heapBytes: [],
    objects: [],
    outsideBytes: [],
    directBytes: [],
  };
  private readonly pooled: number[] = [];
  /** Execution memory that one task could not do without. */
  neededBytes = 0;
  private leastSpilledBytes = Infinity;

  add(task: Task): void {
    const { own } = this;
    const { length: slots } = task.executor.slots;
    peaks.clear();
    task.forEachHolding(addPeak);
    keepLargest(own.heapBytes, peaks.heapBytes, slots);
    keepLargest(own.objects, peaks.objects, slots);
    keepLargest(own.outsideBytes, peaks.outsideBytes, slots);
    keepLargest(own.directBytes, peaks.directBytes, slots);
    keepLargest(this.pooled, task.metrics.peakHeldBytes, slots);
    this.neededBytes = Math.max(this.neededBytes, task.heapMemory.peakNeededBytes, task.pageMemory.peakNeededBytes);
    this.leastSpilledBytes = Math.min(this.leastSpilledBytes, task.metrics.memorySpilledBytes);
  }

  /**
   * Whether it depends on the other tasks how much one spills. Such tasks can fall into step after many waves, and spill
   * several times more or less from then on. One that spills more than a whole pool does so in any company.
   */
  racesForPool({ blocks, slots }: Executor): boolean {
    const isContested = ({ totalBytes, storageUsedBytes }: UnifiedPool): boolean =>
      slots.length * this.pooled[0] > totalBytes - storageUsedBytes && this.leastSpilledBytes <= totalBytes;
    return slots.length > 1 && [blocks.onHeap, blocks.offHeap].some((pool) => pool.totalBytes > 0 && isContested(pool));
  }

  /** What the executor would hold beyond what it does, with such tasks in place of its present ones. */
  growthOf({ blocks, slots }: Executor, together: Together): Footprint {
    const { own } = this;
    const furtherIn = ({ totalBytes, executionUsedBytes, storageUsedBytes }: UnifiedPool): number =>
      Math.max(0, Math.min(together(this.pooled), totalBytes - storageUsedBytes) - executionUsedBytes);
    const held = heldBy(slots);
    const further = (hungriest: number[], now: number): number => Math.max(0, together(hungriest) - now);
    return {
      heapBytes: further(own.heapBytes, held.heapBytes) + furtherIn(blocks.onHeap),
      objects: further(own.objects, held.objects),
      outsideBytes: further(own.outsideBytes, held.outsideBytes) + furtherIn(blocks.offHeap),
      directBytes: further(own.directBytes, held.directBytes),
    };
  }

  /** Whether a JVM that grows by so much keeps clear of its own limits. The container's is another matter. */
  fitsJvm(process: ProcessMemory, more: Footprint, heartbeatMs: number): boolean {
    const { layout, collector, usedBytes } = process;
    const liveBytes = process.heapLiveBytes + more.heapBytes;
    return (
      liveBytes < NEAR_SHARE * process.heapLimitBytes &&
      more.heapBytes < process.roomForArray(this.own.heapBytes[0]) &&
      usedBytes[Use.direct] + more.directBytes < NEAR_SHARE * layout.directLimitBytes &&
      collector.fullPauseMs(liveBytes, process.liveObjects + more.objects) < NEAR_SHARE * heartbeatMs
    );
  }
}
