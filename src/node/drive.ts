import { setImmediate as nextTurn } from 'node:timers/promises';
import { oneAtATime } from '../assess/in-order.js';
import type { RunMany } from '../assess/runner.js';
import { simulationsOfOneJob } from '../assess/simulate.js';
import type { RunResult, Simulation } from '../engine/results.js';
import type { Simulator } from '../engine/simulator.js';
import { clamp } from '../kernel/statistics.js';
import type { Scenario } from '../scenario/schema/schema.js';

const EVENTS_PER_STEP = 2000;
/** Node collects garbage early whenever it gets a turn, so a long simulation gives it few. */
const TURN_MS = { min: 5, max: 100, ofElapsed: 0.05 };

/** Simulates in short turns, so that other threads get work and a signal is heard. */
export async function drive(simulation: Simulation, afterTurn?: (simulation: Simulation) => void): Promise<RunResult> {
  const startMs = performance.now();
  for (let isOver = false; !isOver; await nextTurn()) {
    const nowMs = performance.now();
    const endMs = nowMs + clamp(TURN_MS.ofElapsed * (nowMs - startMs), TURN_MS.min, TURN_MS.max);
    do isOver = simulation.advance(EVENTS_PER_STEP);
    while (!isOver && performance.now() < endMs);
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
