import { STREAM_OUTLOOK } from '../../calibration/streams.js';
import { intervalOf } from '../../model/job/streaming.js';
import { hasTrait } from '../../model/job/tree.js';
import { stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { scenarioGoingOn } from '../lifetime.js';

export function hasState(scenario: Scenario): boolean {
  return scenario.stream !== undefined && stagesOf(scenario).some((stage) => hasTrait(stage, 'keepsState'));
}

/**
 * A stream takes as long as its input does to arrive, so it is its batches that must not get late. Its state has to fit
 * for a month, unless it is stated how long the stream runs.
 */
export function scenarioToTune(scenario: Scenario): Scenario {
  const { stream, expect } = scenario;
  if (!stream) return scenario;
  const goesOn = hasState(scenario) && stream.run_for === undefined && intervalOf(stream) !== undefined;
  const bound =
    typeof stream.trigger === 'number' && stream.trigger > 0 ? stream.trigger : `${STREAM_OUTLOOK.slowerBatch}x`;
  return {
    ...(goesOn ? scenarioGoingOn(scenario, STREAM_OUTLOOK.curedDays) : scenario),
    expect: { batch_ms: [`<= ${bound}`], ...expect },
  };
}
