import { type Audit, type AuditedJob, statusCountsOf } from '../analysis/audit/results.js';
import { flagList } from '../analysis/findings/change.js';
import { sum } from '../kernel/statistics.js';
import { counted, formatCount, formatShare } from '../quantities/format.js';
import {
  AUDIT_LEGEND,
  costText,
  headroomText,
  lastRunText,
  mayFailCell,
  STATUS_WORDS,
  staleJobsText,
  staleJobText,
} from './audit-words.js';
import type { CsvTable } from './csv.js';
import { markdownComment, markdownTable, markdownText } from './markdown.js';
import { paragraphs, printable, type Style, shortened, table, wrap } from './text.js';

/** How many jobs a terminal and a comment show, and of how many they give the reasons. The files have all. */
const SHOWN = { rows: 40, details: 10, skipped: 10, nameWidth: 32 };

const settingsText = ({ changes }: AuditedJob): string => changes.map(({ key, after }) => `${key}=${after}`).join(' ');

export function auditVerdict(audit: Audit): string {
  const { jobs, skipped, shard } = audit;
  const { fails, at_risk: atRisk, saves, unknown } = statusCountsOf(audit);
  const verb = (count: number, one: string, many: string): string =>
    count === 0 ? `none ${one}` : `${formatCount(count)} ${count === 1 ? one : many}`;
  const [saved, all] = (['saved_resource_cost', 'resource_cost'] as const).map((name) =>
    sum(jobs.map((job) => job[name] ?? 0)),
  );
  const of = `Of ${counted(jobs.length, 'job')} in ${counted(sum(jobs.map(({ runs }) => runs)), 'log')}`;
  return [
    `${of}, ${verb(fails, 'fails', 'fail')}, ${verb(atRisk, 'is', 'are')} at risk, and ${verb(saves, 'can', 'can')} cost less.`,
    saved > 0 &&
      `The changes would have saved an estimated ${formatShare(saved / all)} of the cost: ${costText(saved)} of ${costText(all)}.`,
    unknown > 0 && `For ${counted(unknown, 'job')}, Spillway cannot tell what the next run will do.`,
    skipped.length > 0 && `${verb(skipped.length, 'file was', 'files were')} skipped.`,
    shard && `This is shard ${shard.index} of ${shard.count}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Names often differ only at their ends, where the tag is too. */
function shortName({ name }: AuditedJob): string {
  const characters = [...name];
  if (characters.length <= SHOWN.nameWidth) return name;
  const half = SHOWN.nameWidth / 2;
  return shortened(name, half) + characters.slice(-half).join('');
}

type Column = [heading: string, cell: (job: AuditedJob) => string];

const COLUMNS: readonly Column[] = [
  ['job', shortName],
  ['status', ({ status }) => STATUS_WORDS[status]],
  ['last run', lastRunText],
  ['may fail', mayFailCell],
  ['certainty', ({ certainty }) => certainty],
  ['headroom', headroomText],
  ['cost', (job) => costText(job.resource_cost)],
  ['to save', (job) => costText(job.saved_resource_cost)],
];
const ALIGN = 'lllll';

function rowsOf({ jobs }: Audit): string[][] {
  const cells = jobs.slice(0, SHOWN.rows).map((job) => COLUMNS.map(([, cell]) => cell(job)));
  return [COLUMNS.map(([heading]) => heading), ...cells];
}

/** Where to look for more. */
function logTexts({ runs, log, last_log: lastLog, failed_log: failedLog }: AuditedJob): string[] {
  return [
    ...(lastLog ? [`${runs > 1 ? `The last of its ${formatCount(runs)} runs` : 'Its only run'} is in ${lastLog}`] : []),
    ...(log === lastLog ? [] : [`Its model is made from ${log}`]),
    ...(failedLog && failedLog !== log && failedLog !== lastLog ? [`The failure is in ${failedLog}`] : []),
  ];
}

const titleOf = ({ name, status }: AuditedJob): string => `${name}: ${STATUS_WORDS[status]}`;

const detailed = ({ jobs }: Audit): AuditedJob[] =>
  jobs.filter(({ status }) => status !== 'fine').slice(0, SHOWN.details);

function restOf(count: number, shown: number, noun: string, where: string): string[] {
  return count > shown ? [`${counted(count - shown, `more ${noun}`)} can be found in ${where}.`] : [];
}

const skippedTexts = ({ skipped }: Audit): string[] => [
  ...skipped.slice(0, SHOWN.skipped).map(({ file, reason }) => `${file}: ${reason}`),
  ...restOf(skipped.length, SHOWN.skipped, 'file', 'audit.json'),
];

export function auditText(audit: Audit, style: Style, nowMs: number): string {
  const { colors } = style;
  const paints = {
    fails: colors.red,
    at_risk: colors.yellow,
    saves: colors.green,
    unknown: colors.yellow,
    fine: colors.green,
  };
  const warning = (text: string | null | undefined, lead = ''): string[] =>
    text ? wrap(text, style, lead).map(colors.yellow) : [];
  const detailsOf = (job: AuditedJob): string[] => [
    colors.bold(paints[job.status](printable(titleOf(job)))),
    ...warning(staleJobText(job, nowMs), '  '),
    ...wrap(job.verdict, style, '  '),
    ...flagList(job).map((flag) => printable(`    ${flag}`)),
    ...warning(job.doubt, '  '),
    ...logTexts(job).map((text) => colors.dim(printable(`  ${text}`))),
  ];
  const skipped = skippedTexts(audit).flatMap((text) => wrap(text, style, '- '));
  return paragraphs([
    [...wrap(auditVerdict(audit), style).map(colors.bold), ...warning(staleJobsText(audit.jobs, nowMs))],
    audit.jobs.length > 0 ? [...table(rowsOf(audit), style, ALIGN), ...wrap(AUDIT_LEGEND, style).map(colors.dim)] : [],
    restOf(audit.jobs.length, SHOWN.rows, 'job', 'audit.csv'),
    ...detailed(audit).map(detailsOf),
    skipped.length > 0 ? [colors.bold('Skipped'), ...skipped] : [],
  ]);
}

export function auditMarkdown(audit: Audit, nowMs: number): string {
  const detailsOf = (job: AuditedJob): string[][] => [
    [`#### ${markdownText(titleOf(job))}`],
    [markdownText([staleJobText(job, nowMs), job.verdict, job.doubt].filter(Boolean).join(' '))],
    job.changes.map(({ key, after, reason }) => `- **${markdownText(`${key}=${after}`)}**. ${markdownText(reason)}`),
    ...[...job.advice, ...logTexts(job)].map((text) => [markdownText(text)]),
  ];
  const skipped = skippedTexts(audit).map((text) => `- ${markdownText(text)}`);
  const stale = staleJobsText(audit.jobs, nowMs);
  return markdownComment([
    [`**${markdownText(auditVerdict(audit))}**`],
    stale ? [markdownText(stale)] : [],
    audit.jobs.length > 0 ? markdownTable(rowsOf(audit), ALIGN) : [],
    audit.jobs.length > 0 ? [AUDIT_LEGEND] : [],
    restOf(audit.jobs.length, SHOWN.rows, 'job', 'audit.csv'),
    ...detailed(audit).flatMap(detailsOf),
    skipped.length > 0 ? ['#### Skipped', '', ...skipped] : [],
  ]);
}

type AuditRow = Omit<AuditedJob, 'conf'> & { conf: string };

export const AUDIT_CSV: CsvTable<AuditRow> = {
  file: 'audit.csv',
  columns: [
    'name',
    'status',
    'runs',
    'outcome',
    'failure',
    'certainty',
    'headroom',
    'headroom_is_lower_bound',
    'fails_in_days',
    'fails_earliest_in_days',
    'memory_gb_hours',
    'saved_gb_hours',
    'conf',
    'verdict',
    'doubt',
    'log',
    'resource_cost',
    'saved_resource_cost',
    'answer_certainty',
    'failed_runs',
    'failed_log',
    'id',
    'last_run',
    'last_log',
    'application_id',
    'as_of',
    'fails_date',
    'fails_earliest_date',
    'answer_fails_earliest_in_days',
  ],
};

export function auditRow(job: AuditedJob): AuditRow {
  return { ...job, conf: settingsText(job) };
}
