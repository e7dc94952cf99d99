import { area, curveStepAfter } from 'd3-shape';
import type { VNode } from 'preact';
import { sum } from '../../../kernel/statistics.js';
import { formatBytes } from '../../../quantities/format.js';
import type { Mark, MemoryPoint, RunDigest } from '../../run-data.js';
import type { Scale, TimeAxis } from '../parts/chart.js';

export type MemoryLayer = keyof MemoryPoint['bytes'];
/** From the bottom up. The pools come first and then the rest of the heap, each to be read against its limit. */
export const STACK: readonly MemoryLayer[] = ['cache', 'execution', 'user', 'spark', 'native'];
const LABEL_WIDTH = 180;
/** A larger request is cut off here, just under the chart's edge. */
const HIGHEST_Y = 6;

export function Areas({ memory, x, y }: { memory: MemoryPoint[]; x: Scale; y: Scale }): VNode {
  const stackedTo = (end: number) => (point: MemoryPoint) => sum(STACK.slice(0, end).map((part) => point.bytes[part]));
  const band = (
    part: MemoryLayer,
    low: (point: MemoryPoint) => number,
    high: (point: MemoryPoint) => number,
  ): VNode => {
    const path = area<MemoryPoint>(
      ({ timeMs }) => x(timeMs),
      (point) => y(low(point)),
      (point) => y(high(point)),
    );
    return <path key={part} class={`area ${part}`} d={path.curve(curveStepAfter).digits(1)(memory) ?? ''} />;
  };
  return (
    <>
      {band('resident', stackedTo(0), ({ bytes }) => bytes.resident)}
      {STACK.map((part, index) => band(part, stackedTo(index), stackedTo(index + 1)))}
    </>
  );
}

export function Limits({ run, axis, y }: { run: RunDigest; axis: TimeAxis; y: Scale }): VNode {
  const { limitBytes, unifiedBytes, offHeapBytes } = run.layout;
  const limits: [name: string, bytes: number][] = [
    ['Execution and cache', unifiedBytes + offHeapBytes],
    [offHeapBytes > 0 ? 'Heap and off-heap' : 'Heap limit', run.usableHeapBytes + offHeapBytes],
  ];
  if (limitBytes) limits.push(['Container limit', limitBytes]);
  let indent = 0;
  return (
    <>
      {limits.map(([name, bytes], index) => {
        const isCrowded = index > 0 && y(limits[index - 1][1]) - y(bytes) < 16;
        indent = isCrowded ? indent + LABEL_WIDTH : 0;
        return (
          <g key={name} class="limit">
            <line x1={axis.left} x2={axis.right} y1={y(bytes)} y2={y(bytes)} />
            <text x={axis.left + 6 + indent} y={y(bytes) - 5}>
              {name} {formatBytes(bytes)}
            </text>
          </g>
        );
      })}
    </>
  );
}

/** What took the executor past its limit. It lasts no time, and so has no width in the areas. */
export function LastStraw({
  mark,
  memory,
  x,
  y,
}: {
  mark: Mark;
  memory: MemoryPoint[];
  x: Scale;
  y: Scale;
}): VNode | null {
  const held = memory.findLast(({ timeMs, bytes }) => timeMs <= mark.startMs && bytes.resident > 0)?.bytes;
  const isHeap = mark.event === 'heap_oom';
  if (!held || !(isHeap || mark.event === 'container_killed')) return null;
  const fromBytes = (isHeap ? sum(STACK.map((part) => held[part])) : mark.bytes) - held.native;
  const top = Math.max(HIGHEST_Y, y(isHeap ? fromBytes + mark.bytes : mark.bytes));
  return (
    <g class="refusal">
      <rect x={x(mark.startMs) - 10} y={top} width="10" height={Math.max(2, y(fromBytes) - top)} />
      <text class="callout" x={x(mark.startMs) - 16} y={isHeap ? top + 8 : top - 5} text-anchor="end">
        {isHeap
          ? `asks for ${formatBytes(mark.bytes)} more`
          : `killed at ${formatBytes(mark.bytes)}, ${formatBytes(held.native)} of it native`}
      </text>
    </g>
  );
}
