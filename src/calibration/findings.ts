import { GIB, MIB } from '../quantities/units.js';

// When a run has a finding, and when a remedy works. These are judgements, and not measurements, unless a comment names
// a source.

/** A finding about time is reported once it costs this share of the job's time, and at least `MIN_LOST_MS`. */
export const MIN_LOST_SHARE = { skew: 0.1, spill: 0.02, idleSlots: 0.25, tinyTasks: 0.1, gc: 0.05, eviction: 0.1 };

/** Nobody would change a job to save less. */
export const MIN_LOST_MS = 1000;

export const SKEW = {
  /** Over the median task's input. It is the default of `spark.sql.adaptive.skewJoin.skewedPartitionFactor`. */
  sizeFactor: 5,
  /** A skewed task is a straggler where it reads more than this, and takes so many times as long as the median task. */
  straggler: { minBytes: 16 * MIB, timeFactor: 2 },
  /** Other tasks spill too where the stage spills so many times the straggler's input, and this share of its own. */
  othersSpill: { taskFactor: 2, stageShare: 0.8 },
  /** It is worth saying that a hot key may be many, where more partitions then take less than this share of the time. */
  manyKeysTimeShare: 0.8,
};

export const TASK_SIZES = {
  /** The default of `spark.sql.files.maxPartitionBytes`. */
  usualBytes: 128 * MIB,
  /** A task that spills is too large past `usualBytes`, or past this share of its execution memory. */
  largeMemoryShare: 0.5,
  /** Idle cores are a finding where tasks fill at most this share of the slots, and the median one reads more than this. */
  tooFew: { maxSlotShare: 0.5, minBytes: 64 * MIB },
  /** Tasks are too small where they are this many, in so many waves, this short and under this size. */
  tiny: { minTasks: 1000, minWaves: 10, maxMs: 500, maxBytes: 8 * MIB },
  /** From so many tasks on, what the driver keeps and gets for each adds up. */
  manyForDriver: 10_000,
};

/** From this share of task time, the Spark UI marks GC time in red. */
export const HIGH_GC_SHARE = 0.1;

/** A cache is a finding only where more than this share of its blocks is evicted. */
export const MIN_EVICTED_SHARE = 0.05;

/** Past this share of the heap, one kind of untracked object is named as the cause of a failure. */
export const MIN_BLAMED_HEAP_SHARE = 0.1;

/** From this share of the heap, the rows that a function holds are named as a cause of a container's kill. */
export const MIN_FILLING_HEAP_SHARE = 0.25;

/** A job with more than it uses. */
export const OVERSIZED = {
  /** Spark's pools get 60% of the heap, and the collector needs room too. */
  heapPerLiveByte: 2.5,
  minHeapBytes: GIB,
  /** A smaller heap is offered only if it is at most this share of today's. */
  maxHeapShare: 0.5,
  /** Executors are idle where there are at least so many, and their slots are busy for less than this share of the time. */
  idle: { minExecutors: 4, slotUse: 0.3 },
  /** A remedy has to bring the cost down to `cost` times today's, with at most `timeAndSpill` times those. */
  cures: { cost: 0.95, timeAndSpill: 1.1 },
};

/** The verdict on a remedy. `remaining` is the share of the problem that is left, and `time` is over today's. */
export const REMEDY_VERDICT = {
  /** Two runs differ by 5% in time through their random draws alone. */
  cures: { remaining: 0.25, time: 1.05 },
  /** It helps where it leaves this much and is no slower, or else where it is this fast. */
  helps: { remaining: 0.5, time: 0.9 },
};

export const REMEDY_SEARCH = {
  /** How many failures in a row one remedy may work through, beyond the first. */
  maxFollowUps: 2,
  /** Once a change works for the likeliest cause, only so many steps of it are spent on causes that are merely possible. */
  maxUncertainSteps: 2,
  /** In `WORK`. A large job gets room for a few simulations, up to what takes some ten seconds. */
  budget: { min: 2_500_000, max: 12_000_000, simulations: 4 },
};

/** What the parts of a simulation cost beside its events, each in events. */
export const WORK = { task: 8, skippedTask: 0.5, stage: 150, checkedStage: 100, executor: 20 };

/** The changes that `explain` offers for a text, which shows neither the job nor its data. */
export const EXPLAIN = {
  partitionFactor: 4,
  timeoutFactor: 5,
  lowFraction: 0.4,
  /** Of the room that the container has beside its heap. */
  overheadFactors: [2, 3, 4, 8],
  /** Of a container whose heap is not known. Spark's default is a tenth of the heap. */
  overheadShare: 0.25,
  containerOverHeap: 1.1,
  heapGrainBytes: 512 * MIB,
  resultRoom: 1.25,
  /** Of the limit on results, where the text does not say how many tasks the stage has. */
  resultLimitFactor: 4,
  /** The driver holds a result as it arrived, and as rows. */
  driverHeapPerResult: 2,
  /** Results that need a larger driver have to be written out. A judgement. */
  maxDriverHeapBytes: 128 * 1024 * MIB,
  /** YARN prints a limit with two digits or so. */
  limitTolerance: 1.03,
  standInWaves: 2,
  standInHeap: '64g',
};
