import type { RunResult } from '../engine/results.js';
import { declaredName } from '../model/job/stage.js';
import type { RecordedFailure } from '../model/recording.js';
import { recordingOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';

/** The failure that ended a recorded run, and the stages that it kept from starting. */
export interface SeenFailure extends RecordedFailure {
  /** Whether the run gets through all the work that the real one had started. */
  isPassedBy(run: RunResult): boolean;
}

/** Undefined unless the scenario is of a run that memory ended. */
export function seenFailureOf(scenario: Scenario): SeenFailure | undefined {
  const recording = scenario.recorded && recordingOf(scenario);
  if (!recording?.failure?.endedJob) return undefined;
  const { stages } = recording;
  const isSeen = (stage: string): boolean => stages.has(declaredName(stage, stages));
  return {
    ...recording.failure,
    isPassedBy: ({ failure_report: report, stages: simulated }) =>
      !report || (report.stage !== null && simulated.every(({ stage, outcome }) => outcome === 'ok' || !isSeen(stage))),
  };
}
