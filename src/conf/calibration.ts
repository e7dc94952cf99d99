import { KIB, MIB } from './units.js';

/**
 * Every constant that is fitted or assumed, and not one of Spark's rules. Unless a comment says otherwise, a figure is
 * fitted to the families under accuracy/runs that are not held out. Their executors have two cores.
 */

/** Processor time of one pass over a row, in nanoseconds. */
export interface RowCost {
  perRowNs: number;
  perByteNs: number;
}

/** Measured on warm tasks, then adjusted so that the what-ifs of the reference and fitted families agree best. */
export const ROW_COST = {
  scan: { perRowNs: 100, perByteNs: 1.4 },
  shuffleRead: { perRowNs: 90, perByteNs: 1.0 },
  shuffleWrite: { perRowNs: 100, perByteNs: 2.1 },
  /** Java serialisation, on top of reading or writing a shuffle. */
  serialiseObjects: { perRowNs: 600, perByteNs: 0 },
  /** Copying a row into a page and reading it back. */
  buffer: { perRowNs: 40, perByteNs: 0.6 },
  spillWrite: { perRowNs: 80, perByteNs: 1.6 },
  spillRead: { perRowNs: 53, perByteNs: 0.8 },
  /** Sorting a hash map's entries by their whole key before they are spilled. */
  mapSort: { perRowNs: 433, perByteNs: 0 },
  /** The same where the entries arrive in sorted runs. */
  presortedMapSort: { perRowNs: 150, perByteNs: 0 },
  /** The serialised shuffle writer's copy into a page and out of it. */
  serialisedWrite: { perRowNs: 375, perByteNs: 1.8 },
  hashInsert: { perRowNs: 300, perByteNs: 1.5 },
  hashProbe: { perRowNs: 300, perByteNs: 0 },
  objectInsert: { perRowNs: 300, perByteNs: 1.0 },
  emit: { perRowNs: 30, perByteNs: 0.2 },
  cacheBuild: { perRowNs: 300, perByteNs: 6 },
  cacheRead: { perRowNs: 20, perByteNs: 0.25 },
  /** Moving a serialised block between memory and a disk or link. */
  blockCopy: { perRowNs: 0, perByteNs: 1.0 },
} satisfies Record<string, RowCost>;

export const TIME = {
  /** Per row and per doubling of the row count. */
  compareNs: 14.7,
  radixSortNs: 120,
  /** Per row and per doubling of the number of files that the bypass writer has open. */
  scatterNs: 25,
  /** Opening, closing and concatenating one of the bypass writer's files. */
  shuffleFileMs: 0.4,
  /** Ending one partition in the file of the other writers. */
  shuffleSegmentMs: 0.03,
  shuffleBlockMs: 0.05,
  /** Assumed: between a local disk and an object store. */
  openFileMs: 10,
  spillFileMs: 2,
  /** Rows of one key are spilled in the order in which they lie in memory, which saves this share of the time. */
  hotSpillSaving: 0.4,
  /** A slot's first spill takes twice as long, up to this much more. */
  spillWarmUpMs: 267,
  /** From launch until the task runs, and from its end until the slot is used again. */
  taskOverheadMs: 5,
  /** Inside the task, whatever its data. */
  perTaskMs: 1.6,
  /** Both are larger while the code is cold: the nth task of a stage on an executor takes 1 + this / √n times as long. */
  coldTaskFactor: 14,
  /** What each slot's first task of a stage loses to compilation. */
  warmUpMs: 900,
  /** The same in the first stage of a new JVM, where a log has too few tasks to show it. */
  firstWarmUpMs: 1500,
  /** What a new executor's first tasks lose to loading classes. */
  coldStartMs: 600,
  /** Assumed: the driver launches some 5,000 tasks a second. */
  driverLaunchMs: 0.2,
  /** Assumed for YARN and Kubernetes; a standalone worker took 2.4 s. */
  executorStartupMs: 10_000,
  /** The rows of a hot key, against others: they stay in the processor's caches. */
  hotKeyFactor: 0.85,
  /** Standard deviation of the logarithm of a task's speed. */
  taskSpread: 0.08,
  /** How far a stage's fitted `cpu_factor` carries over to its spills. Beyond that it is the job's own code. */
  mostMachineFactor: 1.5,
  leastSpillFactor: 0.6,
};

/** How much longer Spark's own handling of a task takes, after this many of its stage on the same executor. */
export function coldFactor(earlierTasks: number): number {
  return 1 + TIME.coldTaskFactor / Math.sqrt(earlierTasks + 1);
}

/** Assumed where a scenario is silent. Each is listed with the result. */
export const DATA = {
  rowBytes: 100,
  /** Stored bytes per byte of rows. The recorded shuffles lie between 0.3 and 0.45. */
  compression: 0.4,
  /** For each core of a node, as cloud machines are sold, and for at least `leastCores`. */
  diskBytesPerSecond: 125 * MIB,
  networkBytesPerSecond: 2.5e9 / 8,
  leastCores: 4,
  /** What one map task wrote, where the map side is left out. */
  mapTaskBytes: 128 * MIB,
  mostMapTasks: 5000,
};

/** Sizes on a 64-bit JVM with compressed references. */
export const OBJECTS = {
  /** An UnsafeRow, its array's header and its place in a list that doubles. */
  rowOverheadBytes: 62,
  /** A row in the linked list in which generated code queues its output. */
  queuedRowOverheadBytes: 80,
  /** A row of an RDD as objects, beyond its data. */
  rddRowOverheadBytes: 44,
  /** A value in a collected list, beyond its data. */
  listValueOverheadBytes: 44,
  /** A collected list is copied into an array and then into a row, each in a buffer that doubles. */
  listCopies: 3.55,
  /** Groups differ in size, so the sample that Spark estimates their map from is off by about this share. */
  groupEstimateError: 0.14,
  /** The mean size of an object of user code. Assumed. */
  userObjectBytes: 64,
  /** The codec's and the serialiser's buffers of one open shuffle file. */
  streamBufferBytes: 68 * KIB,
  /** A columnar batch per byte of rows. */
  columnarShare: 0.9,
};

export const HEAP = {
  /** Live in an idle executor. */
  idleBytes: 52 * MIB,
  /** A file reader's row group and batch. */
  scanBufferBytes: 48 * MIB,
  /** How much of the reported heap live data can fill before allocation fails. */
  usableShare: { g1: 0.96, parallel: 0.93, serial: 0.98 },
  /** An array over this share of the heap does not fit the young generation of Parallel or Serial. */
  largeArrayShare: 0.25,
  /** It then fails once live data pass this share: the old generation, and a little that stays young. */
  oldGenerationReach: 0.72,
  /** A heap that starts small grows to about this many times its live data, this much more, and what is promoted. */
  growthFactor: 2.3,
  growthBytes: 64 * MIB,
  /** The most of a heap that is touched, unless live data need more. */
  touchedShare: { g1: 0.93, parallel: 0.98, serial: 0.98 },
  /** Growth on the heap is simulated in steps of this share of it. */
  stepShare: 1 / 64,
};

export const GC = {
  /** Garbage made by one running task. */
  garbageBytesPerMs: 300 * KIB,
  /** The young generation's share of the free heap (G1) or of the whole heap (the others). */
  edenShare: { g1: 0.6, parallel: 0.25, serial: 0.27 },
  youngPauseMs: 2,
  /** Copying the little that survives, per byte allocated, on two threads. */
  survivalMsPerByte: 0.025 / MIB,
  /** Copying what a task keeps until it is old, on two threads. */
  tenureMsPerObject: 60e-6,
  tenureMsPerByte: 0.45 / MIB,
  /** On the recorded heaps all that a task kept was copied. Beyond their young generation, the following is assumed. */
  recordedEdenBytes: 2560 * MIB,
  /** A structure of this share of the further young generation is sure to outlive a collection. */
  outlivingShare: 1 / 8,
  /** Parallel and Serial copy pages too, though Spark reuses many. */
  pageMsPerByte: 0.08 / MIB,
  /** A task's first page tends to set off a collection. */
  perTaskMs: 0.1,
  /** The share of garbage that lives long enough to be promoted. */
  promotedShare: 0.01,
  /** G1 collects the old generation concurrently until live data pass this share of the heap. */
  g1FullShare: 0.85,
  /** A full collection on two threads. */
  fullFixedMs: 25,
  fullMsPerObject: 35e-6,
  fullMsPerByte: 0.02 / MIB,
  /** An object costs this much more with each doubling of live data past 1 GiB. From a reported 45 s for 33 GB. */
  fullSlowdownPerDoubling: 0.35,
  /** Pauses shrink with this power of the thread count. Assumed. */
  youngThreadExponent: 0.7,
  fullThreadExponent: 0.2,
};

/** Resident memory outside the heap. */
export const NATIVE = {
  /** Classes, compiled code and the like. */
  jvmBytes: 185 * MIB,
  perSlotBytes: 2 * MIB,
  /** The collector's tables, per byte of heap that was touched and per live object. */
  collectorShare: { g1: 0.037, parallel: 0.045, serial: 0.005 },
  /** Fitted to a reported kill of a full 5g heap at 5.5 GB. */
  collectorBytesPerObject: 3,
  /** A Python worker before it holds data. */
  pythonWorkerBytes: 60 * MIB,
};

export const DRIVER = {
  idleBytes: 120 * MIB,
  /** A collected SQL row, as a Row of boxed fields: this many times its bytes, and this many more. */
  rowGrowth: 2,
  rowBytes: 96,
  /** Building a table takes this many times its arrays, which leave gaps as they double. */
  buildSlack: 1.25,
  /** Kept for each task of a running stage. Assumed. */
  taskBytes: 500,
  /** One map task's status, beyond a byte for each partition up to 2,000. */
  mapStatusBytes: 200,
};
