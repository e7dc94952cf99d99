import { isDataKey } from '../../analysis/sweep/data-amount.js';
import { type ConfValue, isModelled, parseSetting } from '../../conf/settings.js';
import { presentValue } from '../../model/setup/platform.js';
import { shortKey } from '../../output/sweep-values.js';
import { parseShare, parseSize } from '../../quantities/units.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { publicLabel, publicOverrides } from '../../scenario/secrets.js';
import { type Axis, overridesAt, scaleOf } from '../../scenario/what-if/axes.js';
import { applyOverrides } from '../../scenario/what-if/overrides.js';
import { isScaleKey } from '../../scenario/what-if/scale-keys.js';
import type { PackedAxis, PageAxis } from '../data.js';
import { differences, packTexts } from '../packing.js';
import { presentText } from './setting-lines.js';

/** Looking for today's among a field's values checks the whole scenario for each. */
const MAX_TRIED_VALUES = 24;

function magnitudeOf(key: string, value: ConfValue): number | undefined {
  if (isScaleKey(key)) return scaleOf(value);
  const parsed = isModelled(key) ? parseSetting(key, value) : (parseShare(value) ?? parseSize(value));
  return typeof parsed === 'number' || typeof parsed === 'boolean' ? Number(parsed) : undefined;
}

/** Where a magnitude falls among rising ones: between two, or half a step outside. */
function positionAmong(magnitudes: number[], magnitude: number): number {
  const next = magnitudes.findIndex((other) => other >= magnitude);
  if (next < 0) return magnitudes.length - 0.5;
  if (magnitudes[next] === magnitude) return next;
  return next === 0 ? -0.5 : next - (magnitudes[next] - magnitude) / (magnitudes[next] - magnitudes[next - 1]);
}

function isPresentField(scenario: Scenario, path: string, value: ConfValue): boolean {
  const textWith = (set: Record<string, unknown>): string => JSON.stringify(applyOverrides(scenario, { set }));
  try {
    return textWith({ [path]: value }) === textWith({ stages: scenario.stages });
  } catch {
    // It is valid only together with the sweep's other values, and so is not today's.
    return false;
  }
}

function todayOf(key: string, values: ConfValue[], scenario: Scenario): PageAxis['today'] {
  const magnitudes = values.map((value) => magnitudeOf(key, value) ?? Number.NaN);
  const placed = (label: string, magnitude: number): PageAxis['today'] =>
    [magnitude, ...magnitudes].some(Number.isNaN)
      ? undefined
      : { label, position: positionAmong(magnitudes, magnitude) };
  if (isScaleKey(key)) return placed('1', 1);
  if (isModelled(key)) {
    const label = presentText(scenario, key);
    return label === undefined ? undefined : placed(label, Number(presentValue(scenario, key)));
  }
  if (key.startsWith('spark.') || values.length > MAX_TRIED_VALUES) return undefined;
  const position = values.findIndex((value) => isPresentField(scenario, key, value));
  return position < 0 ? undefined : { label: publicLabel(key, values[position]), position };
}

/** One varied key's axis, and the position on it of each of its values. Numbers and sizes rise; words keep their order. */
export function axisOf(axis: Axis, scenario: Scenario): [PackedAxis, number[]] {
  const { key } = axis;
  const magnitudes = axis.values.map((value) => magnitudeOf(key, value));
  const order = [...axis.values.keys()];
  if (!magnitudes.includes(undefined)) order.sort((a, b) => Number(magnitudes[a]) - Number(magnitudes[b]));
  const positions = order.map(() => 0);
  for (const [position, index] of order.entries()) positions[index] = position;
  const values = order.map((index) => axis.values[index]);
  const shown = values.map((value) => publicLabel(key, value));
  const areDistinct = new Set(shown).size === shown.length && !shown.includes('');
  const packed = {
    key,
    name: shortKey(key),
    isData: isDataKey(key),
    labels: packTexts(areDistinct ? shown : shown.map((label, position) => `#${position + 1} ${label}`.trim())),
    overrides: packTexts(values.map((value) => JSON.stringify(publicOverrides(overridesAt([axis], [value]))))),
    positions: differences(positions),
    today: todayOf(key, values, scenario),
  };
  return [packed, positions];
}
