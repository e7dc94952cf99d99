import type { RunResult, Simulation } from '../engine/results.js';
import type { Simulator } from '../engine/simulator.js';
import { clamp } from '../kernel/statistics.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { oneAtATime } from './in-order.js';
import type { RunMany } from './runner.js';
import { simulationsOfOneJob } from './simulate.js';

const EVENTS_PER_STEP = 2000;
/** V8 collects garbage early in each pause, so a long simulation makes few. */
const TURN_MS = { min: 5, max: 100, ofElapsed: 0.05 };

/** Called between the turns of a simulation. It lets the host hear a signal or a message, and may throw to stop. */
export type Pause = (simulation: Simulation) => Promise<unknown>;

/** Simulates in short turns. */
export async function drive(simulation: Simulation, pause: Pause): Promise<RunResult> {
  const startMs = performance.now();
  for (let isOver = false; !isOver; await pause(simulation)) {
    const nowMs = performance.now();
    const endMs = nowMs + clamp(TURN_MS.ofElapsed * (nowMs - startMs), TURN_MS.min, TURN_MS.max);
    do isOver = simulation.advance(EVENTS_PER_STEP);
    while (!isOver && performance.now() < endMs);
  }
  return simulation.summary();
}

/** One simulation after another, on this thread. `pause` also gets how many are done. None starts after `signal`. */
export function runInTurn(
  simulator: Simulator,
  pause: (simulation: Simulation, done: number) => Promise<unknown>,
  signal?: AbortSignal,
): RunMany {
  const simulationOf = simulationsOfOneJob(simulator);
  const inTurn = oneAtATime();
  let done = 0;
  return async function* (scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> {
    for (const scenario of scenarios) {
      yield await inTurn(() => {
        signal?.throwIfAborted();
        return drive(simulationOf(scenario), (simulation) => pause(simulation, done));
      });
      done++;
    }
  };
}
