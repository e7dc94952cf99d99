import type { VNode } from 'preact';
import { costOf } from '../../../analysis/cost.js';
import type { RangedFigure } from '../../../analysis/likely.js';
import type { Summary } from '../../../analysis/summary.js';
import type { FigureName } from '../../../model/metrics.js';
import {
  counted,
  formatBytes,
  formatCost,
  formatCount,
  formatDuration,
  formatShare,
} from '../../../quantities/format.js';
import type { RunDigest } from '../../run-data.js';
import { formatNumber, formatSpill } from '../parts/figures.js';

type Format = (value: number) => string;
type Tile = [label: string, value: string, ...details: (string | false | undefined)[]];

/** What a run that fails has done by then says nothing of real Spark. */
const likelyOf = ({ likely, outcome }: Summary): Summary['likely'] => (outcome === 'failed' ? undefined : likely);

function likelyRange(summary: Summary, name: RangedFigure, format: Format): string | undefined {
  const range = likelyOf(summary)?.[name];
  return range && (range.high > 0 ? `likely ${format(range.low)} to ${format(range.high)}` : 'likely none');
}

function trialsRange({ ranges }: Summary, name: FigureName, format: Format): string | undefined {
  const range = ranges?.[name];
  const [min, max] = range ? [range.min, range.max].map(format) : [];
  return min === max ? undefined : `${min} to ${max} in the trials`;
}

function costTile({ summary, layout }: RunDigest): Tile {
  const gbHours = `${formatNumber(summary.memory_gb_hours)} GB-hours`;
  const executors = `on ${counted(summary.peak_executors, 'executor')} of ${formatBytes(layout.containerBytes)}`;
  const details =
    summary.cost === undefined
      ? ['at standard prices', `${gbHours} ${executors}`]
      : [`on ${counted(summary.peak_nodes ?? 0, 'node')}`, gbHours];
  return ['Cost', formatCost(costOf(summary)), ...details];
}

function tilesOf(run: RunDigest): Tile[] {
  const { summary } = run;
  const { task_gc_ms: gcMs, task_run_ms: runMs, failed_tasks: failed, evicted_blocks: evicted } = summary;
  const hasRanges = likelyOf(summary) !== undefined;
  const ranged = (label: string, name: RangedFigure): Tile[] =>
    hasRanges ? [[label, formatSpill(summary[name]), likelyRange(summary, name, formatBytes)]] : [];
  const spilledBytes = summary.memory_spilled_bytes;
  return [
    [
      summary.outcome === 'failed' && !summary.stream ? 'Fails after' : 'Time',
      formatDuration(summary.duration_ms),
      likelyRange(summary, 'duration_ms', formatDuration),
      trialsRange(summary, 'duration_ms', formatDuration),
      `cores are ${formatShare(summary.slot_use)} busy`,
    ],
    ...ranged('Memory spill', 'memory_spilled_bytes'),
    ...ranged("A task's peak memory", 'peak_task_execution_bytes'),
    ...ranged('Peak resident memory', 'peak_container_bytes'),
    ['Tasks done', formatCount(summary.tasks), failed > 0 ? counted(failed, 'failed attempt') : 'none failed'],
    [
      'Disk spill',
      formatSpill(summary.disk_spilled_bytes),
      trialsRange(summary, 'disk_spilled_bytes', formatSpill),
      !hasRanges && spilledBytes > 0 && `${formatBytes(spilledBytes)} as it was in memory`,
      evicted > 0 && `${counted(evicted, 'cached block')} evicted`,
    ],
    ['GC', formatShare(runMs > 0 ? gcMs / runMs : 0), 'of task time'],
    costTile(run),
  ];
}

export function KeyFigures({ run }: { run: RunDigest }): VNode {
  const hasRanges = likelyOf(run.summary) !== undefined;
  return (
    <div class={`figures ${hasRanges ? 'likely' : ''}`}>
      <dl class="tiles">
        {tilesOf(run).map(([label, value, ...details]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd class="value">{value}</dd>
            {details.filter(Boolean).map((detail) => (
              <dd key={detail} class="muted">
                {detail}
              </dd>
            ))}
          </div>
        ))}
      </dl>
      <p class="muted">
        {hasRanges
          ? 'These figures are estimates. If the job ends as predicted, real Spark should land in each likely range at least four times in five.'
          : 'These figures are estimates from a simulation.'}
      </p>
    </div>
  );
}
