import { figuresOf } from '../../assess/figures.js';
import { FAILURE_AT, nearLimits } from '../../assess/margins.js';
import type { Probe, ProbedRun } from '../../assess/probes.js';
import { isPossible, probesOf, runProbes } from '../../assess/probes.js';
import type { Runner } from '../../assess/runner.js';
import { trialsNeeded } from '../../assess/trials.js';
import { SEEDS } from '../../calibration/certainty.js';
import { NEGLIGIBLE_SPILL_BYTES } from '../../calibration/likely.js';
import { GOAL } from '../../calibration/tune.js';
import type { Figures, Margin, RunResult } from '../../engine/results.js';
import { InputError } from '../../input/input-error.js';
import { sum } from '../../kernel/statistics.js';
import type { FailureKind } from '../../memory/failure.js';
import type { Descriptor } from '../../model/unknowns/descriptor.js';
import { UNKNOWNS, type UnknownName } from '../../model/unknowns/table.js';
import { likeliestValue } from '../../model/unknowns/unknown.js';
import { likeliestCause, withUnknown } from '../../model/unknowns/unknowns.js';
import { conditionText } from '../../output/doubts/probe-text.js';
import { modelOf, withUnknownsOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { applyOverrides } from '../../scenario/what-if/overrides.js';
import { costOf } from '../cost.js';
import { mayOutgrowContainer } from '../likely.js';
import { type Goal, latenessOf, type Miss, missesOf } from './goal.js';
import type { Changes, Choice, SearchSpace } from './search-space.js';
import { areSettled, type SeededRun } from './seeds.js';

/** What fails task attempts, or may. `no_room`: too little heap is left for the objects that a log cannot show. */
export type Trouble = FailureKind | 'no_room';

/**
 * A bad case that an answer also has to survive: an unknown at its bound, a setting that was not read, a little more
 * memory in use near a limit, or a guessed operator that cannot spill.
 */
export interface StressCase {
  name: UnknownName | Exclude<Probe['kind'], 'bound'> | 'close_limit' | 'guessed_operator';
  /** How to find out whether it is so. */
  settleWith?: string;
  /** What the case assumes, as a clause that follows "if". */
  condition: string;
}

export function unknownOf({ name }: StressCase): Descriptor | undefined {
  return name in UNKNOWNS ? UNKNOWNS[name as UnknownName] : undefined;
}

/** How a choice fares in one run, or in the worst of several. */
interface TestResult {
  trouble: Trouble | undefined;
  misses: Miss[];
  /** Whether that run has the data of the headroom. */
  isGrown?: boolean;
  /** Whether the trouble fails the job, and not only some attempts. */
  isFatal?: boolean;
  stressCase?: StressCase;
}

/** A choice, and how it fares. */
export interface Evaluation extends TestResult, Changes {
  choice: Choice;
  /** At today's data, under the first seed. */
  figures: Figures;
  cost: number;
  /** The sum of its misses' distances, 0 where it meets everything. */
  distance: number;
}

/** What is kept of a run, without its stages. */
interface EvaluatedRun extends TestResult, SeededRun {
  figures: Figures;
  cost: number;
  lateness: Miss[];
  spillsGuessedStage: boolean;
  /** It has a container of another size than today's, and its likely resident memory reaches past that. */
  mayOutgrow: boolean;
  /** Not yet simulated. */
  probes: Probe[];
}

const fallsShort = ({ trouble, misses }: TestResult): boolean => trouble !== undefined || misses.length > 0;

/** Simulates choices and tests them against the goal. No run is simulated twice. */
export class Evaluator {
  /** The seeds under which the search tests a choice: the first, and each under which an answer has failed. */
  readonly seeds: number[];
  /** The stress cases that no settings were found to pass. The answer's doubts name them. */
  readonly waived = new Set<StressCase['name']>();
  simulations = 0;
  private readonly runs = new Map<string, Promise<EvaluatedRun>>();
  private readonly stressResults = new Map<EvaluatedRun, Promise<TestResult[]>>();
  private readonly grown: Scenario;

  constructor(
    readonly space: SearchSpace,
    readonly goal: Goal,
    readonly today: RunResult,
    private readonly runner: Runner,
    /** An evaluator of the same job and goal under other guardrails, whose runs are reused. */
    private readonly earlier?: Evaluator,
  ) {
    this.seeds = [today.seed];
    this.grown = applyOverrides(withLargerCause(space.scenario), { scale: goal.headroom });
  }

  scenarioOf({ conf, set }: Changes, seed: number, isGrown: boolean): Scenario {
    return applyOverrides(isGrown ? this.grown : this.space.scenario, { conf, set, seed });
  }

  /** Evaluates the choice by one run, at today's data and under the first seed. */
  async simulateOnce(choice: Choice): Promise<Evaluation> {
    const { figures, cost, trouble, misses, lateness } = await this.runOf(choice, this.today.seed, false);
    const all = [...misses, ...lateness];
    return { choice, ...this.space.changesOf(choice), figures, cost, trouble, misses: all, distance: distanceOf(all) };
  }

  /**
   * Tests the choice on today's data and on the headroom's, under the search's seeds, and then in each stress case. It
   * stops at the first trouble.
   */
  async test(choice: Choice): Promise<Evaluation> {
    const first = await this.simulateOnce(choice);
    if (first.trouble) return first;
    let worst: TestResult = first;
    for await (const { trouble, misses, isGrown, isFatal, stressCase } of this.testsOf(choice)) {
      if (trouble) return { ...first, trouble, isGrown, isFatal, stressCase };
      if (worst.misses.length === 0 && misses.length > 0) worst = { trouble, misses, stressCase };
    }
    return { ...first, ...worst, distance: distanceOf(worst.misses) };
  }

  /** The first of the goal's seeds under which the choice has trouble or breaks an expectation. */
  async firstFailingSeed(choice: Choice): Promise<number | undefined> {
    const { trials, needsAllTrials, expectations } = this.goal;
    const seeds = Array.from({ length: trials }, (_, index) => this.today.seed + index);
    for (const isGrown of [true, false]) {
      const under = (some: number[]): Promise<EvaluatedRun[]> =>
        Promise.all(some.map((seed) => this.runOf(choice, seed, isGrown)));
      // Any seed may move a figure past what is expected of it.
      const needsAll = needsAllTrials || (!isGrown && expectations.length > 0);
      let runs = await under(needsAll ? seeds : seeds.slice(0, SEEDS.min));
      if (!runs.some(fallsShort) && !areSettled(runs, this.freeHeapBytesOf(choice))) runs = await under(seeds);
      const failing = runs.findIndex(fallsShort);
      if (failing >= 0) return seeds[failing];
    }
    return undefined;
  }

  runOf(choice: Choice, seed: number, isGrown: boolean): Promise<EvaluatedRun> {
    const changes = this.space.changesOf(choice);
    const key = JSON.stringify([changes, seed, isGrown]);
    const evaluated =
      this.runs.get(key) ??
      this.earlier?.runs.get(key)?.then((run) => this.underOwnGuardrails(run, choice)) ??
      this.simulate(choice, this.scenarioOf(changes, seed, isGrown), isGrown);
    this.runs.set(key, evaluated);
    return evaluated;
  }

  private async *testsOf(choice: Choice): AsyncGenerator<TestResult> {
    for (const seed of this.seeds.toReversed())
      for (const isGrown of [true, false]) yield this.runOf(choice, seed, isGrown);
    for await (const result of this.failedStressCases(choice))
      if (!this.waived.has(result.stressCase.name)) yield result;
  }

  /** Each stress case in which the choice has trouble or breaks an expectation, waived or not. */
  async *failedStressCases(choice: Choice): AsyncGenerator<TestResult & { stressCase: StressCase }> {
    for (const isGrown of this.goal.testsStressCases ? [true, false] : []) {
      const evaluated = await this.runOf(choice, this.today.seed, isGrown);
      const results = this.stressResults.get(evaluated) ?? this.runStressCases(choice, evaluated);
      this.stressResults.set(evaluated, results);
      for (const { stressCase, ...result } of await results)
        if (stressCase && fallsShort(result)) yield { ...result, stressCase };
    }
  }

  private async runStressCases(choice: Choice, run: EvaluatedRun): Promise<TestResult[]> {
    const { probes, margins, isGrown, spillsGuessedStage, mayOutgrow } = run;
    this.simulations += probes.length;
    const atBounds = (await runProbes(probes, this.runner)).probed.map((probed): TestResult => {
      const { result } = probed;
      const [trouble, misses] = [result.failure ?? undefined, this.missesIn(result, isGrown)];
      return { trouble, misses, isGrown, isFatal: result.outcome === 'failed', stressCase: stressCaseOf(probed) };
    });
    const failed = (trouble: Trouble, name: StressCase['name'], condition: string): TestResult => ({
      trouble,
      misses: [],
      isGrown,
      stressCase: { name, condition },
    });
    const near = isGrown ? [] : nearLimits({ margins }, this.space.layoutOf(choice));
    const ignoresIdleHeap = this.today.outcome === 'ok' && overflowsWithFullHeap(this.today.margins);
    return [
      ...atBounds,
      ...near.map(({ limit }) => failed(FAILURE_AT[limit], 'close_limit', 'a little more memory is in use')),
      ...(overflowsWithFullHeap(margins) && !ignoresIdleHeap
        ? [failed('container_killed', 'close_limit', 'the JVM touches all of its heap')]
        : []),
      ...(mayOutgrow
        ? [failed('container_killed', 'close_limit', 'resident memory is at the top of its likely range')]
        : []),
      ...(spillsGuessedStage
        ? [failed('unable_to_acquire', 'guessed_operator', 'an operator that the log does not name cannot spill')]
        : []),
    ];
  }

  private async simulate(choice: Choice, scenario: Scenario, isGrown: boolean): Promise<EvaluatedRun> {
    const { goal, space, today } = this;
    const isToday = choice === space.today && !space.basis.nodeType && !isGrown && scenario.seed === today.seed;
    if (!isToday) this.simulations++;
    try {
      const run = isToday ? today : await this.runner.run(scenario);
      const trouble = run.failure ?? (this.lacksRoom(run, choice) ? 'no_room' : undefined);
      const hasProbes = goal.testsStressCases && !trouble && scenario.seed === this.today.seed;
      const isResized = space.layoutOf(choice).limitBytes !== space.todayLayout.limitBytes;
      const forFigures = !isGrown && goal.expectations.length > 0;
      return {
        figures: figuresOf(run),
        cost: costOf(run, goal.prices),
        margins: run.margins,
        isCalm: trialsNeeded(run, nearLimits(run, space.layoutOf(choice)).length > 0) === 1,
        spillsGuessedStage: run.stages.some(
          ({ stage, memory_spilled_bytes: bytes }) =>
            bytes > NEGLIGIBLE_SPILL_BYTES && this.space.guardrails.guessedStages.has(stage),
        ),
        trouble,
        isGrown,
        isFatal: run.outcome === 'failed',
        misses: this.missesIn(run, isGrown),
        lateness: isGrown || run.outcome === 'failed' ? [] : latenessOf(run, goal),
        mayOutgrow: hasProbes && !isGrown && isResized && mayOutgrowContainer(scenario, run),
        probes: hasProbes ? probesOf(scenario, run, forFigures).filter(isPossible) : [],
      };
    } catch (error) {
      // A choice past a limit of the simulator is no answer. If today's settings are past one, the user has to be told.
      if (!(error instanceof InputError) || choice === this.space.today) throw error;
      const none = {
        margins: [],
        isCalm: false,
        misses: [],
        lateness: [],
        probes: [],
        spillsGuessedStage: false,
        mayOutgrow: false,
      };
      return { ...none, figures: figuresOf(this.today), cost: Infinity, trouble: 'cannot_start' };
    }
  }

  private underOwnGuardrails(run: EvaluatedRun, choice: Choice): EvaluatedRun {
    if (run.trouble && run.trouble !== 'no_room') return run;
    return { ...run, trouble: this.lacksRoom(run, choice) ? 'no_room' : undefined };
  }

  private missesIn(run: RunResult, isGrown: boolean | undefined): Miss[] {
    return isGrown || run.outcome === 'failed' ? [] : missesOf(run, this.today, this.goal);
  }

  private freeHeapBytesOf(choice: Choice): number {
    return this.space.guardrails.freeHeapBytes * this.space.layoutOf(choice).taskSlots;
  }

  private lacksRoom({ margins }: Pick<RunResult, 'margins'>, choice: Choice): boolean {
    const freeBytes = this.freeHeapBytesOf(choice);
    return freeBytes > 0 && margins.some(({ limit, peak, allowed }) => limit === 'heap' && allowed - peak < freeBytes);
  }
}

function stressCaseOf(probed: ProbedRun): StressCase {
  const condition = conditionText(probed);
  if (probed.kind !== 'bound')
    return { name: probed.kind, condition, settleWith: 'settleWith' in probed ? probed.settleWith : undefined };
  const [{ name }] = probed.alternative.unknowns;
  return { name, condition, settleWith: UNKNOWNS[name].settleWith };
}

function overflowsWithFullHeap(margins: Margin[]): boolean {
  return margins.some(({ with_whole_heap: bytes = 0, allowed }) => bytes > allowed);
}

function withLargerCause(scenario: Scenario): Scenario {
  const model = modelOf(scenario);
  const cause = likeliestCause(model);
  if (!cause) return scenario;
  const value = Math.min(cause.max ?? Infinity, GOAL.inferredCauseFactor * likeliestValue(cause));
  return withUnknownsOf(scenario, withUnknown(model, { ...cause, value }));
}

function distanceOf(misses: Miss[]): number {
  return sum(misses.map(({ distance }) => distance));
}
