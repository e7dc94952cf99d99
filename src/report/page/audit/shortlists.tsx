import type { VNode } from 'preact';
import type { AuditedJob, JobStatus } from '../../../analysis/audit/results.js';
import { isStale } from '../../../analysis/forecast-dates.js';
import { costText, failsEarliestDateOf, lastRunText } from '../../../output/audit-words.js';
import { CERTAINTY_REMARKS } from '../../../output/verdict.js';
import { daysSince } from '../../../quantities/dates.js';
import { commaList, counted, formatCount } from '../../../quantities/format.js';
import type { AuditPage } from '../../data.js';
import { Sign } from '../parts/basics.js';
import { certaintyOfStatus, savedShareText, splitVerdict, TONES } from './status.js';

/** So many jobs of each list fit on the first screen of a laptop. */
const MAX_JOBS = 6;
const MAX_CHANGES = 2;

interface Shortlist {
  status: JobStatus;
  title: string;
  empty: string;
  /** Beside a job's name. */
  figure(job: AuditedJob, nowMs: number): string | undefined;
  /** Under it. */
  summary(job: AuditedJob): string;
}

const reasonOf = (job: AuditedJob): string => splitVerdict(job)[0].replace(` (${job.failure})`, '');

function timeLeftText(job: AuditedJob, nowMs: number): string | undefined {
  const date = failsEarliestDateOf(job);
  if (date === null) return undefined;
  const days = -daysSince(date, nowMs);
  return days > 0 ? `may fail in ${counted(days, 'day')}` : 'may fail now';
}

function savingText(job: AuditedJob): string {
  const changes = job.changes.map(({ key, after }) => `${key.replace(/^spark\./, '')}=${after}`);
  const saving = `${costText(job.saved_resource_cost)} of ${costText(job.resource_cost)}`;
  return `${commaList(changes, MAX_CHANGES)} would save ${saving}${CERTAINTY_REMARKS[certaintyOfStatus(job)]}.`;
}

const SHORTLISTS: readonly Shortlist[] = [
  {
    status: 'fails',
    title: 'Failing',
    empty: 'No job is known to fail.',
    figure: (job) => `last run ${lastRunText(job)}`,
    summary: reasonOf,
  },
  {
    status: 'at_risk',
    title: 'At risk',
    empty: 'No job is known to be at risk.',
    figure: timeLeftText,
    summary: reasonOf,
  },
  {
    status: 'saves',
    title: 'Best savings',
    empty: 'No saving was found that is safe.',
    figure: (job) => (job.resource_cost === null ? undefined : `${savedShareText(job)} less`),
    summary: savingText,
  },
];

interface ShortlistsProps {
  page: AuditPage;
  nowMs: number;
  onJob(job: AuditedJob): void;
  onStatus(status: JobStatus): void;
}

function ShortlistCard({ list, page, nowMs, onJob, onStatus }: ShortlistsProps & { list: Shortlist }): VNode {
  const { status, title, empty, figure, summary } = list;
  const jobs = page.jobs.filter((job) => job.status === status).slice(0, MAX_JOBS);
  const count = page.jobCounts[status];
  return (
    <section class={`card shortlist ${count > 0 ? TONES[status] : ''}`} aria-label={title}>
      <h2>
        <Sign tone={count > 0 ? TONES[status] : 'plain'} /> {title} <span class="muted">{formatCount(count)}</span>
      </h2>
      <ul>
        {jobs.map((job) => (
          <li key={job.name}>
            <button type="button" class="job-name" title={job.name} onClick={() => onJob(job)}>
              {job.name}
            </button>
            {isStale(job.as_of, nowMs) ? (
              <span class="tag warn">stale: last run {lastRunText(job)}</span>
            ) : (
              <span class="figure">{figure(job, nowMs)}</span>
            )}
            <p class="muted reason">{summary(job)}</p>
          </li>
        ))}
      </ul>
      {count === 0 && <p class="muted">{empty}</p>}
      {count > jobs.length && (
        <button type="button" onClick={() => onStatus(status)}>
          and {formatCount(count - jobs.length)} more
        </button>
      )}
    </section>
  );
}

/** The answer at a glance: the jobs that fail, those at risk, and those with the most to save. */
export function Shortlists(props: ShortlistsProps): VNode {
  return (
    <div class="shortlists">
      {SHORTLISTS.map((list) => (
        <ShortlistCard key={list.status} list={list} {...props} />
      ))}
    </div>
  );
}
