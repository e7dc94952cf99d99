import { symbol, symbolsFill } from 'd3-shape';
import type { ComponentChildren, VNode } from 'preact';
import type { PagePoint, PointFigures } from '../../data.js';
import { crossAt } from '../parts/chart.js';
import { riskOf } from '../parts/figures.js';
import { pointHash } from '../parts/links.js';

/** A circle, a diamond, a square, a triangle, a star and a Y. */
const SHAPES = [0, 2, 3, 5, 4, 6].map((index) => symbol(symbolsFill[index], 44)() ?? '');

/** A point of the line of that number. It is hollow where it does not surely finish. */
export function Dot({ line = 0, figures }: { line?: number; figures?: PointFigures }): VNode {
  return <path class={figures && riskOf(figures) ? 'dot hollow' : 'dot'} d={SHAPES[line % SHAPES.length]} />;
}

/** `isPartial` is for a place where other points finish. */
export function Cross({ isPartial }: { isPartial?: boolean }): VNode {
  return <path class={`mark failure ${isPartial ? 'partial' : ''}`} d={crossAt(0, 0, isPartial ? 2.5 : 3.5)} />;
}

export function Warning(): VNode {
  return <path class="mark risk" d="M0 -4V0.5M0 4v0.01" />;
}

interface MarkerProps {
  point: PagePoint;
  text: string;
  x: number;
  y: number;
  /** How far from its centre a click opens it. */
  radius: number;
  isBest?: boolean;
  children: ComponentChildren;
}

/** A sign that opens its point. The keyboard reaches the same in the table. */
export function Marker({ point, text, x, y, radius, isBest, children }: MarkerProps): VNode {
  return (
    <a href={pointHash(point)} tabindex={-1} aria-label={text}>
      <g transform={`translate(${x} ${y})`}>
        <title>{text}</title>
        <circle r={radius} class={isBest ? 'target best' : 'target'} />
        {children}
      </g>
    </a>
  );
}

export function LegendKey({ line = 0, label, children }: { line?: number; label: string; children: VNode }): VNode {
  return (
    <span class={`muted series-${line}`}>
      <svg class="key" viewBox="-9 -9 18 18" aria-hidden="true">
        {children}
      </svg>
      {label}
    </span>
  );
}
