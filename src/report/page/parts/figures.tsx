import type { VNode } from 'preact';
import { costOf } from '../../../analysis/cost.js';
import type { Figures } from '../../../engine/results.js';
import { formatMetric } from '../../../model/metrics.js';
import { LOW_CERTAINTY } from '../../../output/verdict.js';
import { formatBytes, formatCost, formatDuration, formatShare } from '../../../quantities/format.js';
import type { MeasureName, PointFigures, PointOutcome } from '../../data.js';
import { OutcomeLabel } from './basics.js';
import type { TickUnit } from './chart.js';

/** One of the figures by which runs are compared. Less is better. */
export interface ChartedFigure {
  label: string;
  name: MeasureName;
  unit: TickUnit;
  format(value: number): string;
}

/** A smaller change would be shown as 0%. */
const SAME_SHARE = 0.0005;

export const formatNumber = (value: number): string => formatMetric('memory_gb_hours', value);
export const formatSpill = (bytes: number): string => (bytes > 0 ? formatBytes(bytes) : 'none');

/** Spark's figure is that of the attempts that succeed. Alone, it would read as if the others had spilled nothing. */
export function spillFigures(bytes: number, failedBytes: number): [value: string, detail?: string] {
  if (failedBytes === 0) return [formatSpill(bytes)];
  if (bytes === 0) return [formatBytes(failedBytes), 'all in failed attempts'];
  return [formatBytes(bytes), `and ${formatBytes(failedBytes)} in failed attempts`];
}

export const CHARTED_FIGURES: readonly ChartedFigure[] = [
  { label: 'Time', name: 'duration_ms', unit: 'ms', format: formatDuration },
  { label: 'Disk spill', name: 'disk_spilled_bytes', unit: 'bytes', format: formatSpill },
  { label: 'Cost', name: 'cost', unit: 'number', format: formatCost },
];

export const withCost = (run: Figures): PointFigures => ({ ...run, cost: costOf(run) });

/** A run that fails early looks fast and cheap, so it has no figure to compare. */
function ifFinished({ outcome }: PointOutcome, figure: number): number | undefined {
  return outcome === 'failed' ? undefined : figure;
}

export function measured(figures: PointFigures, name: MeasureName): number | undefined {
  return ifFinished(figures, figures[name]);
}

interface Risk {
  /** For a cell. */
  word: string;
  sentence: string;
}

const UNRELIABLE: Risk = { word: 'no certainty', sentence: 'Do not rely on this result.' };
const RETRIES: Risk = { word: 'retries', sentence: 'It finishes only after failed attempts.' };
const MAY_RETRY: Risk = { word: 'may retry', sentence: 'It loses attempts in some trials.' };
const LOW: Risk = { word: 'low certainty', sentence: LOW_CERTAINTY };

const chanceText = (chance: number): string => `${formatShare(chance)} of trials fail`;

/** Why a point may end otherwise than it did, or ended badly though it finished. */
export function riskOf(ending: PointOutcome): Risk | undefined {
  const { outcome, certainty = 'high', failure_chance: chance = 0, retry_chance: retryChance = 0 } = ending;
  if (certainty === 'none') return UNRELIABLE;
  if (chance > 0 && chance < 1)
    return { word: chanceText(chance), sentence: `It fails in ${formatShare(chance)} of the trials.` };
  if (outcome === 'retried') return RETRIES;
  if (outcome === 'ok' && retryChance > 0) return MAY_RETRY;
  return certainty === 'low' ? LOW : undefined;
}

/** An outcome, with its chance of failure where trials differ. */
export function EndingLabel({ outcome, certainty, failure_chance: chance = 0 }: PointOutcome): VNode {
  return (
    <>
      <OutcomeLabel outcome={outcome} certainty={certainty} />
      {chance > 0 && chance < 1 && <small class="chance"> {chanceText(chance)}</small>}
    </>
  );
}

export function changeText(before: number | undefined, after: number | undefined): string {
  if (before === undefined || after === undefined) return '';
  if (Math.abs(after - before) <= SAME_SHARE * before) return 'same';
  if (before === 0) return 'new';
  const ratio = after / before;
  if (ratio >= 2) return `×${Number(ratio.toPrecision(2))}`;
  return `${ratio > 1 ? '+' : '−'}${formatShare(Math.abs(ratio - 1))}`;
}

interface ComparisonTableProps {
  headings: [string, string];
  before: PointFigures;
  after: PointFigures | undefined;
  /** `after` is only the likeliest run, which does not say yet how the job ends. */
  isUnchecked?: boolean;
  /** Further rows, with their two values. */
  others?: [label: string, before: number, after: number][];
}

export function ComparisonTable({ headings, before, after, isUnchecked, others = [] }: ComparisonTableProps): VNode {
  const row = (label: string, format: ChartedFigure['format'], was?: number, is?: number): VNode => (
    <tr key={label}>
      <th scope="row" class="text">
        {label}
      </th>
      <td class="muted">{was === undefined ? '–' : format(was)}</td>
      <td>{is === undefined ? '–' : format(is)}</td>
      <td class={['', 'same'].includes(changeText(was, is)) ? 'muted' : Number(is) < Number(was) ? 'better' : 'worse'}>
        {changeText(was, is)}
      </td>
    </tr>
  );
  return (
    <table class="comparison">
      <thead>
        <tr>
          <td />
          <th scope="col">{headings[0]}</th>
          <th scope="col">{headings[1]}</th>
          <th scope="col">Change</th>
        </tr>
      </thead>
      <tbody>
        <tr>
          <th scope="row" class="text">
            Job
          </th>
          <td>
            <EndingLabel {...before} />
          </td>
          <td>{isUnchecked ? 'checking…' : after ? <EndingLabel {...after} /> : '–'}</td>
          <td />
        </tr>
        {CHARTED_FIGURES.map(({ label, name, format }) =>
          row(label, format, measured(before, name), after && measured(after, name)),
        )}
        {others.map(([label, was, is]) =>
          row(label, formatNumber, ifFinished(before, was), after && ifFinished(after, is)),
        )}
      </tbody>
    </table>
  );
}
