import type { Doubt } from '../../assess/doubt.js';
import { type RunMany, Runner } from '../../assess/runner.js';
import { byText } from '../../kernel/objects.js';
import type { FailureKind } from '../../memory/failure.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { Finding } from '../findings/finding.js';
import { findingsOf } from '../findings/index.js';
import type { OtherBest } from './best-row.js';
import { chooseBest } from './best-row.js';
import { dataFactorAt } from './data-amount.js';
import { type SweepPlan, scenarioAt } from './plan.js';
import { type PresentResult, presentResultFor, simulatePresent } from './present.js';
import type { Ranking } from './ranking.js';
import type { SweepRow } from './rows.js';
import { type ScaleLimits, Tally } from './tally.js';

/** Why no row of a job finishes. */
export interface SweepFailure {
  /** How many rows fail of each cause, the commonest first. */
  counts: [FailureKind, number][];
  /** One of the rows, and what is wrong with its run. */
  row: SweepRow;
  finding: Finding | undefined;
}

/** The rows of one job, judged against its present settings. */
export interface RankedJob {
  scenario: Scenario;
  /** The position of that scenario among the series. */
  position: number;
  /** The present settings: first on the data as it is, then on the other data that rows read. */
  presentResults: PresentResult[];
  /** The present settings on the data of the best row. */
  presentOfBest: PresentResult | undefined;
  /** In the order of their numbers: all, or the best of many. */
  rows: SweepRow[];
  count: number;
  failed: number;
  /** How many rows are not ranked, because they read more or less data. */
  unranked: number;
  /** The doubts that leave any of its rows with certainty `none`, each once. */
  blockingDoubts: Doubt[];
  /** Undefined where no row finishes, or there is nothing to choose. */
  best: SweepRow | undefined;
  /** Whether rows with more data than the best's lost to it, because their outcome is worse. */
  failsWithMoreData: boolean;
  /** Of the rows that finish as the best does, the one with the least figure: by default, the fastest. */
  least: SweepRow | undefined;
  /** Set where an unknown at its bound leaves another row clearly better than the best. */
  atBound: OtherBest | undefined;
  /** The others among `rows` that are too close to the best to tell apart. */
  ties: SweepRow[];
  isTieWithPresent: boolean;
  /** Set where `scale` varies alone. */
  growth: ScaleLimits | undefined;
  /** Set where every row fails. */
  failure: SweepFailure | undefined;
}

/** Collects a sweep's rows, and ranks them job by job. */
export class JobRanker {
  private readonly tallies = new Map<number, Tally>();

  constructor(
    private readonly plan: SweepPlan,
    private readonly ranking: Ranking,
  ) {}

  add(row: SweepRow): void {
    const { present } = this.plan.series[row.series];
    const tally = this.tallies.get(present) ?? new Tally(this.plan, present, this.ranking);
    this.tallies.set(present, tally);
    tally.add(row);
  }

  /** Simulates each job's present settings, and chooses its best row. */
  async conclude(runMany: RunMany, trials?: number): Promise<RankedJob[]> {
    const runner = Runner.on(runMany);
    const rankedJobs: RankedJob[] = [];
    for (const [position, tally] of [...this.tallies].sort(([a], [b]) => a - b))
      rankedJobs.push(await this.rank(position, tally, runner, trials));
    return rankedJobs;
  }

  private async rank(position: number, tally: Tally, runner: Runner, trials: number | undefined): Promise<RankedJob> {
    const { plan, ranking } = this;
    const { count, failed, unranked, growth } = tally;
    const candidates = tally.candidates();
    const decision = candidates.length > 0 ? await chooseBest(plan, candidates, ranking, runner) : undefined;
    const { best, atBound } = decision ?? {};
    const least = decision && ranking.leastOf(candidates);
    const failure = await this.failureOf(tally, runner);
    const rows = tally.shown([best, least, atBound?.row, failure?.row].filter((row) => row !== undefined));
    const presentResults = await simulatePresent(plan, position, rows, runner, trials);
    const presentOfBest = best && presentResultFor(plan, presentResults, best);
    return {
      scenario: plan.series[position].scenario,
      position,
      presentResults,
      presentOfBest,
      rows,
      count,
      failed,
      unranked,
      blockingDoubts: [...tally.blockingDoubts.values()],
      best,
      failsWithMoreData: best !== undefined && dataFactorAt(plan, best) < tally.maxScale,
      least,
      atBound,
      ties: rows.filter((row) => row !== best && candidates.includes(row) && decision?.isTie(row.figures)),
      isTieWithPresent:
        presentOfBest !== undefined &&
        decision?.best.figures.outcome === presentOfBest.figures.outcome &&
        decision.isTie(presentOfBest.figures),
      growth,
      failure,
    };
  }

  private async failureOf(
    { count, failed, failures, failedRow: row }: Tally,
    runner: Runner,
  ): Promise<SweepFailure | undefined> {
    if (!row || failed < count) return undefined;
    const scenario = scenarioAt(this.plan, row);
    const finding = findingsOf(scenario, await runner.run(scenario)).find(({ severity }) => severity === 'failure');
    return { counts: [...failures].sort(([a, ofA], [b, ofB]) => ofB - ofA || byText(a, b)), row, finding };
  }
}
