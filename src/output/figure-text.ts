import type { RunResult } from '../engine/results.js';
import { largest } from '../kernel/statistics.js';
import type { Layout } from '../memory/layout.js';
import { counted, formatBytes } from '../quantities/format.js';

// What a run's screen and its page both say of a figure that would otherwise seem at odds with another.

/** The cost counts all of an executor's memory, and the settings name its heap. */
export function executorsText({ peak_executors: count }: RunResult, { containerBytes, maxHeapBytes }: Layout): string {
  const heap = `${formatBytes(maxHeapBytes)} of heap`;
  const size = containerBytes > maxHeapBytes ? `${heap} (${formatBytes(containerBytes)} with overhead)` : heap;
  return `${counted(count, 'executor')} with ${size}`;
}

/**
 * The most execution memory that any attempt holds. Spark's own "Peak Execution Memory" leaves out failed attempts and
 * some operators, and adds up the peaks of others and any broadcast table.
 */
export function peakHeldBytes({ stages }: RunResult): number {
  return largest(stages.map((stage) => stage.peak_task_held_bytes));
}

/** From this many times what a task holds, Spark's figure needs a reason. */
const MUCH_MORE = 1.25;

/** Undefined where Spark would report what the task holds. */
export function reportedPeakText(run: RunResult): string | undefined {
  const { peak_task_execution_bytes: bytes } = run;
  const heldBytes = peakHeldBytes(run);
  if (formatBytes(bytes) === formatBytes(heldBytes)) return undefined;
  if (bytes > MUCH_MORE * heldBytes)
    return `Spark reports ${formatBytes(bytes)}, a sum over operators and broadcast tables`;
  return bytes > 0 ? `Spark reports ${formatBytes(bytes)}` : 'Spark reports none of it';
}
