import type { RunResult } from '../engine/results.js';
import { simulate } from '../engine/simulate.js';
import type { Recorded, Scenario } from '../scenario/schema.js';

export interface Comparison {
  recorded: Recorded;
  simulated: RunResult;
  /** Set where the model does not reproduce whether or how the job failed. No what-if can then be trusted. */
  contradiction: string | undefined;
}

/** Simulates a scenario under its recorded settings, to show how far to trust its what-ifs. */
export function compareWithRecorded(scenario: Scenario): Comparison | undefined {
  const { recorded } = scenario;
  if (!recorded) return undefined;
  const simulated = simulate(scenario);
  return { recorded, simulated, contradiction: contradictionOf(recorded, simulated) };
}

function contradictionOf({ outcome, failure }: Recorded, simulated: RunResult): string | undefined {
  const diesHere = simulated.outcome === 'failed';
  if (outcome === 'failed' && failure) {
    if (!diesHere) return `The recorded run failed with ${failure}, but the model of it finishes.`;
    if (simulated.failure !== failure)
      return `The recorded run failed with ${failure}, but the model of it fails with ${simulated.failure}.`;
    return undefined;
  }
  if (!diesHere) return undefined;
  return `The recorded run ${outcome === 'failed' ? 'did not fail for want of memory' : 'did not fail'}, but the model of it fails with ${simulated.failure}.`;
}
