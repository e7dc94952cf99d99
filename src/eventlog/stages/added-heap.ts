import { HEAP_SAMPLES } from '../../calibration/import.js';
import { HEAP } from '../../calibration/memory.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { largest, median } from '../../kernel/statistics.js';
import type { Observed } from '../../model/recording.js';
import { roundBytes } from '../rounding.js';
import type { AddedHeap } from './gc-logs.js';
import type { StageFacts } from './stage-facts.js';

/** Whether the stage lasted for several heartbeats, each of which samples the executors' memory. */
export function isSampledOften({ logged, launchMs, finishMs, settings }: StageFacts): boolean {
  const minMs = HEAP_SAMPLES.minSamples * settings['spark.executor.heartbeatInterval'];
  return logged.peaks.heapBytes > 0 && finishMs - launchMs >= minMs;
}

/** By the GC logs, or else by the heap's samples, which hold garbage too. */
export function addedHeapOf(stage: StageFacts): AddedHeap | undefined {
  const { logged, tasks, slotsPerExecutor, gcLogs } = stage;
  const collected = gcLogs?.addedHeapIn(logged);
  if (collected || !isSampledOften(stage)) return collected;
  const running = tasks >= HEAP_SAMPLES.minWaves * slotsPerExecutor ? slotsPerExecutor : 1;
  return {
    bytes: (Math.max(0, logged.peaks.heapBytes - HEAP.idleBytes) * slotsPerExecutor) / running,
    isOfAllTasks: false,
  };
}

/** What the log shows of the heap, for a stage in which the job's own objects are open. */
export function heapEvidenceIn(stage: StageFacts): Observed {
  const { succeeded, majorCollections } = stage.logged;
  const added = addedHeapOf(stage);
  const rows = succeeded.rowsRead();
  const toLargest = added?.isOfAllTasks ? 1 : largest(rows) / median(rows);
  const bytes = (added?.bytes ?? Infinity) * toLargest;
  return withoutBlanks({
    max_added_heap_bytes: Number.isFinite(bytes) ? roundBytes(bytes) : undefined,
    major_collections: majorCollections || undefined,
  });
}
