import { largest, lowerMedian, median, sum } from '../../kernel/statistics.js';
import type { Volume } from './skew.js';

/** Adaptive execution merges partitions into tasks of like size, which hides a hot key. These are the traces that it leaves. */

/** What is known of merged tasks beside their sizes. */
export interface Merging {
  /** For each task, a count in proportion to the partitions in it. */
  spans?: number[];
  /** A count that may just follow the task's rows instead, and then shows nothing. */
  looseSpans?: number[];
  /** A key's rows are collected in one, so that only bytes show how many there were. */
  holdsLists?: boolean;
  advisoryBytes?: number;
  /** The partitions that are not empty. */
  filled?: number;
  /** The share of a row's bytes that its key takes. Undefined where tasks differ in their rows anyway, as ranges do. */
  keyShare?: number;
}

/** Merged partitions stop short of one target size, so a task this far past the median is a single partition. */
const ALONE_FACTOR = 1.35;
/** A partition of this many times the mean is not one of many keys. */
const OUTSIZED_FACTOR = 3;
/** With no more of the partitions filled than this, keys seldom meet in one. */
const MAX_FILLED_SHARE = 0.2;
/** Less than this share of a task is not told from chance. */
const MIN_EXCESS = 0.05;
const MIN_DENSITY_EXCESS = 0.02;
const MIN_ROWS_FOR_DENSITY = 10_000;
/** A partition that did not fit into a task is this many times the room that was left there. */
const MISFIT_FACTOR = 1.5;
/** The share of a stored row that is saved where all keys are equal: the key itself, and this much by the like rows around it. */
const SAVING = { extra: 0.1, max: 0.7 };

/** For each task, how much of its weight belongs to one hot key. */
export function hotWeights(volumes: Volume[], weights: number[], partitions: number, merging: Merging): number[] {
  const { spans, filled = partitions, keyShare, advisoryBytes = Infinity } = merging;
  // Where few partitions have rows and none was merged with another, each task is one key.
  if (filled <= Math.min(weights.length, MAX_FILLED_SHARE * partitions)) return weights;
  if (spans) return beyondSpans(weights, spans);
  if (merging.looseSpans) {
    const traced = hotWeights(volumes, weights, partitions, { ...merging, looseSpans: undefined });
    return traced.some(Boolean) ? traced : beyondSpans(weights, merging.looseSpans);
  }
  const maxWeight = ALONE_FACTOR * median(weights.filter((weight) => weight > 0));
  // Nothing is merged past the advisory size, so a few large groups stand alone even where they are alike.
  const maxBytes = Math.max(advisoryBytes, (OUTSIZED_FACTOR * bytesOf(volumes)) / filled);
  const isAlone = (task: number): boolean => weights[task] > maxWeight || volumes[task].bytes > maxBytes;
  const merged = volumes.filter((_, task) => !isAlone(task));
  const mergedPartitions = Math.max(1, filled - volumes.length + merged.length);
  const usual = sum(weights.filter((_, task) => !isAlone(task))) / mergedPartitions;
  const targetBytes = largest(merged.map(({ bytes }) => bytes));
  const minRoomBytes = Math.max(MIN_EXCESS * targetBytes, (OUTSIZED_FACTOR * bytesOf(merged)) / mergedPartitions);
  const usualDensity = lowerMedian(
    merged.flatMap(({ rows, bytes }) => (rows >= MIN_ROWS_FOR_DENSITY ? rows / bytes : [])),
  );
  return volumes.map(({ rows, bytes }, task) => {
    if (isAlone(task)) return weights[task] - usual;
    if (keyShare === undefined || bytes === 0) return 0;
    // The task before it ended early, because this one's first partition did not fit.
    const roomBytes = task > 0 ? targetBytes - volumes[task - 1].bytes : 0;
    const misfit = roomBytes > minRoomBytes ? (MISFIT_FACTOR * roomBytes) / bytes : 0;
    // Rows of one key compress better, so their task has more rows to the byte.
    const excess = rows >= MIN_ROWS_FOR_DENSITY && filled === partitions ? 1 - (bytes * usualDensity) / rows : 0;
    const dense = excess > MIN_DENSITY_EXCESS ? excess / Math.min(SAVING.max, keyShare + SAVING.extra) : 0;
    return Math.min(weights[task] - usual, weights[task] * Math.max(misfit, dense));
  });
}

const bytesOf = (volumes: Volume[]): number => sum(volumes.map(({ bytes }) => bytes));

function beyondSpans(weights: number[], spans: number[]): number[] {
  const meanSpan = sum(spans) / spans.length;
  const rates = Float64Array.from(
    spans.flatMap((span, task) => (span > meanSpan / 10 ? weights[task] / span : [])),
  ).sort();
  const usualRate = rates[Math.floor((rates.length - 1) / 4)] ?? 0;
  return weights.map((weight, task) => {
    const excess = weight - usualRate * spans[task];
    // A count of n keys is off by about its root.
    const chance = Math.max(MIN_EXCESS * weight, 4 * usualRate * Math.sqrt(spans[task] + 1));
    return excess > chance ? excess : 0;
  });
}
