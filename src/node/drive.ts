import { setImmediate as nextTurn } from 'node:timers/promises';
import type { RunMany } from '../analysis/trials.js';
import type { Observer, RunResult } from '../engine/results.js';
import { createSimulation } from '../engine/simulate.js';
import type { Scenario } from '../scenario/schema.js';

const EVENTS_PER_TURN = 2000;

/** Simulates in short turns, so that rows can be written and a signal is heard. `afterTurn` gets the progress, 0 to 1. */
export async function drive(
  scenario: Scenario,
  observer?: Observer,
  afterTurn?: (progress: number) => void,
): Promise<RunResult> {
  const simulation = createSimulation(scenario, observer);
  for (let isOver = false; !isOver; await nextTurn()) {
    isOver = simulation.advance(EVENTS_PER_TURN);
    afterTurn?.(simulation.progress);
  }
  return simulation.summary();
}

/** One simulation after another, on this thread. `onProgress` gets how many are done, with the current one's part. */
export function runInTurn(onProgress?: (done: number) => void): RunMany {
  let done = 0;
  return async function* (scenarios: Iterable<Scenario>): AsyncGenerator<RunResult> {
    for (const scenario of scenarios) {
      yield await drive(scenario, undefined, (progress) => onProgress?.(done + progress));
      done++;
    }
  };
}
