import { NARROWING } from '../calibration/fit.js';
import { NATIVE, OBJECTS } from '../calibration/memory.js';
import type { RunResult } from '../engine/results.js';
import { largest } from '../kernel/statistics.js';
import { heapGrowth } from '../memory/resident-memory.js';
import type { Model } from '../model/model.js';
import { layoutOf } from '../model/setup/platform.js';
import { UNKNOWNS } from '../model/unknowns/table.js';
import { identityOf, isAlternativeCause, likeliestValue, type Unknown } from '../model/unknowns/unknown.js';
import { listedUnknowns, unknownsOf, withUnknowns } from '../model/unknowns/unknowns.js';

export type Bound = 'min' | 'max';

/** One quantity at a bound, in all the stages where it is open, with everything else at its likeliest. */
export interface Alternative {
  unknowns: Unknown[];
  bound: Bound;
}

/** Every bound that differs from the likeliest run, but for those that `result` shows to have room to spare. */
export function alternativesOf(model: Model, result: RunResult): Alternative[] {
  const groups = new Map<string, Alternative>();
  const ranks = new Map<string, number>();
  for (const unknown of unknownsOf(model)) {
    // Two inputs of one stage are two ways in which it can be skewed, and are tried apart.
    const place = identityOf({ name: unknown.name, stages: unknown.stages });
    const rank = ranks.get(place) ?? 0;
    ranks.set(place, (rank + 1) % NARROWING.maxInputsApart);
    for (const bound of ['max', 'min'] as const) {
      const value = unknown[bound];
      if (
        value === undefined ||
        (!isAlternativeCause(unknown) &&
          (value === likeliestValue(unknown) || hasRoomFor(unknown, value, model, result)))
      )
        continue;
      const key = `${unknown.name} ${bound} ${unknown.explains} ${rank}`;
      const group = groups.get(key) ?? { unknowns: [], bound };
      group.unknowns.push(unknown);
      groups.set(key, group);
    }
  }
  return [...groups.values()];
}

function hasRoomFor({ name }: Unknown, value: number, model: Model, { margins, outcome, stages }: RunResult): boolean {
  const multipliesHeap = UNKNOWNS[name].multiplies === 'heap';
  const addsTo = multipliesHeap ? 'heap' : UNKNOWNS[name].addsTo;
  const margin = margins.find(({ limit }) => limit === addsTo);
  if (addsTo === 'result_size')
    return !margin || margin.peak + value * largest(stages.map(({ partitions }) => partitions)) < margin.allowed;
  if (addsTo !== 'heap') return addsTo === 'container' && !margin;
  if (!margin || outcome !== 'ok') return false;
  const { taskSlots, maxHeapBytes } = layoutOf(model.setup);
  const container = margins.find(({ limit }) => limit === 'container');
  const addedBytes = multipliesHeap ? (value - 1) * margin.peak : taskSlots * value;
  if (margin.peak + addedBytes >= margin.allowed) return false;
  if (!container) return true;
  // A fuller heap is touched further, up to all of it, and the collector keeps tables for the new objects.
  const touchedBytes = Math.min(
    container.peak + heapGrowth(maxHeapBytes, addedBytes),
    container.with_whole_heap ?? Infinity,
  );
  return touchedBytes + (addedBytes / OBJECTS.userObjectBytes) * NATIVE.collectorBytesPerObject < container.allowed;
}

/** The model under the alternative. `valueFor` gives other values than the bounds. */
export function underAlternative(
  model: Model,
  { unknowns, bound }: Alternative,
  valueFor: (unknown: Unknown) => number | undefined = (unknown) => unknown[bound],
): Model {
  const changed = new Set(unknowns.map(identityOf));
  const replacesCause = unknowns.some(isAlternativeCause);
  const others = listedUnknowns(model).map((unknown) =>
    replacesCause && unknown.explains ? { ...unknown, value: undefined } : unknown,
  );
  return withUnknowns(model, [
    ...others.filter((unknown) => !changed.has(identityOf(unknown))),
    ...unknowns.map((unknown) => ({ ...unknown, value: valueFor(unknown) })),
  ]);
}
