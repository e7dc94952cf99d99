import type { AuditedJob } from '../../../analysis/audit/results.js';
import type { AuditPage } from '../../data.js';

/** All that a job can be found by, in lower case. */
export function searchTextOf(job: AuditedJob): string {
  const ofRuns = job.trend.flatMap((run) => [run.log, run.application_id]);
  const logs = [job.log, job.last_log, job.failed_log, ...job.history_logs];
  return [job.name, job.id, job.application_id, ...job.tables, ...logs, ...ofRuns].join('\n').toLowerCase();
}

/** Each word has to be found. */
export function matches(text: string, sought: string): boolean {
  return sought
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Says what the search cannot find. */
export function notFoundText({ jobs, keepsNames }: AuditPage): string {
  return [
    'No job matches that.',
    !keepsNames && 'To find a job by its tables, run the audit with `--keep-names`.',
    jobs.some(({ runs, trend }) => runs > trend.length) &&
      'Of a job with many runs, this page knows only the latest logs.',
  ]
    .filter(Boolean)
    .join(' ');
}
