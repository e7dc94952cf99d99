// How several runs of one job are pooled. These are judgements and not measurements.

export const HISTORY = {
  /** A healthy run gives a failed one its stages only where their data are within this factor of each other. */
  maxGrowthToFailure: 4,
  /** Below this factor either way, the rows of those stages are taken to be known. */
  negligibleGrowth: 1.05,
  /** A stage that failed shows a hot key only beside at least so many tasks that finished. */
  minTasksForKeys: 3,
  /** Two logs are of one job where they have this share of their steps in common, and of their tables. */
  minSharedSteps: { sameName: 0.5, otherName: 0.8 },
  /** Each run takes a dozen simulations, so of a large job only so many tasks' worth are fitted. */
  budget: { tasks: 100_000, minRuns: 4 },
  /** Noise is told from so many runs under the same settings. */
  minRunsForNoise: 3,
  /** In choosing the run most like another, a wholly different plan counts as much as so many changed settings. */
  planDistance: 10,
};

/** What other runs show of how keys and files grow. */
export const POOLED_GROWTH = {
  /** A run on less than this share of the data is a sample, whose keys say nothing of those that are still to come. */
  sampleShare: 0.25,
  /** The two bounds have to differ by this factor for a run to tell them apart. */
  minSpan: 1.1,
  /** What a run shows is known this well. */
  slack: 0.1,
};

export const POOLED_SPEEDS = {
  /** A run on less than this share of the data was mostly start-up, and says little of what a row costs. */
  minGrowth: 0.4,
  /** The runs move a speed by this factor at most. */
  maxCorrection: 4,
  /** Standard deviations of a run, as shares of a stage's time. */
  runDeviation: {
    sameSettings: 0.12,
    /** The model of those settings may be what is off. */
    otherSettings: 0.35,
    /** It spilled, and the model has no time for that. */
    unseenSpill: 0.5,
  },
  /** The same for what one log gives as the cost of its own rows, of further rows in a long stage, and of spilling. */
  priorDeviation: { own: 1, further: 0.35, spill: 0.4 },
  /** A speed is kept where the runs say at least this much of it, over what the one log did. */
  minInformation: 0.5,
};

/** How a table grows from day to day. */
export const TREND = {
  minDays: 3,
  /** Older runs say less about next quarter, and each pair of runs is compared. */
  maxPoints: 200,
  /** Two runs give a slope only where they are so many days apart. */
  minDaysApart: 0.5,
  /** Growth is taken to compound where there are so many runs, and that leaves at most this share of a line's error. */
  compounding: { minPoints: 5, errorShare: 0.7 },
  /** The share of the slopes between two runs that the steepest allowed trend lies above. */
  steepQuantile: 0.75,
};
