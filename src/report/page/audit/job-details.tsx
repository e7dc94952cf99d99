import type { ComponentChildren, VNode } from 'preact';
import type { AuditedJob } from '../../../analysis/audit/results.js';
import { flagList } from '../../../analysis/findings/change.js';
import { isSoon } from '../../../analysis/forecast-dates.js';
import { TREND } from '../../../calibration/history.js';
import { formatMetric } from '../../../model/metrics.js';
import { costText, failsEarliestDateOf, gbHoursText, mayFailCell, staleJobText } from '../../../output/audit-words.js';
import { SOON_TEXT } from '../../../output/forecast-text.js';
import { beforeText } from '../../../output/setting-change-text.js';
import { dayCountOf } from '../../../quantities/dates.js';
import { counted } from '../../../quantities/format.js';
import { commandOfLog, commandParts } from '../../command.js';
import type { AuditPage } from '../../data.js';
import { packedScenario } from '../embedded.js';
import { Flags, Key, Notice, Prose } from '../parts/basics.js';
import { jobHash } from './address.js';
import { splitVerdict } from './status.js';
import { Trends } from './trend.js';

/** Set where a job has too few runs for a forecast. */
function noForecastClause({ trend, runs, status, fails_earliest_date: date }: AuditedJob): string | undefined {
  const days = dayCountOf(trend.map(({ started }) => started));
  if (date || status === 'fails' || trend.length < runs || days >= TREND.minDays) return undefined;
  return `none, with runs on ${counted(days, 'day')} of the ${TREND.minDays} that it takes`;
}

function headroomClause({ headroom, headroom_is_lower_bound: isLowerBound }: AuditedJob): string | undefined {
  if (headroom === null) return undefined;
  return `finishes on ${isLowerBound ? 'at least' : 'up to'} ${formatMetric('headroom', headroom)} times its data`;
}

function Facts({ job }: { job: AuditedJob }): VNode {
  const { last_log: lastLog, failed_log: failedLog, log } = job;
  const code = (text: string | null | false): ComponentChildren => text && <code>{text}</code>;
  const facts: [string, ComponentChildren][] = [
    ['Last run', job.last_run && `${job.last_run.slice(0, 16).replace('T', ' ')} UTC`],
    ['Application', code(job.application_id)],
    ['Log', code(lastLog)],
    ['Failed log', code(failedLog !== lastLog && failedLog)],
    ['Model from', code(log !== lastLog && log)],
    ['Tables', job.tables.join(', ')],
    ['May fail', failsEarliestDateOf(job) && mayFailCell(job)],
    ['Likely to fail', failsEarliestDateOf(job) && job.fails_date],
    ['Forecast', noForecastClause(job)],
    ['Headroom', headroomClause(job)],
    ['Certainty', job.certainty],
    [
      'Cost',
      `${costText(job.resource_cost)} for ${counted(job.runs, 'run')}, with ${gbHoursText(job.memory_gb_hours)} GB-hours`,
    ],
  ];
  return (
    <dl>
      {facts.flatMap(([label, value]) =>
        value
          ? [
              <dt key={label} class="muted">
                {label}
              </dt>,
              <dd key={`${label} value`}>{value}</dd>,
            ]
          : [],
      )}
    </dl>
  );
}

function Changes({ job }: { job: AuditedJob }): VNode | null {
  if (job.changes.length === 0) return null;
  return (
    <>
      <h3>
        What to change{' '}
        {isSoon(job.answer_fails_earliest_in_days) && <span class="tag warn">not safe for {SOON_TEXT}</span>}{' '}
        {job.answer_certainty === 'low' && <span class="tag warn">low certainty</span>}
      </h3>
      {job.changes.map((change) => (
        <p key={change.key}>
          <Key name={change.key} /> <span class="muted">{beforeText(change)} →</span>{' '}
          <strong>{String(change.after)}</strong>
          <br />
          <span class="muted">{change.reason}</span>
        </p>
      ))}
      <Flags lines={flagList(job)} />
    </>
  );
}

function ReportLinks({ page, job }: { page: AuditPage; job: AuditedJob }): VNode {
  if (!packedScenario(page.jobs.indexOf(job)))
    return (
      <Flags lines={[`${commandParts(commandOfLog(job.log, job.history_logs, page.keepsNames)).join(' ')} --open`]} />
    );
  return (
    <p class="ways screen-only">
      <a href={jobHash(job)}>Open its report →</a>
      {job.changes.length > 0 && <a href={jobHash(job, true)}>Open it with the changes →</a>}
    </p>
  );
}

export function JobDetails({ page, job, nowMs }: { page: AuditPage; job: AuditedJob; nowMs: number }): VNode {
  const [reason, rest] = splitVerdict(job);
  const notices = [staleJobText(job, nowMs), job.doubt].flatMap((text) => text ?? []);
  return (
    <section class="job" aria-label={job.name}>
      <div>
        <p>
          <strong>
            <Prose text={reason} />
          </strong>{' '}
          <Prose text={rest} />
        </p>
        {notices.map((text) => (
          <Notice key={text}>
            <Prose text={text} />
          </Notice>
        ))}
        <Changes job={job} />
        <ReportLinks page={page} job={job} />
        {job.advice
          .filter((text) => !job.verdict.includes(text))
          .map((text) => (
            <p key={text} class="muted">
              <Prose text={text} />
            </p>
          ))}
      </div>
      <div>
        <Facts job={job} />
        <Trends runs={job.trend} />
      </div>
    </section>
  );
}
