import { type ScaleLinear, scaleLinear } from 'd3-scale';
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { DAY_MS, GIB, KIB, MIB, TIB } from '../../../quantities/units.js';

export type Scale = (value: number) => number;
export type TickUnit = 'bytes' | 'ms' | 'number';
export interface Tick {
  value: number;
  label: string;
}

/** The least value from which each unit is used, its size and its name. */
const UNITS: Readonly<Record<TickUnit, [from: number, size: number, name: string][]>> = {
  bytes: [
    [0, 1, ' B'],
    [2 * KIB, KIB, ' KiB'],
    [2 * MIB, MIB, ' MiB'],
    [1.2 * GIB, GIB, ' GiB'],
    [2 * TIB, TIB, ' TiB'],
  ],
  ms: [
    [0, 1, ' ms'],
    [2000, 1000, ' s'],
    [180_000, 60_000, ' min'],
    [10_800_000, 3_600_000, ' h'],
    [5 * DAY_MS, DAY_MS, ' d'],
  ],
  number: [
    [0, 1, ''],
    [1e4, 1e3, 'k'],
    [2e6, 1e6, 'M'],
    [2e9, 1e9, 'B'],
  ],
};

/** Round values in the unit that suits the range. */
export function ticksOf(unit: TickUnit, min: number, max: number, count: number): Tick[] {
  const [, size, name] = UNITS[unit].findLast(([from]) => max >= from) ?? UNITS[unit][0];
  return scaleLinear([min / size, max / size], [0, 1])
    .ticks(count)
    .map((value) => ({ value: value * size, label: value === 0 ? '0' : `${value}${name}` }));
}

/** Charts are drawn at their real width, so that their text keeps its size. */
export function useWidth(): [RefObject<HTMLDivElement | null>, number] {
  const holder = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const element = holder.current as HTMLDivElement;
    const measure = (): void => setWidth((old) => element.clientWidth || old);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    measure();
    observer.observe(element);
    return (): void => observer.disconnect();
  }, []);
  return [holder, width];
}

export function ValueAxis({ ticks, y, left, right }: { ticks: Tick[]; y: Scale; left: number; right: number }): VNode {
  return (
    <g class="axis">
      {ticks.map(({ value, label }) => (
        <g key={value}>
          <line x1={left} x2={right} y1={y(value)} y2={y(value)} />
          <text x={left - 8} y={y(value)} dy="0.32em" text-anchor="end">
            {label}
          </text>
        </g>
      ))}
    </g>
  );
}

export function BottomAxis({ ticks, x, y }: { ticks: Tick[]; x: Scale; y: number }): VNode {
  return (
    <g class="axis">
      {ticks.map(({ value, label }) => (
        <g key={value}>
          <line x1={x(value)} x2={x(value)} y1={y} y2={y + 4} />
          <text x={x(value)} y={y + 17} text-anchor="middle">
            {label}
          </text>
        </g>
      ))}
    </g>
  );
}

/** The path of the cross that stands for a failure everywhere. */
export function crossAt(x: number, y: number, radius = 4): string {
  return `M${x - radius} ${y - radius}l${2 * radius} ${2 * radius}m0 ${-2 * radius}l${-2 * radius} ${2 * radius}`;
}

/** Shared by the memory chart and the tasks under it. */
export interface TimeAxis {
  width: number;
  left: number;
  right: number;
  x: ScaleLinear<number, number>;
  ticks: Tick[];
}
