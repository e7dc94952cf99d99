import type { VNode } from 'preact';
import { costOf } from '../../../analysis/cost.js';
import { gcShareOf } from '../../../analysis/expectations.js';
import type { RangedFigure } from '../../../analysis/likely.js';
import type { Summary } from '../../../analysis/summary.js';
import { sum } from '../../../kernel/statistics.js';
import type { FigureName } from '../../../model/metrics.js';
import { executorsText, peakHeldBytes, reportedPeakText } from '../../../output/figure-text.js';
import {
  counted,
  formatBytes,
  formatCost,
  formatCount,
  formatDuration,
  formatShare,
} from '../../../quantities/format.js';
import type { RunDigest } from '../../run-data.js';
import { formatNumber, formatSpill, spillFigures } from '../parts/figures.js';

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
  const executors = `on ${executorsText(summary, layout)}`;
  const details =
    summary.cost === undefined
      ? ['at standard prices', `${gbHours} ${executors}`]
      : [`on ${counted(summary.peak_nodes ?? 0, 'node')}`, gbHours];
  return ['Cost', formatCost(costOf(summary)), ...details];
}

function peakTile(summary: Summary): Tile {
  const reported = reportedPeakText(summary);
  const range = summary.peak_task_execution_bytes > 0 && likelyRange(summary, 'peak_task_execution_bytes', formatBytes);
  return [
    "A task's execution memory",
    formatSpill(peakHeldBytes(summary)),
    reported && range ? `${reported} (${range})` : (reported ?? range),
  ];
}

/** Only a prediction from a log has these. */
function rangedTiles(summary: Summary): Tile[] {
  const { memory_spilled_bytes: spilledBytes, failed_memory_spilled_bytes: failedBytes } = summary;
  return [
    [
      'Memory spill',
      ...spillFigures(spilledBytes, failedBytes),
      (spilledBytes > 0 || failedBytes === 0) && likelyRange(summary, 'memory_spilled_bytes', formatBytes),
    ],
    peakTile(summary),
    [
      'Peak resident memory',
      formatBytes(summary.peak_container_bytes),
      "an executor's heap and all beside it",
      likelyRange(summary, 'peak_container_bytes', formatBytes),
    ],
  ];
}

function tasksTile({ tasks, failed_tasks: failed, stages, stream }: Summary): Tile {
  const repeated = stream ? 0 : sum(stages.map((stage) => Math.max(0, stage.tasks - stage.partitions)));
  return [
    'Tasks done',
    formatCount(tasks),
    repeated > 0 && `${formatCount(repeated)} of them redo lost output`,
    failed > 0 ? counted(failed, 'failed attempt') : 'none failed',
  ];
}

function tilesOf(run: RunDigest): Tile[] {
  const { summary } = run;
  const { evicted_blocks: evicted } = summary;
  const spilledBytes = summary.memory_spilled_bytes + summary.failed_memory_spilled_bytes;
  const hasRanges = likelyOf(summary) !== undefined;
  return [
    [
      summary.outcome === 'failed' && !summary.stream ? 'Fails after' : 'Time',
      formatDuration(summary.duration_ms),
      likelyRange(summary, 'duration_ms', formatDuration),
      trialsRange(summary, 'duration_ms', formatDuration),
      `cores are ${formatShare(summary.slot_use)} busy`,
    ],
    ...(hasRanges ? rangedTiles(summary) : []),
    tasksTile(summary),
    [
      'Disk spill',
      ...spillFigures(summary.disk_spilled_bytes, summary.failed_disk_spilled_bytes),
      trialsRange(summary, 'disk_spilled_bytes', formatSpill),
      !hasRanges && spilledBytes > 0 && `${formatBytes(spilledBytes)} as it was in memory`,
      evicted > 0 && `${counted(evicted, 'cached block')} evicted`,
    ],
    summary.tasks > 0
      ? ['GC', formatShare(gcShareOf(summary)), "of finished tasks' time"]
      : ['GC', '–', 'no task finishes'],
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
