import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { AuditedJob, JobStatus, Skipped } from '../../../analysis/audit/results.js';
import { flagList, shellWord } from '../../../analysis/findings/change.js';
import type { Certainty } from '../../../assess/doubt.js';
import { CERTAINTIES } from '../../../assess/doubt.js';
import { formatMetric } from '../../../model/metrics.js';
import {
  AUDIT_LEGEND,
  costText,
  failsInText,
  gbHoursText,
  headroomText,
  STATUS_WORDS,
} from '../../../output/audit-words.js';
import { beforeText } from '../../../output/setting-change-text.js';
import { CERTAINTY_REMARKS } from '../../../output/verdict.js';
import { counted, formatCount } from '../../../quantities/format.js';
import type { AuditPage, PagePoint } from '../../data.js';
import { packedScenario } from '../embedded.js';
import { Flags, Headline, Key, Notice, PageSection, Prose, StatusLabel, type Tone } from '../parts/basics.js';
import { Table, type TableColumn } from '../parts/table.js';
import { barColumn } from '../sweep/columns.js';
import { Sparkline, Trends } from './trend.js';

const FIRST = { cards: 5, rows: 50, skipped: 10 };
const TONES: Readonly<Record<JobStatus, Tone>> = {
  fails: 'bad',
  at_risk: 'warn',
  saves: 'good',
  unknown: 'warn',
  fine: 'plain',
};

/** The job's run that the address names, under today's settings or with its changes. */
export function auditPoint({ jobs }: AuditPage, hash: string): Pick<PagePoint, 'scenario' | 'overrides'> | undefined {
  const [, rank, changed] = /^#job-(\d+)(-changed)?$/.exec(hash) ?? [];
  const job = jobs[Number(rank)];
  return job && { scenario: Number(rank), overrides: changed ? { conf: job.conf, set: job.set } : {} };
}

/** A saving is as certain as the changes that make it. */
function certaintyOfStatus({ status, certainty, answer_certainty: ofAnswer }: AuditedJob): Certainty {
  return status === 'saves' ? (ofAnswer ?? certainty) : certainty;
}

/** A saving that is in doubt never gets the sign of a sure one. */
function toneOfJob(job: AuditedJob): Tone {
  return job.status === 'fails' || certaintyOfStatus(job) === 'high' ? TONES[job.status] : 'warn';
}

function JobStatusLabel(job: AuditedJob): VNode {
  const doubt = ['saves', 'fine'].includes(job.status) ? CERTAINTY_REMARKS[certaintyOfStatus(job)] : '';
  return <StatusLabel tone={toneOfJob(job)}>{`${STATUS_WORDS[job.status]}${doubt}`}</StatusLabel>;
}

function factsText(job: AuditedJob): string {
  const { runs, certainty, headroom, headroom_is_lower_bound: isLowerBound } = job;
  const limit = headroom !== null && `${isLowerBound ? 'at least' : 'up to'} ${formatMetric('headroom', headroom)}`;
  return [
    `The folder has ${counted(runs, 'run')} of it, and the certainty is ${certainty}.`,
    limit && `It is predicted to finish on ${limit} times its data.`,
    job.fails_earliest_in_days !== null && `By the trend of its data, it is predicted to fail in ${failsInText(job)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function JobDetails({ job, rank }: { job: AuditedJob; rank: number }): VNode {
  const { verdict, doubt, changes, advice, trend, log } = job;
  return (
    <div class="job">
      <p>{verdict}</p>
      {doubt && (
        <Notice>
          <Prose text={doubt} />
        </Notice>
      )}
      {changes.map((change) => (
        <p key={change.key}>
          <Key name={change.key} /> <span class="muted">{beforeText(change)} →</span>{' '}
          <strong>{String(change.after)}</strong>
          <br />
          <span class="muted">{change.reason}</span>
        </p>
      ))}
      {changes.length > 0 && <Flags lines={flagList(job)} />}
      {advice.map((text) => (
        <p key={text} class="muted">
          <Prose text={text} />
        </p>
      ))}
      <Trends runs={trend} />
      {packedScenario(rank) ? (
        <p class="ways screen-only">
          <a href={`#job-${rank}`}>Open its report →</a>
          {changes.length > 0 && <a href={`#job-${rank}-changed`}>Open it with the changes →</a>}
        </p>
      ) : (
        <Flags lines={[`spillway run ${shellWord(log.replace(/^-/, './-'))} --open`]} />
      )}
    </div>
  );
}

const FAILS_IN_COLUMN: TableColumn<AuditedJob> = {
  label: 'Fails in',
  order: (job) => job.fails_earliest_in_days ?? undefined,
  cell: failsInText,
};

function columnsFor(jobs: AuditedJob[]): TableColumn<AuditedJob>[] {
  const ranks = new Map(jobs.map((job, rank) => [job, rank]));
  return [
    {
      label: 'Job',
      kind: 'text',
      cell: (job) => (
        <details key={job.name}>
          <summary>{job.name}</summary>
          <JobDetails job={job} rank={ranks.get(job) ?? 0} />
        </details>
      ),
    },
    { label: 'Status', kind: 'text', order: (job) => ranks.get(job), cell: (job) => <JobStatusLabel {...job} /> },
    {
      label: 'Certainty',
      kind: 'text',
      order: ({ certainty }) => CERTAINTIES.indexOf(certainty),
      cell: ({ certainty }) => certainty,
    },
    { label: 'Runs', isLargestFirst: true, order: ({ runs }) => runs, cell: ({ runs }) => formatCount(runs) },
    { label: 'Input by run', cell: ({ trend }) => <Sparkline runs={trend} figure="input_bytes" /> },
    { label: 'Headroom', order: ({ headroom }) => headroom ?? undefined, cell: headroomText },
    ...(jobs.some((job) => job.fails_earliest_in_days !== null) ? [FAILS_IN_COLUMN] : []),
    {
      label: 'GB-hours',
      isLargestFirst: true,
      order: (job) => job.memory_gb_hours,
      cell: (job) => gbHoursText(job.memory_gb_hours),
    },
    { ...barColumn('Cost', jobs, (job) => job.resource_cost ?? undefined, costText), isLargestFirst: true },
    { ...barColumn('To save', jobs, (job) => job.saved_resource_cost || undefined, costText), isLargestFirst: true },
  ];
}

const SKIPPED_COLUMNS: TableColumn<Skipped>[] = [
  { label: 'File', kind: 'text', cell: ({ file }) => <code>{file}</code> },
  { label: 'Why', kind: 'text', cell: ({ reason }) => reason },
];

function partHint(shown: number, total: number, file: string): string {
  return shown < total
    ? ` These are the first ${formatCount(shown)} of ${formatCount(total)}, and ${file} has all.`
    : '';
}

export function AuditView({ page }: { page: AuditPage }): VNode {
  const { verdict, jobs, jobCount, skipped, skippedCount } = page;
  const [sought, setSought] = useState('');
  const columns = useMemo(() => columnsFor(jobs), [jobs]);
  const found = useMemo(
    () => jobs.filter(({ name }) => name.toLowerCase().includes(sought.trim().toLowerCase())),
    [sought],
  );
  const worst = jobs.filter(({ status }) => status !== 'fine').slice(0, FIRST.cards);
  const tones = jobs.map(toneOfJob);
  return (
    <main class="overview">
      <div class="verdict">
        <p class="eyebrow">First come the jobs that fail or soon may, and then those with the most to save</p>
        <Headline tone={tones.find((tone) => tone === 'bad' || tone === 'warn') ?? 'good'} text={verdict} />
      </div>
      {worst.map((job, rank) => (
        <PageSection key={job.name} title={job.name} hint={factsText(job)} tools={<JobStatusLabel {...job} />}>
          <JobDetails job={job} rank={rank} />
        </PageSection>
      ))}
      <PageSection
        title="All jobs"
        hint={`${AUDIT_LEGEND} Click a name for its changes and its report.${partHint(jobs.length, jobCount, 'audit.csv')}`}
        tools={
          <input
            type="text"
            class="screen-only"
            aria-label="Find a job"
            placeholder="Find a job"
            onInput={({ currentTarget }) => setSought(currentTarget.value)}
          />
        }
      >
        <Table rows={found} columns={columns} first={FIRST.rows} />
        {found.length === 0 && <p role="status">No job's name contains that text.</p>}
      </PageSection>
      {skipped.length > 0 && (
        <PageSection
          title="Skipped files"
          hint={`These files are not counted in anything above.${partHint(skipped.length, skippedCount, 'audit.json')}`}
        >
          <Table rows={skipped} columns={SKIPPED_COLUMNS} first={FIRST.skipped} />
        </PageSection>
      )}
    </main>
  );
}
