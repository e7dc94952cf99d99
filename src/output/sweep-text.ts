import { gcShareOf } from '../analysis/expectations.js';
import type { SweepPlan } from '../analysis/sweep/plan.js';
import { type PresentResult, presentResultFor } from '../analysis/sweep/present.js';
import type { RankedJob } from '../analysis/sweep/ranked-jobs.js';
import type { Ranking } from '../analysis/sweep/ranking.js';
import { type RowResult, type SweepRow, shownValue } from '../analysis/sweep/rows.js';
import { isPrintable } from '../conf/quotable.js';
import { type ConfValue, isModelled, parseSetting } from '../conf/settings.js';
import type { Figures } from '../engine/results.js';
import { formatMetric } from '../model/metrics.js';
import { settingsOf } from '../model/setup/platform.js';
import { formatBytes, formatCost, formatCount, formatDuration, formatShare } from '../quantities/format.js';
import { publicLabel } from '../scenario/secrets.js';
import { isScaleKey } from '../scenario/what-if/scale-keys.js';
import { markdownComment, markdownTable, markdownText } from './markdown.js';
import { hasCaveat, jobsVerdict, rowName, shortKey, sweepVerdict, tieCountText } from './sweep-verdict.js';
import { paragraphs, type Style, shortened, table, wrap } from './text.js';
import { CERTAINTY_REMARKS } from './verdict.js';

export interface SweepView {
  plan: SweepPlan;
  rankedJobs: RankedJob[];
  ranking: Ranking;
  /** What to know before relying on the rows. */
  warnings: string[];
}

/** A line of the table: a row, or the present settings where they are no row. */
interface Line extends RowResult {
  row?: SweepRow;
  /** What its `vs now` refers to. */
  present: PresentResult | undefined;
}

interface TextColumn {
  heading: string;
  align: 'l' | 'r';
  cell(line: Line): string;
}

interface TextTable {
  cells: string[][];
  align: string;
}

const NAME_WIDTH = 32;

type FigureOf = (figures: Figures) => number;

const timeOf: FigureOf = (figures) => figures.duration_ms;

const ratioText = (value: number, base: number): string => (base > 0 ? `${(value / base).toFixed(2)}x` : '-');

const batchText = ({ batch_ms: ms, is_late: isLate }: Figures): string =>
  ms === undefined ? '-' : `${isLate ? 'late, ' : ''}${formatDuration(ms)}`;

/** A job that died early looks fast and cheap, so it shows no such figures. */
function figureColumn(heading: string, text: (figures: Figures, line: Line) => string): TextColumn {
  return { heading, align: 'r', cell: (line) => (line.figures.outcome === 'failed' ? '-' : text(line.figures, line)) };
}

function relativeText(figures: Figures, present: PresentResult | undefined, figureOf: FigureOf): string {
  return present && present.figures.outcome !== 'failed'
    ? ratioText(figureOf(figures), figureOf(present.figures))
    : '-';
}

/** `16g` and `16384m` are the same setting, and so are 200 partitions and none given. */
function isPresentValue(scenario: RankedJob['scenario'], key: string, value: ConfValue): boolean {
  if (!isModelled(key)) return presentValue(scenario.conf, key) === String(value);
  return settingsOf(scenario)[key] === parseSetting(key, value);
}

/** Whether the line has the present settings, on whatever data it is compared on. */
function isPresent({ series }: SweepPlan, { scenario }: RankedJob, { row, present }: Line): boolean {
  if (!row) return true;
  const { axes, scenario: own } = series[row.series];
  const isHeld = (key: string): boolean => present !== undefined && key in present.data;
  return own === scenario && axes.every(({ key }, at) => isHeld(key) || isPresentValue(scenario, key, row.values[at]));
}

/** The present settings come first, once for each amount of data on which they are not a row themselves. */
function linesOf(plan: SweepPlan, rankedJob: RankedJob): Line[] {
  const { rows, presentResults } = rankedJob;
  const lines = rows.map(
    (row): Line => ({
      ...row,
      row,
      present: presentResultFor(plan, presentResults, row),
    }),
  );
  const missing = presentResults.filter((present) => {
    const compared = lines.filter((line) => (line.present ?? presentResults[0]) === present);
    return compared.length > 0 && !compared.some((line) => isPresent(plan, rankedJob, line));
  });
  return [...missing.map((present) => ({ ...present, present })), ...lines];
}

function columnsOf({ plan, ranking }: SweepView, rankedJob: RankedJob, lines: Line[]): TextColumn[] {
  const { scenario, rows, best, ties } = rankedJob;
  const { metric } = ranking;
  const keys = plan.keys.filter((key) => rows.some((row) => shownValue(plan, row, key) !== null));
  const markOf = (line: Line): string =>
    [
      line.row && (line.row === best ? 'best' : ties.includes(line.row) && 'tie'),
      isPresent(plan, rankedJob, line) && 'now',
    ]
      .filter(Boolean)
      .join(', ');
  const nameOf = ({ row }: Line): string => {
    const name = (row ? plan.series[row.series].scenario : scenario).name ?? 'scenario';
    return shortened(name.startsWith(`${scenario.name}/`) ? name.slice(`${scenario.name}/`.length) : name, NAME_WIDTH);
  };
  const variedText = ({ row, present }: Line, key: string): string => {
    if (row) return String(shownValue(plan, row, key) ?? '');
    return present && key in present.data ? publicLabel(key, present.data[key]) : presentValue(scenario.conf, key);
  };
  const hasNames = keys.length === 0 || rows.some((row) => plan.series[row.series].scenario !== scenario);
  const relative = (figureOf: FigureOf): TextColumn | false =>
    lines.some(({ figures, present }) => relativeText(figures, present, figureOf) !== '-') &&
    figureColumn('vs now', (figures, { present }) => relativeText(figures, present, figureOf));
  const isShownAnyway = ['duration_ms', 'disk_spilled_bytes'].includes(metric);
  const columns: (TextColumn | false)[] = [
    { heading: '', align: 'l', cell: markOf },
    hasNames && { heading: 'scenario', align: 'l', cell: nameOf },
    ...keys.map(
      (key): TextColumn => ({
        heading: shortKey(key),
        align: 'r',
        cell: (line) => shortened(variedText(line, key), NAME_WIDTH),
      }),
    ),
    {
      heading: 'outcome',
      align: 'l',
      cell: ({ figures: { outcome, failure } }) => (outcome === 'failed' ? String(failure) : outcome),
    },
    lines.some(({ certainty }) => certainty !== 'high') && {
      heading: 'certainty',
      align: 'l',
      cell: ({ certainty }) => certainty,
    },
    lines.some(({ chance }) => chance) && {
      heading: 'fails',
      align: 'r',
      cell: ({ chance }) => (chance ? formatShare(chance.failure_chance) : ''),
    },
    figureColumn('time', (figures) => formatDuration(figures.duration_ms)),
    relative(timeOf),
    lines.some(({ figures }) => figures.batch_ms !== undefined) && figureColumn('batch', batchText),
    figureColumn('disk spill', (figures) =>
      figures.disk_spilled_bytes > 0 ? formatBytes(figures.disk_spilled_bytes) : 'none',
    ),
    figureColumn('GC', (figures) => formatShare(gcShareOf(figures))),
    figureColumn('cost', (figures) => formatCost(ranking.costOf(figures))),
    relative((figures) => ranking.costOf(figures)),
    !isShownAnyway && figureColumn(metric, (figures) => formatMetric(metric, figures[metric])),
    !isShownAnyway && relative((figures) => figures[metric]),
  ];
  return columns.filter((column) => column !== false);
}

function presentValue(conf: RankedJob['scenario']['conf'], key: string): string {
  if (isScaleKey(key)) return '1';
  return isPrintable(key) ? String(conf?.[key] ?? 'default') : 'as is';
}

function rowTable(view: SweepView, rankedJob: RankedJob): TextTable {
  const lines = linesOf(view.plan, rankedJob);
  const columns = columnsOf(view, rankedJob, lines);
  return {
    cells: [columns.map(({ heading }) => heading), ...lines.map((line) => columns.map(({ cell }) => cell(line)))],
    align: columns.map(({ align }) => align).join(''),
  };
}

/** The best row of each job. There is no table where no job has one. */
function jobTable({ plan, rankedJobs }: SweepView): TextTable | undefined {
  const cellsOf = (rankedJob: RankedJob): string[] => {
    const { scenario, best, presentOfBest, failed, count } = rankedJob;
    const lead = [
      shortened(scenario.name ?? 'scenario', NAME_WIDTH),
      `${formatCount(failed)} of ${formatCount(count)}`,
    ];
    if (!best) return [...lead, 'none', '-', '-', '-'];
    const { figures } = best;
    const name = `${rowName(plan, best)}${CERTAINTY_REMARKS[best.certainty]}`;
    const time = [formatDuration(figures.duration_ms), relativeText(figures, presentOfBest, timeOf)];
    return [...lead, name, ...time, tieCountText(rankedJob)];
  };
  const cells = [['job', 'rows that fail', 'best row', 'time', 'vs now', 'ties'], ...rankedJobs.map(cellsOf)];
  return rankedJobs.some(({ best }) => best) ? { cells, align: 'lrlrrr' } : undefined;
}

function leftOut({ rows, count, failed }: RankedJob): string[] {
  if (rows.length === count) return [];
  return [
    `These are ${rows.length} of ${formatCount(count)} rows, with the best among them. Of all rows, ${failed > 0 ? formatCount(failed) : 'none'} ${failed > 1 ? 'fail' : 'fails'}. They are all in sweep.csv.`,
  ];
}

/** With several jobs, a verdict starts with its job's name. */
function verdictsOf({ plan, rankedJobs, ranking }: SweepView): string[] {
  const lead = ({ scenario }: RankedJob): string => (rankedJobs.length > 1 ? `${scenario.name}: ` : '');
  return rankedJobs.map((rankedJob) => lead(rankedJob) + sweepVerdict(plan, rankedJob, ranking));
}

export function sweepText(view: SweepView, style: Style): string {
  const { colors } = style;
  const { rankedJobs, ranking, warnings } = view;
  const verdicts = verdictsOf(view);
  const blocks = rankedJobs.map((rankedJob, index) => {
    const { cells, align } = rowTable(view, rankedJob);
    const paint = hasCaveat(rankedJob) ? colors.yellow : colors.green;
    return [
      ...table(cells, style, align).map((line) => (line.startsWith('best') ? paint(line) : line)),
      ...leftOut(rankedJob).flatMap((text) => wrap(text, style).map(colors.dim)),
      ...wrap(verdicts[index], style).map(colors.bold),
    ];
  });
  if (rankedJobs.length > 1) {
    const jobs = jobTable(view);
    const verdict = wrap(jobsVerdict(rankedJobs, ranking), style).map(colors.bold);
    blocks.push([...(jobs ? table(jobs.cells, style, jobs.align) : []), ...verdict]);
  }
  return paragraphs([warnings.flatMap((warning) => wrap(warning, style)).map(colors.yellow), ...blocks]);
}

export function sweepMarkdown(view: SweepView): string {
  const { rankedJobs, ranking, warnings } = view;
  const verdicts = verdictsOf(view);
  const block = (verdict: string, shown: TextTable | undefined): string[][] => [
    [`**${markdownText(verdict)}**`],
    shown ? markdownTable(shown.cells, shown.align) : [],
  ];
  return markdownComment([
    ...warnings.map((warning) => [`> ${markdownText(warning)}`]),
    ...(rankedJobs.length > 1 ? block(jobsVerdict(rankedJobs, ranking), jobTable(view)) : []),
    ...rankedJobs.flatMap((rankedJob, index) => [
      ...block(verdicts[index], rowTable(view, rankedJob)),
      leftOut(rankedJob),
    ]),
  ]);
}
