import { GIB, MIB } from '../quantities/units.js';

// How a model is fitted to a recording. These are judgements and not measurements, unless a comment names a source.

/** Two figures are far apart past this factor, unless they differ by less than `negligible`. */
export interface Tolerance {
  factor: number;
  negligible: number;
}

/** When a replay contradicts its recording. */
export const REPLAY_TOLERANCE = {
  time: { factor: 2, negligible: 10_000 },
  bytes: { factor: 2, negligible: 64 * MIB },
  count: { factor: 2, negligible: 2 },
  /** Tasks race for the pool, so a whole job's spill differs this much between real runs too. */
  jobSpill: { factor: 5, negligible: GIB },
  /** Spill below this share of a job's input is negligible as well. */
  spillShareOfInput: 0.01,
};

export const SEARCH = {
  /** Fitted figures have so many digits, so that an imported scenario stays readable. */
  digits: 3,
  /** These find a value within 2% in a range of `CAUSES.searchSpan`. */
  halvings: 9,
};

/** The cause of a recorded failure. Factors are over the least value that reproduces it. */
export const CAUSES = {
  /** The likeliest value is the first of these that fails at all of `largerScales`. */
  likeliestFactors: [1.1, 1.25, 1.5, 2],
  maxFactor: 4,
  /** More data never cures a failure. */
  largerScales: [1.1, 1.25, 1.5, 2, 3],
  /** A run that only lost attempts was on the edge, so its cause is taken to lie this far below a failed job's. */
  survivedFactor: 0.75,
  /** A cause is looked for down to this many times less than what fills its memory. */
  searchSpan: 4096,
};

/** Lowering the model's own figures, where it fails and the real run did not. */
export const SURVIVAL = {
  maxCorrections: 8,
  minShare: 0.01,
  /** A run that got through had some room, though nobody knows how much. */
  room: 0.95,
};

/** Pulling in the bounds of unknowns. */
export const NARROWING = {
  halvings: 5,
  /** A bound far wider than the recording allows takes more, until it is known within `precision`. */
  maxHalvings: 12,
  precision: 1.25,
  /** A bound stays this far inside the last value that the recording allows, so that another seed does not cross it. */
  room: 0.9,
  /** How many stages get bounds of their own, before the rest are narrowed together. */
  maxStagesApart: 3,
  /** Each alternative is a simulation of the whole job, so the inputs of a wider stage share them. */
  maxInputsApart: 16,
  /** An alternative may miss the recorded spill by this much, beyond what the likeliest run does. */
  spillTolerance: { factor: 1.3, negligible: 16 * MIB },
  /** In a stage that failed, an alternative has to finish this share of the tasks that the likeliest run does. */
  minFinishedShare: 0.5,
};

/** The size of rows, from the memory that a stage held. */
export const ROW_SIZES = {
  /** Bytes in memory per stored byte. */
  expansion: { min: 0.8, max: 30 },
  halvings: 5,
  /** Races for the pool move a stage's spill by up to this factor, and its peak by a page or two. */
  tolerance: { factor: 1.5, negligible: 64 * MIB },
  /** That rows fitted in memory is only an upper bound on their size. They are taken to be this share of it. */
  shareOfBound: 0.85,
  /** An RDD's collections are sized from the same stage's figures, so those are met more closely. */
  objectTolerance: { factor: 1.15, negligible: 16 * MIB },
  objectFactor: { min: 0.125, max: 8 },
};

/** How many objects the job's own code holds, from the collector's work. */
export const HELD_OBJECTS = {
  /** A real collector may copy objects this many times faster or slower than the model's. */
  gcSpread: 4,
  /** Garbage alone may cost this many times its usual time, or as much as in the job's other stages. */
  garbageSpread: 2,
  /** The time shows that they are held only where holding them would cost this many times what garbage does. */
  minGainFactor: 1.5,
  /** A stage may just have met or missed so much of a pause. */
  negligibleGcMs: 200,
  negligibleBytes: MIB,
  /** A function that shows this share of its rows is taken to hold them all. */
  minShownShare: 0.15,
  /** One that cannot hold this share is taken to hold none. */
  minLikelyShare: 0.3,
  /** A full collection of G1 shows that at least this share of the heap was live. */
  fullShare: 0.5,
  leastTriedShare: 1 / 16,
};

/** Samples of the processes' resident memory. */
export const SAMPLES = {
  /** Fewer may have missed a stage's peak, and so only show what it held at least. */
  min: 3,
  /** Samples fall short of a peak, and real runs differ, by up to this factor. */
  slack: 1.3,
  touchedHeapFactor: { min: 0.25, max: 16 },
  /** The heap is taken to be touched up to this share of its size. What a sample has beyond the whole is native. */
  maxTouchedShare: 0.99,
};

/** A stage's speeds, from its times. */
export const SPEEDS = {
  maxRounds: 7,
  /** A job of more tasks than this is large. Its rounds end once they have played so many: one comes close already. */
  taskBudget: 30_000,
  /** In those rounds a stage counts as so many tasks, which is what it takes to plan and to sum up. */
  tasksPerStage: 8,
  /** Speed decides which executors take part, and so how many warm up. Later rounds take half steps, or it would swing. */
  fullStepRounds: 2,
  settledShare: 0.01,
  /** A stored speed that goes with older costs is kept while its stage's task time is this near to the recorded one. */
  staleTolerance: { factor: 1.03, negligible: 100 },
  /** Time that does not follow the rows is never taken to be more than this share of a stage. */
  maxFixedShare: 0.8,
  maxDefaultWarmUpShare: 0.6,
  /** At least this share of a stage's time is left for its work, however long the model spills and waits. */
  minWorkShare: 0.1,
  /** A stage is not made so slow that it takes more than so many times as long to fail as it really did. */
  maxDeathDelay: 1.5,
  /** Spark's GC time also covers a task's launch, so it can even pass the run time. */
  maxGcShare: 0.7,
  /** Added to both GC times, as a short stage may just have missed a collection. */
  steadyingGcMs: 5,
  /** Of `gc_factor` and `disk_spill_factor`. */
  factorRange: [0.01, 100],
  cpuFactorRange: [0.001, 1e8],
  recomputeFactorRange: [0.2, 5],
  keyFactorRange: [0.3, 3],
  /** A hot key's factor moves by this power of its error in one round. */
  keyFactorStep: 0.7,
  maxSpread: 2,
  /** With fewer rows than this, a task's time is not that of its rows. */
  minRowsPerTask: 10,
  /** That is, unless they are blocks of many rows. */
  minBytesPerTask: MIB,
} as const;
