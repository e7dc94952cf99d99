import { gcShareOf } from '../analysis/expectations.js';
import type { RunResult, StageSummary } from '../engine/results.js';
import { formatBytes, formatCount, formatDuration, formatShare } from '../quantities/format.js';
import { type Style, shortened, table } from './text.js';

const NAME_WIDTH = 20;

/** Stages with failures first, then by their share of the job's time and of its spill. In the job's order. */
export function stagesThatMatter(result: RunResult, max: number): StageSummary[] {
  const weightOf = (stage: StageSummary): number =>
    (stage.outcome === 'failed' ? 8 : stage.outcome === 'retried' ? 4 : 0) +
    stage.duration_ms / Math.max(1, result.duration_ms) +
    stage.disk_spilled_bytes / Math.max(1, result.disk_spilled_bytes);
  const ran = result.stages.filter(({ outcome }) => outcome !== 'not_run');
  const chosen = new Set(ran.toSorted((a, b) => weightOf(b) - weightOf(a)).slice(0, max));
  return ran.filter((stage) => chosen.has(stage));
}

export function stageTable(result: RunResult, max: number, style: Style): string[] {
  const shown = stagesThatMatter(result, max);
  if (shown.length === 0) return [];
  const rows = shown.map((stage) => [
    shortened(stage.stage, NAME_WIDTH),
    formatCount(stage.partitions),
    formatDuration(stage.duration_ms),
    formatBytes(stage.median_task_input_bytes),
    formatBytes(stage.max_task_input_bytes),
    stage.disk_spilled_bytes > 0 ? formatBytes(stage.disk_spilled_bytes) : '-',
    formatShare(gcShareOf(stage)),
    stage.outcome === 'ok' ? '' : stage.outcome,
  ]);
  const notRun = result.stages.filter(({ outcome }) => outcome === 'not_run').length;
  const lesser = result.stages.length - shown.length - notRun;
  const others = [
    lesser > 0 && `${formatCount(lesser)} more of less weight`,
    notRun > 0 && `${formatCount(notRun)} that never ran`,
  ].filter(Boolean);
  return [
    ...table(
      [['Stage', 'tasks', 'time', 'median task', 'largest', 'disk spill', 'GC', ''], ...rows],
      style,
      'lrrrrrrl',
    ),
    ...(others.length > 0 ? [style.colors.dim(`and ${others.join(', and ')}`)] : []),
  ];
}
