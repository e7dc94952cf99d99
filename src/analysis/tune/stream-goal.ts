import { STREAM_OUTLOOK } from '../../calibration/streams.js';
import { largest } from '../../kernel/statistics.js';
import { intervalOf, type Streaming } from '../../model/job/streaming.js';
import { type Expectation, expectationsOf } from '../../scenario/expectation.js';
import { hasState } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { applyOverrides, type Overrides } from '../../scenario/what-if/overrides.js';
import { goingOnFor } from '../lifetime.js';

function batchBoundOf(stream: Streaming): number | string {
  const { trigger, interval, max_batch: cap = 1 } = stream;
  if (typeof trigger === 'number' && trigger > 0) return trigger;
  return interval ? Math.round(STREAM_OUTLOOK.slowerBatch * cap * interval) : `${STREAM_OUTLOOK.slowerBatch}x`;
}

/** A stream's state has to fit for a month, unless it is stated how long the stream runs or survives. */
export function lengthToTune(scenario: Scenario, more: Expectation[] = []): Overrides | undefined {
  const { stream } = scenario;
  if (!stream) return undefined;
  const asked = [...expectationsOf(scenario), ...more].filter(
    ({ metric, comparison }) => metric === 'survives' && comparison.startsWith('>'),
  );
  const isOpenEnded = hasState(scenario) && stream.run_for === undefined && intervalOf(stream) !== undefined;
  const days = largest(asked.map(({ value }) => Number(value))) || (isOpenEnded && STREAM_OUTLOOK.curedDays);
  return days ? goingOnFor(scenario, days) : undefined;
}

/** A stream takes as long as its input does to arrive, so it is its batches that must not get late. */
export function scenarioToTune(scenario: Scenario, more: Expectation[] = []): Scenario {
  const { stream, expect } = scenario;
  if (!stream) return scenario;
  const length = lengthToTune(scenario, more);
  const isBounded = [...expectationsOf(scenario), ...more].some(
    ({ metric }) => metric === 'batch_ms' || metric === 'lag_ms',
  );
  return {
    ...(length ? applyOverrides(scenario, length) : scenario),
    expect: { ...(!isBounded && { batch_ms: [`<= ${batchBoundOf(stream)}`] }), ...expect },
  };
}
