import type { AuditedJob } from '../../../analysis/audit/results.js';
import { CERTAINTIES } from '../../../assess/doubt.js';
import { costText, failsEarliestDateOf, headroomText, lastRunText, mayFailCell } from '../../../output/audit-words.js';
import { formatCount } from '../../../quantities/format.js';
import type { TableColumn } from '../parts/table.js';
import { certaintyOfStatus, JobStatusLabel, savedShareText } from './status.js';
import { Sparkline } from './trend.js';

type Column = TableColumn<AuditedJob>;

/** The length of the folder that all these paths start with. */
function sharedFolderLength(paths: string[]): number {
  let folder = paths[0] ?? '';
  do folder = folder.replace(/[^/\\]*[/\\]?$/, '');
  while (!paths.every((path) => path.startsWith(folder)));
  return folder.length;
}

const logOf = (job: AuditedJob): string => job.last_log ?? job.log;

/** `isOpen` and `onToggle` are about a job's details. */
export function nameColumn(
  jobs: AuditedJob[],
  nowMs: number,
  isOpen: (job: AuditedJob) => boolean,
  onToggle: (job: AuditedJob) => void,
): Column {
  const folderLength = sharedFolderLength(jobs.map(logOf));
  return {
    label: 'Job and its last log',
    kind: 'text',
    className: 'name',
    order: ({ name }) => name,
    cell: (job) => (
      <>
        <button type="button" class="job-name" aria-expanded={isOpen(job)} onClick={() => onToggle(job)}>
          {job.name}
        </button>
        <small class="muted" title={logOf(job)}>
          {logOf(job).slice(folderLength)}
        </small>
        <small class="narrow-only">
          <JobStatusLabel job={job} nowMs={nowMs} /> <span class="muted status">last run {lastRunText(job)}</span>
        </small>
      </>
    ),
  };
}

/** A window too narrow for all of them drops those of the class `wide`, and then `medium`. A job's details have them all. */
export function figureColumns(jobs: AuditedJob[], nowMs: number): Column[] {
  const ranks = new Map(jobs.map((job, rank) => [job, rank]));
  return [
    {
      label: 'Status',
      kind: 'text',
      className: 'medium',
      order: (job) => ranks.get(job),
      cell: (job) => <JobStatusLabel job={job} nowMs={nowMs} />,
    },
    {
      label: 'Last run',
      className: 'medium',
      isLargestFirst: true,
      order: (job) => job.last_run ?? undefined,
      cell: lastRunText,
    },
    {
      label: 'May fail',
      className: 'medium',
      order: (job) => failsEarliestDateOf(job) ?? undefined,
      cell: mayFailCell,
    },
    {
      label: 'Certainty',
      className: 'wide',
      order: (job) => CERTAINTIES.indexOf(certaintyOfStatus(job)),
      cell: certaintyOfStatus,
    },
    {
      label: 'Runs',
      className: 'wide',
      isLargestFirst: true,
      order: ({ runs }) => runs,
      cell: ({ runs }) => formatCount(runs),
    },
    { label: 'Input by date', className: 'wide', cell: ({ trend }) => <Sparkline runs={trend} figure="input_bytes" /> },
    { label: 'Headroom', className: 'wide', order: ({ headroom }) => headroom ?? undefined, cell: headroomText },
    {
      label: 'Cost',
      className: 'medium',
      isLargestFirst: true,
      order: (job) => job.resource_cost ?? undefined,
      cell: (job) => costText(job.resource_cost),
    },
    {
      label: 'To save',
      isLargestFirst: true,
      order: (job) => job.saved_resource_cost || undefined,
      cell: (job) => (
        <>
          {costText(job.saved_resource_cost)}
          <small class="muted">{savedShareText(job)}</small>
        </>
      ),
    },
  ];
}
