import type { Assessment } from '../../assess/assess.js';
import { assess } from '../../assess/assess.js';
import { type Certainty, type Confidence, confidenceOf } from '../../assess/doubt.js';
import { figuresOf } from '../../assess/figures.js';
import { type RunMany, Runner } from '../../assess/runner.js';
import { GOAL, PATTERN_SEARCH } from '../../calibration/tune.js';
import type { Conf } from '../../conf/settings.js';
import type { Figures, RunResult } from '../../engine/results.js';
import { sum } from '../../kernel/statistics.js';
import { confidenceIn } from '../../output/doubts/doubt-text.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { costOf, type Prices } from '../cost.js';
import { type Summary, summaryOf } from '../summary.js';
import { type Advice, adviceFor, grownRun, NO_ADVICE } from './advice.js';
import { type Evaluation, Evaluator } from './evaluator.js';
import { expectationText, type Goal, type GoalOptions, goalOf, type Requirement } from './goal.js';
import { nextStep, type Unproven } from './next-step.js';
import { comparisonText, searchNodeTypes } from './node-types.js';
import { notesOn } from './notes.js';
import { doubtsOn, obstacleOf, reasonsFor } from './reasons.js';
import { meetsGoal } from './search.js';
import { type Changes, SearchSpace } from './search-space.js';
import { type SettingChange, settingChanges } from './setting-changes.js';
import { scenarioToTune } from './stream-goal.js';

export interface TuneOptions extends GoalOptions {
  runMany: RunMany;
  /** false skips the simulations of other cluster sizes. */
  runnersUp?: boolean;
  /** A `--scale` that the scenario includes, for the flags of `job_changes`. */
  givenScale?: number;
}

export interface RunEstimate {
  summary: Figures;
  cost: number;
  certainty: Certainty;
}

/** Its figures are for today's data. */
export interface Candidate extends Changes, RunEstimate {
  /** Where nothing was found: the same on the data of the headroom. Its seed is given where that is not today's. */
  with_headroom?: RunEstimate & { seed?: number };
}

/** What `tune --json` prints. `conf`, `summary` and `cost` are null where nothing was found. */
export interface Tuning extends Confidence, Advice {
  conf: Conf | null;
  /** The changes to the cluster that go with `conf`. */
  set: Changes['set'];
  /** The entries of `conf` and `set`, each with today's value and its reason. */
  changes: SettingChange[];
  summary: Summary | null;
  cost: number | null;
  today: Candidate;
  /** Why today's settings do not meet the goal, or null where they do. */
  today_falls_short: string | null;
  /** A larger saving that is likely, and not proven. */
  next_step: (Candidate & Unproven) | null;
  /** Other cluster sizes that survive too: cheaper and slower, or faster and dearer. */
  runners_up: Candidate[];
  /** Where nothing was found: the settings that came closest, unless those are today's, and what stood in their way. */
  closest: Candidate | null;
  obstacle: string | null;
  /** Where the closest settings finish, and are still no answer: what they or today's settings do not meet. */
  unmet: Requirement[];
  headroom: number;
  /** The time that an answer may take on today's data. Null for any. */
  max_time_ms: number | null;
  /** What else an answer has to meet, from the scenario and `--expect`, and a stream's bound on its batches. */
  expectations: string[];
  /** Set for a stream that has to last for so long. */
  run_for_ms?: number;
  trials: number;
  /** Null where the nodes have a price, so that a cost is money for whole nodes. */
  prices: Prices | null;
  simulations: number;
  notes: string[];
}

/** Settings on today's data, as `run` would judge them. */
async function candidateOf({ conf, set }: Changes, evaluator: Evaluator, runner: Runner): Promise<Candidate> {
  const assessment = await assess(evaluator.scenarioOf({ conf, set }, evaluator.today.seed, false), runner);
  return { conf, set, ...estimateOf(assessment, evaluator.goal) };
}

function estimateOf(assessment: Assessment, { prices }: Goal): RunEstimate {
  const { run } = assessment;
  return { summary: figuresOf(run), cost: costOf(run, prices), certainty: confidenceIn(assessment).certainty };
}

/** The same answer on half and on twice the executors, where that gains something and survives as well. */
async function runnersUp(answer: Evaluation, evaluator: Evaluator, runner: Runner): Promise<Candidate[]> {
  const others: Candidate[] = [];
  for (const factor of PATTERN_SEARCH.runnerUpFactors) {
    const choice = evaluator.space.scaled(answer.choice, { executors: factor });
    const other = await evaluator.simulateOnce(choice);
    const ratio = Math.min(other.cost / answer.cost, other.figures.duration_ms / answer.figures.duration_ms);
    if (ratio > 1 - GOAL.minSavingPerSetting || (await evaluator.test(choice)).trouble) continue;
    // The runner still has the runs of that test.
    const candidate = await candidateOf(other, evaluator, runner);
    if ((await evaluator.firstFailingSeed(choice)) === undefined) others.push(candidate);
  }
  return others;
}

/** The figures of settings that are no answer, on today's data and on that of the headroom. */
async function atBothSizes({ conf, set }: Changes, evaluator: Evaluator, runner: Runner): Promise<Candidate | null> {
  const { goal, today } = evaluator;
  const { seed } = grownRun({ conf, set }, evaluator);
  const estimate = async (under: number, isGrown: boolean): Promise<RunEstimate | undefined> => {
    const scenario = evaluator.scenarioOf({ conf, set }, under, isGrown);
    const run = await runner.tryRun(scenario);
    return typeof run === 'string' ? undefined : estimateOf(await assess(scenario, runner, { run }), goal);
  };
  const asItIs = await estimate(today.seed, false);
  const grown = goal.headroom > 1 && (await estimate(seed ?? today.seed, true));
  return asItIs ? { conf, set, ...asItIs, ...(grown && { with_headroom: { ...grown, seed } }) } : null;
}

/** Each requirement once. Where two conflict, today's settings miss one of them and the closest the other. */
function unmetBy(evaluations: Evaluation[]): Requirement[] {
  const missed = evaluations.flatMap(({ misses, stressCase }) => (stressCase ? [] : misses));
  return [...new Map(missed.map(({ requirement }) => [requirement.name, requirement])).values()];
}

/** The rules of one search: what may change, and what the result must meet. */
export function evaluatorFor(
  scenario: Scenario,
  today: RunResult,
  runner: Runner,
  options: GoalOptions = {},
): Evaluator {
  const goal: Goal = goalOf(scenario, today, options);
  return new Evaluator(SearchSpace.of(scenario, today, goal.keepsCores), goal, today, runner);
}

/**
 * The cheapest settings that survive and meet what the scenario expects. Check first that it has no `blockingDoubts`.
 */
export async function tune(scenario: Scenario, options: TuneOptions): Promise<Tuning> {
  const runner = Runner.on(options.runMany);
  return tuningOf(await assess(scenarioToTune(scenario, options.expect), runner), runner, options);
}

/** The same, for a caller that has assessed today's settings. */
export async function tuningOf(
  ofToday: Assessment,
  runner: Runner,
  options: Omit<TuneOptions, 'runMany'>,
): Promise<Tuning> {
  const { scenario, run: today } = ofToday;
  const own = evaluatorFor(scenario, today, runner, options);
  const { goal } = own;
  const nodeTypeResults = await searchNodeTypes(own, runner);
  const [{ evaluator, best }] = nodeTypeResults;
  const present = await own.test(own.space.today);
  const comparison = comparisonText(scenario, nodeTypeResults);
  const isMoved = evaluator !== own;
  const isFound = meetsGoal(best);
  const others = isFound && options.runnersUp !== false ? await runnersUp(best, evaluator, runner) : [];
  const changes = isFound
    ? settingChanges(scenario, today, best, {
        'cluster.node': comparison ?? '',
        ...(await reasonsFor(best, evaluator)),
      })
    : [];
  const step = isFound ? await nextStep(best, evaluator, runner) : undefined;
  const isToday = Object.keys({ ...best.conf, ...best.set }).length === 0;
  const tuned = evaluator.scenarioOf(best, today.seed, false);
  const summary = isFound
    ? await summaryOf(isToday ? { ...ofToday, scenario: tuned } : await assess(tuned, runner), runner, {
        remedies: false,
      })
    : null;
  const { certainty, unknowns } = summary
    ? confidenceOf([...(await doubtsOn(best, evaluator)), ...summary.unknowns])
    : confidenceIn(ofToday);
  const isClosestToday = evaluator.space.movedBy(best.choice).length === 0;
  return {
    conf: isFound ? best.conf : null,
    set: isFound ? best.set : {},
    changes,
    certainty,
    unknowns,
    summary,
    cost: isFound ? best.cost : null,
    today: (!isFound && (await atBothSizes({ conf: {}, set: {} }, evaluator, runner))) || {
      conf: {},
      set: {},
      ...estimateOf(ofToday, goal),
    },
    today_falls_short: meetsGoal(present) ? null : obstacleOf(present, goal),
    next_step: step ? { ...(await candidateOf(step.evaluation, evaluator, runner)), ...step.caveat } : null,
    runners_up: others,
    closest: isFound || isClosestToday ? null : await atBothSizes(best, evaluator, runner),
    obstacle: isFound ? null : obstacleOf(best, goal),
    unmet: isFound || best.trouble ? [] : unmetBy([present, best]),
    ...(isFound ? NO_ADVICE : await adviceFor(best, evaluator, runner, options.givenScale)),
    headroom: goal.headroom,
    max_time_ms: Number.isFinite(goal.maxMs) ? goal.maxMs : null,
    expectations: [...new Set(goal.expectations.map(expectationText))],
    ...(scenario.stream?.run_for !== undefined && { run_for_ms: scenario.stream.run_for }),
    trials: goal.trials,
    prices: today.cost === undefined ? goal.prices : null,
    simulations: sum(nodeTypeResults.map((one) => one.evaluator.simulations)) + 1 + Number(isFound),
    notes: [...(comparison && !isMoved ? [comparison] : []), ...notesOn(evaluator, isFound ? best : undefined)],
  };
}
