import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { AuditedJob, JobStatus } from '../../../analysis/audit/results.js';
import { AUDIT_LEGEND, STATUS_WORDS } from '../../../output/audit-words.js';
import { capitalized, formatCount } from '../../../quantities/format.js';
import type { AuditPage } from '../../data.js';
import { PageSection, Prose } from '../parts/basics.js';
import { Table } from '../parts/table.js';
import { figureColumns, nameColumn } from './job-columns.js';
import { JobDetails } from './job-details.js';
import { matches, notFoundText, searchTextOf } from './search.js';

const FIRST_ROWS = 50;

/** Which jobs the table lists, and which of them show their details. */
export interface Listing {
  sought: string;
  status: JobStatus | undefined;
  open: AuditedJob[];
}

interface JobTableProps {
  page: AuditPage;
  nowMs: number;
  hint: string | undefined;
  listing: Listing;
  onChange(change: Partial<Listing>): void;
}

function Filters({ page, listing, onChange }: JobTableProps): VNode {
  const counts = Object.entries(page.jobCounts).filter(([, count]) => count > 0) as [JobStatus, number][];
  const choice = (status: JobStatus | undefined, label: string): VNode => (
    <button key={label} type="button" aria-pressed={listing.status === status} onClick={() => onChange({ status })}>
      {label}
    </button>
  );
  return (
    <div class="filters screen-only">
      {choice(undefined, 'All')}
      {counts.map(([status, count]) => choice(status, `${capitalized(STATUS_WORDS[status])} ${formatCount(count)}`))}
      <input
        type="text"
        aria-label="Find a job"
        placeholder={`Find by name, log${page.keepsNames ? ', table' : ''} or application id`}
        value={listing.sought}
        onInput={({ currentTarget }) => onChange({ sought: currentTarget.value })}
      />
    </div>
  );
}

export function JobTable(props: JobTableProps): VNode {
  const { page, nowMs, hint, listing, onChange } = props;
  const { jobs } = page;
  const { sought, status, open } = listing;
  const texts = useMemo(() => jobs.map(searchTextOf), [jobs]);
  const found = useMemo(
    () => jobs.filter((job, rank) => job.status === (status ?? job.status) && matches(texts[rank], sought)),
    [texts, status, sought],
  );
  const isOpen = (job: AuditedJob): boolean => open.includes(job);
  const toggle = (job: AuditedJob): void =>
    onChange({ open: isOpen(job) ? open.filter((other) => other !== job) : [...open, job] });
  const columns = useMemo(() => [nameColumn(jobs, nowMs, isOpen, toggle), ...figureColumns(jobs, nowMs)], [jobs, open]);
  return (
    <PageSection title="All jobs" hint={hint} tools={<Filters {...props} />}>
      <Table
        rows={found}
        columns={columns}
        first={FIRST_ROWS}
        keyOf={({ name }) => name}
        detailsOf={(job) => (isOpen(job) ? <JobDetails page={page} job={job} nowMs={nowMs} /> : undefined)}
      />
      {found.length === 0 && (
        <p role="status">
          <Prose text={notFoundText(page)} />
        </p>
      )}
      <p class="muted footnote">{AUDIT_LEGEND}</p>
    </PageSection>
  );
}
