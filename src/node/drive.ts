import { setImmediate as nextTurn } from 'node:timers/promises';
import { oneAtATime } from '../assess/in-order.js';
import type { RunMany } from '../assess/runner.js';
import { simulationsOfOneJob } from '../assess/simulate.js';
import type { RunResult, Simulation } from '../engine/results.js';
import type { Simulator } from '../engine/simulator.js';
import type { Scenario } from '../scenario/schema/schema.js';

const EVENTS_PER_TURN = 2000;

/** Simulates in short turns, so that rows can be written and a signal is heard. */
export async function drive(simulation: Simulation, afterTurn?: (simulation: Simulation) => void): Promise<RunResult> {
  for (let isOver = false; !isOver; await nextTurn()) {
    isOver = simulation.advance(EVENTS_PER_TURN);
    afterTurn?.(simulation);
  }
  return simulation.summary();
}

/** One simulation after another, on this thread. `onProgress` gets how many are done, with the current one's part. */
export function runInTurn(simulator: Simulator, onProgress?: (done: number) => void): RunMany {
  const simulationOf = simulationsOfOneJob(simulator);
  const inTurn = oneAtATime();
  let done = 0;
  return async function* (scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> {
    for (const scenario of scenarios) {
      yield await inTurn(() => drive(simulationOf(scenario), ({ progress }) => onProgress?.(done + progress)));
      done++;
    }
  };
}
