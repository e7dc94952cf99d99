import { MIB } from '../quantities/units.js';

/** Tasks spill a page here and there by chance, so less than this counts as no spill. */
export const NEGLIGIBLE_SPILL_BYTES = 16 * MIB;

/** How far a real figure lies from its prediction, as logarithms. The parts add as variances do. */
export interface Scatter {
  /** Between two real runs. */
  noise: number;
  /** For any change of the settings. */
  settings: number;
  /** For each factor of e by which the figure moves away from the nearest recorded run's. */
  moved: number;
  /** For a factor of e in the data. Beyond that it grows with the root, as more data mostly make more tasks. */
  data: number;
  /** Where all the time goes on rows whose cost the recorded stages were too short to show. */
  short: number;
  /** From a run that failed, which has no whole figures. */
  failed: number;
  /** Below this, a figure counts as nothing. */
  floor: number;
}

/** Fitted to the ordinary jobs, so that four in five of their figures lie within a range that is half as wide as the figure. */
export const SCATTER = {
  duration_ms: { noise: 0.12, settings: 0.14, moved: 0.1, data: 0.145, short: 0.6, failed: 0.45, floor: 1 },
  memory_spilled_bytes: {
    noise: 0.06,
    settings: 0.16,
    moved: 0.02,
    data: 0.06,
    short: 0,
    failed: 0.4,
    floor: NEGLIGIBLE_SPILL_BYTES,
  },
  peak_task_execution_bytes: {
    noise: 0.12,
    settings: 0.17,
    moved: 0.05,
    data: 0.11,
    short: 0,
    failed: 0.4,
    floor: 16 * MIB,
  },
  peak_container_bytes: { noise: 0.2, settings: 0.05, moved: 0.1, data: 0.05, short: 0, failed: 0.2, floor: 1 },
} satisfies Record<string, Scatter>;

/** Spark decides by thresholds, so the job is also simulated with this factor more and less data. It is a judgement. */
export const NEARBY_SCALE = 1.06;

/** An unknown lies at its bound only rarely, so a range goes this share of the way there, unless it is an estimate. It is a judgement. */
export const BOUND_WEIGHT = 0.5;

/** Nine in ten values of a normal distribution lie within so many standard deviations. */
export const NOISE_QUANTILE = 1.65;
