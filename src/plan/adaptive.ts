import type { Settings } from '../conf/settings.js';
import { median, sum } from '../kernel/statistics.js';
import { MIB } from '../quantities/units.js';
import type { Slice } from './shuffle-read.js';

/** A map status rounds each block up to a power of 1.1, which adds this much on average. */
const ROUNDING_FACTOR = 0.1 / Math.log(1.1);
export const MAX_EXACT_PARTITIONS = 2000;
const ACCURATE_BLOCK_BYTES = 100 * MIB;

/** One shuffle of a group that is read together. */
export interface SeenShuffle {
  /** Stored bytes by partition, as the driver knows them. */
  sizes: Float64Array;
  maps: number;
  /** Why its large partitions may be split. */
  split: 'skew_join' | 'rebalance' | undefined;
}

/** What map statuses tell of partition sizes. Past 2,000 partitions small blocks are averaged, which can hide skew. */
export function seenSizes(rows: Float64Array, storedRowBytes: number, maps: number): Float64Array {
  const sizes = new Float64Array(rows.length);
  const averages = rows.length > MAX_EXACT_PARTITIONS;
  const isAveraged = (size: number): boolean => averages && size > 0 && size / maps < ACCURATE_BLOCK_BYTES;
  let total = 0;
  let count = 0;
  for (let index = 0; index < sizes.length; index++) {
    sizes[index] = rows[index] * storedRowBytes;
    if (!isAveraged(sizes[index])) continue;
    total += sizes[index];
    count++;
  }
  for (let index = 0; index < sizes.length; index++)
    sizes[index] = isAveraged(sizes[index]) ? total / count : sizes[index] * ROUNDING_FACTOR;
  return sizes;
}

/**
 * Splits skewed partitions and merges small neighbours. Returns each shuffle's slices, or undefined where nothing changes.
 * `minCount` is undefined where coalescing is off. Spark reaches it by smaller tasks, and Databricks `byCount`: by as many
 * partitions for each task, whatever their sizes.
 */
export function adaptPartitions(
  shuffles: SeenShuffle[],
  minCount: number | undefined,
  settings: Settings,
  byCount = false,
): Slice[][] | undefined {
  const count = shuffles[0].sizes.length;
  const splits = shuffles.map((shuffle) => skewSplits(shuffle, settings));
  const skewed = [...new Set(splits.flatMap((cuts) => [...cuts.keys()]))].sort((a, b) => a - b);
  const combined = shuffles
    .map(({ sizes }) => sizes)
    .reduce((total, sizes) => total.map((size, index) => size + sizes[index]));
  const minBytes = settings['spark.sql.adaptive.coalescePartitions.minPartitionSize'];
  const advisoryBytes = settings['spark.sql.adaptive.advisoryPartitionSizeInBytes'];
  const targetBytes =
    minCount === undefined
      ? undefined
      : Math.max(minBytes, Math.min(advisoryBytes, byCount ? Infinity : Math.ceil(sum(combined) / minCount)));
  const maxMerged = byCount ? Math.ceil(count / (minCount ?? 1)) : Infinity;
  const startOf = (stretch: number): number => (stretch === 0 ? 0 : skewed[stretch - 1] + 1);
  const stretches = [...skewed, count].map((end, index) =>
    coalesce(combined, startOf(index), end, targetBytes, minBytes, maxMerged),
  );
  if (skewed.length === 0 && stretches[0].length === count) return undefined;

  const slices: Slice[][] = shuffles.map(() => []);
  for (const [index, ends] of stretches.entries()) {
    for (const [at, to] of ends.entries()) {
      const from = at === 0 ? startOf(index) : ends[at - 1];
      for (const [side, { maps }] of shuffles.entries()) slices[side].push({ from, to, firstMap: 0, endMap: maps });
    }
    if (index === skewed.length) break;
    // Each piece meets every piece of the other side.
    const from = skewed[index];
    const [left, right = [0, 0]] = shuffles.map(({ maps }, side) => splits[side].get(from) ?? [0, maps]);
    for (let leftPiece = 1; leftPiece < left.length; leftPiece++) {
      for (let rightPiece = 1; rightPiece < right.length; rightPiece++) {
        slices[0].push({ from, to: from + 1, firstMap: left[leftPiece - 1], endMap: left[leftPiece] });
        slices[1]?.push({ from, to: from + 1, firstMap: right[rightPiece - 1], endMap: right[rightPiece] });
      }
    }
  }
  return slices[0].length > 0
    ? slices
    : shuffles.map(({ maps }) => [{ from: 0, to: count, firstMap: 0, endMap: maps }]);
}

/** For each skewed partition, the map indices at which it is cut, with 0 and the end. A map's block is never divided. */
function skewSplits({ sizes, maps, split }: SeenShuffle, settings: Settings): Map<number, number[]> {
  const cuts = new Map<number, number[]>();
  if (!split) return cuts;
  const advisoryBytes = settings['spark.sql.adaptive.advisoryPartitionSizeInBytes'];
  const thresholdBytes =
    split === 'rebalance'
      ? advisoryBytes
      : Math.max(
          settings['spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes'],
          settings['spark.sql.adaptive.skewJoin.skewedPartitionFactor'] * Math.max(1, median(sizes)),
        );
  const usual = sizes.filter((size) => size <= thresholdBytes);
  const targetBytes = Math.max(advisoryBytes, sum(usual) / Math.max(1, usual.length));
  for (const [partition, size] of sizes.entries()) {
    if (size <= thresholdBytes) continue;
    const blockBytes = size / maps;
    // Neighbouring pieces merge while together they stay under 1.2 times the target.
    const perPiece = Math.max(2 * blockBytes < 1.2 * targetBytes ? 2 : 1, Math.floor(targetBytes / blockBytes));
    const starts = Array.from({ length: Math.ceil(maps / perPiece) }, (_, piece) => piece * perPiece);
    const lastBytes = (maps - (starts.at(-1) ?? 0)) * blockBytes;
    if (starts.length > 1 && (lastBytes < 0.2 * targetBytes || lastBytes + perPiece * blockBytes < 1.2 * targetBytes))
      starts.pop();
    if (starts.length > 1) cuts.set(partition, [...starts, maps]);
  }
  return cuts;
}

/** Groups the partitions from `start` up to `end`. Returns where each group ends. */
function coalesce(
  sizes: Float64Array,
  start: number,
  end: number,
  targetBytes: number | undefined,
  minBytes: number,
  maxMerged: number,
): Uint32Array {
  const ends = new Uint32Array(end - start);
  if (targetBytes === undefined) return ends.map((_, index) => start + index + 1);
  let groups = 0;
  let groupStart = start;
  let groupBytes = 0;
  let previousBytes = 0;
  for (let partition = start; partition < end; partition++) {
    const size = sizes[partition];
    if (
      partition > groupStart &&
      (groupBytes + size > targetBytes || (partition - groupStart >= maxMerged && groupBytes >= minBytes))
    ) {
      const isUndersized = groupBytes < minBytes;
      if (!isUndersized || (previousBytes > 0 && previousBytes < size)) {
        ends[isUndersized ? groups - 1 : groups++] = partition;
        previousBytes = groupBytes + (isUndersized ? previousBytes : 0);
        groupStart = partition;
        groupBytes = 0;
      }
    }
    groupBytes += size;
  }
  if (groupBytes < minBytes && previousBytes > 0) ends[groups - 1] = end;
  else if (groupBytes > 0) ends[groups++] = end;
  return ends.subarray(0, groups);
}
