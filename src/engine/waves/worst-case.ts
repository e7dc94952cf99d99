import { isNearContainer, NEAR_SHARE } from '../../memory/near-limit.js';
import { type Footprint, Use } from '../../memory/process-memory.js';
import type { UnifiedPool } from '../../memory/unified-pool.js';
import type { Executor } from '../executor.js';
import type { Task } from '../task.js';

const FIELDS = ['heapBytes', 'objects', 'outsideBytes', 'directBytes'] as const;

/** What an executor would hold if each of its slots had the hungriest of some tasks, all at their peaks at once. */
export class WorstCase {
  private readonly own: Footprint = { heapBytes: 0, objects: 0, outsideBytes: 0, directBytes: 0 };
  private pooledBytes = 0;

  add(task: Task): void {
    const own: Footprint = { heapBytes: 0, objects: 0, outsideBytes: 0, directBytes: 0 };
    for (const { use, peakBytes, peakObjects } of task.holdings) {
      own.objects += peakObjects;
      if (use > Use.buffers) own.outsideBytes += peakBytes;
      else if (use !== Use.execution) own.heapBytes += peakBytes;
      if (use === Use.direct) own.directBytes += peakBytes;
    }
    for (const field of FIELDS) this.own[field] = Math.max(this.own[field], own[field]);
    this.pooledBytes = Math.max(this.pooledBytes, task.metrics.peakHeldBytes);
  }

  /** Whether that keeps clear of every limit, on top of what the executor holds now and after more garbage. */
  fits({ process, blocks, slots }: Executor, garbageBytes: number, heartbeatMs: number): boolean {
    const { own } = this;
    const { layout, collector, usedBytes } = process;
    const furtherIn = ({ totalBytes, executionUsedBytes, storageUsedBytes }: UnifiedPool): number =>
      Math.max(0, Math.min(slots.length * this.pooledBytes, totalBytes - storageUsedBytes) - executionUsedBytes);
    const more: Footprint = {
      heapBytes: slots.length * own.heapBytes + furtherIn(blocks.onHeap),
      objects: slots.length * own.objects,
      outsideBytes: slots.length * own.outsideBytes + furtherIn(blocks.offHeap),
      directBytes: slots.length * own.directBytes,
    };
    const liveBytes = process.heapLiveBytes + more.heapBytes;
    return (
      liveBytes < NEAR_SHARE * process.heapLimitBytes &&
      more.heapBytes < process.roomForArray(own.heapBytes) &&
      usedBytes[Use.direct] + more.directBytes < NEAR_SHARE * layout.directLimitBytes &&
      collector.fullPauseMs(liveBytes, process.liveObjects + more.objects) < NEAR_SHARE * heartbeatMs &&
      (layout.limitBytes === undefined ||
        !isNearContainer(process.residentBytesWith(more, garbageBytes), layout.limitBytes, layout))
    );
  }
}
