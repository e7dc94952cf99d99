import type { VNode } from 'preact';
import { likelyText } from '../../../output/likely-text.js';
import { counted, doubtLines, verdictOf } from '../../../output/verdict.js';
import { formatBytes, formatCount, formatDuration, formatMoney, formatShare } from '../../../quantities/format.js';
import type { FigureName } from '../../../scenario/metrics.js';
import type { RunDigest } from '../../run-data.js';
import { Notice, Prose, Sign, toneOf } from '../parts/basics.js';
import { formatNumber, formatSpill } from '../parts/figures.js';

function KeyFigures({ run: { summary, layout } }: { run: RunDigest }): VNode {
  const rangeOf = (name: FigureName, format: (value: number) => string): string | undefined => {
    const range = summary.ranges?.[name];
    const [min, max] = range ? [range.min, range.max].map(format) : [];
    return min === max ? undefined : `${min} to ${max}`;
  };
  const { task_gc_ms: gcMs, task_run_ms: runMs, failed_tasks: failed, evicted_blocks: evicted } = summary;
  const fromMemory = summary.memory_spilled_bytes > 0 && `${formatBytes(summary.memory_spilled_bytes)} from memory`;
  const tiles: [label: string, value: string, detail: string | false][] = [
    [
      summary.outcome === 'failed' ? 'Fails after' : 'Time',
      formatDuration(summary.duration_ms),
      rangeOf('duration_ms', formatDuration) ?? `cores ${formatShare(summary.slot_use)} busy`,
    ],
    ['Tasks done', formatCount(summary.tasks), failed > 0 ? counted(failed, 'failed attempt') : 'none failed'],
    [
      'Disk spill',
      formatSpill(summary.disk_spilled_bytes),
      rangeOf('disk_spilled_bytes', formatSpill) ??
        (fromMemory || (evicted > 0 && `${counted(evicted, 'block')} evicted`)),
    ],
    ['GC', formatShare(runMs > 0 ? gcMs / runMs : 0), 'of task time'],
    summary.cost === undefined
      ? [
          'Cost, GB-hours',
          formatNumber(summary.memory_gb_hours),
          `on ${formatCount(summary.peak_executors)} × ${formatBytes(layout.containerBytes)}`,
        ]
      : [
          'Cost',
          formatMoney(summary.cost),
          `on ${counted(summary.peak_nodes ?? 0, 'node')}; ${formatNumber(summary.memory_gb_hours)} GB-hours`,
        ],
  ];
  return (
    <dl class="tiles">
      {tiles.map(([label, value, detail]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class="value">{value}</dd>
          <dd class="muted">{detail}</dd>
        </div>
      ))}
    </dl>
  );
}

/** `changes` counts the flags by which a what-if differs from its starting point. */
export function Verdict({ run, changes }: { run: RunDigest; changes: number }): VNode {
  const { summary, description } = run;
  const { failure_report: report, trials, failure_chance: chance = 0, retry_chance: retryChance = 0 } = summary;
  const likely = likelyText(summary);
  const doubts = doubtLines(summary).map((line) => (
    <Notice key={line}>
      <Prose text={line} />
    </Notice>
  ));
  return (
    <div class="verdict">
      {summary.certainty === 'none' && doubts}
      <p class="eyebrow">
        {changes > 0 ? <span class="tag accent">What if · {counted(changes, 'change')}</span> : description}
      </p>
      <h1 tabIndex={-1}>
        <Sign tone={toneOf(summary.outcome, summary.certainty)} />
        <span>
          {summary.certainty === 'none' && 'In the model, '}
          <b>{summary.name}</b> {verdictOf(summary).replace(` (${summary.failure})`, '')}
        </span>
      </h1>
      {summary.certainty === 'low' && doubts}
      {trials !== undefined && (
        <p>
          <strong>Chance of failure: {formatShare(chance)}.</strong> It fails in {Math.round(chance * trials)} of{' '}
          {counted(trials, 'trial')}
          {retryChance > 0 && `, and needs retries in ${Math.round(retryChance * trials)}`}.
        </p>
      )}
      {report && (
        <>
          <p>{report.explanation}</p>
          <p class="muted spark-says">
            Spark says <code>{report.spark_message}</code>
          </p>
        </>
      )}
      {summary.failure !== 'cannot_start' && <KeyFigures run={run} />}
      {likely && (
        <p class="likely">
          <strong>Likely on real Spark:</strong> {likely}.
        </p>
      )}
    </div>
  );
}
