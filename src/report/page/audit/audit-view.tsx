import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Skipped } from '../../../analysis/audit/results.js';
import { isStale } from '../../../analysis/forecast-dates.js';
import { sum } from '../../../kernel/statistics.js';
import { staleJobsText } from '../../../output/audit-words.js';
import { formatCount } from '../../../quantities/format.js';
import type { AuditPage } from '../../data.js';
import { Headline, Notice, PageSection } from '../parts/basics.js';
import { Table, type TableColumn } from '../parts/table.js';
import { useHash } from '../use-hash.js';
import { isOfMissingJob } from './address.js';
import { JobTable, type Listing } from './job-table.js';
import { Shortlists } from './shortlists.js';
import { toneOfJob } from './status.js';

const FIRST_SKIPPED = 10;
const WHOLE_LISTING: Listing = { sought: '', status: undefined, open: [] };

const SKIPPED_COLUMNS: TableColumn<Skipped>[] = [
  { label: 'File', kind: 'text', cell: ({ file }) => <code>{file}</code> },
  { label: 'Why', kind: 'text', cell: ({ reason }) => reason },
];

function partHint(shown: number, total: number, file: string): string | undefined {
  return shown < total
    ? `These are the first ${formatCount(shown)} of ${formatCount(total)}, and ${file} has all.`
    : undefined;
}

export function AuditView({ page }: { page: AuditPage }): VNode {
  const { verdict, jobs, jobCounts, skipped, skippedCount } = page;
  // A page is kept and passed on, so what is stale goes by the day on which it is opened.
  const [nowMs] = useState(Date.now);
  const hash = useHash();
  const [listing, setListing] = useState(WHOLE_LISTING);
  /** What to move to, once the table has it. */
  const destination = useRef<string>(undefined);
  const goTo = (selector: string, change: Partial<Listing>): void => {
    destination.current = selector;
    setListing({ ...WHOLE_LISTING, ...change });
  };
  useLayoutEffect(() => {
    const target = destination.current && document.querySelector<HTMLElement>(destination.current);
    destination.current = undefined;
    if (!target) return;
    target.focus();
    target.scrollIntoView();
  }, [listing]);
  // Where only some are stale, each has its tag.
  const stale = jobs.every((job) => isStale(job.as_of, nowMs)) && staleJobsText(jobs, nowMs);
  const tone = jobs.map(toneOfJob).find((one) => one === 'bad' || one === 'warn') ?? (stale ? 'warn' : 'good');
  return (
    <main class="overview audit">
      <div class="verdict">
        <Headline tone={tone} text={verdict} />
      </div>
      {isOfMissingJob(page, hash) && (
        <Notice>This audit has no job at that address. Look for it by its name, under All jobs.</Notice>
      )}
      {stale && <Notice>{stale}</Notice>}
      <Shortlists
        page={page}
        nowMs={nowMs}
        onJob={(job) => goTo('.job-name[aria-expanded="true"]', { open: [job] })}
        onStatus={(status) => goTo('.filters [aria-pressed="true"]', { status })}
      />
      <JobTable
        page={page}
        nowMs={nowMs}
        hint={partHint(jobs.length, sum(Object.values(jobCounts)), 'audit.csv')}
        listing={listing}
        onChange={(change) => setListing((old) => ({ ...old, ...change }))}
      />
      {skipped.length > 0 && (
        <PageSection
          title="Skipped files"
          hint={`These files are not counted in anything above. ${partHint(skipped.length, skippedCount, 'audit.json') ?? ''}`}
        >
          <Table rows={skipped} columns={SKIPPED_COLUMNS} first={FIRST_SKIPPED} />
        </PageSection>
      )}
    </main>
  );
}
