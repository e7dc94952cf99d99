import { verdictOf } from '../../../output/verdict.js';
import { formatShare } from '../../../quantities/format.js';
import type { PageAxis, SweepPage, SweepPoint } from '../../data.js';
import { type ChartedFigure, measured } from '../parts/figures.js';

export function grouped<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The axes on which these points differ. */
export function variedAxes({ axes, points }: SweepPage): number[] {
  return axes.flatMap((_, axis) => (points.some(({ at }) => at[axis] !== points[0].at[axis]) ? axis : []));
}

/** The one with the least of the measure, among those that finish if any does. */
export function minOf(points: SweepPoint[], { name }: ChartedFigure): SweepPoint {
  const rankOf = ({ figures }: SweepPoint): number => measured(figures, name) ?? Infinity;
  return points.reduce((best, point) => (rankOf(point) < rankOf(best) ? point : best));
}

/** How many of an axis's values share a place, so that there are at most this many places. */
export function binSizeOf({ labels }: PageAxis, maxBins: number): number {
  return Math.ceil(labels.length / maxBins);
}

export const labelAt = ({ labels }: PageAxis, position: number): string => labels[position] ?? 'as is';

export function pointText({ axes }: SweepPage, { at, figures }: SweepPoint): string {
  const values = axes
    .flatMap(({ name, labels }, axis) => (at[axis] < 0 ? [] : `${name} ${labels[at[axis]]}`))
    .join(', ');
  const chance = figures.failure_chance ? ` Chance of failure: ${formatShare(figures.failure_chance)}.` : '';
  return `${values}: ${verdictOf(figures)}${chance}`;
}

export function isToday({ axes, keyCount }: SweepPage, { at }: SweepPoint): boolean {
  return keyCount > 0 && axes.slice(0, keyCount).every(({ today }, axis) => today?.position === at[axis]);
}
