import * as z from 'zod';
import { CERTAINTIES } from '../../assess/doubt.js';
import { byText } from '../../kernel/objects.js';
import { largest } from '../../kernel/statistics.js';
import { FAILURE_KINDS } from '../../memory/failure.js';
import { OUTCOMES } from '../../model/metrics.js';
import { DAY_MS } from '../../quantities/units.js';
import { isStale } from '../forecast-dates.js';

// Shards' results are read again to be merged, so these are schemas.

/** In the order in which an audit lists jobs. */
export const STATUSES = ['fails', 'at_risk', 'saves', 'unknown', 'fine'] as const;

const ending = { outcome: z.enum(OUTCOMES), failure: z.enum(FAILURE_KINDS).nullable() };
const value = z.union([z.string(), z.number(), z.boolean()]);

/** The shards of an earlier release lack it. */
const laterText = z.string().nullable().default(null);

export const runPointSchema = z.object({
  started: z.string().nullable(),
  ...ending,
  duration_ms: z.number(),
  input_bytes: z.number(),
  memory_spilled_bytes: z.number(),
  memory_gb_hours: z.number(),
  log: laterText,
  application_id: laterText,
});

const jobSchema = z.object({
  /** With a tag, as in `shop.py #3fa2`, where several jobs have the same name. */
  name: z.string(),
  /** The same in later audits. It is the job's address on the page. */
  id: laterText,
  status: z.enum(STATUSES),
  /** Why it has that status, in whole sentences. */
  verdict: z.string(),
  runs: z.number(),
  /** When its latest run that ended began, and that run's log and application. */
  last_run: laterText,
  last_log: laterText,
  application_id: laterText,
  /** The names of the tables that it reads. Empty without `--keep-names`. */
  tables: z.array(z.string()).default([]),
  /** Of the latest run that ended, or of the next as predicted where that is worse. */
  ...ending,
  /** Those that failed, or lost attempts for want of memory. Null in the shards of an earlier release. */
  failed_runs: z.number().nullable().default(null),
  /** The log of its latest recent failure that no later run shows to be cured. */
  failed_log: z.string().nullable().default(null),
  certainty: z.enum(CERTAINTIES),
  /** That of the changes in `conf` and `set`, on more data too. Null where there are none. */
  answer_certainty: z.enum(CERTAINTIES).nullable().default(null),
  /** What keeps the certainty from being high, and how to settle it. */
  doubt: z.string().nullable(),
  /** How many times the data can grow before it fails. Null where the model cannot tell. */
  headroom: z.number().nullable(),
  headroom_is_lower_bound: z.boolean(),
  /** The date up to which its runs are known. The days of a forecast count from it. */
  as_of: laterText,
  /** By the trend of its tables, or of a stream's state. */
  fails_in_days: z.number().nullable(),
  fails_earliest_in_days: z.number().nullable(),
  fails_date: laterText,
  fails_earliest_date: laterText,
  /** The same with the changes in `conf` and `set`. Null where there are none, or no failure is forecast. */
  answer_fails_earliest_in_days: z.number().nullable().default(null),
  /** Of all its runs together. */
  memory_gb_hours: z.number(),
  saved_gb_hours: z.number(),
  /** The same as `costOf` counts them. Null in the shards of an earlier release. */
  resource_cost: z.number().nullable().default(null),
  saved_resource_cost: z.number().nullable().default(null),
  /** The answer of `tune`. Empty where there is nothing to change, or none was found. */
  conf: z.record(z.string(), value),
  set: z.record(z.string(), z.union([z.string(), z.number()])),
  changes: z.array(
    z.object({ key: z.string(), before: value.nullable(), is_default: z.boolean(), after: value, reason: z.string() }),
  ),
  /** The answer's likely ranges, a larger saving that is not proven, or changes to the job where no setting will do. */
  advice: z.array(z.string()),
  /** The log that its model is made of. */
  log: z.string(),
  /** The other logs that its model is fitted to. */
  history_logs: z.array(z.string()).default([]),
  /** Its latest runs, the oldest first. */
  trend: z.array(runPointSchema),
});

export const auditSchema = z.object({
  jobs: z.array(jobSchema),
  skipped: z.array(z.object({ file: z.string(), reason: z.string() })),
  keep_names: z.boolean().default(false),
  shard: z.object({ index: z.int().min(1), count: z.int().min(1) }).optional(),
  /** What a shard is a part of. `logs` has a fingerprint of each log in the folder, those of other shards too. */
  source: z.object({ folder: z.string(), keep_names: z.boolean(), logs: z.array(z.string()) }).optional(),
});

export type JobStatus = (typeof STATUSES)[number];
export type RunPoint = z.output<typeof runPointSchema>;
export type AuditedJob = z.output<typeof jobSchema>;
/** What `audit --json` prints. */
export type Audit = z.output<typeof auditSchema>;
export type AuditSource = NonNullable<Audit['source']>;
export type Skipped = Audit['skipped'][number];

const asOfMs = (job: AuditedJob): number => Date.parse(job.as_of ?? '') || 0;

/** Sort keys, lower for a job that fails sooner. Memory failures come first, as an audit can help with those. */
function urgencyOf(job: AuditedJob): number[] {
  const { status, outcome, failure, headroom, fails_earliest_in_days: days } = job;
  if (status === 'fails') return [Number(failure === null), 0, 0];
  if (status !== 'at_risk') return [0, 0, 0];
  const failsMs = days === null ? Number.MAX_VALUE : asOfMs(job) + days * DAY_MS;
  return [Number(outcome === 'ok' && job.failed_log === null), failsMs, headroom ?? Number.MAX_VALUE];
}

/** A job that stopped running long before `newestMs` may be retired, and goes after those that still run. */
function worstFirst(a: AuditedJob, b: AuditedJob, newestMs: number): number {
  const theirs = urgencyOf(b);
  return (
    STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) ||
    Number(isStale(a.as_of, newestMs)) - Number(isStale(b.as_of, newestMs)) ||
    urgencyOf(a)
      .map((urgency, index) => urgency - theirs[index])
      .find(Boolean) ||
    Number(b.saved_resource_cost) - Number(a.saved_resource_cost) ||
    Number(b.resource_cost) - Number(a.resource_cost) ||
    // The shards of an earlier release have no cost.
    b.saved_gb_hours - a.saved_gb_hours ||
    b.memory_gb_hours - a.memory_gb_hours ||
    byText(a.name, b.name)
  );
}

/** The jobs that fail or soon will, and then those with the most to save. */
export function auditOf(jobs: AuditedJob[], skipped: Skipped[], keepNames: boolean): Audit {
  // The clock has no say, so that the same logs always give the same results.
  const newestMs = largest(jobs.map(asOfMs));
  return {
    jobs: jobs.toSorted((a, b) => worstFirst(a, b, newestMs)),
    skipped: skipped.toSorted((a, b) => byText(a.file, b.file)),
    keep_names: keepNames,
  };
}

export function statusCountsOf({ jobs }: Audit): Record<JobStatus, number> {
  const counts = { fails: 0, at_risk: 0, saves: 0, unknown: 0, fine: 0 };
  for (const { status } of jobs) counts[status]++;
  return counts;
}
