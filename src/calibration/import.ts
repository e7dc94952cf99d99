import { MIB } from '../quantities/units.js';

// How the importer gets sizes from a log that does not state them. These are judgements, and not measurements, unless a
// comment names a source.

/** Whether Spark's rule for splitting files of one size gives the recorded tasks. Real files differ in size. */
export const FILE_SPLITS = {
  /** The rule may miss the task count by this share, and each task's size by this share of the mean. */
  countTolerance: 0.03,
  sizeTolerance: 0.1,
  /** Tried in turn where row groups of the format's default size do not fit. */
  smallerRowGroupBytes: [64, 32, 16, 8, 4, 1].map((mebibytes) => mebibytes * MIB),
  /** Spark under-reports the bytes that some readers fetch. Less than a bit for each row is not believed. */
  minStoredRowBytes: 1 / 8,
};

/** Less than this is left out of a stage's description. */
export const NOTABLE = {
  /** Results count as collected data from this much for each task. Less is Spark's own bookkeeping. */
  resultBytesPerTask: MIB / 4,
  /** In a stage of fewer tasks, results without rows come nowhere near a limit. */
  tasksForResultSize: 1000,
  directBytesPerTask: 16 * MIB,
  /** The row size of a smaller shuffle decides nothing, and so raises no doubt. */
  shuffleBytes: MIB,
  /** It hardly matters which of a stage's collections held less than this. */
  collectionBytes: 16 * MIB,
  /** A change in the number or size of rows. */
  changeShare: 0.001,
};

/** Bounding the job's own objects by the samples of the heap. */
export const HEAP_SAMPLES = {
  /** A stage has to last this many heartbeats. */
  minSamples: 3,
  /** A stage of fewer waves may have been sampled only while some slots stood empty. */
  minWaves: 3,
};

/** A task computed a cached block again where it read the first task's rows, and its bytes within this factor. */
export const RECOMPUTED_BYTES_FACTOR = 1.02;

/** Spark drops events when its queue is full. Up to this share of a stage's tasks, the others stand for them. */
export const MAX_LOST_TASK_SHARE = 0.1;

/** Matching the heap that the executors reported to the one that the settings give. */
export const REPORTED_HEAP = {
  /** Within this share, a collector's formula explains it. */
  tolerance: 0.001,
  /** Outside these shares of `-Xmx` no collector does, so the executors did not have the memory that the settings name. */
  minShare: 0.85,
  maxShare: 1.05,
  /** Below this share it is Parallel's, the only collector that leaves out a survivor space whose size varies. */
  parallelShare: 0.98,
};

/** The size of rows, where no exchange measured it. */
export const GUESSED_ROWS = {
  /** From Spark's `UnsafeRow`: a word for the null bits and one for a single field. */
  minBytes: 16,
  /** Elements that are fewer than this share of the rows that went into them are sums or blocks of those. */
  blockShare: 0.01,
};

/** The heap that an RDD's collection of keys takes. */
export const RDD_COLLECTION = {
  /** After a spill, the last collection is on average this share of the largest. */
  lastShareOfPeak: 0.5,
  /** A boxed number and the reference to it. */
  minEntryBytes: 20,
  /** An estimate for the largest task that has this share of its rows' size has seen its hot key. */
  minSeenShare: 0.7,
  /** So many tasks show how far Spark's estimates of their groups stray. */
  minTasksForSpread: 3,
  maxSpread: 1.5,
  /** Ranges are cut by a sample of 60 keys each, so one with less than this many times the usual rows has no hot key. */
  rangeSpread: 1.6,
  /** Fewer rows than this in a partition are blocks, which a job places itself. */
  maxBlocks: 64,
  /** A function that may put out several rows for each is taken to make at most so many. */
  maxRowsPerRow: 32,
};

/** Whether a job broadcasts what it has collected. */
export const COLLECTED_RESULTS = {
  /** Less does not fill a heap, even as objects. */
  minBytes: 8 * MIB,
  /** Of the results that were collected in a row, only the last few are followed. */
  maxResults: 3,
  /** Storage memory of this many times the results' bytes shows the objects, and not only the pieces. */
  minObjectGrowth: 1.5,
  /** Below this share of those bytes it holds not even the pieces. */
  minPiecesShare: 0.1,
};

/** Bounding the live heap by the executors' GC logs. */
export const GC_LOGS = {
  /** From a JVM's start until its executor has registered. */
  maxStartUpMs: 30_000,
  /** A heap is rounded up to whole regions. */
  heapSlack: 1.05,
  minCollections: 3,
  /** A log that ends this many of its longest gaps before a stage does is taken to be cut off. */
  maxSilentGaps: 2,
  /** The largest of n collections is taken to fall short of the peak by this / n. */
  missedPeak: 3,
};
