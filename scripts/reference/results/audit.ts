import type { Audit, AuditedJob, JobStatus, RunPoint } from '../../../src/analysis/audit/results.js';
import { OUTLOOK } from '../../../src/calibration/audit.js';
import { FORECAST } from '../../../src/calibration/check.js';
import { AUDIT_CSV } from '../../../src/output/audit-text.js';
import { fieldsOf, fieldTable, meaningTable, type Slots } from '../markdown.js';
import { headerOf } from './csv.js';

export function auditSlots(): Slots {
  const status = 'One of the statuses below, and why.';
  const ending = 'Those of the latest run that ended, or of the next as predicted where that is worse.';
  const doubt = 'The certainty of its next run, and what to do about it.';
  const headroom = `How many times the data can grow, searched up to ${OUTLOOK.maxHeadroom.searched}. It is null where the certainty is \`none\`.`;
  const days = 'The days from `as_of` until it fails, and that date, or null. Plan by the earliest.';
  const lastRun = 'Of its latest run that ended: when it began, its log, and the id of its application.';
  const cost = 'What all its runs took.';
  const saved = 'The part of that which the changes save.';
  const answer = 'The answer of [`tune`](#tune). They are empty where there is none.';
  return {
    audit: fieldsOf<Audit>({
      jobs: 'in the order of their statuses',
      skipped: 'each with a `file` and a `reason`',
      keep_names: '',
      shard: '',
      source: 'both only in a shard, for `--merge`',
    }),
    auditedJob: fieldTable<AuditedJob>({
      name: "The job's name. Where several jobs share it, each has a tag, as in `shop.py #3fa2`.",
      id: "Its name and tag, which later logs do not change. `report.html#job-ID` opens the job. The tag comes from the outline of its first run's plan, or from that run's time where an earlier namesake has the same outline.",
      last_run: lastRun,
      last_log: lastRun,
      application_id: lastRun,
      tables: 'The names of the tables that it reads. It is empty without `--keep-names`.',
      as_of: `The date up to which its runs are known. The terminal, \`audit.md\` and the page call a job stale ${FORECAST.staleDays} days after that.`,
      runs: 'The number of its logs.',
      log: 'The log that its model is made of.',
      history_logs: 'The other logs that its model is fitted to.',
      status,
      verdict: status,
      outcome: ending,
      failure: ending,
      failed_runs: 'How many of its runs failed, or lost attempts for want of memory.',
      failed_log: 'The latest of those that is not shown to be cured, or null.',
      certainty: doubt,
      doubt,
      answer_certainty: 'The certainty of the changes, or null.',
      headroom,
      headroom_is_lower_bound: headroom,
      fails_in_days: days,
      fails_earliest_in_days: days,
      fails_date: days,
      fails_earliest_date: days,
      answer_fails_earliest_in_days: 'The earliest day of a failure with the changes, or null.',
      resource_cost: cost,
      memory_gb_hours: cost,
      saved_resource_cost: saved,
      saved_gb_hours: saved,
      conf: answer,
      set: answer,
      changes: answer,
      advice: "The answer's ranges, an unproven saving, or changes to the code.",
      trend: `Its latest runs, each with ${fieldsOf<RunPoint>({ started: '', log: '', application_id: '', outcome: '', failure: '', duration_ms: '', input_bytes: '', memory_spilled_bytes: '', memory_gb_hours: '' })}.`,
    }),
    auditStatuses: meaningTable<JobStatus>(['`status`', 'Meaning'], {
      fails: 'Its latest run failed, or its next is predicted to.',
      at_risk: `A past failure is not shown to be cured, or its next run loses attempts. Or it could fail within ${FORECAST.soonDays} days, on a little more data, or at an unknown's bound.`,
      saves: '`tune` found cheaper settings.',
      unknown: 'Its certainty is `none`.',
      fine: 'None of these holds.',
    }),
    auditCsv: headerOf(AUDIT_CSV.columns),
  };
}
