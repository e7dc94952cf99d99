import type { Settings } from '../conf/settings.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { sum } from '../kernel/statistics.js';
import type { CachedDataset } from '../operators/parts/cached-dataset.js';
import { regroup } from '../operators/parts/combine.js';
import { distinctKeys } from '../operators/parts/groups.js';
import type { JoinType } from '../operators/parts/join-type.js';
import { derive, type PlanNode } from '../operators/parts/operator.js';
import type { ReadEntry } from '../scenario/read-schema.js';
import { adaptPartitions, maySplit, seenSizes } from './adaptive.js';
import type { Source } from './job.js';
import { keyShapeOf } from './key-shape.js';
import { planScan } from './scan.js';
import type { ShuffleInput, Slice } from './shuffle-read.js';
import type { StageContext } from './stage-context.js';

/** What decides a stage's task count. `parent`: an RDD shuffle that keeps the count of the stage before it. */
export type Partitioning =
  'spark.sql.shuffle.partitions' | 'spark.default.parallelism' | 'parent' | 'files' | 'cache' | 'pinned';

/** Sources that a stage's joins bring together, and that so have the same partitions. */
export interface SourceGroup {
  shuffles: ShuffleInput[];
  others: ReadEntry[];
  /** Set where the group is the two sides of one join, and a skew split is allowed. */
  splittableJoin?: JoinType;
  /** Its join became a broadcast, so tasks read map outputs as they lie and not by key. */
  isLocalRead?: boolean;
}

export function isCoalescing(settings: Settings): boolean {
  return settings['spark.sql.adaptive.enabled'] && settings['spark.sql.adaptive.coalescePartitions.enabled'];
}

/** How many partitions a shuffle is written in. `parentTasks` is unknown where the map side is left out. */
export function shufflePartitions(
  { entry, pinned }: Source,
  reader: { settings: Settings; isRdd: boolean },
  parentTasks: number | undefined,
): [count: number, by: Partitioning] {
  const { settings, isRdd } = reader;
  const parallelism = settings['spark.default.parallelism'];
  if (entry.by === 'single') return [1, 'pinned'];
  if (pinned !== undefined) return [pinned, 'pinned'];
  if (isRdd && parallelism !== undefined) return [parallelism, 'spark.default.parallelism'];
  if (isRdd && parentTasks !== undefined) return [parentTasks, 'parent'];
  const initial =
    !isRdd && isCoalescing(settings)
      ? settings['spark.sql.adaptive.coalescePartitions.initialPartitionNum']
      : undefined;
  return [initial ?? settings['spark.sql.shuffle.partitions'], 'spark.sql.shuffle.partitions'];
}

/** Plans a group's sources into `nodes`. `byteShare` is its part of all that the stage reads from shuffles. */
export function planGroup(
  group: SourceGroup,
  byteShare: number,
  nodes: Map<ReadEntry, PlanNode>,
  context: StageContext,
): Partitioning {
  for (const entry of group.others) nodes.set(entry, planUnshuffled(context.linkOf(entry), context));
  const { shuffles, others } = group;
  const fixed = others.length > 0 ? context.linkOf(others[0]) : undefined;
  const isPinned = fixed !== undefined && (fixed.pinned ?? fixed.coalesced ?? fixed.entry.splits) !== undefined;
  const fixedBy = isPinned ? 'pinned' : fixed?.entry.cache === undefined ? 'files' : 'cache';
  if (shuffles.length === 0) return fixedBy;

  const parentTasks = Math.max(...shuffles.map(({ writer, maps }) => (writer ? maps : 0))) || undefined;
  const wishes = shuffles.map(({ entry }) => shufflePartitions(context.linkOf(entry), context, parentTasks));
  // A side that is not shuffled is partitioned already, and the others follow it.
  const [count, by]: [number, Partitioning] = fixed
    ? [(nodes.get(fixed.entry) as PlanNode).partitions, fixedBy]
    : (wishes.find((wish) => wish[1] === 'pinned') ?? wishes[0]);
  refuseOver(LIMITS.tasks, count, 'partitions', 'Use fewer partitions.');
  const placed = shuffles.map((shuffle) => shuffle.place(count, !group.isLocalRead));
  const { settings } = context;
  const { coalesced } = context.linkOf(shuffles[0].entry);
  let slices: Slice[][] | undefined;
  if (coalesced !== undefined && coalesced < count) {
    const bound = (task: number): number => Math.floor((task * count) / coalesced);
    slices = shuffles.map(({ maps }) =>
      Array.from({ length: coalesced }, (_, task) => ({
        from: bound(task),
        to: bound(task + 1),
        firstMap: 0,
        endMap: maps,
      })),
    );
  } else if (by === 'spark.sql.shuffle.partitions' && !context.isRdd && settings['spark.sql.adaptive.enabled']) {
    const join = settings['spark.sql.adaptive.skewJoin.enabled'] ? group.splittableJoin : undefined;
    const seen = shuffles.map(({ maps, storedRowBytes }, side) => ({
      sizes: seenSizes(placed[side].rowsByPartition(), storedRowBytes, maps),
      maps,
      maySplit: join !== undefined && maySplit(join, side === 0 ? 'left' : 'right'),
    }));
    const parallelism = settings['spark.sql.adaptive.coalescePartitions.parallelismFirst']
      ? context.defaultParallelism
      : 1;
    const minCount = settings['spark.sql.adaptive.coalescePartitions.minPartitionNum'] ?? parallelism;
    slices = adaptPartitions(
      seen,
      isCoalescing(settings) ? Math.max(1, Math.round(minCount * byteShare)) : undefined,
      settings,
    );
  }
  for (const [side, shuffle] of shuffles.entries())
    nodes.set(shuffle.entry, shuffle.toNode(placed[side], slices?.[side]));
  return coalesced !== undefined && coalesced < count ? 'pinned' : by;
}

export function storedBytesOf(shuffles: ShuffleInput[]): number {
  return sum(shuffles.map(({ totals, storedRowBytes }) => totals.rows * storedRowBytes));
}

function planUnshuffled({ entry, pinned, coalesced }: Source, context: StageContext): PlanNode {
  if (entry.cache === undefined) return planScan(entry, pinned, coalesced, context);
  const { node } = context.run.caches.get(entry.cache) as CachedDataset;
  context.countInput(node);
  const cached = regroup(node, Math.min(pinned ?? node.partitions, coalesced ?? Infinity));
  if (entry.keys === undefined && entry.skew === undefined) return cached;
  const keys = Math.min(node.rows, entry.keys === undefined ? node.rows : entry.keys * context.scale);
  const { hotShares } = keyShapeOf(entry, Math.round(keys));
  return derive(cached, { keys }, (_task, stream) => {
    stream.hotRows = hotShares.map((share) => share * stream.rows);
    stream.keyShare = node.rows > 0 ? stream.rows / node.rows : 0;
    stream.keys = distinctKeys(stream.keyShare, node.rows, keys);
  });
}
