/** When tasks are counted from like ones that were played. */
export interface WaveRules {
  /** A job of up to this many tasks is played in full. */
  playedInFull: number;
  /** So many of a stage's tasks are measured first, and so many of one size before they stand for another. */
  minMeasured: number;
  minOfOneSize: number;
  /** A stage is skipped in about this many stretches, which is how exactly an unlike task starts in its turn. */
  stretches: number;
  /** Whether tasks are played where they race for the pool, or could come close to a limit. */
  playsRisks: boolean;
}

/** For a prediction. docs/contributing/speed.md has the error that these give on random jobs. */
export const PREDICTION_WAVES: WaveRules = {
  playedInFull: 50_000,
  minMeasured: 2000,
  minOfOneSize: 64,
  stretches: 128,
  playsRisks: true,
};

/**
 * For the fit of a large job, which takes dozens of simulations. A judgement: a few waves are enough to measure a
 * stage's speed, and the fitted model is then replayed under the rules of a prediction.
 */
export const FIT_WAVES: WaveRules = {
  playedInFull: 0,
  minMeasured: 32,
  minOfOneSize: 16,
  stretches: 16,
  playsRisks: false,
};

/** Judgements that hold under either set of rules. */
export const WAVES = {
  /** The first waves meet cold code and run in step, the next ones are measured, and the last ones leave slots empty. */
  first: 2,
  measured: 3,
  last: 2,
  /** Tasks are alike where their inputs differ by less than this factor. */
  sizeStep: 1.1,
  /** Where the driver is busier than this with launches, its queue sets the pace, and no machine has one of its own. */
  maxDriverLoad: 0.8,
};

/**
 * How far a prediction that skips waves may lie from one that plays every task, as shares of the figure. GC time goes by
 * the task time, and spill also by the input. A property test holds these.
 */
export const WAVE_ERROR = { timeAndMemory: 0.1, taskTime: 0.15, spill: 0.15, spillOfInput: 0.01 };
