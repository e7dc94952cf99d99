import { gcShareOf } from '../analysis/expectations.js';
import type { Summary } from '../analysis/summary.js';
import { formatBytes, formatDuration, formatShare } from '../conf/format.js';
import type { LimitName, Margin } from '../engine/results.js';
import type { Layout } from '../memory/layout.js';
import { type FigureName, formatMetric } from '../scenario/metrics.js';
import type { Recorded } from '../scenario/schema.js';
import { memoryChart } from './memory-chart.js';
import { stageTable } from './stage-table.js';
import { paragraphs, printable, type Style, shortened, table, wrap } from './text.js';
import type { Timeline } from './timeline.js';
import { counted, verdictOf } from './verdict.js';

export interface RunView {
  summary: Summary;
  layout: Layout;
  timeline: Timeline;
}

const MOST_ASSUMPTIONS = 3;
/** From here on a limit is shown as near. */
const NEAR_SHARE = 0.9;
const LIMIT_WORDS: Readonly<Record<LimitName, string>> = {
  heap: 'heap',
  execution: "task's share",
  direct: 'direct buffers',
  container: 'container',
  heartbeat: 'heartbeat',
  driver_heap: "driver's heap",
  result_size: 'result size',
};

/** One run on one screen. */
export function summaryText({ summary, layout, timeline }: RunView, style: Style): string {
  const hasRun = summary.failure !== 'cannot_start';
  const details = [
    [...keyFigures(summary, layout, style), ...limits(summary.margins, style)],
    stageTable(summary, style),
    memoryChart(timeline, layout, summary.duration_ms, style),
  ];
  return paragraphs([
    contradiction(summary, style),
    verdict(summary, style),
    comparison(summary, style),
    ...(hasRun ? details : []),
    assumptions(summary, style),
  ]);
}

function contradiction({ contradiction: text }: Summary, style: Style): string[] {
  if (!text) return [];
  return wrap(`Do not rely on this result: the model contradicts the recorded run. ${text}`, style).map(
    style.colors.yellow,
  );
}

function verdict(summary: Summary, style: Style): string[] {
  const { colors } = style;
  const { failure_report: report, trials, failure_chance: chance = 0, retry_chance: retryChance = 0 } = summary;
  const paint = { ok: colors.green, retried: colors.yellow, failed: colors.red }[summary.outcome];
  const lines = wrap(`${summary.name} ${verdictOf(summary)}`, style).map((line) => colors.bold(paint(line)));
  if (trials !== undefined) {
    const retries = retryChance > 0 ? ` It needs retries in ${Math.round(retryChance * trials)}.` : '';
    lines.push(
      ...wrap(
        `Chance of failure: ${formatShare(chance)} (${Math.round(chance * trials)} of ${counted(trials, 'trial')}).${retries}`,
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
    const [least, most] = range ? [range.min, range.max].map((value) => formatMetric(name, value)) : [];
    return formatMetric(name, summary[name]) + (least === most ? '' : ` (${least} to ${most})`);
  };
  const failed = summary.failed_tasks > 0 ? `, ${shown('failed_tasks')} failed` : '';
  const evicted = summary.evicted_blocks > 0 ? `; ${shown('evicted_blocks')} cached blocks evicted` : '';
  const spill =
    summary.memory_spilled_bytes > 0
      ? `${shown('memory_spilled_bytes')} from memory, ${shown('disk_spilled_bytes')} on disk`
      : 'none';
  const executors = `${counted(summary.peak_executors, 'executor')} of ${formatBytes(layout.maxHeapBytes)} and ${counted(layout.cores, 'core')}`;
  return [
    ['Time', `${shown('duration_ms')}; GC takes ${formatShare(gcShareOf(summary))} of task time`],
    ['Tasks', `${shown('tasks')} done${failed}; peak execution memory ${shown('peak_task_execution_bytes')}`],
    ['Spill', spill + evicted],
    ['Cost', `${shown('memory_gb_hours')} GB-hours on ${executors}, ${formatShare(summary.slot_use)} busy`],
  ].flatMap(([label, text]) => labelled(label, text, style));
}

function labelled(label: string, text: string, style: Style): string[] {
  const [first, ...rest] = wrap(text, style, label.padEnd(8));
  return [style.colors.bold(label) + first.slice(label.length), ...rest];
}

/** The closest first. Those that are far off share a line. */
function limits(margins: Margin[], style: Style): string[] {
  const [closest, ...others] = margins.toSorted((a, b) => b.used_share - a.used_share);
  if (!closest) return [];
  const inFull = ({ limit, unit, peak, allowed, used_share: share }: Margin): string => {
    const format = unit === 'ms' ? formatDuration : formatBytes;
    return `${LIMIT_WORDS[limit]} ${formatShare(share)} (${format(peak)} of ${format(allowed)})`;
  };
  const inBrief = (margin: Margin): string =>
    margin.used_share >= NEAR_SHARE ? inFull(margin) : `${LIMIT_WORDS[margin.limit]} ${formatShare(margin.used_share)}`;
  return labelled('Limits', [inFull(closest), ...others.filter(({ peak }) => peak > 0).map(inBrief)].join(', '), style);
}

const COMPARED = {
  duration_ms: 'time',
  tasks: 'tasks',
  memory_spilled_bytes: 'memory spill',
  disk_spilled_bytes: 'disk spill',
  peak_task_execution_bytes: 'task peak',
  task_gc_ms: 'GC',
} as const;

/** The third row appears only where a flag changed the result. */
function comparison(summary: Summary, style: Style): string[] {
  const { recorded, replayed } = summary;
  if (!recorded || !replayed) return [];
  const names = Object.keys(COMPARED) as (keyof typeof COMPARED)[];
  const cells = (figures: Recorded): string[] => [
    figures.outcome,
    ...names.map((name) => (figures[name] === undefined ? '?' : formatMetric(name, figures[name]))),
  ];
  const isChanged = [...names, 'outcome' as const].some((name) => summary[name] !== replayed[name]);
  const rows = [
    ['', 'outcome', ...Object.values(COMPARED)],
    [recorded.complete === false ? 'recorded (part)' : 'recorded', ...cells(recorded)],
    ['simulated', ...cells(replayed)],
    ...(isChanged ? [['with changes', ...cells(summary)]] : []),
  ];
  return table(rows, style, 'll');
}

function assumptions({ assumptions: all }: Summary, style: Style): string[] {
  const shown = all.slice(0, MOST_ASSUMPTIONS).map(({ text }) => `- ${shortened(printable(text), style.width - 2)}`);
  if (shown.length === 0) return [];
  const heading =
    all.length > shown.length ? `Assumed (${shown.length} of ${all.length}; all are in summary.json)` : 'Assumed';
  return [style.colors.bold(heading), ...shown.map(style.colors.dim)];
}
