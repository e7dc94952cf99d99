import { costOf } from '../analysis/cost.js';
import { gcShareOf } from '../analysis/expectations.js';
import type { Summary } from '../analysis/summary.js';
import { decidingDoubts, doubtText, figureDoubts, givenValues } from '../assess/doubt.js';
import { nearLimits } from '../assess/margins.js';
import type { Layout } from '../memory/layout.js';
import { grownTablesText } from '../model/growth/table-growth-text.js';
import { stageTitles } from '../model/job/stage-title.js';
import { type FigureName, formatMetric } from '../model/metrics.js';
import type { Recorded } from '../model/recording.js';
import { capitalized, counted, formatBytes, formatCost, formatShare } from '../quantities/format.js';
import { LIMIT_WORDS, marginShareText, marginUseText } from './doubts/limit-text.js';
import { executorsText, peakHeldBytes, reportedPeakText } from './figure-text.js';
import { type FindingDetail, findingsText } from './findings-text.js';
import { historyParagraphs } from './history-text.js';
import { likelyText } from './likely-text.js';
import { memoryChart } from './memory-chart.js';
import { stageTable } from './stage-table.js';
import { streamParagraphs } from './stream-text.js';
import { paragraphs, type Style, table, wrap } from './text.js';
import type { Timeline } from './timeline.js';
import { FITTED_NOTE, isAllClear, LOW_CERTAINTY, paintedDoubts, verdictOf } from './verdict.js';

export interface RunScreen {
  summary: Summary;
  layout: Layout;
  timeline: Timeline;
}

interface Detail extends FindingDetail {
  stages: number;
  assumptions: number;
  hasChart?: boolean;
}

const FAR_SHARE = 0.25;
const MAX_STAGES_OF_NOTE = 2;
const SCREEN_LINES = 39;
/** The first that fits is taken. What can be done counts for more than the chart, which the report has too. */
const DETAILS: readonly Detail[] = [
  { findings: 9, working: 4, failing: 3, stages: 5, assumptions: 3, hasChart: true },
  { findings: 9, working: 3, failing: 2, stages: 4, assumptions: 1, hasChart: true },
  { findings: 9, working: 3, failing: 2, stages: 3, assumptions: 0, hasChart: true },
  { findings: 9, working: 3, failing: 2, stages: 3, assumptions: 0 },
  { findings: 3, working: 2, failing: 2, stages: 2, assumptions: 0 },
  { findings: 3, working: 2, failing: 1, stages: 1, assumptions: 0 },
  { findings: 3, working: 2, failing: 1, stages: 0, assumptions: 0 },
  { findings: 3, working: 1, failing: 1, stages: 1, assumptions: 0 },
  { findings: 2, working: 1, failing: 1, stages: 0, assumptions: 0 },
  { findings: 1, working: 1, failing: 1, stages: 0, assumptions: 0 },
  { findings: 1, working: 1, failing: 0, stages: 0, assumptions: 0 },
];

/** One run on one screen. */
export function summaryText({ summary, layout, timeline }: RunScreen, style: Style): string {
  const hasRun = summary.failure !== 'cannot_start';
  const [moving, ...others] = figureDoubts(summary);
  const rest = others.length > 0 ? ` The report has ${counted(others.length, 'more such unknown')}.` : '';
  const likely = likelyText(summary);
  const figures = [
    ...(summary.table_growth ? labelled('Data', grownTablesText(summary.table_growth), style) : []),
    ...keyFigures(summary, layout, style),
    ...(likely ? labelled('Likely', `on real Spark: ${likely}`, style) : []),
    ...limits(summary, layout, style),
    ...(moving ? labelled('Unknown', doubtText(moving) + rest, style) : []),
  ];
  const history = [...streamParagraphs(summary), ...historyParagraphs(summary)].flatMap(([label, text]) =>
    labelled(label, text, style),
  );
  const chart = memoryChart(timeline, layout, summary.duration_ms, style);
  const screenOf = (detail: Detail): string =>
    paragraphs([
      summary.certainty === 'none' ? paintedDoubts(summary, style) : [],
      verdict(summary, layout, style),
      history,
      comparison(summary, style),
      findingsText(summary, detail, style),
      ...(hasRun ? [figures, stageTable(summary, detail.stages, style), detail.hasChart ? chart : []] : []),
      assumptions(summary, detail.assumptions, style),
    ]);
  // What a log tells of its history or its stream must not crowd out the remedies.
  const maxLines = SCREEN_LINES + (summary.recorded ? history.length : 0);
  let screen = '';
  for (const detail of DETAILS) {
    screen = screenOf(detail);
    if (screen.split('\n').length - 1 <= maxLines) break;
  }
  return screen;
}

function verdict(summary: Summary, layout: Layout, style: Style): string[] {
  const { colors } = style;
  const { failure_report: report, trials, failure_chance: chance = 0, retry_chance: retryChance = 0 } = summary;
  const [near] = summary.outcome === 'ok' ? nearLimits(summary, layout) : [];
  const paint = {
    ok: isAllClear(summary) ? colors.green : colors.yellow,
    retried: colors.yellow,
    failed: colors.red,
  }[summary.outcome];
  const margin = near ? ` It is close to a limit: ${marginShareText(near)}.` : '';
  const subject = summary.certainty === 'none' ? `In the model, ${summary.name}` : summary.name;
  const lines = wrap(`${subject} ${verdictOf(summary)}${margin}`, style).map((line) => colors.bold(paint(line)));
  lines.push(...givenValues(summary).flatMap(({ text }) => wrap(text, style).map(colors.yellow)));
  const { cure } = summary;
  if (cure && cure.verdict !== 'no')
    lines.push(...wrap(cure.text, style).map(cure.verdict === 'sure' ? colors.green : colors.yellow));
  // A close limit, retries and a chance of failure each have their own line.
  const unknowns = summary.unknowns.filter(({ kind }) => kind !== 'close_limit');
  if (summary.certainty === 'low') lines.push(...paintedDoubts({ ...summary, unknowns }, style));
  if (trials !== undefined) {
    const lead = summary.certainty === 'low' && decidingDoubts({ unknowns }).length === 0 ? `${LOW_CERTAINTY} ` : '';
    const retries = retryChance > 0 ? ` It needs retries in ${Math.round(retryChance * trials)}.` : '';
    lines.push(
      ...wrap(
        `${lead}Chance of failure: ${formatShare(chance)} (${Math.round(chance * trials)} of ${counted(trials, 'trial')}).${retries}`,
        style,
      ),
    );
  }
  if (report)
    lines.push(
      ...wrap(report.explanation, style),
      ...wrap(report.spark_message, style, 'Spark says: ').map(colors.dim),
    );
  return lines;
}

function keyFigures(summary: Summary, layout: Layout, style: Style): string[] {
  const shown = (name: FigureName): string => {
    const range = summary.ranges?.[name];
    const [min, max] = range ? [range.min, range.max].map((value) => formatMetric(name, value)) : [];
    return formatMetric(name, summary[name]) + (min === max ? '' : ` (${min} to ${max})`);
  };
  const failed = summary.failed_tasks > 0 ? `, ${shown('failed_tasks')} failed` : '';
  const evicted = summary.evicted_blocks > 0 ? `; ${shown('evicted_blocks')} cached blocks evicted` : '';
  const failedSpill =
    summary.failed_memory_spilled_bytes > 0 &&
    `${formatBytes(summary.failed_memory_spilled_bytes)} from memory, ${formatBytes(summary.failed_disk_spilled_bytes)} on disk in failed attempts`;
  const finishedSpill =
    summary.memory_spilled_bytes > 0 &&
    `${shown('memory_spilled_bytes')} from memory, ${shown('disk_spilled_bytes')} on disk`;
  const spill = [finishedSpill, failedSpill].filter(Boolean).join('; also ') || 'none';
  const executors = `${executorsText(summary, layout)} and ${counted(layout.cores, 'core')}`;
  const gc = summary.tasks > 0 ? `; GC takes ${formatShare(gcShareOf(summary))} of task time` : '';
  const [heldBytes, reported] = [peakHeldBytes(summary), reportedPeakText(summary)];
  const peak =
    heldBytes > 0 ? `one holds up to ${formatBytes(heldBytes)} of execution memory` : 'none uses execution memory';
  return [
    ['Time', shown('duration_ms') + gc],
    ['Tasks', `${shown('tasks')} done${failed}; ${peak}${reported ? ` (${reported})` : ''}`],
    ['Spill', spill + evicted],
    [
      'Cost',
      costText(summary, `${shown('memory_gb_hours')} GB-hours`, `${executors}, ${formatShare(summary.slot_use)} busy`),
    ],
  ].flatMap(([label, text]) => labelled(label, text, style));
}

function costText(summary: Summary, gbHours: string, executors: string): string {
  const { cost, node_hours: hours = 0, peak_nodes: nodes = 0 } = summary;
  if (cost === undefined) return `${formatCost(costOf(summary))} at standard prices: ${gbHours} on ${executors}`;
  const billed = `${formatMetric('node_hours', hours)} node-hours on ${counted(nodes, 'node')}`;
  return `${formatCost(cost)} for ${billed}, without the driver: ${gbHours} on ${executors}`;
}

function labelled(label: string, text: string, style: Style): string[] {
  const [first, ...rest] = wrap(text, style, label.padEnd(8));
  return [style.colors.bold(label) + first.slice(label.length), ...rest];
}

/** The closest first. Those that are far off are left out. */
function limits(summary: Summary, layout: Layout, style: Style): string[] {
  const [closest, ...others] = summary.margins.toSorted((a, b) => b.used_share - a.used_share);
  if (!closest) return [];
  const inFull = [closest, ...nearLimits(summary, layout)];
  const shown = [closest, ...others.filter(({ used_share: share }) => share >= FAR_SHARE)].map((margin) => {
    const brief = `${LIMIT_WORDS[margin.limit]} ${formatShare(margin.used_share)}`;
    return inFull.includes(margin) ? `${brief} (${marginUseText(margin)})` : brief;
  });
  return labelled('Limits', shown.join(', '), style);
}

const COMPARED = {
  duration_ms: 'time',
  tasks: 'tasks',
  memory_spilled_bytes: 'memory spill',
  disk_spilled_bytes: 'disk spill',
  peak_task_execution_bytes: 'reported peak',
  task_gc_ms: 'GC',
} as const;

/** The third row appears only where a flag changed the result. */
function comparison(summary: Summary, style: Style): string[] {
  const { recorded, replayed, fitted = [] } = summary;
  if (!recorded || !replayed) return [];
  // Spark reports no peak for some operators, whatever they hold.
  const names = (Object.keys(COMPARED) as (keyof typeof COMPARED)[]).filter(
    (name) => name !== 'peak_task_execution_bytes' || [recorded, replayed, summary].some((figures) => figures[name]),
  );
  const cells = (figures: Recorded): string[] => [
    figures.outcome,
    ...names.map((name) => (figures[name] === undefined ? '?' : formatMetric(name, figures[name]))),
  ];
  const columns = ['outcome' as const, ...names];
  const isChanged = columns.some((name) => summary[name] !== replayed[name]);
  const rows = [
    ['', 'outcome', ...names.map((name) => COMPARED[name])],
    [recorded.complete === false ? 'recorded (part)' : 'recorded', ...cells(recorded)],
    ['simulated', ...cells(replayed).map((cell, column) => (fitted.includes(columns[column]) ? `*${cell}` : cell))],
    ...(isChanged ? [['with changes', ...cells(summary)]] : []),
  ];
  return [...table(rows, style, 'll'), ...(fitted.length > 0 ? wrap(FITTED_NOTE, style).map(style.colors.dim) : [])];
}

function assumptions(summary: Summary, max: number, style: Style): string[] {
  const { assumptions: all } = summary;
  if (all.length === 0) return [];
  if (max === 0)
    return [style.colors.dim(`This result rests on ${counted(all.length, 'assumption')}, listed in summary.json.`)];
  const titleOf = stageTitles(summary);
  const shown = all
    .slice(0, max)
    .map(({ text, stages }) =>
      stages.length > 0 ? `${capitalized(titleOf(stages, MAX_STAGES_OF_NOTE))}: ${text}` : text,
    );
  const heading =
    all.length > shown.length ? `Assumed (${shown.length} of ${all.length}; all are in summary.json)` : 'Assumed';
  return [style.colors.bold(heading), ...shown.flatMap((text) => wrap(text, style, '- ')).map(style.colors.dim)];
}
