import { scaleLinear } from 'd3-scale';
import type { VNode } from 'preact';
import { largest, sum } from '../../../kernel/statistics.js';
import type { ExecutorHistory, Mark, RunDigest } from '../../run-data.js';
import { crossAt, type TimeAxis, ticksOf, ValueAxis } from '../parts/chart.js';
import { Areas, CALLOUT_Y, LastStraw, Limits, limitsOf, STACK } from './memory-layers.js';

const MARKS: Readonly<Record<Mark['kind'], { row: string; shape(x: number, y: number): string }>> = {
  spill: { row: 'Spills', shape: (x, y) => `M${x - 4} ${y - 4}h8l-4 8z` },
  eviction: { row: 'Evictions', shape: (x, y) => `M${x} ${y - 5}l4 5-4 5-4-5z` },
  pause: { row: 'Full GCs', shape: (x, y) => `M${x - 1} ${y - 5}h2v10h-2z` },
  failure: { row: 'Failures', shape: crossAt },
};
const [TOP, BOTTOM, MARK_ROW] = [34, 254, 18];

interface MemoryChartProps {
  run: RunDigest;
  history: ExecutorHistory;
  axis: TimeAxis;
}

export function MemoryChart({ run, history: { memory, marks }, axis }: MemoryChartProps): VNode {
  const { x, left, right, width } = axis;
  const limits = limitsOf(run);
  const maxBytes = largest([
    run.layout.limitBytes ?? run.layout.containerBytes,
    ...limits.map(([, bytes]) => bytes),
    ...memory.map(({ bytes }) => Math.max(bytes.resident, sum(STACK.map((layer) => bytes[layer])))),
  ]);
  const y = scaleLinear([0, maxBytes], [BOTTOM, TOP]);
  const kinds = (Object.keys(MARKS) as Mark['kind'][]).filter((kind) => marks.some((mark) => mark.kind === kind));
  const axisY = BOTTOM + (kinds.length > 0 ? kinds.length * MARK_ROW + 10 : 8);
  const rowY = (kind: Mark['kind']): number => BOTTOM + 16 + kinds.indexOf(kind) * MARK_ROW;
  return (
    <svg class="memory" viewBox={`0 0 ${width} ${axisY + 6}`} aria-hidden="true">
      <ValueAxis ticks={ticksOf('bytes', 0, maxBytes, 4)} y={y} left={left} right={right} />
      <g class="axis">
        {axis.ticks.map(({ value }) => (
          <line key={value} x1={x(value)} x2={x(value)} y1={BOTTOM} y2={axisY + 8} />
        ))}
      </g>
      <Areas memory={memory} x={x} y={y} />
      <g class="axis">
        {kinds.map((kind) => (
          <text key={kind} x={left - 8} y={rowY(kind)} dy="0.32em" text-anchor="end">
            {MARKS[kind].row}
          </text>
        ))}
        <line x1={left} x2={right} y1={axisY} y2={axisY} />
      </g>
      {marks.map((mark, position) => (
        <g key={position}>
          {mark.kind === 'failure' && <LastStraw mark={mark} x={x} y={y} />}
          {mark.kind === 'failure' && (
            <path class="drop" d={`M${x(mark.startMs)} ${CALLOUT_Y + 6}V${rowY('failure') - 7}`} />
          )}
          <path class={`mark ${mark.kind}`} d={MARKS[mark.kind].shape(x(mark.startMs), rowY(mark.kind))} />
        </g>
      ))}
      <Limits limits={limits} axis={axis} y={y} />
    </svg>
  );
}
