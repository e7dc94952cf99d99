import { area, curveStepAfter } from 'd3-shape';
import type { VNode } from 'preact';
import { sum } from '../../../kernel/statistics.js';
import { formatBytes } from '../../../quantities/format.js';
import type { Mark, MemoryPoint, RunDigest } from '../../run-data.js';
import type { Scale, TimeAxis } from '../parts/chart.js';

export type MemoryLayer = keyof MemoryPoint['bytes'];
/** From the bottom up. The pools come first and then the rest of the heap, each to be read against its limit. */
export const STACK: readonly MemoryLayer[] = ['cache', 'execution', 'state', 'user', 'spark', 'native', 'rocksdb'];
const LABEL_HEIGHT = 15;
/** The callout has a row of its own, above the limits' labels. A larger request is cut off just under it. */
export const CALLOUT_Y = 12;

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

type Limit = [name: string, bytes: number];

/** The highest first. An off-heap pool that the container leaves out can put the others above the container's. */
export function limitsOf({ layout, usableHeapBytes }: RunDigest): Limit[] {
  const { limitBytes, unifiedBytes, offHeapBytes } = layout;
  const limits: Limit[] = [
    ['Execution and cache limit', unifiedBytes + offHeapBytes],
    [offHeapBytes > 0 ? 'Heap and off-heap limit' : 'Heap limit', usableHeapBytes + offHeapBytes],
  ];
  if (limitBytes) limits.push(['Container limit', limitBytes]);
  return limits.sort(([, a], [, b]) => b - a);
}

/** A label stands on its line. Where the line or label above leaves no room for that, it hangs under them. */
export function Limits({ limits, axis, y }: { limits: Limit[]; axis: TimeAxis; y: Scale }): VNode {
  let takenY = -Infinity;
  const labels = limits.map(([name, bytes]) => {
    const lineY = y(bytes);
    const baseline = lineY - takenY > LABEL_HEIGHT + 2 ? lineY - 5 : Math.max(lineY, takenY) + LABEL_HEIGHT;
    takenY = Math.max(lineY, baseline);
    return (
      <text key={name} x={axis.left + 6} y={baseline}>
        {name} {formatBytes(bytes)}
      </text>
    );
  });
  return (
    <g class="limit">
      {limits.map(([name, bytes]) => (
        <line key={name} x1={axis.left} x2={axis.right} y1={y(bytes)} y2={y(bytes)} />
      ))}
      {labels}
    </g>
  );
}

/** What took the executor past its limit. It lasts no time, and so has no width in the areas. */
export function LastStraw({ mark, x, y }: { mark: Mark; x: Scale; y: Scale }): VNode | null {
  const { held, event, bytes, startMs } = mark;
  const isHeap = event === 'heap_oom';
  if (!held || !(isHeap || event === 'container_killed')) return null;
  const nativeBytes = held.native + held.rocksdb;
  const fromBytes = (isHeap ? sum(STACK.map((part) => held[part])) : bytes) - nativeBytes;
  const top = Math.max(CALLOUT_Y + 6, y(isHeap ? fromBytes + bytes : bytes));
  return (
    <g class="refusal">
      <rect x={x(startMs) - 10} y={top} width="10" height={Math.max(2, y(fromBytes) - top)} />
      <text class="callout" x={x(startMs)} y={CALLOUT_Y} text-anchor="end">
        {isHeap
          ? `A task asks for ${formatBytes(bytes)} more`
          : `Killed at ${formatBytes(bytes)}, ${formatBytes(nativeBytes)} of it native`}
      </text>
    </g>
  );
}
