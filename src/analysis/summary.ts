import type { Assessment } from '../assess/assess.js';
import { assess } from '../assess/assess.js';
import type { Confidence } from '../assess/doubt.js';
import { figuresOf } from '../assess/figures.js';
import { type RunMany, Runner } from '../assess/runner.js';
import type { Trials } from '../assess/trials.js';
import { changedKeys, isKeptInCheckpoint } from '../conf/settings.js';
import type { Assumption, Figures, RunResult, StageSummary } from '../engine/results.js';
import { type FittedFigure, fittedFigures } from '../fit/fitted-figures.js';
import type { History } from '../model/fit-report.js';
import { isScaled } from '../model/growth/grow.js';
import { stageTitles, type TitleOf } from '../model/job/stage-title.js';
import type { Model } from '../model/model.js';
import { UNKNOWNS } from '../model/unknowns/table.js';
import { clauseOf } from '../model/unknowns/unknown.js';
import { listedUnknowns } from '../model/unknowns/unknowns.js';
import { type Cure, cureIn } from '../output/doubts/cure-text.js';
import { confidenceIn } from '../output/doubts/doubt-text.js';
import { listingNote } from '../quantities/format.js';
import { isSameRun, modelOf, recordingOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { type ChangeNotes, changeNotesOf } from './change-notes.js';
import { resourceCostOf } from './cost.js';
import type { Finding, Remedy } from './findings/finding.js';
import { examine, findingsOf } from './findings/index.js';
import { type Forecast, forecastOf } from './forecast.js';
import { JobNames, type StageNames } from './job-names.js';
import { type Lifetime, laterRunOf, lifetimeOf } from './lifetime.js';
import { type Likely, likelyOf } from './likely.js';
import { ignoredKeys } from './no-effect.js';
import { type QuerySummary, queriesOf } from './queries.js';
import type { IdleChange } from './reach/idle-change.js';

export { type Finding, figuresOf, type Remedy };

export type NamedStageSummary = StageSummary & StageNames;

/** What `run --json` prints. */
export interface Summary extends RunResult, Confidence, ChangeNotes, Partial<Trials> {
  /** What the executors' memory and cores cost at the standard prices. It is the cost wherever `cost` is not set. */
  resource_cost: number;
  findings: Finding[];
  /** Set where stages belong to SQL executions. */
  queries?: QuerySummary[];
  stages: NamedStageSummary[];
  /** Set where memory ended the recorded run. */
  cure?: Cure;
  /** Set for a job that was read from a log. */
  likely?: Likely;
  /** Set where other runs of the job were given. */
  history?: History;
  /** Set where those runs are from three days or more. */
  forecast?: Forecast;
  /** Set for a stream with state. */
  lifetime?: Lifetime;
  /** With a recording: the simulation under the recorded settings, whatever the flags. */
  replayed?: Figures;
  /** The figures of `replayed` that were fitted, and so prove nothing. */
  fitted?: FittedFigure[];
  /** With a recording: how `replayed` contradicts it, or null where the two agree. */
  contradiction?: string | null;
}

export interface SummaryOptions {
  /** The scenario under the settings that its recorded or observed figures belong to. */
  asRecorded?: Scenario;
  /** The changes that led to the scenario and reach nothing, from `idleChanges`. */
  idle?: IdleChange[];
  trials?: number;
  /** false skips the simulations that try cures. */
  remedies?: boolean;
  runMany: RunMany;
}

/** Adds to a scenario's run everything that takes more simulations: certainty, ranges, remedies and the forecast. */
export async function summarize(scenario: Scenario, run: RunResult, options: SummaryOptions): Promise<Summary> {
  const runner = Runner.on(options.runMany);
  return summaryOf(await assess(scenario, runner, { run, trials: options.trials }), runner, options);
}

export async function summaryOf(
  assessment: Assessment,
  runner: Runner,
  {
    asRecorded,
    idle,
    remedies = true,
    signal,
  }: Pick<SummaryOptions, 'asRecorded' | 'idle' | 'remedies'> & { signal?: AbortSignal },
): Promise<Summary> {
  const { scenario, run: result, trials, chance, otherEndings } = assessment;
  const { stages, assumptions, ...whole } = result;
  const contradiction = scenario.fit?.replay?.contradiction;
  const names = new JobNames(scenario);
  const lifetime = await lifetimeOf(scenario, result, runner);
  const later = await laterRunOf(scenario, lifetime, runner);
  // A remedy proves nothing on a model whose outcome differs from the real run's.
  const findings =
    remedies && contradiction?.about !== 'outcome'
      ? await examine(scenario, result, { names, otherEndings, later, signal })
      : findingsOf(scenario, result, { names, otherEndings, later });
  const likely = await likelyOf(assessment, runner);
  const cure = cureIn(assessment);
  const forecast = await forecastOf(scenario, runner);
  const replay = asRecorded && (scenario.full ? { ...asRecorded, full: true } : asRecorded);
  const model = modelOf(scenario);
  const queries = queriesOf(model.job, stages);
  return {
    ...figuresOf(result),
    resource_cost: resourceCostOf(result),
    ...confidenceIn(assessment),
    ...(cure && { cure }),
    ...(likely && { likely }),
    ...(trials ?? chance),
    ...whole,
    ...(replay && {
      replayed: figuresOf(isSameRun(replay, scenario) ? result : await runner.run(replay)),
      fitted: fittedFigures(modelOf(replay), recordingOf(replay)),
    }),
    ...(scenario.fit?.replay && { contradiction: contradiction?.text ?? null }),
    ...(scenario.fit?.history && { history: scenario.fit.history }),
    ...(forecast && { forecast }),
    ...(lifetime && { lifetime }),
    ...changeNotesOf(scenario, idle),
    findings,
    assumptions: [
      ...checkpointAssumptions(scenario, result),
      ...settingAssumptions(scenario),
      ...fitAssumptions(model, stageTitles(result)),
      ...assumptions,
    ],
    ...(queries.length > 0 && { queries }),
    stages: stages.map((stage) => ({ ...stage, ...names.of(stage.stage) })),
  };
}

function fitAssumptions(model: Model, titleOf: TitleOf): Assumption[] {
  const stagesByText = new Map<string, string[]>();
  for (const unknown of listedUnknowns(model)) {
    if (unknown.value === undefined || (UNKNOWNS[unknown.name].isOfGrowth && !isScaled(model.job))) continue;
    const text = `It is assumed that ${clauseOf(unknown, unknown.value, titleOf)}.`;
    stagesByText.set(text, [...(stagesByText.get(text) ?? []), ...(unknown.stages ?? [])]);
  }
  return [...stagesByText].map(([text, stages]) => ({ text, stages }));
}

function settingAssumptions(scenario: Scenario): Assumption[] {
  const { unmodelled, tooNew } = ignoredKeys(scenario);
  return [
    ...listingNote('Not modelled', unmodelled),
    ...listingNote('Ignored, as this version of Spark does not have them', tooNew),
  ].map((text) => ({ text, stages: [] }));
}

function checkpointAssumptions({ recorded, conf = {} }: Scenario, { stream }: RunResult): Assumption[] {
  const keys = stream?.state_store ? changedKeys(recorded?.conf ?? conf, conf).filter(isKeptInCheckpoint) : [];
  return listingNote('A checkpoint keeps these, so the stream needs a new one', keys).map((text) => ({
    text,
    stages: [],
  }));
}
