import type { AuditedJob } from '../../../analysis/audit/results.js';
import type { AuditPage, PagePoint } from '../../data.js';

const PREFIX = '#job-';
const CHANGED = '/changed';

/** The same in every audit that has the job. */
export function jobHash({ id, name }: AuditedJob, isChanged = false): string {
  // Unlike `encodeURIComponent`, this takes a name that was cut in the middle of a character.
  const encoded = String(new URLSearchParams({ '': id ?? name })).slice(1);
  return `${PREFIX}${encoded}${isChanged ? CHANGED : ''}`;
}

/** The job's run that the address names, under today's settings or with its changes. */
export function auditPoint({ jobs }: AuditPage, hash: string): Pick<PagePoint, 'scenario' | 'overrides'> | undefined {
  const isChanged = hash.endsWith(CHANGED);
  const scenario = jobs.findIndex((job) => jobHash(job, isChanged) === hash);
  const job = jobs[scenario];
  return job && { scenario, overrides: isChanged ? { conf: job.conf, set: job.set } : {} };
}

/** Whether the address is that of a job which only another audit has. */
export function isOfMissingJob(page: AuditPage, hash: string): boolean {
  return hash.startsWith(PREFIX) && !auditPoint(page, hash);
}
