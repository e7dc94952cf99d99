import { largest } from '../../../kernel/statistics.js';
import { FAILURE_WORDS } from '../../../output/verdict.js';
import { formatShare } from '../../../quantities/format.js';
import { OUTCOMES } from '../../../scenario/metrics.js';
import type { PagePoint } from '../../data.js';
import { OutcomeLabel } from '../parts/basics.js';
import { type ChartedFigure, measured } from '../parts/figures.js';
import type { Column } from '../parts/table.js';

export const OUTCOME_COLUMN: Column<PagePoint> = {
  label: 'Outcome',
  kind: 'text',
  order: ({ figures }) => OUTCOMES.indexOf(figures.outcome) + (figures.failure_chance ?? 0),
  cell: ({ figures: { outcome, failure, failure_chance: chance, certainty } }) => (
    <span class="outcome">
      <OutcomeLabel outcome={outcome} certainty={certainty} />{' '}
      {failure && (
        <code class="muted" title={FAILURE_WORDS[failure]}>
          {failure}
        </code>
      )}{' '}
      {chance !== undefined && chance > 0 && chance < 1 && <span class="tag warn">{formatShare(chance)} fail</span>}
    </span>
  ),
};

/** A figure, with a bar of its size among these points. */
export function barColumn<Row>(
  label: string,
  rows: Row[],
  figureOf: (row: Row) => number | undefined,
  format: ChartedFigure['format'],
): Column<Row> {
  const max = largest(rows.map((row) => figureOf(row) ?? 0)) || 1;
  return {
    label,
    kind: 'barred',
    order: figureOf,
    cell: (row) => {
      const value = figureOf(row);
      return (
        <>
          {value === undefined ? <span class="muted">–</span> : format(value)}
          <span class="meter bare" style={{ '--fill': `${(100 * (value ?? 0)) / max}%` }} />
        </>
      );
    },
  };
}

export function measureColumn(points: PagePoint[], { label, name, format }: ChartedFigure): Column<PagePoint> {
  return barColumn(label, points, ({ figures }) => measured(figures, name), format);
}
