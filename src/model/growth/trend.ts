import { largest } from '../../kernel/statistics.js';
import type { TableTrend, Trend } from '../fit-report.js';
import type { TableScale } from '../job/tables.js';

const MAX_FACTOR = 1e9;

/** `fastest`: a large night, on the steepest trend that the runs allow. */
export type Pace = 'likeliest' | 'fastest';

function sizeAfter(table: TableTrend, days: number, pace: Pace): number {
  // No table is counted on to go on shrinking.
  const perDay = Math.max(0, pace === 'fastest' ? table.max_per_day : table.per_day);
  const growth = table.compounds ? (1 + perDay) ** days : 1 + perDay * days;
  return Math.min(MAX_FACTOR, table.size * growth * (pace === 'fastest' ? table.peak : 1));
}

/** The tables so many days after the latest run. */
export function tablesAfter({ tables }: Trend, days: number, pace: Pace = 'likeliest'): TableScale {
  return Object.fromEntries(tables.map((table) => [table.table, sizeAfter(table, days, pace)]));
}

/** The size of the table that grows most, at the fastest pace. A headroom grows all tables alike, so it has to cover this. */
export function largestGrowth(trend: Trend, days: number): number {
  return largest(Object.values(tablesAfter(trend, days, 'fastest')));
}
