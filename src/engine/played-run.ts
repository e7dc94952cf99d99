import type { ResidentRules } from '../memory/resident-memory.js';
import { mayRace } from './race.js';
import type { Margin, RunResult } from './results.js';
import type { Run } from './run.js';
import { rounded } from './stage-summary.js';
import type { UsageTrace } from './usage-trace.js';

/** What is kept of a run that has ended. */
export interface PlayedRun {
  result: RunResult;
  /** Set where resident memory decided nothing in the run. */
  trace: UsageTrace | undefined;
  mayRaceInJvm: boolean;
}

export function playedRunOf({ cluster: { trace }, journal, waves }: Run, result: RunResult): PlayedRun {
  // A failure's report tells what was resident, and a wave is skipped only with room in the container.
  const isOfUse = trace.isWhole && result.outcome === 'ok' && !waves?.hasMeasured;
  return { result, trace: isOfUse ? trace : undefined, mayRaceInJvm: journal.mayRaceInJvm };
}

/** The run's result under other rules for resident memory. Undefined where it has no trace, or a container is killed. */
export function resultUnder({ result, trace, mayRaceInJvm }: PlayedRun, rules: ResidentRules): RunResult | undefined {
  const peaks = trace?.peaksUnder(rules, result.stages.length);
  if (!peaks) return undefined;
  const ofContainer = {
    peak: Math.round(peaks.bytes),
    used_share: rounded(peaks.bytes / rules.limitBytes),
    with_whole_heap: Math.round(peaks.wholeHeapBytes),
  };
  const margins = result.margins.map((one): Margin => (one.limit === 'container' ? { ...one, ...ofContainer } : one));
  return {
    ...result,
    peak_container_bytes: ofContainer.peak,
    may_race: mayRace({ mayRaceInJvm, worstResidentBytes: peaks.worstBytes }, margins, rules.layout),
    margins,
    stages: result.stages.map((stage, position) => ({
      ...stage,
      peak_container_bytes: Math.round(peaks.containerBytes[position]),
      peak_jvm_bytes: Math.round(peaks.jvmBytes[position]),
    })),
  };
}
