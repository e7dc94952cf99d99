import { BATCHES } from '../../calibration/streams.js';
import { largest, sum } from '../../kernel/statistics.js';
import { Failure } from '../../memory/failure.js';
import type { StateStores } from '../../operators/parts/state-stores.js';
import type { RunCore } from '../run-core.js';
import type { StageTotals } from '../stage-summary.js';
import type { Stretch } from './trigger.js';

/** A batch that was played, which stands for those that are skipped after it. */
export interface PlayedBatch extends StageTotals {
  durationMs: number;
  /** What its tasks allocated, on all executors together. */
  garbageBytes: number;
}

/** Whether each executor has room for what its state grows by. A batch's own copies may grow by as much again. */
export function hasRoomFor({ count, last }: Stretch, batch: PlayedBatch, state: StateStores, run: RunCore): boolean {
  const peakHeapBytes = largest(batch.stages.map((stage) => stage.peak_live_heap_bytes));
  const peakResidentBytes = largest(batch.stages.map((stage) => stage.peak_container_bytes));
  const garbageBytes = (count * batch.garbageBytes) / run.cluster.alive.size;
  // Where no version is kept, the state shows only in the peak of the tasks that load it.
  const staysLoaded = [...state.stores.values()].every(({ provider }) => provider.staysLoaded);
  const [nowBytes, laterBytes] = [state.batch, last].map((input) => state.sizeAfter(input).bytes);
  const loadedGrowthBytes = staysLoaded ? 0 : (peakHeapBytes * (laterBytes - nowBytes)) / Math.max(1, nowBytes);
  return [...state.memoryAfter(last, count)].every(([executor, memory]) => {
    const { process } = executor.blocks;
    const growth = executor.growthTo(memory);
    const roomBytes = BATCHES.roomShare * Math.max(0, process.heapLimitBytes - peakHeapBytes);
    if (loadedGrowthBytes > roomBytes) return false;
    const residentBytes = process.resident.bytesWith(process, { ...growth, directBytes: 0 }, garbageBytes);
    return (
      growth.heapBytes <= Math.min(roomBytes, BATCHES.heapShare * process.heapLimitBytes) + 1 &&
      peakResidentBytes + residentBytes - process.residentBytes <= (run.layout.limitBytes ?? Infinity)
    );
  });
}

/** Gives each partition its size after the stretch. One that finds no room meets that failure in its next task. */
export function growState({ count, last }: Stretch, state: StateStores): void {
  for (const [partition, memory] of state.after(last, count)) {
    const { process } = partition.executor.blocks;
    const { promotedBytes } = process.collector;
    try {
      partition.executor.resize(partition, memory);
    } catch (failure) {
      if (!(failure instanceof Failure)) throw failure;
    }
    // The batches that are skipped have paid for this already.
    process.owedPauseMs = 0;
    process.collector.promotedBytes = promotedBytes;
  }
}

/** Leaves on each executor what so many batches would have: their garbage, and their pauses. */
export function wearExecutors(count: number, batch: PlayedBatch, { cluster, layout }: RunCore): void {
  const gcMs = sum(batch.stages.map((stage) => stage.task_gc_ms)) / layout.taskSlots;
  for (const executor of cluster.alive) {
    executor.process.resident.touch(executor.process, (count * batch.garbageBytes) / cluster.alive.size);
    executor.gcMs += (count * gcMs) / cluster.alive.size;
  }
}
