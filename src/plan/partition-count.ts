import type { Settings } from '../conf/settings.js';
import { picked } from '../kernel/objects.js';
import { asShuffle } from '../model/job/source.js';
import type { SourceLink } from './stage-graph.js';

/** What decides a stage's task count. `parent`: an RDD shuffle that keeps the count of the stage before it. */
export type Partitioning =
  'spark.sql.shuffle.partitions' | 'spark.default.parallelism' | 'parent' | 'files' | 'cache' | 'pinned';

export function isCoalescing(settings: Settings): boolean {
  return settings['spark.sql.adaptive.enabled'] && settings['spark.sql.adaptive.coalescePartitions.enabled'];
}

const INITIAL_PARTITIONS = 'spark.sql.adaptive.coalescePartitions.initialPartitionNum';

/** The setting that gives an SQL shuffle its partitions, as in Spark's `SQLConf.numShufflePartitions`. */
export function sqlPartitionsKey(settings: Settings): typeof INITIAL_PARTITIONS | 'spark.sql.shuffle.partitions' {
  return isCoalescing(settings) && settings[INITIAL_PARTITIONS] !== undefined
    ? INITIAL_PARTITIONS
    : 'spark.sql.shuffle.partitions';
}

/** How many partitions an SQL shuffle is written in, where the job's code does not say. */
export function sqlPartitionCount(settings: Settings): number {
  return settings[sqlPartitionsKey(settings)] as number;
}

interface Reader {
  settings: Settings;
  isPython: boolean;
}

type Count = [count: number, by: Partitioning];

function unpinnedCount(
  { entry, isRdd }: SourceLink,
  { settings, isPython }: Reader,
  parentTasks: number | undefined,
): Count {
  // On the JVM, sortByKey keeps its parent's count whatever the default parallelism.
  const keepsParent = asShuffle(entry)?.by === 'range' && !isPython && parentTasks !== undefined;
  const parallelism = keepsParent ? undefined : settings['spark.default.parallelism'];
  if (isRdd && parallelism !== undefined) return [parallelism, 'spark.default.parallelism'];
  if (isRdd && parentTasks !== undefined) return [parentTasks, 'parent'];
  return [
    isRdd ? settings['spark.sql.shuffle.partitions'] : sqlPartitionCount(settings),
    'spark.sql.shuffle.partitions',
  ];
}

/**
 * How many partitions the shuffles that one stage joins are written in. Where their pins disagree, the largest wins, and
 * in SQL the setting's count too. `parentTasks` is unknown where the map sides are left out.
 */
export function shufflePartitions(partners: SourceLink[], reader: Reader, parentTasks: number | undefined): Count {
  if (partners.some(({ entry }) => asShuffle(entry)?.by === 'single')) return [1, 'pinned'];
  const pins = picked(partners, ({ pinned }) => pinned);
  const unpinned = unpinnedCount(partners[0], reader, parentTasks);
  if (pins.length === 0) return unpinned;
  const largest = pins.reduce((max, pin) => Math.max(max, pin));
  const isShared = pins.length === partners.length && pins.every((pin) => pin === largest);
  return isShared || partners[0].isRdd || largest >= unpinned[0] ? [largest, 'pinned'] : unpinned;
}
