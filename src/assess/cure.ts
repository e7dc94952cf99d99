import type { RunResult } from '../engine/results.js';
import { isDriverKind } from '../memory/failure.js';
import { declaredName } from '../model/job/stage.js';
import type { RecordedFailure } from '../model/recording.js';
import { recordingOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';

/** The failure that ended a recorded run. */
export interface SeenFailure extends RecordedFailure {
  /** Whether the run gets through all the work that the real one had started. */
  isPassedBy(run: RunResult): boolean;
}

/** Undefined unless the scenario is of a run that memory ended. */
export function seenFailureOf(scenario: Scenario): SeenFailure | undefined {
  const recording = scenario.recorded && recordingOf(scenario);
  if (!recording?.failure?.endedJob) return undefined;
  const { stages } = recording;
  const { kind } = recording.failure;
  const isSeen = (stage: string): boolean => stages.has(declaredName(stage, stages));
  return {
    ...recording.failure,
    isPassedBy({ failure_report: report, stages: simulated }) {
      if (!report) return true;
      // The driver builds a broadcast for a stage that has yet to start.
      if (report.stage === null || (isDriverKind(report.kind) && isDriverKind(kind))) return false;
      return simulated.every(({ stage, outcome }) => outcome === 'ok' || !isSeen(stage));
    },
  };
}
