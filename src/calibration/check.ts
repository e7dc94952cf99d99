// How `check` and the forecast measure what takes many runs. These are judgements, and not measurements.

/** How far a figure may rise above the baseline's, where `--tolerance` does not say. */
export const BASELINE_TOLERANCE = '10%';

/** How many seeds estimate a chance of failure, where `--trials` does not say. */
export const CHANCE_TRIALS = { min: 20, max: 200 };

const MAX_HEADROOM = 64;

/** The search for the scale at which a job first fails. */
export const HEADROOM = {
  min: 0.001,
  max: MAX_HEADROOM,
  /** These scales are tried in turn until the outcome changes: the larger ones for a job that finishes today. */
  largerScales: [1.25, 1.5, 2, 3, 4, 8, 16, 32, MAX_HEADROOM],
  smallerScales: [0.75, 0.5, 0.25, 0.125, 0.06, 0.03, 0.015],
  /** A bisection then finds it within this factor. */
  precision: 1.02,
  /** In `WORK`. For a larger job, of some 10,000 tasks or 600 stages, the search stops once the expectation is met. */
  maxWorkForExact: 100_000,
};

const HORIZON_DAYS = 365;

/** The search for the day on which something first happens. */
export const FORECAST = {
  horizonDays: HORIZON_DAYS,
  /** These days are tried in turn until it happens. */
  days: [0, 7, 14, 30, 60, 90, 135, 180, 270, HORIZON_DAYS],
  /** A bisection then finds it within a day, or within this share of the days until then. */
  precision: 0.03,
  /** A failure within so many days puts a job at risk, and an audit's settings have to last that long. */
  soonDays: 90,
  /** A forecast is stale where its latest run is older. That of a monthly job never is. */
  staleDays: 35,
};
