import { NATIVE } from '../../calibration/memory.js';
import type { OperatorEntry } from '../../operators/table.js';
import { hasTrait } from '../../scenario/tree.js';
import { roundBytes } from '../rounding.js';
import type { ImportContext } from './context.js';
import type { Flow } from './flow.js';

/** Work in Python workers, with the memory that they were seen to hold where the log samples it. */
export function pythonCode({ stage, tasks, slotsPerExecutor, settings }: ImportContext): OperatorEntry {
  // The samples count shared pages once for each worker, and so can pass a limit that the workers kept to.
  const limitBytes = settings['spark.executor.pyspark.memory'] / (settings['spark.executor.cores'] ?? 1) || Infinity;
  const sampledBytes = stage.peaks.pythonResidentBytes / Math.min(tasks, slotsPerExecutor);
  const bytes = Math.min(sampledBytes, 0.99 * limitBytes) - NATIVE.pythonWorkerBytes;
  return { user_code: bytes > 0 ? { python_per_task: roundBytes(bytes) } : {} };
}

/** The samples cover all of a task's workers, so one operator stands for them all. */
export function runsPython(flow: Flow): boolean {
  return hasTrait(flow, 'runsUserCode');
}
