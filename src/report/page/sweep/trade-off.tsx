import { scaleLinear } from 'd3-scale';
import { line } from 'd3-shape';
import type { VNode } from 'preact';
import { largest } from '../../../kernel/statistics.js';
import { formatCost, formatDuration } from '../../../quantities/format.js';
import type { TunePoint } from '../../data.js';
import { BottomAxis, ticksOf, useWidth, ValueAxis } from '../parts/chart.js';
import { Dot, Marker } from './marks.js';

const [LEFT, TOP, FLOOR] = [60, 26, 270];
/** What is drawn later lies on top, and takes the click. */
const LAYERS: TunePoint['role'][] = ['other', 'unproven', 'today', 'chosen'];

/** Cost against time, for points that finish on the same data. */
export function TradeOff({ points }: { points: TunePoint[] }): VNode {
  const [holder, width] = useWidth();
  const maxMs = 1.1 * largest(points.map(({ figures }) => figures.duration_ms));
  const maxCost = 1.1 * largest(points.map(({ figures }) => figures.cost));
  const x = scaleLinear([0, maxMs], [LEFT, width - 24]);
  const minCost = 0.8 * Math.min(...points.map(({ figures }) => figures.cost));
  const y = scaleLinear([minCost, maxCost], [FLOOR, TOP]);
  const xOf = ({ figures }: TunePoint): number => x(figures.duration_ms);
  const yOf = ({ figures }: TunePoint): number => y(figures.cost);
  const unbeaten = points
    .toSorted((a, b) => xOf(a) - xOf(b))
    .filter((point, rank, faster) => faster.slice(0, rank).every(({ figures }) => figures.cost > point.figures.cost));
  const marker = (point: TunePoint): VNode => {
    const { label, figures, role, tag = role } = point;
    const text = `With ${label}, the job takes ${formatDuration(figures.duration_ms)} and costs ${formatCost(figures.cost)}.`;
    return (
      <g key={point.point} class={role === 'today' ? 'series-1' : ''}>
        <Marker point={point} text={text} x={xOf(point)} y={yOf(point)} radius={9} isBest={role === 'chosen'}>
          <Dot figures={figures} />
          {role !== 'other' && (
            <text class="callout" y={role === 'today' ? -13 : 24} text-anchor="middle">
              {tag}
            </text>
          )}
        </Marker>
      </g>
    );
  };
  return (
    <div ref={holder}>
      <svg viewBox={`0 0 ${width} ${FLOOR + 24}`} aria-label="Cost against time">
        <text x="0" y="10">
          Cost
        </text>
        <ValueAxis ticks={ticksOf('number', minCost, maxCost, 5)} y={y} left={LEFT} right={width - 24} />
        <BottomAxis ticks={ticksOf('ms', 0, maxMs, width / 140)} x={x} y={FLOOR} />
        <g class="series-0">
          <path class="line faint" d={line(xOf, yOf)(unbeaten) ?? ''} />
          {LAYERS.flatMap((layer) => points.filter(({ role }) => role === layer)).map(marker)}
        </g>
      </svg>
    </div>
  );
}
