import { type Audit, type AuditedJob, STATUSES } from '../analysis/audit/results.js';
import { sum } from '../kernel/statistics.js';
import { counted, formatCount, formatShare } from '../quantities/format.js';
import { AUDIT_LEGEND, costText, failsInText, gbHoursText, headroomText, STATUS_WORDS } from './audit-words.js';
import type { CsvTable } from './csv.js';
import { markdownComment, markdownTable, markdownText } from './markdown.js';
import { paragraphs, printable, type Style, shortened, table, wrap } from './text.js';

/** How many jobs a terminal and a comment show, and of how many they give the reasons. The files have all. */
const SHOWN = { rows: 40, details: 10, skipped: 10, nameWidth: 40 };

const settingsText = ({ changes }: AuditedJob): string => changes.map(({ key, after }) => `${key}=${after}`).join(' ');

export function auditVerdict({ jobs, skipped, shard }: Audit): string {
  const [fails, atRisk, saves, unknown] = STATUSES.map((one) => jobs.filter(({ status }) => status === one).length);
  const verb = (count: number, one: string, many: string): string =>
    `${formatCount(count)} ${count === 1 ? one : many}`;
  const [saved, all] = (['saved_resource_cost', 'resource_cost'] as const).map((name) =>
    sum(jobs.map((job) => job[name] ?? 0)),
  );
  const of = `Of ${counted(jobs.length, 'job')} in ${counted(sum(jobs.map(({ runs }) => runs)), 'log')}`;
  return [
    `${of}, ${verb(fails, 'fails', 'fail')}, ${verb(atRisk, 'is', 'are')} at risk, and ${formatCount(saves)} can cost less.`,
    saved > 0 &&
      `The changes would have saved an estimated ${formatShare(saved / all)} of the cost: ${costText(saved)} of ${costText(all)}.`,
    unknown > 0 && `For ${counted(unknown, 'job')}, Spillway cannot tell what the next run will do.`,
    skipped.length > 0 && `${verb(skipped.length, 'file was', 'files were')} skipped.`,
    shard && `This is shard ${shard.index} of ${shard.count}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function rowsOf({ jobs }: Audit): string[][] {
  const hasDates = jobs.some((job) => job.fails_earliest_in_days !== null);
  return [
    [
      'job',
      'status',
      'certainty',
      'runs',
      ...(hasDates ? ['fails in'] : []),
      'headroom',
      'GB-hours',
      'cost',
      'to save',
    ],
    ...jobs
      .slice(0, SHOWN.rows)
      .map((job) => [
        shortened(job.name, SHOWN.nameWidth),
        STATUS_WORDS[job.status],
        job.certainty,
        formatCount(job.runs),
        ...(hasDates ? [failsInText(job)] : []),
        headroomText(job),
        gbHoursText(job.memory_gb_hours),
        costText(job.resource_cost),
        costText(job.saved_resource_cost),
      ]),
  ];
}

const detailed = ({ jobs }: Audit): AuditedJob[] =>
  jobs.filter(({ status }) => status !== 'fine').slice(0, SHOWN.details);

function restOf(count: number, shown: number, noun: string, where: string): string[] {
  return count > shown ? [`${counted(count - shown, `more ${noun}`)} can be found in ${where}.`] : [];
}

const skippedTexts = ({ skipped }: Audit): string[] => [
  ...skipped.slice(0, SHOWN.skipped).map(({ file, reason }) => `${file}: ${reason}`),
  ...restOf(skipped.length, SHOWN.skipped, 'file', 'audit.json'),
];

export function auditText(audit: Audit, style: Style): string {
  const { colors } = style;
  const paints = {
    fails: colors.red,
    at_risk: colors.yellow,
    saves: colors.green,
    unknown: colors.yellow,
    fine: colors.green,
  };
  const detailsOf = (job: AuditedJob): string[] => [
    colors.bold(paints[job.status](printable(job.name))),
    ...wrap(job.verdict, style, '  '),
    ...job.changes.map(({ key, after }) => printable(`    ${key}=${after}`)),
    ...(job.doubt ? wrap(job.doubt, style, '  ').map(colors.yellow) : []),
    colors.dim(printable(`  Its model is made from ${job.log}`)),
    ...(job.failed_log && job.failed_log !== job.log
      ? [colors.dim(printable(`  The failure is in ${job.failed_log}`))]
      : []),
  ];
  const skipped = skippedTexts(audit).flatMap((text) => wrap(text, style, '- '));
  return paragraphs([
    wrap(auditVerdict(audit), style).map(colors.bold),
    audit.jobs.length > 0 ? [...table(rowsOf(audit), style, 'lll'), ...wrap(AUDIT_LEGEND, style).map(colors.dim)] : [],
    restOf(audit.jobs.length, SHOWN.rows, 'job', 'audit.csv'),
    ...detailed(audit).map(detailsOf),
    skipped.length > 0 ? [colors.bold('Skipped'), ...skipped] : [],
  ]);
}

export function auditMarkdown(audit: Audit): string {
  const detailsOf = (job: AuditedJob): string[][] => [
    [`#### ${markdownText(job.name)}`],
    [markdownText([job.verdict, job.doubt ?? ''].join(' ').trim())],
    job.changes.map(({ key, after, reason }) => `- **${markdownText(`${key}=${after}`)}**. ${markdownText(reason)}`),
    ...job.advice.map((text) => [markdownText(text)]),
  ];
  const skipped = skippedTexts(audit).map((text) => `- ${markdownText(text)}`);
  return markdownComment([
    [`**${markdownText(auditVerdict(audit))}**`],
    audit.jobs.length > 0 ? markdownTable(rowsOf(audit), 'lll') : [],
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
  ],
};

export function auditRow(job: AuditedJob): AuditRow {
  return { ...job, conf: settingsText(job) };
}
