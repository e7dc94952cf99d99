import { isDataKey } from '../../analysis/sweep/data-amount.js';
import type { Series } from '../../analysis/sweep/plan.js';
import { type ConfValue, isModelled, parseSetting } from '../../conf/settings.js';
import { clamp } from '../../kernel/statistics.js';
import { ownValue, ownValueText, shortKey } from '../../output/sweep-values.js';
import { parseShare, parseSize } from '../../quantities/units.js';
import { publicLabel, publicOverrides } from '../../scenario/secrets.js';
import { type Axis, overridesAt, scaleOf } from '../../scenario/what-if/axes.js';
import { isScaleKey } from '../../scenario/what-if/scale-keys.js';
import type { AxisValue, PackedAxis } from '../data.js';
import { differences, packTexts } from '../packing.js';

function magnitudeOf(key: string, value: ConfValue): number | undefined {
  if (isScaleKey(key)) return scaleOf(value);
  const parsed = isModelled(key) ? parseSetting(key, value) : (parseShare(value) ?? parseSize(value));
  return typeof parsed === 'number' || typeof parsed === 'boolean' ? Number(parsed) : undefined;
}

/** Where a magnitude falls among rising ones. Outside them, it is half a step off, and more the more it differs. */
function positionAmong(magnitudes: number[], magnitude: number): number {
  const next = magnitudes.findIndex((other) => other >= magnitude);
  if (next < 0) return magnitudes.length - 0.5 + (magnitude - magnitudes[magnitudes.length - 1]);
  if (magnitudes[next] === magnitude) return next;
  const below = magnitudes[next] - magnitude;
  return next === 0 ? -0.5 - below : next - below / (magnitudes[next] - magnitudes[next - 1]);
}

/** The values of one varied key in the order of the page. Numbers and sizes rise, and words keep their order. */
export class SortedAxis {
  /** For each value in the order of the sweep. */
  readonly positions: number[];
  private readonly values: ConfValue[];
  /** Undefined where any value has none. */
  private readonly magnitudes: number[] | undefined;

  constructor(private readonly axis: Axis) {
    const magnitudes = axis.values.map((value) => magnitudeOf(axis.key, value));
    const order = [...axis.values.keys()];
    if (!magnitudes.includes(undefined)) {
      order.sort((a, b) => Number(magnitudes[a]) - Number(magnitudes[b]));
      this.magnitudes = order.map((index) => Number(magnitudes[index]));
    }
    this.positions = order.map(() => 0);
    for (const [position, index] of order.entries()) this.positions[index] = position;
    this.values = order.map((index) => axis.values[index]);
  }

  /** The value that a series has without varying the key. */
  valueIn(series: Series): AxisValue {
    const { axis, magnitudes, values } = this;
    const value = ownValue(series, axis);
    const label = ownValueText(series, axis);
    if (value === undefined) return { label };
    const magnitude = magnitudeOf(axis.key, value);
    if (magnitudes && magnitude !== undefined) return { label, position: positionAmong(magnitudes, magnitude) };
    const position = values.map(String).indexOf(String(value));
    return position < 0 ? { label } : { label, position };
  }

  /** `present` has the job's present settings. */
  packed(present: Series): PackedAxis {
    const { axis, values, positions } = this;
    const { key } = axis;
    const shown = values.map((value) => publicLabel(key, value));
    const areDistinct = new Set(shown).size === shown.length && !shown.includes('');
    const { label, position } = this.valueIn(present);
    return {
      key,
      name: shortKey(key),
      isData: isDataKey(key),
      isIdle: present.idleKeys?.includes(key),
      labels: packTexts(areDistinct ? shown : shown.map((text, place) => `#${place + 1} ${text}`.trim())),
      overrides: packTexts(values.map((value) => JSON.stringify(publicOverrides(overridesAt([axis], [value]))))),
      positions: differences(positions),
      today: position === undefined ? undefined : { label, position: clamp(position, -0.5, values.length - 0.5) },
    };
  }
}
