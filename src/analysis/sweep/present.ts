/** What a row is compared with: the job's present settings, on the data that the row reads. */
import { assess } from '../../assess/assess.js';
import { mapInOrder, toArray } from '../../assess/in-order.js';
import type { Runner } from '../../assess/runner.js';
import { type ConfValue, isModelled, parseSetting } from '../../conf/settings.js';
import { settingsOf } from '../../model/setup/platform.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import {
  type Axis,
  combinationCount,
  isSparkKey,
  overridesAt,
  scaleOf,
  valuesAt,
} from '../../scenario/what-if/axes.js';
import { applyOverrides, type Overrides } from '../../scenario/what-if/overrides.js';
import { isScaleKey } from '../../scenario/what-if/scale-keys.js';
import { isDataKey, readsSameData } from './data-amount.js';
import type { Point, SweepPlan } from './plan.js';
import { type RowResult, rowResultOf } from './rows.js';

/** With more amounts of data than this, the present settings are simulated only on those of the rows that are shown. */
const MAX_AMOUNTS = 200;
const AT_ONCE = 8;

export interface PresentResult extends RowResult {
  /** The varied keys that describe its data, with their values. Empty for the data as it is. */
  data: Record<string, ConfValue>;
}

/**
 * The axes whose values the present settings share with a row. Where only the data varies there are none, as the
 * question then is what the data does.
 */
function sharedAxesOf(axes: Axis[]): Axis[] {
  const ofData = axes.filter(({ key }) => isDataKey(key));
  return ofData.length < axes.length ? ofData : [];
}

function dataOf({ series }: SweepPlan, point: Point): PresentResult['data'] {
  const { axes } = series[point.series];
  return Object.fromEntries(sharedAxesOf(axes).map((axis) => [axis.key, point.values[axes.indexOf(axis)]]));
}

/** Undefined for a variant or an input that reads other data, as no settings of the job's own were run on that. */
export function presentResultFor(
  plan: SweepPlan,
  presentResults: PresentResult[],
  point: Point,
): PresentResult | undefined {
  const { scenario, present } = plan.series[point.series];
  if (!readsSameData(scenario, plan.series[present].scenario)) return undefined;
  const data = JSON.stringify(dataOf(plan, point));
  return presentResults.find((one) => JSON.stringify(one.data) === data);
}

function isPresentField(scenario: Scenario, path: string, value: ConfValue): boolean {
  const textWith = (set: Overrides['set']): string => JSON.stringify(applyOverrides(scenario, { set }));
  try {
    const { set } = overridesAt([{ key: path, values: [value] }], [value]);
    return textWith(set) === textWith({ stages: scenario.stages });
  } catch {
    // It is valid only together with the sweep's other values, and so is not the present one.
    return false;
  }
}

/** `16g` and `16384m` are the same setting, and so are 200 partitions and none given. */
export function isPresentValue(scenario: Scenario, key: string, value: ConfValue): boolean {
  if (isScaleKey(key)) return scaleOf(value) === 1;
  if (isModelled(key)) return settingsOf(scenario)[key] === parseSetting(key, value);
  return isSparkKey(key) ? String(scenario.conf?.[key]) === String(value) : isPresentField(scenario, key, value);
}

/** Whether the point has its job's present settings, on whatever data it is compared on. Keys in `ignored` may differ. */
export function hasPresentSettings(plan: SweepPlan, point: Point, ignored: string[] = []): boolean {
  const { scenario, axes, present } = plan.series[point.series];
  const data = dataOf(plan, point);
  const isKept = ({ key }: Axis, at: number): boolean =>
    key in data || ignored.includes(key) || isPresentValue(scenario, key, point.values[at]);
  return point.series === present && axes.every(isKept);
}

/** The present settings of the job at `position`: first on the data as it is, then on each amount that its rows read. */
export async function simulatePresent(
  plan: SweepPlan,
  position: number,
  shown: Point[],
  runner: Runner,
  trials: number | undefined,
): Promise<PresentResult[]> {
  const { scenario, axes } = plan.series[position];
  const shared = sharedAxesOf(axes);
  const amounts =
    combinationCount(shared) <= MAX_AMOUNTS
      ? Array.from({ length: combinationCount(shared) }, (_, number) => valuesAt(shared, number))
      : shown.map((point) => Object.values(dataOf(plan, point)));
  const distinct = new Map(amounts.filter(({ length }) => length > 0).map((one) => [JSON.stringify(one), one]));
  const onOtherData = mapInOrder(distinct.values(), AT_ONCE, async (values): Promise<PresentResult[]> => {
    const changed = applyOverrides(scenario, overridesAt(shared, values));
    const run = await runner.tryRun(changed);
    const data = Object.fromEntries(shared.map(({ key }, index) => [key, values[index]]));
    return typeof run === 'string' ? [] : [{ ...rowResultOf(await assess(changed, runner, { run, trials })), data }];
  });
  return [
    { ...rowResultOf(await assess(scenario, runner, { trials })), data: {} },
    ...(await toArray(onOtherData)).flat(),
  ];
}
