import { significant } from '../kernel/statistics.js';
/** Fitted figures have three digits, so that an imported scenario stays readable. */
export function rounded(value: number): number {
  return significant(value, 3);
}

const HALVINGS = 9;

/** Searches between two positive values for where `holds` turns true. Returns the nearest value at which it does. */
export function nearestThatHolds(failing: number, holding: number, holds: (value: number) => boolean): number {
  let [no, yes] = [failing, holding];
  for (let step = 0; step < HALVINGS; step++) {
    const middle = rounded(Math.sqrt(no * yes));
    if (holds(middle)) yes = middle;
    else no = middle;
  }
  return yes;
}
