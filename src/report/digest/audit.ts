import { type Audit, type AuditedJob, statusCountsOf } from '../../analysis/audit/results.js';
import { largest, sum } from '../../kernel/statistics.js';
import { auditVerdict } from '../../output/audit-text.js';
import type { AuditPage } from '../data.js';

/** These keep the page one that mail takes. `logs` and `trendRuns` are those of all jobs together. */
const MAX = { jobs: 2000, logs: 60_000, trendRuns: 12_000, skipped: 500 };

function jobsThatFit(jobs: AuditedJob[]): AuditedJob[] {
  let logs = 0;
  return jobs.slice(0, MAX.jobs).filter((job) => {
    logs += job.history_logs.length;
    return logs <= MAX.logs;
  });
}

/** The longest trends lose their oldest runs. */
function withTrendsThatFit(jobs: AuditedJob[]): AuditedJob[] {
  const lengths = jobs.map(({ trend }) => trend.length);
  let longest = largest(lengths);
  while (sum(lengths.map((length) => Math.min(length, longest))) > MAX.trendRuns) longest--;
  return jobs.map((job) => ({ ...job, trend: job.trend.slice(-longest) }));
}

export function digestAudit(audit: Audit): AuditPage {
  const { jobs, skipped } = audit;
  return {
    kind: 'audit',
    title: 'Jobs',
    verdict: auditVerdict(audit),
    keepsNames: audit.keep_names,
    jobs: withTrendsThatFit(jobsThatFit(jobs)),
    jobCounts: statusCountsOf(audit),
    skipped: skipped.slice(0, MAX.skipped),
    skippedCount: skipped.length,
  };
}
