import type { VNode } from 'preact';
import type { Figures } from '../../../engine/results.js';
import { formatBytes, formatDuration, formatShare } from '../../../quantities/format.js';
import { formatMetric } from '../../../scenario/metrics.js';
import type { PagePoint } from '../../data.js';
import { OutcomeLabel } from './basics.js';
import type { TickUnit } from './chart.js';

/** One of the figures by which runs are compared. Less is better. */
export interface ChartedFigure {
  label: string;
  name: 'duration_ms' | 'disk_spilled_bytes' | 'memory_gb_hours';
  unit: TickUnit;
  format(value: number): string;
}

/** A smaller change would be shown as 0%. */
const SAME_SHARE = 0.0005;

export const formatNumber = (value: number): string => formatMetric('memory_gb_hours', value);
export const formatSpill = (bytes: number): string => (bytes > 0 ? formatBytes(bytes) : 'none');

export const MEASURES: readonly ChartedFigure[] = [
  { label: 'Time', name: 'duration_ms', unit: 'ms', format: formatDuration },
  { label: 'Disk spill', name: 'disk_spilled_bytes', unit: 'bytes', format: formatSpill },
  { label: 'Cost, GB-hours', name: 'memory_gb_hours', unit: 'number', format: formatNumber },
];

/** A run that fails early looks fast and cheap, so it has no figure to compare. */
export function measured(figures: Figures, name: ChartedFigure['name']): number | undefined {
  return figures.outcome === 'failed' ? undefined : figures[name];
}

export function changeText(before: number | undefined, after: number | undefined): string {
  if (before === undefined || after === undefined) return '';
  if (Math.abs(after - before) <= SAME_SHARE * before) return 'same';
  if (before === 0) return 'new';
  const ratio = after / before;
  if (ratio >= 2) return `×${Number(ratio.toPrecision(2))}`;
  return `${ratio > 1 ? '+' : '−'}${formatShare(Math.abs(ratio - 1))}`;
}

interface ComparisonProps {
  headings: [string, string];
  before: PagePoint['figures'];
  after: PagePoint['figures'] | undefined;
  /** Further rows, with their two values. */
  others?: [label: string, before: number, after: number][];
}

export function Comparison({ headings, before, after, others = [] }: ComparisonProps): VNode {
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
            <OutcomeLabel outcome={before.outcome} certainty={before.certainty} />
          </td>
          <td>{after ? <OutcomeLabel outcome={after.outcome} certainty={after.certainty} /> : '–'}</td>
          <td />
        </tr>
        {MEASURES.map(({ label, name, format }) =>
          row(label.replace('Cost, ', ''), format, measured(before, name), after && measured(after, name)),
        )}
        {others.map(([label, was, is]) => row(label, formatNumber, before.outcome === 'failed' ? undefined : was, is))}
      </tbody>
    </table>
  );
}
