import { DATA } from '../calibration/data.js';
import { FILES, HEAP } from '../calibration/memory.js';
import { ROW_COST, TIME } from '../calibration/time.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { merged } from '../kernel/objects.js';
import { sum } from '../kernel/statistics.js';
import type { Failure } from '../memory/failure.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import type { Scan } from '../model/job/source.js';
import { columnBufferBytes, rowGroupBytesOf } from '../operators/parts/file-format.js';
import { distinctKeys } from '../operators/parts/groups.js';
import {
  charge,
  newStream,
  type PlanNode,
  planNode,
  type Stream,
  type TaskContext,
  type Totals,
} from '../operators/parts/operator.js';
import { batchFailure, batchRowsOf } from '../operators/parts/reader-batch.js';
import { countTasks, type FileSet, splitFiles, splitSizes } from './file-splits.js';
import { inputTotals } from './input-sizes.js';
import { keyShapeOf } from './key-shape.js';
import { apportion } from './partitioned-rows.js';
import type { StageContext } from './stage-context.js';

/** A scan's tasks. `pinned` fixes their count; `coalesced` merges neighbours. */
export function planScan(
  entry: Scan,
  pinned: number | undefined,
  coalesced: number | undefined,
  context: StageContext,
): PlanNode {
  const totals = merged(inputTotals(entry, context), { form: context.formOf(entry) });
  const storedRowBytes = totals.rowBytes * totals.compression;
  const set = {
    files: filesOf(entry, context),
    storedBytes: totals.rows * storedRowBytes,
    isSplittable: entry.splittable ?? true,
    isPacked: entry.packed ?? true,
    rowGroupBytes: rowGroupBytesOf(entry),
  };
  const planned = splitsOf(entry, set, pinned, context);
  const splits = planned.sizes.length;
  const rowTotals = apportion(splitWeights(entry, planned, totals, context), totals.rows);
  const partitions = Math.min(splits, coalesced ?? splits);
  const rowsBefore = (partition: number): number => rowTotals[Math.floor((partition * splits) / partitions)];
  const rowsOf = (partition: number): number => rowsBefore(partition + 1) - rowsBefore(partition);
  const openMs = (TIME.openFileMs * planned.pieces) / partitions;
  const { hotShares } = keyShapeOf({ skew: { hot_keys: entry.skew?.hot_keys, zipf: entry.skew?.zipf } }, totals.keys);
  const lightShare = hotShares.reduce((share, hot) => share - hot, 1);
  const lightKeys = Math.max(1, totals.keys - hotShares.length);
  const spilled = { ...totals, compression: context.writtenCompression ?? DATA.compression };
  const batchRows = batchRowsOf(entry, context.settings);
  context.countInput(totals);
  if (entry.files !== undefined) context.input.files += set.files;

  return planNode(spilled, {
    partitions,
    bytesOf: (partition) => rowsOf(partition) * totals.rowBytes,
    open(task: TaskContext, partition: number): Stream {
      const rows = rowsOf(partition);
      const stream = newStream(rows, spilled);
      if (hotShares.length > 0) stream.hotRows = hotShares.map((share) => share * rows);
      stream.keys = distinctKeys(
        stream.keyShare,
        totals.rows * lightShare,
        Math.min(lightKeys, totals.rows * lightShare),
      );
      task.reportInput(rows, rows * totals.rowBytes, hotShares.length > 0 ? stream.hotRows[0] * totals.rowBytes : 0);
      charge(stream, ROW_COST.scan, context);
      stream.phase.cpuMs += openMs * context.machineFactor;
      const reader = readerOf(entry, totals, Math.min(rows, totals.rows / set.files), rows, batchRows);
      stream.phase.run(1, readFiles(task, reader, rows * storedRowBytes));
      return stream;
    },
  });
}

interface Reader {
  heapBytes: number;
  failure?: Failure;
}

/** A reader of a columnar file loads the columns that it needs of a whole row group, and decodes them batch by batch. */
function readerOf(entry: Scan, totals: Totals, fileRows: number, rows: number, maxBatchRows: number): Reader {
  const { rowBytes, compression } = totals;
  if (entry.format === undefined) return { heapBytes: Math.min(rows * rowBytes * compression, HEAP.scanBufferBytes) };
  const rowGroupBytes = rowGroupBytesOf(entry);
  if (rowGroupBytes === undefined) return { heapBytes: rows > 0 ? FILES.textBytes : 0 };
  const groupRows = Math.min(fileRows, rowGroupBytes / (rowBytes * compression));
  const groupBytes = groupRows * rowBytes * (compression < FILES.maxWholeShare ? compression : FILES.storedShare);
  const batchRows = Math.min(groupRows, maxBatchRows);
  const pageBytes = columnBufferBytes(entry, groupRows, rowBytes, FILES.reader);
  return {
    heapBytes: groupBytes + Math.max(pageBytes, FILES.batchSlack * batchRows * rowBytes),
    failure: batchFailure(entry, batchRows, rowBytes),
  };
}

function* readFiles(task: TaskContext, { heapBytes, failure }: Reader, storedBytes: number): Steps {
  if (failure) throw failure;
  const buffers = task.hold(Use.buffers);
  buffers.resize(heapBytes);
  task.useNetwork(storedBytes);
  yield 1;
  buffers.release();
}

function filesOf({ files, splits, written_by: writer }: Scan, context: StageContext): number {
  const written = writer === undefined ? undefined : context.outputOf(writer).files;
  return Math.max(1, Math.round(written ?? files ?? splits ?? 1));
}

interface Splits {
  /** Of each task, in any unit. */
  sizes: Float64Array;
  /** The pieces of files that all tasks open. */
  pieces: number;
}

function splitsOf(entry: Scan, set: FileSet, pinned: number | undefined, context: StageContext): Splits {
  const { settings, defaultParallelism } = context;
  const evenly = (count: number, pieces: number): Splits => {
    refuseTooMany(count);
    return { sizes: new Float64Array(count).fill(1), pieces: Math.max(count, pieces) };
  };
  const fixed = pinned ?? entry.splits;
  if (fixed !== undefined) return evenly(fixed, set.files);
  const runs = splitFiles(set, settings, defaultParallelism);
  const pieces = sum(runs.map((run) => run.count * run.pieces));
  if (entry.split_factor) return evenly(Math.max(1, Math.round(countTasks(runs) * entry.split_factor)), pieces);
  refuseTooMany(countTasks(runs));
  return { sizes: splitSizes(set, settings, defaultParallelism), pieces };
}

function refuseTooMany(tasks: number): void {
  const hint = 'Raise spark.sql.files.maxPartitionBytes, or simulate less data.';
  refuseOver(LIMITS.tasks, tasks, 'tasks in one scan', hint);
}

/** Sizes that were seen take the place of those that equal files would give. */
function splitWeights(entry: Scan, { sizes }: Splits, totals: Totals, context: StageContext): Float64Array {
  const { sizeAt } = keyShapeOf({ skew: { ...entry.skew, zipf: undefined, many_keys: true } }, totals.keys);
  if (!sizeAt) return sizes;
  // Spark starts with the largest pieces of files. Other sources come in no order.
  const order = context.draws('splits').permutation(sizes.length);
  const rankOf = entry.files === undefined ? order : (index: number): number => sizes.length - 1 - index;
  return sizes.map((_, index) => sizeAt((rankOf(index) + 0.5) / sizes.length));
}
