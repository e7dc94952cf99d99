import { FILE_SPLITS } from '../../calibration/import.js';
import { defaultParallelismOf } from '../../conf/settings.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { largest, significant, sum } from '../../kernel/statistics.js';
import type { ScanFields } from '../../model/job/source.js';
import { unnamedTableOf } from '../../model/job/table-labels.js';
import { type FileFormat, rowGroupBytesOf } from '../../operators/parts/file-format.js';
import { countTasks, type SplitRun, splitFiles, splitSizes } from '../../plan/file-splits.js';
import type { StageCaveats } from '../caveats.js';
import { roundBytes, roundRowBytes } from '../rounding.js';
import { type Flow, flowFrom } from './flow.js';
import { quantilesOf } from './skew.js';
import type { StageFacts, StageResources, StageTasks } from './stage-facts.js';

/** What the log shows of a scan. */
export interface MeasuredScan {
  tasks: number;
  rows: number;
  rowBytes: number;
  files?: { count: number; bytes: number };
  format?: FileFormat;
  table?: string;
  /** The stage that wrote the files. */
  writer?: string;
  /** Whether it is the stage's only input, so that the tasks' own figures describe it. */
  isOnlyInput: boolean;
  /** No task has counted its rows. */
  isGuessed?: boolean;
}

/** Where no task finished, the most rows that a failed one got through stand for each that has any. */
export function leastScannedRows({ logged, allTasksFactor }: StageTasks): number {
  return Math.round(allTasksFactor * largest(logged.failures.map((task) => task.inputRows)));
}

/** The rows that all the stage's tasks scan. */
export function scannedRows(stage: StageTasks, caveats: StageCaveats): number {
  const { succeeded } = stage.logged;
  if (succeeded.length > 0) return succeeded.sum('inputRows') * stage.allTasksFactor;
  const rows = leastScannedRows(stage);
  if (rows > 0)
    caveats.assume(
      'No task finished its scan, so each is given the rows that a failed one had read. There may be many more.',
    );
  return rows;
}

/** How the files have to be for Spark's rule to give the recorded tasks, and whether that gives their sizes too. */
function splitFieldsOf(
  stage: StageResources,
  { tasks, format = {} }: MeasuredScan,
  files: { count: number; bytes: number },
  taskRows: number[],
): { fields: Pick<ScanFields, 'splittable' | 'split_factor' | 'row_group_size'>; givesSizes: boolean } {
  const { settings } = stage;
  const parallelism = defaultParallelismOf(stage.settings, stage.cores);
  const rowGroupBytes = rowGroupBytesOf(format);
  const set = { files: files.count, storedBytes: files.bytes, isSplittable: true, isPacked: true, rowGroupBytes };
  const countOf = (isSplittable: boolean): number =>
    countTasks(splitFiles({ ...set, isSplittable }, settings, parallelism));
  const isNear = (count: number): boolean => Math.abs(count - tasks) <= FILE_SPLITS.countTolerance * tasks;
  if (!isNear(countOf(true))) {
    const isCompressedText = rowGroupBytes === undefined && tasks <= files.count && isNear(countOf(false));
    const fields = isCompressedText ? { splittable: false } : { split_factor: significant(tasks / countOf(true)) };
    return { fields, givesSizes: false };
  }
  const seen = Float64Array.from(taskRows).sort();
  const fits = (bytes: number | undefined): boolean => {
    const sizes = splitSizes({ ...set, rowGroupBytes: bytes }, settings, parallelism).sort();
    const rowsPerByte = sum(seen) / sum(sizes);
    const toleranceRows = (FILE_SPLITS.sizeTolerance * sum(seen)) / seen.length;
    return (
      sizes.length === seen.length &&
      sizes.every((size, rank) => Math.abs(size * rowsPerByte - seen[rank]) <= toleranceRows)
    );
  };
  if (fits(rowGroupBytes)) return { fields: {}, givesSizes: true };
  // Where tasks that would have no row group have rows, the row groups are smaller.
  const smaller = rowGroupBytes === undefined ? undefined : FILE_SPLITS.smallerRowGroupBytes.find(fits);
  return { fields: withoutBlanks({ row_group_size: smaller }), givesSizes: smaller !== undefined };
}

/** Before Spark 4, a DataFrame that is used as an RDD has no plan to count its files. These give the tasks that it had. */
export function filesOfTasks(stage: StageFacts, readBytes: number): MeasuredScan['files'] {
  const { settings, tasks, allTasksFactor, caveats } = stage;
  const bytes = Math.round(readBytes * allTasksFactor);
  const parallelism = defaultParallelismOf(settings, stage.cores);
  if (bytes < Math.min(tasks, parallelism) * settings['spark.sql.files.openCostInBytes']) return undefined;
  const splitsOf = (files: number): SplitRun[] =>
    splitFiles({ files, storedBytes: bytes, isSplittable: true, isPacked: true }, settings, parallelism);
  const counts = [1, tasks].filter((files) => countTasks(splitsOf(files)) === tasks);
  // One small file is cut unevenly, which tasks of like size rule out.
  const rows = stage.logged.succeeded.column('inputRows');
  const maxBytes = (1 + FILE_SPLITS.sizeTolerance) * readBytes * (largest(rows) / sum(rows));
  const count = counts.find((files) => splitsOf(files).every((run) => run.bytes <= maxBytes)) ?? counts.at(0);
  if (count === undefined) return undefined;
  caveats.assume("The log does not count the scan's files, so its tasks are taken to follow their size and the cores.");
  return { count, bytes };
}

/** Files where the log counts them, so that the tasks follow the settings; else fixed splits. */
export function readScan(stage: StageFacts, scan: MeasuredScan): Flow {
  const { tasks, writer } = scan;
  const { succeeded } = stage.logged;
  const rows = Math.round(scan.rows);
  const files = stage.isDetached ? undefined : scan.files;
  const readBytes = scan.isOnlyInput ? succeeded.sum('inputBytes') * stage.allTasksFactor : 0;
  const storedBytes =
    files?.bytes ?? (rows > 0 && readBytes > FILE_SPLITS.minStoredRowBytes * rows ? roundBytes(readBytes) : undefined);
  // The tasks that finish before a failure are the small ones.
  const showsSizes = scan.isOnlyInput && succeeded.sum('inputRows') > 0 && !stage.logged.isCutShort;
  const taskRows = showsSizes ? [...succeeded.column('inputRows')] : [];
  const { fields, givesSizes } =
    files && !stage.isUnreached ? splitFieldsOf(stage, scan, files, taskRows) : { fields: {}, givesSizes: false };
  const quantiles =
    taskRows.length > 1 && !givesSizes ? quantilesOf(taskRows, storedBytes ?? rows * scan.rowBytes) : undefined;
  // A stage that read only the first rows, as for `show`, does not grow with its table. One that lists files reads none.
  const hasData = rows > 0 || files !== undefined || stage.logged.writesShuffle || stage.logged.failures.length > 0;
  const grows = hasData && !stage.isDetached;
  const entry = withoutBlanks({
    table: grows ? (scan.table ?? unnamedTableOf(stage.name)) : undefined,
    ...(files ? { files: files.count, written_by: writer } : { splits: tasks }),
    ...scan.format,
    ...fields,
    rows,
    row_size: roundRowBytes(scan.rowBytes),
    guessed: scan.isGuessed || undefined,
    stored_size: storedBytes,
    skew: quantiles && { quantiles, tasks },
  });
  return flowFrom(entry, tasks);
}
