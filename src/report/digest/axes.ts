import { type ConfValue, isModelled, parseSetting } from '../../conf/settings.js';
import { shortKey } from '../../output/sweep-verdict.js';
import { parseShare, parseSize } from '../../quantities/units.js';
import { isScaleKey } from '../../scenario/growth/scale-keys.js';
import { applyOverrides } from '../../scenario/overrides.js';
import { presentValue } from '../../scenario/platform.js';
import type { Scenario } from '../../scenario/schema.js';
import { publicLabel } from '../../scenario/secrets.js';
import type { PageAxis } from '../data.js';
import { presentText } from './setting-lines.js';

/** Looking for today's among a field's values checks the whole scenario for each. */
const MAX_TRIED_VALUES = 24;

function magnitudeOf(key: string, value: ConfValue): number | undefined {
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

function todayOf(key: string, values: ConfValue[], scenarios: Scenario[]): PageAxis['today'] {
  const magnitudes = values.map((value) => magnitudeOf(key, value) ?? Number.NaN);
  const placed = (label: string, magnitude: number): PageAxis['today'] =>
    [magnitude, ...magnitudes].some(Number.isNaN)
      ? undefined
      : { label, position: positionAmong(magnitudes, magnitude) };
  if (isScaleKey(key)) return placed('1', 1);
  if (isModelled(key)) {
    const [label, ...others] = new Set(scenarios.map((scenario) => presentText(scenario, key)));
    return label === undefined || others.length > 0
      ? undefined
      : placed(label, Number(presentValue(scenarios[0], key)));
  }
  if (key.startsWith('spark.') || scenarios.length > 1 || values.length > MAX_TRIED_VALUES) return undefined;
  const position = values.findIndex((value) => isPresentField(scenarios[0], key, value));
  return position < 0 ? undefined : { label: publicLabel(key, values[position]), position };
}

/** One varied key's axis, and each value's position on it. Numbers and sizes rise; words keep their order. */
export function axisOf(key: string, seen: ConfValue[], scenarios: Scenario[]): [PageAxis, Map<ConfValue, number>] {
  const values = [...new Set(seen)];
  const magnitudes = new Map(values.map((value) => [value, magnitudeOf(key, value)]));
  if (![...magnitudes.values()].includes(undefined))
    values.sort((a, b) => Number(magnitudes.get(a)) - Number(magnitudes.get(b)));
  const shown = values.map((value) => publicLabel(key, value));
  const areDistinct = new Set(shown).size === shown.length && !shown.includes('');
  const labels = areDistinct ? shown : shown.map((label, position) => `#${position + 1} ${label}`.trim());
  return [
    { key, name: shortKey(key), labels, today: todayOf(key, values, scenarios) },
    new Map(values.map((value, position) => [value, position])),
  ];
}
