// How the importer reads the times of a log. These are judgements, and not measurements, unless a comment names a source.

/** What a stage waited for. */
export const STAGE_ORDER = {
  /** A stage that starts within this time of its inputs' end was waiting for nothing else. */
  promptStartMs: 1000,
  /** Of the stages that ended before another began, it waits for at most this many. */
  maxPredecessors: 20,
};

/** The time around a task's run. */
export const TASK_LAUNCH = {
  /** A slot that stays empty for longer was waiting for work, not for the scheduler. */
  maxHandoverMs: 500,
  /** The mean overhead counts up to this many times the median: a few launches that met a pause do not raise it. */
  maxMeanOverMedian: 2,
  /** A slow launch matters where it holds up the stage's end, takes this long, and longer than any task runs. */
  minStallMs: 1000,
  /** The first wave is compared with later tasks whose rows are within this factor of the usual. */
  similarRowsFactor: 2,
};

export const STRAGGLERS = {
  /** In a smaller stage, no task is the usual one. */
  minTasks: 3,
  maxCount: 12,
  /** A straggler takes this many times as long as its data explain, and this many standard deviations more. */
  minFactor: 1.5,
  minDeviations: 3,
  /** It matters where it loses this long, and this share of its stage's duration. */
  minLossMs: 1000,
  minLossShare: 0.05,
  /** The largest `task_spread` of the other tasks. */
  maxSpread: 2,
};

export const EXECUTOR_ARRIVAL = {
  /** An executor that registers this soon after the first launch counts as there from the start. */
  readyMs: 200,
  /** Under dynamic allocation, one that comes within this share of the run was asked for before the first launch. */
  earlyShare: 0.05,
};

/** A node's disks and links are taken to manage this many times the highest rate that was seen. */
export const THROUGHPUT_HEADROOM = 2;

/** In a stage that ran out of memory, an attempt was healthy if no more than this share of its time went to GC. */
export const MAX_HEALTHY_GC_SHARE = { alone: 0.25, besideFailure: 0.1 };
