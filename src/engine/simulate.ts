import type { Model } from '../model/model.js';
import { planModel } from '../plan/planner.js';
import type { RunResult, Simulation } from './results.js';
import { Run } from './run.js';

export function resultOf(simulation: Simulation): RunResult {
  simulation.advance(Infinity);
  return simulation.summary();
}

/** The same simulation, whose result passes through `finish`. */
export function withResult(simulation: Simulation, finish: (result: RunResult) => RunResult): Simulation {
  return {
    advance: (events) => simulation.advance(events),
    get progress(): number {
      return simulation.progress;
    },
    get skippedTasks(): number {
      return simulation.skippedTasks;
    },
    summary: () => finish(simulation.summary()),
  };
}

/** Plays the job out. Past a limit it throws an InputError. */
export function simulateModel(model: Model): RunResult {
  return resultOf(new Run(planModel(model), undefined));
}
