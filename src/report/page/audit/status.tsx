import type { VNode } from 'preact';
import type { AuditedJob, JobStatus } from '../../../analysis/audit/results.js';
import { isStale } from '../../../analysis/forecast-dates.js';
import type { Certainty } from '../../../assess/doubt.js';
import { STATUS_WORDS } from '../../../output/audit-words.js';
import { formatShare } from '../../../quantities/format.js';
import { StatusLabel, type Tone } from '../parts/basics.js';

export const TONES: Readonly<Record<JobStatus, Tone>> = {
  fails: 'bad',
  at_risk: 'warn',
  saves: 'good',
  unknown: 'warn',
  fine: 'plain',
};

/** A saving is as certain as the changes that make it. */
export function certaintyOfStatus({ status, certainty, answer_certainty: ofAnswer }: AuditedJob): Certainty {
  return status === 'saves' ? (ofAnswer ?? certainty) : certainty;
}

/** A saving that is in doubt never gets the sign of a sure one. */
export function toneOfJob(job: AuditedJob): Tone {
  return job.status === 'fails' || certaintyOfStatus(job) === 'high' ? TONES[job.status] : 'warn';
}

export function JobStatusLabel({ job, nowMs }: { job: AuditedJob; nowMs: number }): VNode {
  return (
    <>
      <StatusLabel tone={toneOfJob(job)}>{STATUS_WORDS[job.status]}</StatusLabel>{' '}
      {isStale(job.as_of, nowMs) && <span class="tag warn">stale</span>}
    </>
  );
}

export function savedShareText({ saved_resource_cost: saved, resource_cost: cost }: AuditedJob): string | undefined {
  return saved && cost ? formatShare(saved / cost) : undefined;
}

/** A verdict's first sentence says why the job has its status. */
export function splitVerdict({ verdict }: AuditedJob): [reason: string, rest: string] {
  const [reason, ...rest] = verdict.split(/(?<=\.) (?=[A-Z])/);
  return [reason, rest.join(' ')];
}
