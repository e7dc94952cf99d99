import { KIB, MIB } from '../quantities/units.js';

/** How far an unknown may go before any evidence narrows it. These are judgements, not measurements. */
export const BOUNDS = {
  /** Half of a Parquet row group, for what no log shows, such as the buffers of an object store's client. */
  buffersPerTaskBytes: 64 * MIB,
  /** Mostly the readers of spill files, whose number depends on races for the pool. */
  bufferFactor: { min: 0.7, max: 1.5 },
  /** How far those buffers differ between two runs of one job. */
  raceFactor: 1.3,
  /** A window's buffer that gets an eighth of its task's memory. A recorded one got less, and ran out of heap. */
  spillFileFactor: 8,
  /** A task buffers at most this many times the bytes of its rows. */
  buffersPerInputByte: 2,
  /** The job's own functions, as a share of the user memory that a task had in the recorded run. `tune` leaves it free. */
  userMemoryShare: 0.25,
  /** The heap of a hot key's values with more data. Recorded lists ran out of heap where the model had it 62% to 86% full. */
  grownKeyHeapFactor: 2,
  /** The least share of its group that a function of mapGroups keeps. */
  minGroupShare: 0.01,
  /** Beside a heap that is touched in full, and beyond the JVM's own calibrated memory. */
  nativeBytes: 128 * MIB,
  /** A task's result beyond the usual, for a stage with many metrics or a large map status. Public logs reach 28 KB. */
  resultPerTaskBytes: 16 * KIB,
  /** A key whose partition adaptive execution merged with others. A larger one would stand out among the tasks. */
  hiddenKeyShare: 0.2,
  /** The same for a Python function, whose few large tasks have hidden a group of 30%. */
  hiddenGroupShare: 0.4,
  /** A log shows a table's files and the columns that were read, but Spark's estimate also goes by those that were not. */
  overestimateFactor: { min: 0.5, max: 2 },
  /** A log shows neither the types of the columns that toPandas gets, nor the version of pandas. */
  toPandasFactor: { min: 0.25, max: 1.5 },
  /** Bytes in memory per stored byte. */
  expansion: { min: 1.5, max: 5 },
  /** A row's size, over an estimate from its compressed bytes or its columns. */
  rowSizeFactor: { min: 0.5, max: 2 },
  /** The same where no task finished, so that not even the number of rows in the files is known. */
  unseenRowFactor: 4,
  /** The cause of a failure, over the least that reproduces it. The likeliest is the first of these that fails firmly. */
  likeliestCauseFactors: [1.1, 1.25, 1.5, 2],
  maxCauseFactor: 4,
  /** The same for what a Python function adds, where the plan has accounted for its data. */
  maxPythonCauseFactor: 2,
  /** Reported kills of a JVM were cured by a little more room: up to this share of what was beside the heap. */
  overheadShortfallShare: 0.5,
  /** Memory that does not grow with a task's rows is the likelier cause of a full heap up to this size. */
  likelyFixedBytes: 256 * MIB,
};
