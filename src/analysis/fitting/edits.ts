import type { Scenario, Stage } from '../../scenario/schema.js';

export function withStage(scenario: Scenario, position: number, changes: Partial<Stage>): Scenario {
  return { ...scenario, stages: scenario.stages.with(position, { ...scenario.stages[position], ...changes }) };
}

export function withAssumption(scenario: Scenario, text: string): Scenario {
  return { ...scenario, assumptions: [...(scenario.assumptions ?? []), text] };
}

/** Fitted figures have three digits, so that an imported scenario stays readable. */
export function rounded(value: number): number {
  return Number(value.toPrecision(3));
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
