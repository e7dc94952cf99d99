import type { Runner } from '../assess/runner.js';
import { FORECAST } from '../calibration/check.js';
import { STREAM_OUTLOOK } from '../calibration/streams.js';
import type { RunResult } from '../engine/results.js';
import { underAlternative } from '../fit/alternatives.js';
import { InputError } from '../input/input-error.js';
import { significant } from '../kernel/statistics.js';
import type { FailureKind } from '../memory/failure.js';
import { inflowIn } from '../model/growth/grow.js';
import { type Inflow, intervalOf, RUN_FOR, type Streaming } from '../model/job/streaming.js';
import { STATE_UNKNOWNS } from '../model/unknowns/kinds/state.js';
import { unknownsOf } from '../model/unknowns/unknowns.js';
import { dateAfter } from '../quantities/dates.js';
import { DAY_MS } from '../quantities/units.js';
import { NO_RATE } from '../scenario/checks/stream-checks.js';
import { jobOf, modelOf, withUnknownsOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { applyOverrides, type Overrides } from '../scenario/what-if/overrides.js';

/** How long a stream lasts if it goes on at its rate. Null is later than the horizon. */
export interface Lifetime {
  horizon_days: number;
  /** When its memory first runs out, from its start. */
  failure: FailureKind | null;
  after_ms: number | null;
  batch: number | null;
  /** The same with all that is unknown of its state at the worst. */
  earliest_after_ms: number | null;
  /** Those two in days from the end of its log, or else from its start. Only a log has a date. */
  days: number | null;
  earliest_days: number | null;
  date: string | null;
  earliest_date: string | null;
  /** From when on its batches are late, where they are so at the horizon or the failure. */
  late_from_ms: number | null;
}

const recordedMsOf = ({ recorded }: Scenario): number => recorded?.duration_ms ?? 0;

export function daysAfterLog(scenario: Scenario, ms: number): number {
  return Math.max(0, ms - recordedMsOf(scenario)) / DAY_MS;
}

/** The what-if under which a stream goes on for so many days after its log's end. */
function goingOn(scenario: Scenario, days: number): Pick<Overrides, 'set'> {
  const stream = scenario.stream as Streaming;
  const intervalMs = intervalOf(stream);
  if (intervalMs === undefined) throw new InputError(NO_RATE.message, NO_RATE.hint);
  const { scale, pace } = inflowIn(jobOf(scenario)) as Inflow;
  // A scale that has only made the input longer must not now make it faster.
  const slower = scale !== pace && {
    'stream.interval': intervalMs * scale,
    'stream.event_time': (stream.event_time ?? intervalMs) * scale,
  };
  const allDays = Number((days + recordedMsOf(scenario) / DAY_MS).toFixed(2));
  return { set: { [RUN_FOR]: `${allDays}d`, ...slower } };
}

/** The same, to be simulated: days of batches are too many to play in full. */
export function goingOnFor(scenario: Scenario, days: number): Overrides {
  return { ...goingOn(scenario, days), ...(scenario.full && { full: false }) };
}

export function scenarioGoingOn(scenario: Scenario, days: number): Scenario {
  return applyOverrides(scenario, goingOnFor(scenario, days));
}

/** A stream that has gone on for longer than it was asked to. */
export interface LaterRun {
  overrides: Pick<Overrides, 'set'>;
  scenario: Scenario;
  result: RunResult;
}

/** Where nobody has said how long the stream has to last, a cure must hold for a month, or for longer if it does now. */
export async function laterRunOf(
  given: Scenario,
  lifetime: Lifetime | undefined,
  runner: Runner,
): Promise<LaterRun | undefined> {
  if (lifetime?.days === undefined || lifetime.days === null || given.stream?.run_for !== undefined) return undefined;
  const days = lifetime.days < STREAM_OUTLOOK.curedDays ? STREAM_OUTLOOK.curedDays : lifetime.horizon_days;
  const [overrides, scenario] = [goingOn(given, days), scenarioGoingOn(given, days)];
  const result = await runner.tryRun(scenario);
  return typeof result === 'string' || !result.failure ? undefined : { overrides, scenario, result };
}

function atWorst(scenario: Scenario): Scenario {
  const model = modelOf(scenario);
  const unknowns = unknownsOf(model).filter(({ name, max }) => name in STATE_UNKNOWNS && max !== undefined);
  return withUnknownsOf(scenario, underAlternative(model, { unknowns, bound: 'max' }));
}

/** Undefined unless the run is of a stream with state, whose rate is known. */
export async function lifetimeOf(scenario: Scenario, run: RunResult, runner: Runner): Promise<Lifetime | undefined> {
  const { stream, recorded } = scenario;
  if (!stream || !run.stream?.state_store || intervalOf(stream) === undefined) return undefined;
  const days = Math.max(FORECAST.horizonDays, Math.ceil((stream.run_for ?? 0) / DAY_MS));
  const longer = scenarioGoingOn(scenario, days);
  const [likeliest, worst] = await Promise.all([
    run.failure ? run : runner.tryRun(longer),
    runner.tryRun(atWorst(longer)),
  ]);
  if (typeof likeliest === 'string') return undefined;
  const failure = likeliest.stream?.first_failure;
  const afterMs = failure?.time_ms ?? null;
  const worstMs = (typeof worst === 'string' ? undefined : worst.stream?.first_failure?.time_ms) ?? Infinity;
  const earliestMs = worstMs < (afterMs ?? Infinity) ? worstMs : afterMs;
  const daysOf = (ms: number | null): number | null =>
    ms === null ? null : significant(daysAfterLog(scenario, ms), 3);
  const started = recorded?.started;
  const dateAt = (ms: number | null): string | null =>
    started && ms !== null ? dateAfter(started, ms / DAY_MS) : null;
  return {
    horizon_days: days,
    failure: failure?.kind ?? null,
    after_ms: afterMs,
    batch: failure?.batch ?? null,
    earliest_after_ms: earliestMs,
    days: daysOf(afterMs),
    earliest_days: daysOf(earliestMs),
    date: dateAt(afterMs),
    earliest_date: dateAt(earliestMs),
    late_from_ms: likeliest.stream?.late_from_ms ?? null,
  };
}
