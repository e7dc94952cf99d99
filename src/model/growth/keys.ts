import { KEYS } from '../../calibration/growth.js';
import { clamp } from '../../kernel/statistics.js';
import { type Growth, keysOfFixedSet } from '../../operators/parts/growth.js';
import type { FittedStage } from '../job/fitted-job.js';
import type { Job } from '../job/job.js';
import { hasTrait, holdsInPython } from '../job/tree.js';

/** `groupGrowth` is 1 where the rows draw their keys from a fixed set, and 0 where the keys grow as the rows do. */
export function keysAt(groupGrowth: number, keys: number, { rows: factor, statedRows }: Growth): number {
  if (groupGrowth === 0 || factor === 1) return keys * factor;
  return keysOfFixedSet(keys, statedRows, factor) ** groupGrowth * (keys * factor) ** (1 - groupGrowth);
}

/** What a stage says of how its keys grow. A union asks for each of its thousands of inputs, so it is found once. */
export interface Grouping {
  known: number | undefined;
  holdsGroups: boolean;
  hasCompositeKey: boolean;
}

export function groupingOf(stage: FittedStage): Grouping {
  return {
    known: stage.unknownValues?.group_growth,
    holdsGroups: holdsInPython(stage, 'group'),
    hasCompositeKey: hasTrait(stage, 'hasCompositeKey'),
  };
}

/** The unknown's value, or else the likeliest one. The more often the keys repeat, the fewer are still to come. */
export function groupGrowthOf(job: Job, grouping: Grouping, keys: number, input: Growth): number {
  const { known, holdsGroups, hasCompositeKey } = grouping;
  if (known !== undefined) return known;
  // A Python function holds a whole group, so it is only safe to take it that more data make larger groups.
  if (holdsGroups) return 1;
  if (job.growth.keys === 'proportional') return 0;
  const { fewRepeats, manyRepeats, exhaustingRepeats, mostFixed, maxCategories } = KEYS;
  const repeats = input.statedRows / keys;
  const ramp = Math.log(repeats / fewRepeats) / Math.log(manyRepeats / fewRepeats);
  const fixedShare = repeats >= exhaustingRepeats ? 1 : clamp(ramp, 0, mostFixed);
  // As far as every table grows, so do the ids in them. Only categories stay, and combinations of those that joins look up.
  const isId = keys > maxCategories && !input.isExploded && !(input.isJoined && hasCompositeKey);
  const commonShare = clamp(Math.log(job.scale ?? 1) / Math.log(input.rows) || 0, 0, 1);
  return isId ? fixedShare * (1 - commonShare) : fixedShare;
}

/** An id with a few rows on each side of a join is the table's own, as an order's is in its lines, and grows with it. */
export function joinGrowthOf(job: Job, grouping: Grouping, keys: number, input: Growth): number {
  const isOwnId = keys > KEYS.maxCategories && input.statedRows < KEYS.exhaustingRepeats * keys;
  return isOwnId ? (grouping.known ?? 0) : groupGrowthOf(job, grouping, keys, input);
}
