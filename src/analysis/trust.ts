import type { RunResult } from '../engine/results.js';
import { simulate } from '../engine/simulate.js';
import { sum } from '../kernel/statistics.js';
import { formatBytes, formatDuration } from '../quantities/format.js';
import { GIB } from '../quantities/units.js';
import type { Recorded, Scenario } from '../scenario/schema.js';

const MAX_SPILL_FACTOR = 5;
const MAX_TIME_FACTOR = 2;
const NEGLIGIBLE_MS = 10_000;

export interface Comparison {
  recorded: Recorded;
  simulated: RunResult;
  /** Set where the model does not reproduce whether or how the job failed, or is far off in time or spill. No what-if can then be trusted. */
  contradiction: string | undefined;
}

/** Simulates a scenario under its recorded settings, to show how far to trust its what-ifs. */
export function compareWithRecorded(scenario: Scenario): Comparison | undefined {
  const { recorded } = scenario;
  if (!recorded) return undefined;
  const simulated = simulate(scenario);
  return { recorded, simulated, contradiction: otherEnd(recorded, simulated) ?? otherFigures(recorded, simulated) };
}

function otherEnd({ outcome, failure }: Recorded, simulated: RunResult): string | undefined {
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

/** A job that died has no figures to speak of. */
function otherFigures(recorded: Recorded, simulated: RunResult): string | undefined {
  const { memory_spilled_bytes: spilledBytes, duration_ms: durationMs, complete } = recorded;
  const isFarOff = (seen: number, modelled: number, factor: number, negligible: number): boolean =>
    Math.max(seen, modelled) > factor * Math.min(seen, modelled) + negligible;
  if (recorded.failure || simulated.outcome === 'failed') return undefined;
  const inputBytes = sum(simulated.stages.map((stage) => stage.input_bytes));
  if (
    spilledBytes !== undefined &&
    isFarOff(spilledBytes, simulated.memory_spilled_bytes, MAX_SPILL_FACTOR, Math.max(GIB, inputBytes / 100))
  ) {
    return `The recorded run spilled ${formatBytes(spilledBytes)}, but the model of it spills ${formatBytes(simulated.memory_spilled_bytes)}.`;
  }
  if (
    complete &&
    durationMs !== undefined &&
    isFarOff(durationMs, simulated.duration_ms, MAX_TIME_FACTOR, NEGLIGIBLE_MS)
  ) {
    return `The recorded run took ${formatDuration(durationMs)}, but the model of it takes ${formatDuration(simulated.duration_ms)}.`;
  }
  return undefined;
}
