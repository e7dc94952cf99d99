import { DIFF } from '../../calibration/diff.js';
import { largest, sum } from '../../kernel/statistics.js';
import { isShuffle, type Shuffle } from '../../model/job/source.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { ChangedKey } from './results.js';
import type { Side, Sides } from './side.js';
import { isReworked, type KnownStage, type StagePair } from './stage-pairs.js';

const hottestOf = (shuffle: Shuffle | undefined): number => shuffle?.skew?.hot_keys?.[0] ?? 0;

/** The shuffle in which one key has the most bytes. */
function hottestShuffle({ stage }: KnownStage): Shuffle | undefined {
  const keyBytes = (shuffle: Shuffle): number => hottestOf(shuffle) * (shuffle.stored_size ?? shuffle.rows ?? 1);
  return sourcesOf(stage)
    .filter(isShuffle)
    .sort((a, b) => keyBytes(b) - keyBytes(a))[0];
}

function shareOf(side: Side, { name }: KnownStage, figure: 'max_task_input_bytes' | 'largest_key_bytes'): number {
  const parts = side.partsOf(name);
  return largest(parts.map((part) => part[figure])) / (sum(parts.map((part) => part.input_bytes)) || 1);
}

/**
 * How the stage's hottest key has changed, if it has. Merged partitions hide a key. So unless the runs are partitioned
 * alike, a key counts only if no task of the other run was large enough to hold it.
 */
export function changedKey(sides: Sides, pair: StagePair, arePartitionedAlike: boolean): ChangedKey | undefined {
  const { before, after } = pair;
  if (!after) return undefined;
  const shuffles = [before && hottestShuffle(before), hottestShuffle(after)];
  const [was, now] = shuffles.map(hottestOf);
  const [cool, hot] = was < now ? [0, 1] : [1, 0];
  const [low, high] = [Math.min(was, now), Math.max(was, now)];
  if (high < DIFF.hotKey.factor * low || high - low < DIFF.hotKey.share) return undefined;
  const change = { ...sides[1].placeOf(after.name), key_columns: shuffles[hot]?.key_columns ?? [], after: now };
  if (!before || isReworked(pair)) return now > was ? { ...change, before: null } : undefined;
  const stages = [before, after];
  // The task with the hot key is often the one that never finished.
  if (sides[cool].log.recording.stages.get(stages[cool].name)?.failed_tasks) return undefined;
  const couldHide =
    shareOf(sides[hot], stages[hot], 'largest_key_bytes') <= shareOf(sides[cool], stages[cool], 'max_task_input_bytes');
  return couldHide && !arePartitionedAlike ? undefined : { ...change, before: was };
}
