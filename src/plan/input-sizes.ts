import { DATA } from '../calibration/data.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import type { Volume } from '../model/job/source.js';
import type { PlanContext, Totals } from '../operators/parts/operator.js';
import { formatShare } from '../quantities/format.js';

/** Completes what a `read` entry says about its size, from what feeds it or else by assumption. */
export function inputTotals(
  entry: Volume,
  { assume }: Pick<PlanContext, 'assume'>,
  fed?: Pick<Totals, 'rows' | 'rowBytes'>,
): Omit<Totals, 'form'> {
  const { stored_size: storedBytes, rows: givenRows } = entry;
  const knowsRows = fed !== undefined || (givenRows !== undefined && entry.row_size !== undefined);
  const bytes = entry.size ?? (knowsRows || storedBytes === undefined ? undefined : storedBytes / DATA.compression);
  const knownRowBytes = entry.row_size ?? (bytes !== undefined && givenRows ? bytes / givenRows : fed?.rowBytes);
  const rowBytes = Math.max(1, knownRowBytes ?? DATA.rowBytes);
  const exactRows = givenRows ?? (bytes === undefined ? (fed?.rows ?? 0) : bytes / rowBytes);
  const rows = exactRows > 0 ? Math.max(1, Math.round(exactRows)) : 0;
  refuseOver(LIMITS.rows, rows, 'rows in one input', 'Simulate less data.');

  const isMeasured = storedBytes !== undefined && (entry.size !== undefined || knowsRows);
  if (rows > 0 && knownRowBytes === undefined)
    assume(`A row is taken to have ${DATA.rowBytes} bytes. Give \`row_size\` or \`rows\`.`);
  if (rows > 0 && !isMeasured) {
    assume(
      `Stored data are taken to be ${formatShare(DATA.compression)} of their size in memory. Give both \`size\` and \`stored_size\`.`,
    );
  }
  return {
    rows,
    rowBytes,
    keys: Math.min(rows, Math.max(1, Math.round(entry.keys ?? rows))),
    compression: isMeasured && rows > 0 ? storedBytes / (rows * rowBytes) : DATA.compression,
    isCombined: false,
  };
}
