import { COALESCED_SKEW, COMPRESSION_SKEW, KEY_COUNTS } from '../../calibration/import-skew.js';
import { largest, lowerMedian, median, sum } from '../../kernel/statistics.js';
import type { DataSize } from './task-reads.js';

// Adaptive execution coalesces partitions into tasks of like size, which hides a hot key. This file reads its traces.

/** What is known of coalesced tasks beside their sizes. */
export interface Coalescing {
  /** For each task, a count in proportion to its keys, and so to the partitions in it. */
  keyCounts?: number[];
  /** A count that may be such a one, or may just follow the task's rows. It is used only where nothing else shows a key. */
  uncertainKeyCounts?: number[];
  /** A key's rows are collected in one, so that only bytes show how many there were. */
  holdsLists?: boolean;
  advisoryBytes?: number;
  /** The partitions that are not empty. */
  filled?: number;
  /** The share of a row's bytes that its key takes. Undefined where tasks differ in their rows anyway, as ranges do. */
  keyShare?: number;
}

/** For each task, how much of its weight belongs to one hot key. */
export function hotWeights(sizes: DataSize[], weights: number[], partitions: number, coalescing: Coalescing): number[] {
  const { keyCounts, filled = partitions, keyShare, advisoryBytes = Infinity } = coalescing;
  const { singlePartitionFactor, hotPartitionFactor, maxFilledShare, minExcessShare, overflowFactor } = COALESCED_SKEW;
  const { minRows, minSavedShare } = COMPRESSION_SKEW;
  // Where few partitions have rows and none was coalesced with another, each task is one key.
  if (filled <= Math.min(weights.length, maxFilledShare * partitions)) return weights;
  if (keyCounts) return excessOverKeys(weights, keyCounts);
  if (coalescing.uncertainKeyCounts) {
    const traced = hotWeights(sizes, weights, partitions, { ...coalescing, uncertainKeyCounts: undefined });
    return traced.some(Boolean) ? traced : excessOverKeys(weights, coalescing.uncertainKeyCounts);
  }
  const maxWeight = singlePartitionFactor * median(weights.filter((weight) => weight > 0));
  // Nothing is coalesced past the advisory size, so a few large groups stand alone even where they are alike.
  const maxBytes = Math.max(advisoryBytes, (hotPartitionFactor * totalBytes(sizes)) / filled);
  const isOnePartition = (task: number): boolean => weights[task] > maxWeight || sizes[task].bytes > maxBytes;
  const coalesced = sizes.filter((_, task) => !isOnePartition(task));
  const coalescedPartitions = Math.max(1, filled - sizes.length + coalesced.length);
  const usual = sum(weights.filter((_, task) => !isOnePartition(task))) / coalescedPartitions;
  const targetBytes = largest(coalesced.map(({ bytes }) => bytes));
  const minRoomBytes = Math.max(
    minExcessShare * targetBytes,
    (hotPartitionFactor * totalBytes(coalesced)) / coalescedPartitions,
  );
  const usualDensity = lowerMedian(coalesced.flatMap(({ rows, bytes }) => (rows >= minRows ? rows / bytes : [])));
  return sizes.map(({ rows, bytes }, task) => {
    if (isOnePartition(task)) return weights[task] - usual;
    if (keyShare === undefined || bytes === 0) return 0;
    // The task before it ended early, because this one's first partition did not fit.
    const roomBytes = task > 0 ? targetBytes - sizes[task - 1].bytes : 0;
    const overflowShare = roomBytes > minRoomBytes ? (overflowFactor * roomBytes) / bytes : 0;
    // Rows of one key compress better, so their task has more rows to the byte.
    const excess = rows >= minRows && filled === partitions ? 1 - (bytes * usualDensity) / rows : 0;
    const compressedShare = excess > minSavedShare ? excess / savedShareOf(keyShare) : 0;
    return Math.min(weights[task] - usual, weights[task] * Math.max(overflowShare, compressedShare));
  });
}

/** The share of a stored row that compression saves where all keys are equal. `keyShare` is 0 for a key of unknown size. */
function savedShareOf(keyShare: number): number {
  const { extraSavedShare, maxSavedShare } = COMPRESSION_SKEW;
  const extraShare = keyShare > 0 ? Math.min(keyShare, extraSavedShare) : extraSavedShare;
  return Math.min(maxSavedShare, keyShare + extraShare);
}

const totalBytes = (sizes: DataSize[]): number => sum(sizes.map(({ bytes }) => bytes));

/** By how much each task's weight passes what its keys explain, where that is more than chance. */
function excessOverKeys(weights: number[], keyCounts: number[]): number[] {
  const meanCount = sum(keyCounts) / keyCounts.length;
  const rates = Float64Array.from(
    keyCounts.flatMap((count, task) => (count > KEY_COUNTS.minShareOfMean * meanCount ? weights[task] / count : [])),
  ).sort();
  const usualRate = rates[Math.floor(KEY_COUNTS.usualQuantile * (rates.length - 1))] ?? 0;
  return weights.map((weight, task) => {
    const excess = weight - usualRate * keyCounts[task];
    // A count of n keys is off by about its square root.
    const chance = Math.max(
      COALESCED_SKEW.minExcessShare * weight,
      KEY_COUNTS.minDeviations * usualRate * Math.sqrt(keyCounts[task] + 1),
    );
    return excess > chance ? excess : 0;
  });
}
