import { COSTS_VERSION } from '../calibration/time.js';
import { Simulator } from '../engine/simulator.js';
import { fitParameters, isFitted, refittedSpeeds } from '../fit/fit.js';
import { fitHistory } from '../fit/history/fit-history.js';
import { wholeJobOf } from '../fit/history/whole-job.js';
import { replayReportOf } from '../fit/report.js';
import { withoutBlanks } from '../kernel/objects.js';
import type { Fit } from '../model/fit-report.js';
import { hashOf } from '../model/job/name-hashes.js';
import { stageName } from '../model/job/stage.js';
import type { Model } from '../model/model.js';
import type { Recording } from '../model/recording.js';
import { withUnknown } from '../model/unknowns/unknowns.js';
import { asRecorded, isImported, modelOf, recordedRunOf, recordingOf } from '../scenario/model-of.js';
import type { JOB_FIELDS, Scenario } from '../scenario/schema/schema.js';
import { changesIn } from '../scenario/what-if/edits.js';
import { withUnmodelled, withUnmodelledChanges } from '../scenario/what-if/unmodelled-changes.js';
import { untrackedEditIn } from './untracked-edits.js';

const NO_HISTORY = "A stream's own log shows how it grows, so the logs of its history are not used.";

/** Other runs of the job that a scenario records. */
export interface OtherRuns {
  /** What the recorded run's own log is called. */
  name: string;
  logs: { name: string; scenario: Scenario }[];
  /** A sentence for each file of a folder that was left out. */
  skipped: string[];
}

/** A scenario, and the one that it extends. */
export interface ScenarioWithBase {
  scenario: Scenario;
  base: ScenarioWithBase | undefined;
  history?: OtherRuns;
  /** Whether it is an event log, or extends one. */
  isFromLog?: boolean;
  /** It states some of the `JOB_FIELDS` itself. */
  changesJob?: boolean;
  /** It is an import that was edited, and that does not say how. */
  hasUntrackedEdits?: boolean;
}

export interface FittedInput {
  /** With its `fit`. Overrides go on top of this. */
  scenario: Scenario;
  /** The scenario under the settings that its recorded or observed figures belong to, where it has any. */
  asRecorded: Scenario | undefined;
}

/** Gives what `compute` would. It may have that from an earlier call with equal `inputs`. */
export type FitMemo = (inputs: unknown[], compute: () => Fit) => Fit;

/** What saves a fit work. Neither changes its result. */
export interface FitOptions {
  memo?: FitMemo;
  /** The questions that follow the fit ask for many of the same runs. */
  simulator?: Simulator;
}

const NO_MEMO: FitMemo = (_inputs, compute) => compute();

/** A log has its name from its file, and a copy has the same fit. */
const unnamed = ({ name: _name, ...scenario }: Scenario): Scenario => scenario;

/**
 * The scenario with a `fit` block, in which the model does what its `observed` and `recorded` figures say as far as it can.
 * Nothing else changes. A fit that a file holds is kept, and only set against the recording again.
 */
export function fitScenario(scenario: Scenario): Scenario {
  return fitToRuns(scenario, undefined, {});
}

function fitToRuns(
  scenario: Scenario,
  others: OtherRuns | undefined,
  { memo = NO_MEMO, simulator = new Simulator() }: FitOptions,
): Scenario {
  const recording = recordingOf(scenario);
  if (!recording || (scenario.fit?.replay && !others)) return scenario;
  const withReplay = (): Fit => {
    const parameters = others ? fitWithHistory(scenario, others) : fitAlone(scenario, recording, { memo, simulator });
    const fit = { ...parameters, ...changesIn(scenario) };
    return { ...fit, replay: replayReportOf(modelOf(asRecorded({ ...scenario, fit })), recording, simulator) };
  };
  return { ...scenario, fit: memo(['with replay', unnamed(scenario), others], withReplay) };
}

/** The fit to one run without the replay, which is one more simulation of the whole job. */
export function fitAlone(scenario: Scenario, recording: Recording, { memo = NO_MEMO, simulator }: FitOptions): Fit {
  return memo(['alone', unnamed(scenario)], () => fitOf(scenario, recording, simulator));
}

function fitWithHistory(scenario: Scenario, others: OtherRuns): Fit {
  const logs = [{ name: others.name, scenario }, ...others.logs];
  return fitHistory(
    logs.map((log) => ({ name: log.name, ...recordedRunOf(log.scenario) })),
    others.skipped.length,
  );
}

function fitOf(scenario: Scenario, recording: Recording, simulator: Simulator | undefined): Fit {
  const modelWith = (fit: Fit | undefined): Model => modelOf(asRecorded({ ...scenario, fit }));
  const { fit: stored } = scenario;
  const isStale = stored?.speeds && stored.costs_version !== COSTS_VERSION;
  const fit = isStale ? { ...stored, ...refittedSpeeds(modelWith(stored), recording) } : stored;
  const model = modelWith(fit);
  return fit && isFitted(model, recording) ? fit : fitParameters(model, recording, simulator);
}

/** Fits each file to its own figures under its own settings. One that extends it inherits that fit. */
export function fitInput(input: ScenarioWithBase, options: FitOptions = {}): FittedInput {
  const { base, history, hasUntrackedEdits } = input;
  if (history && input.scenario.stream) {
    const assumptions = [NO_HISTORY, ...(input.scenario.assumptions ?? [])];
    return fitInput({ ...input, scenario: { ...input.scenario, assumptions }, history: undefined }, options);
  }
  // Stages that a file has changed cannot give way to those of another run.
  const isOfLog = input.isFromLog === true && !input.changesJob;
  const inherited =
    base &&
    fitInput({ ...base, isFromLog: isOfLog, history: isImported(base.scenario) ? history : undefined }, options);
  const stated =
    inherited?.scenario.recorded?.whole_job_from && isOfLog
      ? { ...input.scenario, ...jobFieldsOf(inherited.scenario) }
      : input.scenario;
  if (!inherited?.asRecorded) {
    const asStated = fitToRuns(history && isOfLog ? withWholeJob(stated, history) : stated, history, options);
    const fitted = hasUntrackedEdits ? withUntrackedEditNoted(asStated, stated.fit?.speeds) : asStated;
    if (!recordingOf(fitted)) return { scenario: fitted, asRecorded: undefined };
    const recorded = asRecorded(fitted);
    return { scenario: withUnmodelledChanges(recorded, fitted), asRecorded: recorded };
  }
  const changed = withUnmodelledChanges(
    inherited.scenario,
    withUnmodelled(stated, inherited.scenario.unmodelled ?? []),
  );
  return {
    scenario: { ...changed, fit: withOwnFigures(changed, inherited.scenario, options) },
    asRecorded: inherited.asRecorded,
  };
}

type JobFields = Pick<Scenario, (typeof JOB_FIELDS)[number]>;

function jobFieldsOf({ stages, queries, assumptions, unknowns, unmodelled, recorded }: JobFields): JobFields {
  return { stages, queries, assumptions, unknowns, unmodelled, recorded };
}

/** A failed run's log, with the stages of a healthy run where the history has one. */
function withWholeJob(scenario: Scenario, { name, logs }: OtherRuns): Scenario {
  const { recorded } = scenario;
  // A file that keeps names would bring them into a scenario that does not.
  const alike = logs.filter((log) => keepsNames(log.scenario) === keepsNames(scenario));
  const whole =
    recorded?.failure &&
    wholeJobOf(
      { name, ...recordedRunOf(scenario) },
      alike.map((log) => ({ name: log.name, ...recordedRunOf(log.scenario) })),
    );
  if (!whole) return scenario;
  const fields = jobFieldsOf({ ...whole.job, recorded: { ...recorded, whole_job_from: whole.from } });
  return withoutBlanks({ ...scenario, ...fields, fit: whole.parameters });
}

function keepsNames({ recorded }: Scenario): boolean {
  const { application } = recorded ?? {};
  return application !== undefined && hashOf(application) === application;
}

/** Only the speeds that the file holds can show an edit, as those that were fitted again have taken it in. */
function withUntrackedEditNoted(scenario: Scenario, storedSpeeds: Fit['speeds']): Scenario {
  const { fit } = scenario;
  const stored = storedSpeeds ? { ...scenario, fit: { ...fit, speeds: storedSpeeds } } : scenario;
  const contradiction = fit?.replay?.contradiction?.about === 'outcome' ? undefined : untrackedEditIn(stored);
  return fit?.replay && contradiction
    ? { ...scenario, fit: { ...fit, replay: { ...fit.replay, contradiction } } }
    : scenario;
}

/** The base's fit, and on top of it one to the figures that the file itself gives. */
function withOwnFigures(
  scenario: Scenario,
  { fit: inherited = {}, unknowns: ofBase }: Scenario,
  options: FitOptions,
): Fit {
  const { edited: _ofBaseFile, changed: _ofItsFields, ...parameters } = inherited;
  const fit = { ...parameters, ...changesIn(scenario) };
  const { replay, speeds, ...rest } = fit;
  const stated = (scenario.unknowns ?? []).filter(
    (unknown) => !ofBase?.some((other) => JSON.stringify(other) === JSON.stringify(unknown)),
  );
  const { unknowns } = stated.reduce(withUnknown, modelOf({ ...scenario, fit })).parameters;
  const observed = new Set(
    scenario.stages.flatMap((stage, position) => (stage.observed ? stageName(stage, position) : [])),
  );
  if (observed.size === 0) return { ...fit, unknowns };
  const start = { ...rest, unknowns, speeds: speeds?.filter(({ stage }) => !observed.has(stage)) };
  const own = fitToRuns({ ...scenario, recorded: undefined, fit: start }, undefined, options).fit;
  return { ...own, history: fit.history, replay: replay?.contradiction ? replay : own?.replay };
}
