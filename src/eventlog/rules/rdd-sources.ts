import { GUESSED_ROWS, NOTABLE, RDD_COLLECTION } from '../../calibration/import.js';
import { largest, median, sum } from '../../kernel/statistics.js';
import type { Shuffle } from '../../model/job/source.js';
import { sqlPartitionCount } from '../../plan/partition-count.js';
import type { Rdd } from '../record/application.js';
import { roundBytes } from '../rounding.js';
import type { Flow } from '../stages/flow.js';
import { reshape } from '../stages/flow.js';
import { filesOfTasks, readScan, scannedRows } from '../stages/scans.js';
import { detachedShuffle, guessRowBytes, leaveRowSizeOpen, readShuffle } from '../stages/shuffles.js';
import type { MeasuredSkew } from '../stages/skew.js';
import { quantilesOf } from '../stages/skew.js';
import type { StageTasks } from '../stages/stage-facts.js';
import type { DataSize } from '../stages/task-reads.js';
import { shuffleReads, sizesOfAllTasks } from '../stages/task-reads.js';
import type { WrittenShuffle } from '../stages/written-shuffle.js';
import type { NodeOf } from '../tree/nodes.js';
import type { NodeRules, OutputHints, Walk } from '../tree/rule.js';

/** Where the rows of a stage's RDDs come from, and where they are kept. */
export const RDD_SOURCE_RULES = {
  rdd_source: { inputs: 0, build: buildSource },
  rdd_shuffle: { inputs: 0, build: buildRddShuffle },
  rdd_cache_read: { inputs: 0, build: (_, node) => node.flow },
  rdd_persist: {
    inputs: 1,
    build: buildPersist,
  },
} satisfies NodeRules;

/** The readers of a cache count its elements. Far fewer of those than there were rows are blocks of them. */
function buildPersist(walk: Walk, { rdd, inputs: [input] }: NodeOf<'rdd_persist'>, hints: OutputHints): Flow {
  const { stage, earlier } = walk;
  const rows = earlier.caches.rowsOf(rdd);
  const flow = walk.build(input, { cachedRows: rows ?? hints.cachedRows, isSql: hints.isSql });
  if (!rows || stage.isSql || stage.isPython || hints.isSql) return earlier.caches.keep(stage, rdd, flow);
  const areBlocks = rows < GUESSED_ROWS.blockShare * flow.rows;
  const rowBytes = areBlocks
    ? Math.min(flow.rows * flow.rowBytes, earlier.caches.bytesOf(rdd) ?? Infinity) / rows
    : undefined;
  return earlier.caches.keep(stage, rdd, reshape(flow, { rows, rowBytes }));
}

/** How many of the stage's tasks compute the RDD. */
export function sourceTasksOf(stage: StageTasks, rdd: Rdd): number {
  return stage.isDetached ? stage.tasks : Math.max(1, rdd.partitions);
}

/** The stage's sources share what its tasks read by their numbers of partitions. */
function buildSource({ stage, lineage, tables }: Walk, node: NodeOf<'rdd_source'>, hints: OutputHints): Flow {
  const { rdd } = node;
  const { allTasksFactor } = stage;
  const { succeeded } = stage.logged;
  const isSource = lineage.sources.has(rdd);
  const share = isSource ? (allTasksFactor * rdd.partitions) / (lineage.sourcePartitions || 1) : 0;
  const written = { rows: succeeded.sum('shuffleWriteRows'), bytes: succeeded.sum('shuffleWriteBytes') };
  const read = { rows: succeeded.sum('inputRows'), bytes: succeeded.sum('inputBytes') };
  const rows =
    (share && (scannedRows(stage, stage.caveats) * share) / allTasksFactor) ||
    (!node.isLineageCut && hints.cachedRows) ||
    (lineage.shuffleCount === 0 ? written.rows * share : 0);
  // Spark under-reports the bytes of a scan that Python reads, and counts each batch that Python shuffles as one row.
  const seen = { rows: read.rows, bytes: Math.max(read.bytes, written.bytes) };
  // Far fewer rows out than in are sums or blocks of them, whose size is not a row's.
  const writesRows = written.rows > 0 && written.rows >= GUESSED_ROWS.blockShare * read.rows;
  const usualRowBytes = writesRows ? guessRowBytes(written) : guessRowBytes(read, rdd.type === 'file_scan');
  const rowBytes = lineage.pairedRddIds.size > 0 ? guessRowBytes(seen) : usualRowBytes;
  const tasks = sourceTasksOf(stage, rdd);
  const isOnlyInput = isSource && lineage.sources.size === 1 && tasks === stage.tasks;
  const files = rdd.type === 'file_scan' && isOnlyInput ? filesOfTasks(stage, seen.bytes) : undefined;
  return readScan(stage, { tasks, rows, rowBytes, isOnlyInput, files, table: tables.ofRdd(rdd) });
}

function buildRddShuffle(walk: Walk, node: NodeOf<'rdd_shuffle'>, { groups }: OutputHints): Flow {
  const { stage, lineage } = walk;
  const { rdd } = node;
  const share = lineage.shareOf(node.written);
  leaveRowSizeOpen(stage.caveats, node.written);
  const asRead = (): WrittenShuffle => {
    const read = lineage.readOf(share);
    return { stage: '', tasks: 0, ...read, rowBytes: guessRowBytes(read) };
  };
  const written = node.written ?? asRead();
  if (stage.isDetached) return detachedShuffle(stage, asRead(), written.rowBytes);
  const tasks = sourceTasksOf(stage, rdd);
  const isCoalesced = /ShuffleRead/.test(rdd.scope) && !stage.isPython && tasks <= sqlPartitionCount(stage.settings);
  const partitions = isCoalesced ? sqlPartitionCount(stage.settings) : tasks;
  const followsSetting = isCoalesced || countFollowsSetting(walk, node, partitions);
  if (rdd.type !== 'shuffled_rows' && !written.entry) {
    stage.caveats.assume(
      followsSetting
        ? "The partition count is taken to follow spark.default.parallelism, or the parent RDD's if that is unset. The code may fix it instead."
        : 'The partition count is taken to be fixed in the code, so no setting changes it.',
    );
  }
  const sizes =
    tasks === stage.tasks
      ? sizesOfAllTasks(stage, shuffleReads(stage.logged.succeeded, share), written, stage.caveats)
      : undefined;
  const by = rdd.call === 'repartition' ? 'round_robin' : rdd.call === 'sort' ? 'range' : undefined;
  const skew = sizes && !stage.isPython && rdd.type !== 'shuffled_rows' ? placedSkew(sizes, by) : undefined;
  return readShuffle(written, { by, partitions, followsSetting, sizes, groups, skew }, tasks);
}

/** For partitions that were not filled by hashing many keys: they are as they were seen, and have no hot key. */
function placedSkew(sizes: DataSize[], by: Shuffle['by']): MeasuredSkew | undefined {
  const [rows, bytes] = [sizes.map((size) => size.rows), sizes.map((size) => size.bytes)];
  if (sizes.length < 2 || by === 'round_robin' || sum(bytes) < NOTABLE.shuffleBytes) return undefined;
  if (by === 'range')
    return largest(rows) < RDD_COLLECTION.rangeSpread * median(rows)
      ? { hotKeys: [], quantiles: quantilesOf(rows, sum(bytes)) }
      : undefined;
  if (largest(rows) > RDD_COLLECTION.maxBlocks) return undefined;
  return { hotKeys: [], quantiles: quantilesOf(bytes, sum(bytes)) ?? new Array(2).fill(roundBytes(median(bytes))) };
}

/** The log does not say whether the job's code gave a count. It is taken not to where the settings give the same. */
function countFollowsSetting(
  { stage, lineage }: Walk,
  { rdd, hasOnlyShuffles, mapTasks }: NodeOf<'rdd_shuffle'>,
  partitions: number,
): boolean {
  const { settings } = stage;
  const isSql = rdd.type === 'shuffled_rows';
  const bySettings = isSql
    ? !settings['spark.sql.adaptive.enabled'] && settings['spark.sql.shuffle.partitions']
    : (settings['spark.default.parallelism'] ?? mapTasks);
  // Inputs that are read together must keep the same count, whatever the settings.
  const hasOtherInputs =
    !hasOnlyShuffles || lineage.shuffleCount !== rdd.parentIds.length || lineage.sources.size > 0 || lineage.readsCache;
  return (
    partitions === bySettings &&
    (rdd.call !== 'sort' || partitions === mapTasks) &&
    rdd.call !== 'repartition' &&
    (isSql ? stage.isSql || !stage.isPython : !stage.isSql) &&
    !hasOtherInputs
  );
}
