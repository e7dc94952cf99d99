import { gcShareOf } from '../analysis/expectations.js';
import { byQuery } from '../analysis/queries.js';
import type { Summary } from '../analysis/summary.js';
import type { RunResult, StageSummary } from '../engine/results.js';
import { bytesOrDash, counted, formatBytes, formatCount, formatDuration, formatShare } from '../quantities/format.js';
import { queryTitle } from './query-title.js';
import { MIN_LABEL_WIDTH, printable, roomBeside, type Style, shortened, table } from './text.js';

const NAME_WIDTH = 20;

interface Column {
  heading: string;
  cell(stage: StageSummary): string;
}

const MEDIAN: Column = { heading: 'median task', cell: (stage) => formatBytes(stage.median_task_input_bytes) };
const LARGEST: Column = { heading: 'largest', cell: (stage) => formatBytes(stage.max_task_input_bytes) };
const GC: Column = { heading: 'GC', cell: (stage) => (stage.tasks > 0 ? formatShare(gcShareOf(stage)) : '-') };
const SHUFFLES: Column[] = [
  { heading: 'shuffle read', cell: (stage) => bytesOrDash(stage.shuffle_read_bytes) },
  { heading: 'shuffle write', cell: (stage) => bytesOrDash(stage.shuffle_write_bytes) },
];
const COLUMNS: Column[] = [
  { heading: 'tasks', cell: (stage) => formatCount(stage.partitions) },
  { heading: 'time', cell: (stage) => formatDuration(stage.duration_ms) },
  ...SHUFFLES,
  MEDIAN,
  LARGEST,
  { heading: 'disk spill', cell: (stage) => bytesOrDash(stage.disk_spilled_bytes + stage.failed_disk_spilled_bytes) },
  GC,
];

/** Stages with failures first, then by their share of the job's time and of its spill. In the job's order. */
export function stagesThatMatter<Stage extends StageSummary>(
  result: Omit<RunResult, 'stages'> & { stages: Stage[] },
  max: number,
): Stage[] {
  const weightOf = (stage: StageSummary): number =>
    (stage.outcome === 'failed' ? 8 : stage.outcome === 'retried' ? 4 : 0) +
    stage.duration_ms / Math.max(1, result.duration_ms) +
    stage.disk_spilled_bytes / Math.max(1, result.disk_spilled_bytes);
  const ran = result.stages.filter(({ outcome }) => outcome !== 'not_run');
  const chosen = new Set(ran.toSorted((a, b) => weightOf(b) - weightOf(a)).slice(0, max));
  return ran.filter((stage) => chosen.has(stage));
}

/**
 * The heading, and a line for each stage. The labels get what the figures leave of the line, and some figures give way
 * to them.
 */
function linesOf(stages: StageSummary[], indent: string, style: Style): string[] {
  let figures = COLUMNS.filter(
    (column) => !SHUFFLES.includes(column) || stages.some((stage) => column.cell(stage) !== '-'),
  );
  const rowsAt = (labelWidth: number): string[][] => [
    ['Stage', '', ...figures.map(({ heading }) => heading), ''],
    ...stages.map((stage) => [
      indent + shortened(stage.stage, NAME_WIDTH),
      labelWidth > 0 ? shortened(stage.label, labelWidth) : '',
      ...figures.map(({ cell }) => cell(stage)),
      stage.outcome === 'ok' ? '' : stage.outcome,
    ]),
  ];
  const alignment = (): string => `ll${'r'.repeat(figures.length)}l`;
  const room = (): number => roomBeside(rowsAt(0), style, alignment());
  // A stage that goes by a number is known only by its label.
  const neededRoom = stages.some(({ stage }) => /^\d/.test(stage)) ? MIN_LABEL_WIDTH : 0;
  for (const spare of [MEDIAN, GC, LARGEST])
    if (room() < neededRoom) figures = figures.filter((column) => column !== spare);
  return table(rowsAt(room() < MIN_LABEL_WIDTH ? 0 : room()), style, alignment());
}

/** The stages that matter most, each under its query. */
export function stageTable(summary: Summary, max: number, style: Style): string[] {
  const groups = byQuery(stagesThatMatter(summary, max));
  const shown = [...groups.values()].flat();
  if (shown.length === 0) return [];
  const hasQueries = shown.some(({ execution }) => execution !== null);
  const [heading, ...lines] = linesOf(shown, hasQueries ? '  ' : '', style);
  const body = [...groups].flatMap(([execution, stages]) => [
    ...(hasQueries ? [queryLine(summary, execution, style)] : []),
    ...lines.splice(0, stages.length),
  ]);
  const notRun = summary.stages.filter(({ outcome }) => outcome === 'not_run').length;
  const lesser = summary.stages.length - shown.length - notRun;
  const others = [
    lesser > 0 && `${counted(lesser, 'more stage')} with less time and spill`,
    notRun > 0 && `${counted(notRun, 'stage')} that never ran`,
  ].filter(Boolean);
  return [
    heading,
    ...body,
    ...(others.length > 0 ? [style.colors.dim(`stages.csv also has ${others.join(', and ')}.`)] : []),
  ];
}

function queryLine({ queries = [] }: Summary, execution: number | null, { width }: Style): string {
  const query = queries.find((other) => other.execution === execution);
  if (!query) return 'Outside any query';
  const figures = `: ${counted(query.stage_count, 'stage')} in ${formatDuration(query.duration_ms)}`;
  return printable(queryTitle(query, width - figures.length)) + figures;
}
