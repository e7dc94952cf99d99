// How an audit groups runs into jobs, and when a job is at risk. These are judgements, and not measurements.

export const GROUPING = {
  /**
   * Runs of one name are of one job where their plans have this share in common. Two jobs on the same tables often share
   * half, so less counts only where one plan replaced the other. To take two jobs for one would hide one of them.
   */
  minSharedSteps: { sameTime: 0.8, replaced: 0.5 },
  /** A run is compared with so many of a job's latest plans, so that a job which changes bit by bit stays one job. */
  plansKept: 4,
  /** A number in a name counts the runs only where it takes so many values, over more than a day. */
  minRunNumbers: 3,
  /** Ids that take so many turns on average, with others between, name jobs that run side by side. */
  minTurnsPerId: 1.25,
};

/** Which of a job's runs make its history. All are in memory together, so a large job gets fewer. */
export const HISTORY_RUNS = { maxStages: 20_000, min: 6, max: 60, latestFailures: 2, latest: 3 };

export const OUTLOOK = {
  /** A failure within so many days of the latest run is recent. */
  recentDays: 90,
  /** So is one among so many of the latest runs. So many good runs outweigh it. */
  recentRuns: 10,
  /** A run that read this share of a failed run's bytes had as much data. */
  sameDataShare: 0.95,
  /** The most headroom that is searched for, and that is asked of `tune`. More would simulate a far larger job. */
  maxHeadroom: { searched: 8, tuned: 4 },
};
