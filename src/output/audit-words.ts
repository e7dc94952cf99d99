/** What an audit's text and its page both say. The page loads this, so it takes only types from the schemas. */

import type { AuditedJob, JobStatus } from '../analysis/audit/results.js';
import { STANDARD_PRICES } from '../analysis/cost.js';
import { isStale } from '../analysis/forecast-dates.js';
import { FORECAST } from '../calibration/check.js';
import { TREND } from '../calibration/history.js';
import { formatMetric } from '../model/metrics.js';
import { dateOf } from '../quantities/dates.js';
import { counted, firstFew, formatCost, inWords } from '../quantities/format.js';
import { costNote } from './cost-text.js';
import { staleText } from './forecast-text.js';

const MAX_STALE_NAMES = 3;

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
export const AUDIT_LEGEND = `"May fail" is the earliest date on which growth could fail a job, where it has runs on ${TREND.minDays} days or more. Headroom is how many times its data can grow before it is predicted to fail. The cost is that of all its runs, and the saving is an estimate. ${costNote(STANDARD_PRICES)}`;

export const lastRunText = ({ last_run: started }: AuditedJob): string => (started ? dateOf(started) : '-');

/** The earliest date on which growth could fail it. A job that fails already has none. */
export function failsEarliestDateOf(job: AuditedJob): string | null {
  return job.status === 'fails' ? null : job.fails_earliest_date;
}

export function mayFailCell(job: AuditedJob): string {
  const date = failsEarliestDateOf(job);
  return date && job.fails_earliest_in_days === 0 ? 'next run' : (date ?? '-');
}

/** Set where the job's runs are too old to go by, at the time when this is read. */
export function staleJobText(job: AuditedJob, nowMs: number): string | undefined {
  const { as_of: date } = job;
  if (date === null || !isStale(date, nowMs)) return undefined;
  return failsEarliestDateOf(job)
    ? staleText(date)
    : `This is stale: it goes by runs up to ${date}. The job may have changed since, or run no more.`;
}

export function staleJobsText(jobs: AuditedJob[], nowMs: number): string | undefined {
  const names = jobs.filter((job) => isStale(job.as_of, nowMs)).map(({ name }) => name);
  if (names.length === 0) return undefined;
  const age = `in the last ${counted(FORECAST.staleDays, 'day')}`;
  if (names.length === jobs.length) return `This audit is stale: it knows of no run ${age}.`;
  return `The results of ${inWords(firstFew(names, MAX_STALE_NAMES))} are stale, with no run ${age}.`;
}
