/** What an audit's text and its page both say. The page loads this, so it takes only types from the schemas. */

import type { AuditedJob, JobStatus } from '../analysis/audit/results.js';
import { STANDARD_PRICES } from '../analysis/cost.js';
import { formatMetric } from '../model/metrics.js';
import { counted, formatCost, formatCount, formatDuration } from '../quantities/format.js';
import { DAY_MS } from '../quantities/units.js';
import { costNote } from './cost-text.js';

export const STATUS_WORDS: Readonly<Record<JobStatus, string>> = {
  fails: 'fails',
  at_risk: 'at risk',
  saves: 'can save',
  unknown: 'cannot tell',
  fine: 'fine',
};

export const gbHoursText = (hours: number): string => formatMetric('memory_gb_hours', hours);

/** An earlier release's shard has no cost, and most jobs have no saving. */
export const costText = (cost: number | null): string => (cost ? formatCost(cost) : '-');

export function headroomText({
  headroom,
  headroom_is_lower_bound: isLowerBound,
}: Pick<AuditedJob, 'headroom' | 'headroom_is_lower_bound'>): string {
  return headroom === null ? '-' : `${isLowerBound ? '≥' : ''}${formatMetric('headroom', headroom)}×`;
}

/** What the table's headings mean. */
export const AUDIT_LEGEND = `Headroom is how many times the job's data can grow before it is predicted to fail. GB-hours and cost are those of all its runs, and the saving is an estimate of that cost. ${costNote(STANDARD_PRICES)}`;

/** When the trend of its tables, or of a stream's state, is predicted to fail it, counted from its latest run. */
export function failsInText({ fails_in_days: days, fails_earliest_in_days: earliest }: AuditedJob): string {
  if (earliest === null) return '-';
  const isWhole = Number.isInteger(earliest) && Number.isInteger(days ?? 0);
  const text = (some: number): string => (isWhole ? counted(some, 'day') : formatDuration(some * DAY_MS));
  if (days === null) return `${text(earliest)} or more`;
  return `${earliest < days ? `${isWhole ? formatCount(earliest) : text(earliest)} to ` : ''}${text(days)}`;
}
