import { RESOLUTION } from '../calibration/resolution.js';
import type { Draws } from '../kernel/draws.js';
import { sum } from '../kernel/statistics.js';
import { NO_HOT_ROWS } from '../operators/parts/operator.js';
import type { KeyShape } from './key-shape.js';

export interface Placement {
  rows: number;
  /** Distinct keys, after salting. */
  keys: number;
  partitions: number;
  shape: KeyShape;
  /** Each heavy key becomes this many, by salt or by being copied for the other side's salt. */
  spread: number;
  /** After combining on the map side, a key has at most one row for each map task. */
  maxRowsPerKey: number;
  /** Range partitioning samples the data, so that the light keys fall evenly. */
  isEven: boolean;
}

/** Whole rows in proportion to weights, as running totals that end at exactly `rows`. */
export function apportion(weights: Float64Array, rows: number): Float64Array {
  let totalWeight = 0;
  for (let index = 0; index < weights.length; index++) totalWeight += weights[index];
  const totals = new Float64Array(weights.length + 1);
  for (let index = 0, weight = 0; index < weights.length; index++) {
    weight += weights[index];
    totals[index + 1] = Math.round(rows * (totalWeight > 0 ? weight / totalWeight : (index + 1) / weights.length));
  }
  return totals;
}

/**
 * Where a shuffle's rows land. A heavy key goes whole to its hash modulo the partition count; the rest is its mean plus
 * noise. Inputs that share their draws place the same key in the same partition, as the sides of a join must.
 */
export class PartitionedRows {
  readonly partitions: number;
  readonly lightKeys: number;
  readonly lightRows: number;
  private readonly lightTotals: Float64Array;
  private heavy: Map<number, number[]> | undefined = undefined;

  constructor(placement: Placement, draws: Draws) {
    const { rows, keys, partitions, shape, spread, maxRowsPerKey } = placement;
    const { seenPartitions = 1 } = shape;
    const seenOrder = draws.permutation(seenPartitions);
    // Outsized partitions were seen apart. The largest is where the other side of a join has its largest key.
    const apartFromFirst = (rank: number): number =>
      (draws.integer(0, 1) + seenOrder(rank) - seenOrder(0) + seenPartitions) % seenPartitions;
    const hashOf = (rank: number, drawn: number): number => {
      const seenAt = shape.seenAt?.[rank] ?? (shape.isInferred && rank > 0 ? apartFromFirst(rank) : undefined);
      // A key seen in partition p of n has a hash that leaves p when divided by n.
      return seenAt === undefined ? drawn : seenAt + (drawn % 2 ** 20) * seenPartitions;
    };
    let [heavyRows, heavyKeys] = [0, 0];
    for (const [rank, share] of shape.hotShares.slice(0, RESOLUTION.maxHeavyKeys / spread).entries()) {
      for (let part = 0; part < spread; part++) {
        const drawn = draws.integer(rank, 1 + part);
        // A heavy key ends its range, so no two meet.
        const isRanged = placement.isEven && shape.seenAt === undefined;
        const place = (isRanged ? heavyKeys : spread > 1 ? drawn : hashOf(rank, drawn)) % partitions;
        const keyRows = Math.min(Math.round((rows * share) / spread), maxRowsPerKey, rows - heavyRows);
        if (keyRows === 0) continue;
        this.heavy ??= new Map();
        const neighbours = this.heavy.get(place) ?? [];
        neighbours.push(keyRows);
        this.heavy.set(place, neighbours);
        heavyRows += keyRows;
        heavyKeys++;
      }
    }
    this.partitions = partitions;
    this.lightRows = rows - heavyRows;
    this.lightKeys = Math.min(this.lightRows, Math.max(1, keys - heavyKeys));
    this.lightTotals = apportion(
      lightWeights(placement, this.lightKeys, rows > 0 ? this.lightRows / rows : 1, draws),
      this.lightRows,
    );
  }

  /** Rows of light keys in the partitions from `from` up to, but without, `to`. */
  lightRowsIn(from: number, to: number): number {
    return this.lightTotals[to] - this.lightTotals[from];
  }

  /** Rows of each heavy key there, largest first. */
  heavyRowsIn(from: number, to: number): readonly number[] {
    if (!this.heavy) return NO_HOT_ROWS;
    const rows: number[] = [];
    for (let partition = from; partition < to; partition++) rows.push(...(this.heavy.get(partition) ?? NO_HOT_ROWS));
    return rows.sort((a, b) => b - a);
  }

  rowsByPartition(): Float64Array {
    const rows = new Float64Array(this.partitions);
    for (let partition = 0; partition < rows.length; partition++)
      rows[partition] = this.lightRowsIn(partition, partition + 1);
    for (const [partition, keys] of this.heavy ?? []) rows[partition] += sum(keys);
    return rows;
  }
}

function lightWeights(
  { partitions, shape, isEven, spread }: Placement,
  keys: number,
  share: number,
  draws: Draws,
): Float64Array {
  const weights = new Float64Array(partitions);
  if (partitions === 1) return weights.fill(1);
  const { sizeAt } = shape;
  if (sizeAt) {
    const order = draws.permutation(partitions);
    const sizes = weights.map((_, partition) => sizeAt((order(partition) + 0.5) / partitions));
    const mean = sum(sizes) / partitions;
    // Unevenness that comes from many keys grows with the root of the partition count.
    const stretch = Math.sqrt(partitions / (shape.seenPartitions ?? partitions) / spread);
    return sizes.map((size) => Math.max(0, mean + (size - mean) * stretch));
  }
  // Each range is cut to hold its part of all rows. Those that a heavy key's rows would have filled stay nearly empty.
  if (isEven && keys >= partitions) return weights.fill(1, 0, Math.max(1, Math.round(share * partitions)));
  if (keys > RESOLUTION.maxPlacedKeys)
    for (let partition = 0; partition < partitions; partition++)
      weights[partition] = draws.poisson(partition, keys / partitions);
  else if (isEven) for (let key = 0; key < keys; key++) weights[key % partitions]++;
  else draws.scatter(keys, weights);
  return weights;
}
