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
  for (let round = 0, hasMoved = true; hasMoved && round < ROUNDS; round++) {
    hasMoved = false;
    for (let index = 0; index < deviations.length; index++) {
      const before = coefficients[index];
      let pull = -before / deviations[index] ** 2;
      let stiffness = 1 / deviations[index] ** 2;
      for (const { terms, value, deviation } of equations) {
        const error = value - dotProduct(terms, coefficients);
        const weight = Math.min(1, (OUTLYING * deviation) / Math.abs(error)) / deviation ** 2;
        pull += weight * terms[index] * error;
        stiffness += weight * terms[index] ** 2;
      }
      coefficients[index] += pull / stiffness;
      hasMoved ||= coefficients[index] !== before;
    }
  }
  return coefficients;
}

function dotProduct(first: number[], second: number[]): number {
  let total = 0;
  for (let index = 0; index < first.length; index++) total += first[index] * second[index];
  return total;
}
