import { sum } from './statistics.js';

/** One measurement: `value` is the sum of each term times its coefficient, give or take `deviation`. */
export interface Equation {
  terms: number[];
  value: number;
  deviation: number;
}

const ROUNDS = 200;
/** Past this many deviations, an error counts by its size and no longer by its square (Huber). */
const OUTLYING = 1.5;

/** The coefficients that fit best, where each is expected to be 0 give or take its entry of `deviations`. */
export function leastSquares(equations: Equation[], deviations: number[]): number[] {
  const coefficients = deviations.map(() => 0);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, deviation] of deviations.entries()) {
      let [pull, stiffness] = [-coefficients[index] / deviation ** 2, 1 / deviation ** 2];
      for (const { terms, value, deviation: own } of equations) {
        const error = value - sum(terms.map((term, other) => term * coefficients[other]));
        const weight = Math.min(1, (OUTLYING * own) / Math.abs(error)) / own ** 2;
        pull += weight * terms[index] * error;
        stiffness += weight * terms[index] ** 2;
      }
      coefficients[index] += pull / stiffness;
    }
  }
  return coefficients;
}
