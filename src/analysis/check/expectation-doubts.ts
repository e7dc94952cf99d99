import type { Assessment } from '../../assess/assess.js';
import { assess } from '../../assess/assess.js';
import type { Doubt } from '../../assess/doubt.js';
import { countsAsFailed } from '../../assess/figures.js';
import { changesOutcome, isPossible, scenarioUnder } from '../../assess/probes.js';
import type { Runner } from '../../assess/runner.js';
import type { RunResult } from '../../engine/results.js';
import type { Alternative } from '../../fit/alternatives.js';
import { sum } from '../../kernel/statistics.js';
import type { ReplayError } from '../../model/fit-report.js';
import { formatMetric } from '../../model/metrics.js';
import { identityOf } from '../../model/unknowns/unknown.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import { confidenceIn } from '../../output/doubts/doubt-text.js';
import { conditionText, probeDoubt } from '../../output/doubts/probe-text.js';
import { dateAfter } from '../../quantities/dates.js';
import { counted } from '../../quantities/format.js';
import type { Expectation } from '../../scenario/expectation.js';
import { modelOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { evaluateExpectation, type Measured, meetsBound } from '../expectations.js';
import { scenarioAfter, trendIn } from '../forecast.js';
import { scenarioGoingOn } from '../lifetime.js';

/** What an expectation is set against. */
export interface CheckedRuns {
  assessment: Assessment;
  run: Measured;
  /** The run that a multiple such as `0.5x` refers to. */
  base: Measured | undefined;
}

interface DoubtOptions {
  runner: Runner;
  base?: Scenario;
}

/** The expectations that hold for some values of the unknowns and not for others, each with its doubt. */
export async function expectationDoubts(
  expectations: Expectation[],
  runs: CheckedRuns,
  options: DoubtOptions,
): Promise<Map<Expectation, Doubt>> {
  const doubtsByExpectation = new Map<Expectation, Doubt>();
  for (const expectation of expectations) {
    const doubt = await expectationDoubt(expectation, runs, options);
    if (doubt) doubtsByExpectation.set(expectation, doubt);
  }
  return doubtsByExpectation;
}

async function expectationDoubt(
  expectation: Expectation,
  runs: CheckedRuns,
  options: DoubtOptions,
): Promise<Doubt | undefined> {
  if (expectation.metric === 'headroom') return headroomDoubt(expectation, runs.assessment.scenario, options.runner);
  if (expectation.metric === 'survives') return survivalDoubt(expectation, runs, options.runner);
  return (await boundsDoubt(expectation, runs, options)) ?? replayErrorDoubt(expectation, runs);
}

async function boundsDoubt(
  expectation: Expectation,
  { assessment, run, base }: CheckedRuns,
  options: DoubtOptions,
): Promise<Doubt | undefined> {
  const { holds, name } = evaluateExpectation(expectation, run, base);
  const isOfOutcome = ['outcome', 'failure', 'failure_chance'].includes(expectation.metric);
  for (const other of assessment.probed) {
    const { result } = other;
    const hasOtherOutcome = changesOutcome(other, run);
    // Figures at another scale, or of a run that died at another moment, say nothing about this one.
    const isEvidence = isOfOutcome
      ? isPossible(other) || hasOtherOutcome
      : isPossible(other) && result.outcome !== 'failed';
    if (!isEvidence) continue;
    const chance = hasOtherOutcome ? Number(result.outcome === 'failed') : run.failure_chance;
    const otherBase =
      expectation.isRelative && other.kind === 'bound' && options.base
        ? await options.runner.run(scenarioUnder(options.base, openIn(options.base, other.alternative)))
        : base;
    const verdict = evaluateExpectation(expectation, { ...result, failure_chance: chance }, otherBase);
    if (verdict.holds === holds) continue;
    const doubt = probeDoubt(assessment, other);
    return hasOtherOutcome
      ? doubt
      : { ...doubt, text: `${name} would be ${verdict.seen_text} if ${conditionText(other)}, which is not ruled out.` };
  }
  return isOfOutcome ? pastRunDoubt(assessment) : undefined;
}

/** A real run that ended otherwise leaves the outcome open, whichever way the model has it. */
function pastRunDoubt(assessment: Assessment): Doubt | undefined {
  return confidenceIn(assessment).unknowns.find(({ kind }) => kind === 'past_run');
}

/** The alternative with only the unknowns that are open in `base`. A what-if can open more. */
function openIn(base: Scenario, { unknowns, bound }: Alternative): Alternative {
  const open = new Set(unknownsOf(modelOf(base)).map(identityOf));
  return { unknowns: unknowns.filter((unknown) => open.has(identityOf(unknown))), bound };
}

/** The doubt about whether the job fails, if an unknown, the seed or a real run leaves that open. */
async function failureDoubt(scenario: Scenario, lead: string, runner: Runner): Promise<Doubt | undefined> {
  const run = await runner.tryRun(scenario);
  if (typeof run === 'string') return undefined;
  const assessment = await assess(scenario, runner, { run });
  const differs = (other: RunResult): boolean => countsAsFailed(other) !== countsAsFailed(run);
  const probed = assessment.probed.find((one) => isPossible(one) && differs(one.result));
  const race = assessment.otherEndings.some(differs)
    ? confidenceIn(assessment).unknowns.find(({ kind }) => kind === 'close_limit')
    : undefined;
  const doubt = (probed && probeDoubt(assessment, probed)) ?? race ?? pastRunDoubt(assessment);
  return doubt && { ...doubt, text: `${lead} ${doubt.text}` };
}

/** A bound on the headroom is settled by whether the job fails at that scale. */
async function headroomDoubt(
  { value, isRelative }: Expectation,
  given: Scenario,
  runner: Runner,
): Promise<Doubt | undefined> {
  const scale = Number(value);
  if (isRelative || !(scale > 0)) return undefined;
  const lead = `The headroom is judged at ${scale} times the data.`;
  return failureDoubt({ ...given, scale: scale * (given.scale ?? 1) }, lead, runner);
}

/** Whether the job survives so many days is decided on the last of them, at the likeliest growth and at the fastest. */
async function survivalDoubt(
  { value }: Expectation,
  { assessment: { scenario }, run }: CheckedRuns,
  runner: Runner,
): Promise<Doubt | undefined> {
  const days = Number(value);
  if (scenario.stream)
    return failureDoubt(scenarioGoingOn(scenario, days), `Survival is judged over ${counted(days, 'day')}.`, runner);
  const lead = `Survival is judged on the data expected for ${dateAfter(trendIn(scenario).latest, days)}.`;
  const doubt = await failureDoubt(scenarioAfter(scenario, days), lead, runner);
  if (doubt || Number(run.survives) < days) return doubt;
  const fastest = await runner
    .tryRun(scenarioAfter(scenario, days, 'fastest'))
    .then((one) => (typeof one === 'string' ? undefined : one));
  if (fastest && fastest.outcome !== 'failed') return undefined;
  return {
    kind: 'quantity',
    certainty: 'low',
    text: `${lead} The outcome depends on how fast the tables grow. On their likeliest trend the job finishes. With a large day's data on the steepest trend that the runs allow, it ${fastest ? `fails with ${fastest.failure}` : 'is too large to simulate'}.`,
    stages: fastest?.failure_report?.stage ? [fastest.failure_report.stage] : [],
    settle_with: 'Give the job more memory, or add more runs with --history.',
  };
}

/**
 * The replay's error in the expectation's figure. For a whole job without one, the errors of its stages are added up.
 */
function replayErrorIn({ metric, stage }: Expectation, errors: ReplayError[]): ReplayError | undefined {
  const ofFigure = errors.filter(({ figure }) => figure === metric);
  const own = ofFigure.find((error) => error.stage === stage);
  if (own || stage !== undefined || ofFigure.length === 0) return own;
  const total = (side: 'recorded' | 'replayed'): number => sum(ofFigure.map((error) => error[side]));
  return { figure: ofFigure[0].figure, recorded: total('recorded'), replayed: total('replayed') };
}

/** Where the model misses a recorded figure, the prediction may be off by as much. */
function replayErrorDoubt(
  expectation: Expectation,
  { assessment: { scenario }, run, base }: CheckedRuns,
): Doubt | undefined {
  const error = expectation.isRelative ? undefined : replayErrorIn(expectation, scenario.fit?.replay?.errors ?? []);
  if (!error || run.outcome === 'failed') return undefined;
  const { figure, recorded, replayed } = error;
  const { holds, name, seen } = evaluateExpectation(expectation, run, base);
  const corrected = replayed > 0 ? (Number(seen) * recorded) / replayed : Number(seen) + recorded;
  if (meetsBound(expectation, corrected) === holds) return undefined;
  const [real, modelled, likely] = [recorded, replayed, corrected].map((value) => formatMetric(figure, value));
  return {
    kind: 'contradiction',
    certainty: 'high',
    text: `The recorded ${name} is ${real}, and the model of that run gives ${modelled}. If it is off by as much here, the figure is about ${likely}.`,
    stages: expectation.stage === undefined ? [] : [expectation.stage],
    settle_with: 'Leave more room in the bound, or record a run under these settings.',
  };
}
