import { DIFF } from '../../calibration/diff.js';
import { namingsOf } from '../../fit/history/naming.js';
import { type Log, matchRun } from '../../fit/history/runs.js';
import { isFarOff, significant, sum } from '../../kernel/statistics.js';
import { isScan } from '../../model/job/source.js';
import { stageName } from '../../model/job/stage.js';
import { isUnnamedTable } from '../../model/job/table-labels.js';
import { largestScans, resolveTables, scannedBytes, type TableScale, type TableScan } from '../../model/job/tables.js';
import type { ChangedTable, TableSize } from './results.js';
import type { Side, Sides } from './side.js';

function sizeOf(scan: TableScan | undefined): TableSize | null {
  return scan ? { bytes: Math.round(scannedBytes(scan.source)), files: scan.source.files ?? null } : null;
}

function unnamedRowsOf({ job }: Log): number {
  return sum(
    [...largestScans(job.stages)].map(([table, { source }]) => (isUnnamedTable(table) ? (source.rows ?? 0) : 0)),
  );
}

/** How many times as large the other run found each table. */
function factorsOf({ log }: Side, other: Side): TableScale {
  const factors = Object.entries(matchRun(log, other.log).tables);
  // Sources without names go by their stages' order, so two that swapped places would seem to have grown and shrunk.
  const haveGrown = isFarOff(unnamedRowsOf(log), unnamedRowsOf(other.log), DIFF.tableFactor, 0);
  return Object.fromEntries(
    factors.map(([table, factor]) => [table, isUnnamedTable(table) && !haveGrown ? 1 : factor]),
  );
}

/** A table that the job writes itself changes with the job. */
const isInput = ({ source }: TableScan): boolean => !(isScan(source) && source.written_by);

/** Whether it lies in many more files than its growth explains, or in far fewer. */
export function hasOtherFiles({ factor, before, after }: ChangedTable): boolean {
  if (!factor || !before?.files || !after?.files) return false;
  const growth = after.files / before.files;
  return growth > DIFF.volumeFactor * Math.max(1, factor) || growth < Math.min(1, factor) / DIFF.volumeFactor;
}

/** The tables that grew, shrank, came or went, as the logs have them. The largest change in bytes comes first. */
export function changedTables([before, after]: Sides): ChangedTable[] {
  const namings = namingsOf(before.log.job, after.log.job);
  const [earlier, later] = [before, after].map(
    ({ log }) => new Map([...largestScans(log.job.stages)].filter(([, scan]) => isInput(scan))),
  );
  const earlierLabels = new Map([...earlier.keys()].map((label) => [namings[0].table(label), label]));
  const laterNames = new Set([...later.keys()].map(namings[1].table));
  const earlierFactors = factorsOf(after, before);
  const at = (side: Side, table: string, { position }: TableScan) => ({
    table,
    ...side.placeOf(stageName(side.log.job.stages[position], position)),
  });
  const read = [...later].flatMap(([table, scan]): ChangedTable | [] => {
    const factor = Object.hasOwn(earlierFactors, table) ? significant(1 / earlierFactors[table], 3) : null;
    // A source without a name has no counterpart but by its stage, and no size worth showing.
    const old = isUnnamedTable(table) ? undefined : earlier.get(earlierLabels.get(namings[1].table(table)) ?? '');
    const change = { ...at(after, table, scan), factor, before: sizeOf(old), after: sizeOf(scan) };
    if (factor === null) return isUnnamedTable(table) ? [] : change;
    return isFarOff(factor, 1, DIFF.tableFactor, 0) || hasOtherFiles(change) ? change : [];
  });
  const gone = [...earlier]
    .filter(([table]) => !isUnnamedTable(table) && !laterNames.has(namings[0].table(table)))
    .map(([table, scan]) => ({ ...at(before, table, scan), factor: null, before: sizeOf(scan), after: null }));
  const movedBytes = (table: ChangedTable): number => Math.abs((table.after?.bytes ?? 0) - (table.before?.bytes ?? 0));
  return [...read, ...gone].sort((a, b) => movedBytes(b) - movedBytes(a));
}

/** The `table_scale` with which a run's model has its tables as large as the other run found them. */
export function tableScaleLike(own: Side, other: Side): TableScale | undefined {
  const { stages } = own.log.job;
  const scans = largestScans(stages);
  const factors = Object.entries(factorsOf(own, other)).filter(
    ([table, factor]) => factor !== 1 && isInput(scans.get(table) as TableScan),
  );
  const { table_scale: asked } = own.scenario;
  return factors.length === 0 ? asked : resolveTables(stages, asked ?? {}, Object.fromEntries(factors));
}
