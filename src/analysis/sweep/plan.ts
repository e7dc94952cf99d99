import type { ConfValue } from '../../conf/settings.js';
import { nodePriceOf } from '../../model/setup/price.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import {
  type Axis,
  checkAxis,
  combinationCount,
  overridesAt,
  parseAxis,
  refuseOverPoints,
  valuesAt,
} from '../../scenario/what-if/axes.js';
import { applyOverrides, applyVariant, type Overrides } from '../../scenario/what-if/overrides.js';
import { areComparable } from './same-job.js';
import { numbersOf, type Shard } from './shard.js';

/** An input or one of its variants, and what is varied on it. */
export interface Series {
  scenario: Scenario;
  axes: Axis[];
  /** The position of the series whose scenario is "the present settings" to this one. */
  present: number;
  /** The position of its input. */
  input: number;
  /** What makes it of that input, where it is a variant. */
  variant?: Overrides;
  /** The varied keys that change nothing in it, where those were looked for. They are no choice. */
  idleKeys?: string[];
}

export interface SweepPlan {
  series: Series[];
  /** Every key that any series varies. */
  keys: string[];
  points: number;
}

export interface Point {
  /** Its number in the whole sweep, from 1. */
  point: number;
  /** The position of its series. */
  series: number;
  values: ConfValue[];
  overrides: Overrides;
}

/**
 * Applies `vary` to each input. Without it, an input gives its `sweep` block, or else itself, and then its variants.
 */
export function planSweep(inputs: Scenario[], vary: Axis[] = [], overrides: Overrides = {}): SweepPlan {
  const series: Series[] = [];
  const pinned = { ...overrides.conf, ...overrides.set };
  for (const [position, input] of inputs.entries()) {
    const present = series.length;
    const scenario = applyOverrides(input, overrides);
    const block = Object.entries(scenario.sweep ?? {}).filter(([key]) => !Object.hasOwn(pinned, key));
    const axes = vary.length > 0 ? vary : block.map(([key, written]) => parseAxis(key, written));
    for (const axis of vary) checkAxis(scenario, axis);
    const place = { present, input: position };
    series.push({ scenario, axes, ...place });
    for (const [name, { expect: _expect, ...variant }] of vary.length > 0 ? [] : Object.entries(input.variants ?? {}))
      series.push({ scenario: applyOverrides(applyVariant(input, name), overrides), axes: [], variant, ...place });
  }
  const points = series.reduce((count, { axes }) => count + combinationCount(axes), 0);
  refuseOverPoints(points);
  const keys = [...new Set(series.flatMap(({ axes }) => axes.map(({ key }) => key)))];
  const isLineUp = points === inputs.length && keys.length === 0;
  return { series: isLineUp ? linedUp(series) : series, keys, points };
}

/** Where each input is one row, it is compared with the first input of the same job. */
function linedUp(series: Series[]): Series[] {
  const firsts: Series[] = [];
  return series.map((one) => {
    const first = firsts.find(({ scenario }) => areComparable(scenario, one.scenario));
    if (!first) firsts.push(one);
    return { ...one, present: (first ?? one).present };
  });
}

/** The axes that change something. */
export function activeAxesOf({ axes, idleKeys = [] }: Series): Axis[] {
  return axes.filter(({ key }) => !idleKeys.includes(key));
}

export function* pointsOf({ series, points }: SweepPlan, shard?: Shard): Generator<Point> {
  let [position, first] = [0, 0];
  for (const number of numbersOf(points, shard)) {
    while (number >= first + combinationCount(series[position].axes))
      first += combinationCount(series[position++].axes);
    const { axes } = series[position];
    const values = valuesAt(axes, number - first);
    yield { point: number + 1, series: position, values, overrides: overridesAt(axes, values) };
  }
}

export function scenarioAt({ series }: SweepPlan, point: Point): Scenario {
  return applyOverrides(series[point.series].scenario, point.overrides);
}

/** Whether every row, and the present setup, has nodes with a price. Only then can rows be compared in money. */
export function hasAllPrices({ series }: SweepPlan): boolean {
  return series.every(({ scenario, axes }) => {
    const ofNodes = axes.filter(({ key }) => /^cluster\.node(\.type|_price.*)?$/.test(key));
    const isPricedAt = (number: number): boolean =>
      nodePriceOf(applyOverrides(scenario, overridesAt(ofNodes, valuesAt(ofNodes, number)))) !== undefined;
    return nodePriceOf(scenario) !== undefined && [...numbersOf(combinationCount(ofNodes))].every(isPricedAt);
  });
}
