import { BOUNDS } from '../../calibration/unknowns.js';
import type { Conf } from '../../conf/settings.js';
import type { Figures, RunResult } from '../../engine/results.js';
import { InputError } from '../../input/input-error.js';
import { sum } from '../../kernel/statistics.js';
import type { FailureKind } from '../../memory/failure.js';
import { applyOverrides } from '../../scenario/overrides.js';
import type { Scenario } from '../../scenario/schema.js';
import { likeliestCause, likeliestValue, withUnknown } from '../../scenario/unknowns.js';
import { figuresOf } from '../figures.js';
import { toArray } from '../in-order.js';
import type { RunMany } from '../trials.js';
import { costOf, type Goal, latenessOf, type Miss, missesOf } from './goal.js';
import type { Choice, Space } from './space.js';

/** A cause that was fitted to a failure is the least that explains it, so an answer must survive up to this many times as much. */
export const INFERRED_ROOM = 2;

/** A choice, and how it fares. */
export interface Assessment {
  choice: Choice;
  conf: Conf;
  /** At today's data, under the first seed. */
  figures: Figures;
  cost: number;
  /** What fails an attempt in one of its runs. `no_room`: the heap leaves too little for what a log cannot show. */
  trouble: FailureKind | 'no_room' | undefined;
  misses: Miss[];
  /** The sum of its misses' distances, 0 where it meets everything. */
  distance: number;
}

interface AssessedRun extends Pick<Assessment, 'figures' | 'trouble' | 'misses'> {
  lateness: Miss[];
}

/** Simulates choices, each run once. */
export class Assessor {
  /** The seeds under which the search tests a choice: the first, and each that has undone an answer. */
  readonly seeds: number[];
  private readonly trials = new Map<string, Promise<AssessedRun>>();
  private readonly grown: Scenario;

  constructor(
    readonly space: Space,
    readonly goal: Goal,
    private readonly today: RunResult,
    private readonly runMany: RunMany,
  ) {
    this.seeds = [today.seed];
    this.grown = applyOverrides(withLargerCause(space.scenario), { scale: goal.headroom });
  }

  get simulations(): number {
    return this.trials.size;
  }

  scenarioOf(conf: Conf, seed: number, isGrown: boolean): Scenario {
    return applyOverrides(isGrown ? this.grown : this.space.scenario, { conf, seed });
  }

  /** One run, at today's data. */
  async glance(choice: Choice): Promise<Assessment> {
    const conf = this.space.confOf(choice);
    const { figures, trouble, misses, lateness } = await this.trial(choice, conf, this.today.seed, false);
    const all = [...misses, ...lateness];
    return {
      choice,
      conf,
      figures,
      cost: costOf(figures, this.goal.prices),
      trouble,
      misses: all,
      distance: distanceOf(all),
    };
  }

  /** At both sizes under the search's seeds. It stops at the first trouble. */
  async test(choice: Choice): Promise<Assessment> {
    const first = await this.glance(choice);
    let { misses } = first;
    for (const seed of first.trouble ? [] : this.seeds.toReversed()) {
      for (const isGrown of [true, false]) {
        const trial = await this.trial(choice, first.conf, seed, isGrown);
        if (trial.trouble) return { ...first, trouble: trial.trouble };
        if (misses.length === 0) misses = trial.misses;
      }
    }
    return { ...first, misses, distance: distanceOf(misses) };
  }

  /** The first of all the goal's seeds under which the choice has trouble or breaks an expectation. */
  async undoingSeed(choice: Choice): Promise<number | undefined> {
    const conf = this.space.confOf(choice);
    const seeds = Array.from({ length: this.goal.trials }, (_, index) => this.today.seed + index);
    for (const isGrown of [true, false]) {
      const trials = await Promise.all(seeds.map((seed) => this.trial(choice, conf, seed, isGrown)));
      const seed = seeds.find((_, index) => trials[index].trouble || trials[index].misses.length > 0);
      if (seed !== undefined) return seed;
    }
    return undefined;
  }

  private trial(choice: Choice, conf: Conf, seed: number, isGrown: boolean): Promise<AssessedRun> {
    const key = JSON.stringify([conf, seed, isGrown]);
    const trial = this.trials.get(key) ?? this.simulate(choice, this.scenarioOf(conf, seed, isGrown), isGrown);
    this.trials.set(key, trial);
    return trial;
  }

  private async simulate(choice: Choice, scenario: Scenario, isGrown: boolean): Promise<AssessedRun> {
    try {
      const [run] = await toArray(this.runMany([scenario]));
      const trouble = run.failure ?? (this.lacksRoom(choice, run) ? 'no_room' : undefined);
      const isJudged = !isGrown && run.outcome !== 'failed';
      return {
        figures: figuresOf(run),
        trouble,
        misses: isJudged ? missesOf(run, this.today, this.goal) : [],
        lateness: isJudged ? latenessOf(run, this.goal) : [],
      };
    } catch (error) {
      // A choice past a limit of the simulator is no answer. Today's settings past one are the user's to know of.
      if (!(error instanceof InputError) || choice === this.space.today) throw error;
      return { figures: figuresOf(this.today), trouble: 'cannot_start', misses: [], lateness: [] };
    }
  }

  private lacksRoom(choice: Choice, { margins }: RunResult): boolean {
    const { isFromLog, todayLayout } = this.space;
    const heap = margins.find(({ limit }) => limit === 'heap');
    if (!isFromLog || !heap) return false;
    const perTaskBytes = (BOUNDS.userMemoryShare * todayLayout.userBytes) / Math.max(1, todayLayout.taskSlots);
    return heap.allowed - heap.peak < perTaskBytes * this.space.layoutOf(choice).taskSlots;
  }
}

function withLargerCause(scenario: Scenario): Scenario {
  const cause = likeliestCause(scenario);
  if (!cause) return scenario;
  return withUnknown(scenario, {
    ...cause,
    value: Math.min(cause.max ?? Infinity, INFERRED_ROOM * likeliestValue(cause)),
  });
}

function distanceOf(misses: Miss[]): number {
  return sum(misses.map(({ distance }) => distance));
}
