import { LIMITS } from '../input/limits.js';
import { MIB } from '../quantities/units.js';

// How the importer finds hot keys and key counts in what each task read. These are judgements, and not measurements,
// unless a comment names a source.

/** Skew where each task read one partition. */
export const LOGGED_SKEW = {
  /** Below this, an input's shape decides nothing. */
  negligibleBytes: MIB,
  /** A fifth of what a scenario may hold. */
  maxHotKeys: LIMITS.hotKeys / 5,
  /** Tasks whose sizes lie within this share of their mean are even. */
  evenRange: 0.1,
  /** One for each 5%, with both ends. */
  maxQuantiles: 21,
  /** A task whose rows are this many times the usual size is weighed by its bytes. */
  largeRowFactor: 1.25,
  /** A partition has a hot key where it passes the median by this many standard deviations, and by this share. */
  minDeviations: 5,
  minExcessShare: 0.1,
  /** A standard deviation in median deviations. It is 1.48 for a normal distribution. */
  deviationPerMedianDeviation: 1.5,
};

/** Counting keys by how much the partitions' sizes differ. With less than this, the count is mostly noise. */
export const KEYS_FROM_SPREAD = { minPartitions: 8, minRowsPerKey: 8 };

/** Skew where adaptive execution coalesced partitions into tasks of like size. */
export const COALESCED_SKEW = {
  /** Coalescing stops short of one target size, so a task of this many times the median is a single partition. */
  singlePartitionFactor: 1.35,
  /** A partition of this many times the mean is taken to hold a hot key. */
  hotPartitionFactor: 3,
  /** With no more than this share of the partitions filled, keys seldom meet in one. */
  maxFilledShare: 0.2,
  /** An excess of less than this share of a task cannot be told from chance. */
  minExcessShare: 0.05,
  /** A partition that did not fit into a task is this many times the room that was left there. */
  overflowFactor: 1.5,
};

/** Equal keys compress well, so a task with a hot key has more rows to the byte. */
export const COMPRESSION_SKEW = {
  /** A task shows this only with so many rows, and with this share fewer bytes than usual for them. */
  minRows: 10_000,
  minSavedShare: 0.02,
  /** Equal keys also help the bytes beside them to compress. That saves up to this share of a row, and no more than the key. */
  extraSavedShare: 0.1,
  /** The most that both save together. */
  maxSavedShare: 0.7,
};

/** Comparing each task's rows with a count of its keys. */
export const KEY_COUNTS = {
  /** The usual rows per key are the lower quartile over the tasks, as hot keys only add rows. */
  usualQuantile: 0.25,
  /** A task with less than this share of the mean count is left out of that. */
  minShareOfMean: 0.1,
  /** An excess has to pass this many standard deviations of the count. */
  minDeviations: 4,
  /** Two counts are in proportion where less than this share of one would have to move to other tasks. */
  maxDeviation: 0.01,
};

/** When the rows that a grouped Python function returns are taken to count its groups. */
export const PYTHON_GROUPS = {
  /** It returns at most this share of its input, and so only a summary of each group. */
  maxSummaryShare: 0.001,
  /** Or all its tasks return a multiple of this many rows or more. */
  minRowsPerGroup: 10,
};

/** The search for how fast a partial aggregate meets its groups. */
export const PARTIAL_GROUPS = {
  /** These find the exponent within a millionth. */
  halvings: 20,
  /** Evenly spread groups may fall short of the measured output by this share. */
  tolerance: 0.02,
};

/** So many tasks may die beside one that is too large, though fewer than that have finished. */
export const MAX_TASKS_DYING_WITH_ONE = 3;
