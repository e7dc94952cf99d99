import { withoutBlanks } from '../../kernel/objects.js';
import { largest } from '../../kernel/statistics.js';
import { countTasks, splitFiles } from '../../scenario/file-splits.js';
import { roundBytes, roundRowBytes } from '../rounding.js';
import type { ImportContext } from './context.js';
import { type Flow, source } from './flow.js';
import { quantilesOf } from './skew.js';

/** Real files differ in size, so Spark's rule for equal ones may miss the task count by this share. */
const SPLIT_TOLERANCE = 0.03;

export interface Scan {
  tasks: number;
  rows: number;
  rowBytes: number;
  files?: { count: number; bytes: number };
  /** Whether it is the stage's only input, so that the tasks' own figures describe it. */
  isAlone: boolean;
}

function splitCount({ settings, cores }: ImportContext, files: { count: number; bytes: number }): number {
  const set = { files: files.count, storedBytes: files.bytes, isSplittable: true, isPacked: true };
  return countTasks(splitFiles(set, settings, settings['spark.default.parallelism'] ?? Math.max(2, cores)));
}

/** The rows that all the stage's tasks scan. Where none finished, the most that a failed one got through has to do. */
export function scannedRows({ stage, tasks, growth, assume }: ImportContext): number {
  if (stage.succeeded.length > 0) return stage.succeeded.sum('inputRows') * growth;
  const rows = tasks * largest(stage.failures.map((task) => task.inputRows));
  if (rows > 0)
    assume('No task finished its scan, so each has only as many rows as a failed one had read: a lower bound.');
  return rows;
}

/** Files where Spark's rule gives the recorded task count, so that it follows the settings; else fixed splits. */
export function readScan(context: ImportContext, scan: Scan): Flow {
  const { tasks, files } = scan;
  const { succeeded } = context.stage;
  const rows = Math.round(scan.rows);
  const followsRule =
    files !== undefined &&
    !context.isDetached &&
    Math.abs(splitCount(context, files) - tasks) <= SPLIT_TOLERANCE * tasks;
  const readBytes = scan.isAlone ? succeeded.sum('inputBytes') * context.growth : 0;
  // Spark under-reports the bytes that some readers fetch.
  const storedBytes = followsRule ? files.bytes : readBytes > rows / 8 ? readBytes : 0;
  const taskRows = scan.isAlone && succeeded.sum('inputRows') > 0 ? [...succeeded.column('inputRows')] : [];
  const quantiles = taskRows.length > 1 ? quantilesOf(taskRows, storedBytes || rows * scan.rowBytes) : undefined;
  const entry = withoutBlanks({
    ...(followsRule ? { files: files.count } : { splits: tasks }),
    rows,
    row_size: roundRowBytes(scan.rowBytes),
    stored_size:
      (followsRule || rows > 0) && storedBytes > 0 ? (followsRule ? storedBytes : roundBytes(storedBytes)) : undefined,
    skew: quantiles && { quantiles, tasks },
  });
  return source(entry, tasks);
}
