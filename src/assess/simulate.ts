import type { Observer, RunResult, Simulation } from '../engine/results.js';
import { withOwnRows } from '../engine/rows.js';
import { Run } from '../engine/run.js';
import { resultOf, withResult } from '../engine/simulate.js';
import { Simulator } from '../engine/simulator.js';
import { planModel } from '../plan/planner.js';
import { modelOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';

/** Its result also has what really happened, where the scenario records that. */
function withRecorded(run: Simulation, { recorded }: Scenario): Simulation {
  if (!recorded) return run;
  // A result never shows settings.
  const { conf: _conf, application: _name, stream: _stream, ...figures } = recorded;
  return withResult(run, (result) => ({ ...result, recorded: figures }));
}

/** A simulation of a valid scenario under its fit, for its host to drive. Past a limit it throws an InputError. */
export function createSimulation(scenario: Scenario, observer?: Observer): Simulation {
  return withRecorded(new Run(planModel(modelOf(scenario)), observer && withOwnRows(observer)), scenario);
}

/** The same for many what-ifs of one job, which share their work and may not be changed afterwards. An observer has to copy what it keeps. */
export function simulationsOfOneJob(simulator: Simulator = new Simulator()): typeof createSimulation {
  return (scenario, observer) => withRecorded(simulator.start(modelOf(scenario), observer), scenario);
}

export function simulate(scenario: Scenario, observer?: Observer): RunResult {
  return resultOf(createSimulation(scenario, observer));
}
