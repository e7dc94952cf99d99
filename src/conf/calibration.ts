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

/** Fitted to the warm tasks of the sort, aggregate, join, window and cache families. */
export const ROW_COST = {
  scan: { perRowNs: 100, perByteNs: 1.4 },
  shuffleRead: { perRowNs: 90, perByteNs: 1.0 },
  shuffleWrite: { perRowNs: 100, perByteNs: 2.1 },
  /** Java serialisation, on top of reading or writing a shuffle. */
  serialiseObjects: { perRowNs: 600, perByteNs: 0 },
  /** Copying a row into a page and reading it back. */
  buffer: { perRowNs: 40, perByteNs: 0.6 },
  spillWrite: { perRowNs: 120, perByteNs: 1.6 },
  spillRead: { perRowNs: 80, perByteNs: 0.8 },
  /** Sorting a hash map's entries by their whole key before they are spilled. */
  mapSort: { perRowNs: 450, perByteNs: 0 },
  hashInsert: { perRowNs: 200, perByteNs: 1.5 },
  hashProbe: { perRowNs: 200, perByteNs: 0 },
  objectInsert: { perRowNs: 300, perByteNs: 1.0 },
  emit: { perRowNs: 30, perByteNs: 0.2 },
  cacheBuild: { perRowNs: 300, perByteNs: 6 },
  cacheRead: { perRowNs: 20, perByteNs: 0.25 },
  /** Moving a serialised block between memory and a disk or link. */
  blockCopy: { perRowNs: 0, perByteNs: 1.0 },
} satisfies Record<string, RowCost>;

export const TIME = {
  /** Per row and per doubling of the row count. */
  compareNs: 22,
  radixSortNs: 120,
  /** Per row and per doubling of the number of files that the bypass writer has open. */
  scatterNs: 25,
  /** Opening, closing and concatenating one of the bypass writer's files. */
  shuffleFileMs: 0.6,
  /** Ending one partition in the file of the other writers. */
  shuffleSegmentMs: 0.03,
  shuffleBlockMs: 0.05,
  /** Assumed: between a local disk and an object store. */
  openFileMs: 10,
  spillFileMs: 2,
  /** From launch until the task runs, and from its end until the slot is used again. */
  taskOverheadMs: 8,
  /** Inside the task, whatever its data. */
  perTaskMs: 8,
  /** What each slot's first task of a stage loses to compilation. */
  warmUpMs: 600,
  /** The same in the first stage of a new JVM, where a log has too few tasks to show it. */
  firstWarmUpMs: 1500,
  /** What each slot's first task on a new executor loses to loading classes. */
  coldStartMs: 600,
  /** Assumed: the driver launches some 5,000 tasks a second. */
  driverLaunchMs: 0.2,
  /** Assumed for YARN and Kubernetes; a standalone worker took 2.4 s. */
  executorStartupMs: 10_000,
  /** Standard deviation of the logarithm of a task's speed. */
  taskSpread: 0.08,
  /** How far a stage's fitted `cpu_factor` carries over to its spills. Beyond that it is the job's own code. */
  mostMachineFactor: 1.5,
  leastSpillFactor: 0.6,
};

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
  /** An UnsafeRow, its array's header and a reference to it. */
  rowOverheadBytes: 62,
  /** A row of an RDD as objects, beyond its data. */
  rddRowOverheadBytes: 44,
  /** A value in a collected list, beyond its data. */
  listValueOverheadBytes: 44,
  /** A collected list is copied into a row whose buffer doubles: the old buffer and one twice as large. */
  listCopies: 3,
  /** The mean size of an object of user code. Assumed. */
  userObjectBytes: 64,
  /** The codec's and the serialiser's buffers of one open shuffle file. */
  streamBufferBytes: 68 * KIB,
  /** A columnar batch per byte of rows. */
  columnarShare: 0.9,
};

export const HEAP = {
  /** Live in an idle executor. */
  idleBytes: 40 * MIB,
  /** A file reader's row group and batch. */
  scanBufferBytes: 48 * MIB,
  /** How much of the reported heap live data can fill before allocation fails. */
  usableShare: { g1: 0.96, parallel: 0.95, serial: 0.98 },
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
  /** The share of garbage that lives long enough to be promoted. */
  promotedShare: 0.01,
  /** G1 collects the old generation concurrently until live data pass this share of the heap. */
  g1FullShare: 0.85,
  /** A full collection on two threads. A reported 45 s for 33 GB of live objects agrees. */
  fullFixedMs: 20,
  fullMsPerObject: 80e-6,
  fullMsPerByte: 0.1 / MIB,
  /** Pauses shrink with this power of the thread count. Assumed. */
  youngThreadExponent: 0.7,
  fullThreadExponent: 0.2,
};

/** Resident memory outside the heap. */
export const NATIVE = {
  /** Classes, compiled code and the like. */
  jvmBytes: 200 * MIB,
  perSlotBytes: 2 * MIB,
  /** The collector's tables, per byte of heap that was touched and per live object. */
  collectorShare: { g1: 0.03, parallel: 0.02, serial: 0.005 },
  collectorBytesPerObject: 2,
  /** A Python worker before it holds data. */
  pythonWorkerBytes: 60 * MIB,
};

export const DRIVER = {
  idleBytes: 120 * MIB,
  /** Kept for each task of a running stage. Assumed. */
  taskBytes: 500,
  /** One map task's status, beyond a byte for each partition up to 2,000. */
  mapStatusBytes: 200,
};
