import { DATA_TIE } from '../../calibration/sweep.js';
import type { Scaling } from '../../model/job/job.js';
import { hasVolume, mapStageOf } from '../../model/job/source.js';
import { type Stage, stageName } from '../../model/job/stage.js';
import { scannedBytes, tableOf } from '../../model/job/tables.js';
import { sourcesOf } from '../../model/job/tree.js';
import { isImported, stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { dataFactorOf, isScaleKey } from '../../scenario/what-if/scale-keys.js';
import { activeAxesOf, type Point, type Series, type SweepPlan, scenarioAt } from './plan.js';

const isSizeKey = (key: string): boolean => /^stages\..+\.(size|stored_size|rows)$/.test(key);

/**
 * Whether the key describes the data, by its amount or its shape. Only rows that agree in all such keys are comparable.
 */
export function isDataKey(key: string): boolean {
  return isScaleKey(key) || isSizeKey(key) || /^stages\..+\.read\.(.+\.)?(row_size|keys|skew(\..+)?)$/.test(key);
}

/** The bytes of each source that no other stage feeds, before any scale. */
function sourceBytes(stages: Stage[]): Map<string, number> {
  const sources = new Map<string, number>();
  for (const [position, stage] of stages.entries()) {
    for (const [index, entry] of sourcesOf(stage).entries()) {
      if (!hasVolume(entry) || mapStageOf(entry) !== undefined) continue;
      const name = tableOf(entry, stage) ?? `${stageName(stage, position)} ${index}`;
      sources.set(name, Math.max(sources.get(name) ?? 0, scannedBytes(entry)));
    }
  }
  return sources;
}

/** Only the sources that both have count, since a run that failed never reached the rest. */
function sizeRatio(scenario: Scenario, base: Scenario): number {
  const baseBytes = sourceBytes(stagesOf(base));
  let [total, baseTotal] = [0, 0];
  for (const [name, bytes] of sourceBytes(stagesOf(scenario))) {
    if (!baseBytes.has(name)) continue;
    total += bytes;
    baseTotal += baseBytes.get(name) ?? 0;
  }
  return baseTotal > 0 ? total / baseTotal : 1;
}

function hasSameScales(first: Scaling, second: Scaling): boolean {
  const tables = Object.keys({ ...first.table_scale, ...second.table_scale });
  return (
    (first.scale ?? 1) === (second.scale ?? 1) &&
    tables.every((table) => (first.table_scale?.[table] ?? 1) === (second.table_scale?.[table] ?? 1))
  );
}

export function readsSameData(scenario: Scenario, base: Scenario): boolean {
  const ratio = sizeRatio(scenario, base);
  const tolerance = isImported(scenario) ? DATA_TIE : 1;
  return hasSameScales(scenario, base) && Math.max(ratio, 1 / ratio) <= tolerance;
}

/** How many times its own series' data the point reads. */
export function dataFactorAt(plan: SweepPlan, point: Point): number {
  const { scenario, axes } = plan.series[point.series];
  const sizes = axes.some(({ key }) => isSizeKey(key)) ? sizeRatio(scenarioAt(plan, point), scenario) : 1;
  return sizes * dataFactorOf(point.overrides);
}

/** Whether any axis changes something other than the amount of data, which nobody can choose. */
export function variesSettings(series: Series): boolean {
  return activeAxesOf(series).some(({ key }) => !isScaleKey(key) && !isSizeKey(key));
}
