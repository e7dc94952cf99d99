import { gcShareOf } from '../analysis/expectations.js';
import type { SweepPlan } from '../analysis/sweep/plan.js';
import { hasPresentSettings, type PresentResult, presentResultFor } from '../analysis/sweep/present.js';
import type { RankedJob } from '../analysis/sweep/ranked-jobs.js';
import type { Ranking } from '../analysis/sweep/ranking.js';
import { type RowResult, type SweepRow, variedValue } from '../analysis/sweep/rows.js';
import type { Figures } from '../engine/results.js';
import { formatMetric } from '../model/metrics.js';
import { formatBytes, formatCost, formatCount, formatDuration, formatShare } from '../quantities/format.js';
import { publicLabel } from '../scenario/secrets.js';
import type { Axis } from '../scenario/what-if/axes.js';
import { markdownComment, markdownTable, markdownText } from './markdown.js';
import { diagnosisOf } from './sweep-failure.js';
import { choiceName, ownValueText, shortKey } from './sweep-values.js';
import { hasCaveat, jobsVerdict, sweepVerdict, tieCountText } from './sweep-verdict.js';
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

const isPresent = (plan: SweepPlan, { row }: Line): boolean => !row || hasPresentSettings(plan, row);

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
    return compared.length > 0 && !compared.some((line) => isPresent(plan, line));
  });
  return [...missing.map((present) => ({ ...present, present })), ...lines];
}

function columnsOf({ plan, ranking }: SweepView, rankedJob: RankedJob, lines: Line[]): TextColumn[] {
  const { scenario, position, rows, best, ties } = rankedJob;
  const { metric } = ranking;
  const { axes } = plan.series[position];
  const markOf = (line: Line): string =>
    [line.row && (line.row === best ? 'best' : ties.includes(line.row) && 'tie'), isPresent(plan, line) && 'now']
      .filter(Boolean)
      .join(', ');
  const nameOf = ({ row }: Line): string => {
    const name = (row ? plan.series[row.series].scenario : scenario).name ?? 'scenario';
    return shortened(name.startsWith(`${scenario.name}/`) ? name.slice(`${scenario.name}/`.length) : name, NAME_WIDTH);
  };
  const variedText = ({ row, present }: Line, axis: Axis): string => {
    const value = (row ? variedValue(plan, row, axis.key) : present?.data[axis.key]) ?? null;
    return value === null ? ownValueText(plan.series[row?.series ?? position], axis) : publicLabel(axis.key, value);
  };
  const hasNames = axes.length === 0 || rows.some((row) => plan.series[row.series].scenario !== scenario);
  const relative = (figureOf: FigureOf): TextColumn | false =>
    lines.some(({ figures, present }) => relativeText(figures, present, figureOf) !== '-') &&
    figureColumn('vs now', (figures, { present }) => relativeText(figures, present, figureOf));
  const isShownAnyway = ['duration_ms', 'disk_spilled_bytes'].includes(metric);
  const columns: (TextColumn | false)[] = [
    { heading: '', align: 'l', cell: markOf },
    hasNames && { heading: 'scenario', align: 'l', cell: nameOf },
    ...axes.map(
      (axis): TextColumn => ({
        heading: shortKey(axis.key),
        align: 'r',
        cell: (line) => shortened(variedText(line, axis), NAME_WIDTH),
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
  ];
  const figureColumns: (TextColumn | false)[] = [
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
  const hasFigures = lines.some(({ figures }) => figures.outcome !== 'failed');
  return [...columns, ...(hasFigures ? figureColumns : [])].filter((column) => column !== false);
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
    const name = `${choiceName(plan, best)}${CERTAINTY_REMARKS[best.certainty]}`;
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

/** A verdict, with what follows from it and the table that it rests on. */
interface Section {
  verdict: string;
  paragraphs: string[];
  rows: TextTable | undefined;
  /** What the table leaves out. */
  notes: string[];
  hasCaveat: boolean;
}

/** The first has the answer to the whole sweep. With several jobs, each of the others starts with its job's name. */
function sectionsOf(view: SweepView): Section[] {
  const { plan, rankedJobs, ranking } = view;
  const isOneJob = rankedJobs.length === 1;
  const ofJobs = rankedJobs.map((rankedJob): Section => {
    const diagnosis = diagnosisOf(plan, rankedJob);
    return {
      verdict: (isOneJob ? '' : `${rankedJob.scenario.name}: `) + sweepVerdict(plan, rankedJob, ranking),
      paragraphs: diagnosis ? [diagnosis.cause, diagnosis.nextStep] : [],
      rows: rowTable(view, rankedJob),
      notes: leftOut(rankedJob),
      hasCaveat: hasCaveat(rankedJob),
    };
  });
  if (isOneJob) return ofJobs;
  const verdict = jobsVerdict(rankedJobs, ranking);
  return [{ verdict, paragraphs: [], rows: jobTable(view), notes: [], hasCaveat: false }, ...ofJobs];
}

export function sweepText(view: SweepView, style: Style): string {
  const { colors } = style;
  const blocks = sectionsOf(view).flatMap((section, index) => {
    const { verdict, rows, notes } = section;
    const paint = section.hasCaveat ? colors.yellow : colors.green;
    const lines = rows ? table(rows.cells, style, rows.align) : [];
    return [
      [
        ...wrap(verdict, style).map(colors.bold),
        ...(index === 0 ? view.warnings : []).flatMap((warning) => wrap(warning, style)).map(colors.yellow),
      ],
      ...section.paragraphs.map((text) => wrap(text, style)),
      [
        ...lines.map((line) => (line.startsWith('best') ? paint(line) : line)),
        ...notes.flatMap((text) => wrap(text, style).map(colors.dim)),
      ],
    ];
  });
  return paragraphs(blocks);
}

export function sweepMarkdown(view: SweepView): string {
  return markdownComment(
    sectionsOf(view).flatMap(({ verdict, paragraphs: texts, rows, notes }, index) => [
      [`**${markdownText(verdict)}**`],
      ...(index === 0 ? view.warnings : []).map((warning) => [`> ${markdownText(warning)}`]),
      ...texts.map((text) => [markdownText(text)]),
      rows ? markdownTable(rows.cells, rows.align) : [],
      notes,
    ]),
  );
}
