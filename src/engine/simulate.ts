import { applyFit } from '../scenario/apply-fit.js';
import { grown } from '../scenario/growth/grow.js';
import type { Scenario } from '../scenario/schema.js';
import type { Observer, RunResult, Simulation } from './results.js';
import { Run } from './run.js';

/** A simulation of a valid scenario under its fit, for its host to drive. Past a limit it throws an InputError. */
export function createSimulation(scenario: Scenario, observer?: Observer): Simulation {
  return new Run(grown(applyFit(scenario)), observer);
}

export function simulate(scenario: Scenario, observer?: Observer): RunResult {
  const simulation = createSimulation(scenario, observer);
  simulation.advance(Infinity);
  return simulation.summary();
}

/** Runs only a few waves of each stage whose tasks are alike. A stage's sums are then those of its `tasks`. */
export function simulateSample(scenario: Scenario): RunResult {
  const run = new Run(grown(applyFit(scenario)), undefined, true);
  run.advance(Infinity);
  return run.summary();
}
