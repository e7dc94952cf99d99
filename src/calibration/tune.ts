import { GIB, MIB } from '../quantities/units.js';

// What `tune` asks of an answer, and how it searches. These are judgements, and not measurements, unless a comment
// names a source.

/** In dollars, near what clouds charge. Only their ratio decides the answer. */
export const PRICES = { gbHour: 0.005, coreHour: 0.04 };

export const GOAL = {
  /** By default, an answer has to survive this many times today's data, under so many seeds. */
  headroom: 1.5,
  trials: 20,
  /** A job that cannot race needs no more seeds where each limit is so many times as far off as its first peaks are apart. */
  roomPerSpread: 20,
  /** To have more than some headroom, an answer has to survive this many times as much. */
  strictHeadroomFactor: 1.05,
  /**
   * An answer may take this many times today's time, so that a little more GC does not rule out a smaller heap. For a
   * log it is less than half of what two real runs of one job differ by.
   */
  sameTimeFactor: { log: 1.03, written: 1.01 },
  /** An inferred cause is the least that explains a failure, so an answer has to survive this many times as much. */
  inferredCauseFactor: 2,
  /** A setting is worth changing where it saves this share of the cost. */
  minSavingPerSetting: 0.05,
};

/** How far an answer may go from what has really run. */
export const GUARDRAILS = {
  /** It keeps this share of the memory, and of the task slots, with which a real run finished. */
  minShare: 0.5,
  minPartitionShare: 0.25,
  /** Where no run shows what a job's own code keeps, a task keeps this much heap, or today's if that is less. */
  unrecordedHeapBytes: GIB,
  /** How many times today's cores it may ask for, where nothing else bounds them. */
  maxCoreGrowth: 4,
};

/** The values that each setting may take, besides today's. */
export const SETTING_RANGES = {
  /** The maximum holds for every other size of memory too. */
  heapBytes: { min: GIB, max: 64 * GIB },
  /** The least that Spark gives by default. */
  minOverheadBytes: 384 * MIB,
  maxCores: 8,
  /** Executors with one task slot share no broadcast and no JVM, so larger ones keep at least so many slots. */
  minSlots: 2,
  partitions: {
    /** Spark's default count. */
    minIfCoalesced: 200,
    max: 200_000,
    /** The count may rise until the largest stage's partitions are this small. */
    smallestBytes: 16 * MIB,
    /** Whatever the data, it may grow by this factor, up to this count. */
    anyData: { factor: 16, max: 4000 },
  },
  splitBytes: { min: 32 * MIB, max: 512 * MIB },
  advisoryBytes: { min: 8 * MIB, max: 256 * MIB },
  fraction: { min: 0.3, max: 0.8 },
  storageFraction: { min: 0.1, max: 0.9 },
};

export const PATTERN_SEARCH = {
  /** How often the cures for a failure are applied, before the search gives up on finding settings that survive. */
  maxCureRounds: 16,
  /** The factors by which settings move, in turn. */
  strides: [4, 2, 1.4, 1.15],
  /** From this stride up, switches and fractions are tried too. Below it, partitions and heaps are rounded to fit. */
  minCoarseStride: 2,
  /** For a missed expectation. A figure such as spill may not move at all until a setting has moved this far. */
  longStride: 16,
  maxRoundsPerStride: 6,
  /** A smaller gain is not worth a further round. */
  minGain: 0.01,
  /** A missed expectation is at least this far off, however close its figure is to the bound. */
  minMissDistance: 0.01,
  /** Executors speed a job up less than in proportion, so one that is too slow gets its excess to this power. */
  executorsExponent: 1.25,
  /** The runners-up have so many times the answer's executors. */
  runnerUpFactors: [0.5, 2],
};

/** The search's moves towards a lower cost that do not go by its stride. */
export const MOVES = {
  fractionStep: 0.2,
  storageFractionStep: 0.4,
  /** The heap is multiplied by this when the memory fraction goes to its maximum. */
  heapAtMaxFraction: 0.75,
  /** A heap grows in such steps to fill its container, or its share of a node. */
  containerGrainBytes: 128 * MIB,
  nodeGrainBytes: 256 * MIB,
  /** Executors fill a node where they leave at most this share of its cores idle. */
  maxIdleCoreShare: 1 / 16,
};

/** The factors by which the search moves settings to cure a failure. */
export const CURE_FACTORS = {
  smallerTasks: { partitions: 4, parallelism: 4, advisory: 0.5, split: 0.5 },
  /** The first that is allowed is taken: where twice as much fits on no node, a little more may. */
  moreMemory: [2, 1.5, 1.25, 1.1],
  fewerCores: { cores: 0.5 },
  moreUserMemory: { fraction: 0.7 },
  moreExecutionMemory: { fraction: 1.3, storageFraction: 0.4, offHeap: 2 },
  /** For a failure that one setting decides, such as `spark.driver.maxResultSize`. */
  higherLimit: 2,
  /** For an executor that is too large to start. */
  smallerHeap: 0.75,
  smallerContainer: { offHeap: 0.5, overhead: 0.5 },
};

/** From the EMR Serverless User Guide, "Supported worker configurations": the least and most GiB for each core count. */
export const EMR_SERVERLESS_GIB: Readonly<Record<number, [min: number, max: number]>> = {
  1: [2, 8],
  2: [4, 16],
  4: [8, 30],
  8: [16, 60],
  16: [32, 120],
};

/** From Dataproc Serverless's "Spark properties", for the standard tier. */
export const DATAPROC_SERVERLESS = { cores: [4, 8, 16], bytesPerCore: [1024 * MIB, 7424 * MIB] };
