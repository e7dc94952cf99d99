/** How a sweep's keys, values and rows are named, in the terminal, in Markdown and on the page. */
import { isDataKey } from '../analysis/sweep/data-amount.js';
import { activeAxesOf, type Point, type Series, type SweepPlan } from '../analysis/sweep/plan.js';
import { isPresentValue } from '../analysis/sweep/present.js';
import { type ConfValue, isModelled } from '../conf/settings.js';
import { publicLabel } from '../scenario/secrets.js';
import { type Axis, combinationText, isSparkKey } from '../scenario/what-if/axes.js';
import { scaledTableOf } from '../scenario/what-if/scale-keys.js';
import { presentText } from './setting-change-text.js';

/** Looking for a field's value among those of an axis checks the whole scenario for each. */
const MAX_TRIED_VALUES = 24;

/** A key as a heading or in a sentence, without what all Spark's keys share. */
export function shortKey(key: string): string {
  return key.replace(/^spark\.(sql\.)?|^stages\./, '');
}

function valuesText({ axes }: Series, { values }: Point, among: Axis[]): string {
  return combinationText(
    among,
    among.map((axis) => values[axes.indexOf(axis)]),
    shortKey,
  );
}

export function rowName({ series }: SweepPlan, row: Point): string {
  const own = series[row.series];
  return valuesText(own, row, own.axes) || (own.scenario.name ?? 'scenario');
}

/** What is chosen with a row. Its data is no choice, and nor is a key that changes nothing. */
export function choiceName({ series }: SweepPlan, row: Point): string {
  const own = series[row.series];
  const [settings, data] = [false, true].map((isData) =>
    valuesText(
      own,
      row,
      activeAxesOf(own).filter(({ key }) => isDataKey(key) === isData),
    ),
  );
  return [settings, data].filter(Boolean).join(' at ') || (own.scenario.name ?? 'scenario');
}

/**
 * The value that a series has for a key that it does not vary: a variant's, or that of the present settings. Undefined
 * where nothing sets a Spark key, or a field's value is neither stated by the variant nor among those of the axis.
 */
export function ownValue({ scenario, variant = {} }: Series, { key, values }: Axis): ConfValue | undefined {
  const table = scaledTableOf(key);
  if (key === 'scale') return variant.scale ?? 1;
  if (table !== undefined) return new Map(Object.entries(variant.table_scale ?? {})).get(table) ?? 1;
  if (isSparkKey(key)) return scenario.conf?.[key] ?? ((isModelled(key) && presentText(scenario, key)) || undefined);
  const stated = key === 'seed' ? variant.seed : new Map(Object.entries(variant.set ?? {})).get(key);
  if (stated !== undefined) return typeof stated === 'object' ? JSON.stringify(stated) : (stated as ConfValue);
  return values.length > MAX_TRIED_VALUES ? undefined : values.find((value) => isPresentValue(scenario, key, value));
}

/** The same as a table's cell, without what may be a secret. */
export function ownValueText(series: Series, axis: Axis): string {
  const value = ownValue(series, axis);
  if (value !== undefined) return publicLabel(axis.key, value);
  return isSparkKey(axis.key) ? 'not set' : 'as stated';
}
