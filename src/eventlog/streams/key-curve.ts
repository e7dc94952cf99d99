import { PROGRESS } from '../../calibration/streams.js';
import { sum } from '../../kernel/statistics.js';
import { keysFound } from '../../operators/parts/state-growth.js';

/** The rows that a state has gained after so much input. */
export interface Point {
  input: number;
  rows: number;
}

/** The arguments of `keysFound`, with its draws for one batch. */
export interface KeyCurve {
  newRows: number;
  keys: number;
  skew: number;
}

/** The sizes of the set of keys that are tried, in the draws of the whole log: from a thousandth to ten thousand times. */
const SET_SIZES = Array.from({ length: 281 }, (_, step) => 10 ** (step / 40 - 3));
/** Counts that are off a line by less than this share of the last one lie on it. */
const STRAIGHT_SHARE = 0.003;

/** The curve that goes through the last point, and nearest to the others. */
export function keyCurveOf(points: Point[]): KeyCurve {
  const last = points[points.length - 1];
  const tried = (setSize: number, skew: number): KeyCurve & { error: number } => {
    const shape = (input: number): number => keysFound(input, setSize * last.input, skew);
    const newRows = Math.max(0, last.rows) / shape(last.input);
    const error = sum(points.map(({ input, rows }) => (newRows * shape(input) - rows) ** 2));
    return { newRows, keys: newRows * setSize * last.input, skew, error };
  };
  const line = { ...tried(Infinity, 0), keys: Infinity };
  if (last.rows <= 0 || line.error <= points.length * (STRAIGHT_SHARE * last.rows) ** 2) return line;
  const bent = PROGRESS.keySkews
    .map((skew) =>
      SET_SIZES.map((size) => tried(size, skew)).reduce((best, one) => (one.error < best.error ? one : best)),
    )
    .reduce((best, one) => (PROGRESS.skewEvidence * one.error < best.error ? one : best));
  return PROGRESS.bendEvidence * bent.error < line.error ? bent : line;
}
