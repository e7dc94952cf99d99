import type { Figures } from '../../engine/results.js';
import { dataFactorOf, isScaleKey } from '../../scenario/growth/scale-keys.js';
import type { FigureName } from '../../scenario/metrics.js';
import type { Scenario } from '../../scenario/schema.js';
import { weigh } from '../certainty/certainty.js';
import { type Confidence, type Doubt, decidingDoubts } from '../certainty/doubt.js';
import { figuresOf } from '../figures.js';
import { toArray } from '../in-order.js';
import { foldTrials, type RunMany, type Trials } from '../trials.js';
import { type SweepPlan, scenarioAt } from './plan.js';
import { type SweepRow, trialsOf } from './rows.js';

/** The rows of one job, judged against its present settings. */
export interface Standing {
  scenario: Scenario;
  present: Figures & Pick<Confidence, 'certainty'>;
  /** In the order of their numbers: all, or the best of many. */
  rows: SweepRow[];
  count: number;
  failed: number;
  /** The doubts that leave any of its rows with no certainty, each once. */
  hopeless: Doubt[];
  /** The row of the least scale that finishes and is in doubt. */
  firstDoubted: SweepRow | undefined;
  /** Undefined where no row finishes. */
  best: SweepRow | undefined;
  /** The best row under several seeds. */
  bestTrials: Trials | undefined;
  /** The other rows that differ from the best by no more than its seeds do from one another. */
  ties: SweepRow[];
  isTieWithPresent: boolean;
  /** Set where only `scale` varies, so that there is nothing to choose. */
  growth: { failsFrom: number | undefined; finishesUpTo: number | undefined } | undefined;
}

interface Tally {
  rows: SweepRow[];
  count: number;
  failed: number;
  minFailedScale: number;
  finishedScales: Set<number>;
  hopeless: Map<string, Doubt>;
  firstDoubted?: SweepRow;
}

const MAX_ROWS = 40;
const ROWS_OF_MANY = 20;
const SPREAD_SEEDS = 5;
const DOUBT_TROUBLE = 0.5;

const scaleOf = (row: SweepRow): number => (row.values.length > 0 ? dataFactorOf(row.overrides) : 1);

/** 0 for a clean finish, up to 1 for retries, and more for the chance of failure. A finish that is in doubt comes after a sure one. */
function troubleOf({ figures, trials, unknowns }: SweepRow): number {
  const doubt = decidingDoubts({ unknowns }).some(({ kind }) => kind !== 'failed_recording') ? DOUBT_TROUBLE : 0;
  if (!trials) return { ok: doubt, retried: 1, failed: 2 }[figures.outcome];
  return trials.failure_chance > 0 ? 1 + trials.failure_chance : Math.max(doubt, trials.retry_chance);
}

/** Follows a sweep's rows in bounded memory. */
export class Standings {
  private readonly tallies = new Map<number, Tally>();

  constructor(
    private readonly plan: SweepPlan,
    /** The least of it is best. */
    readonly metric: FigureName,
  ) {}

  add(row: SweepRow): void {
    const { present } = this.plan.series[row.series];
    const tally: Tally = this.tallies.get(present) ?? {
      rows: [],
      count: 0,
      failed: 0,
      minFailedScale: Infinity,
      finishedScales: new Set(),
      hopeless: new Map(),
    };
    this.tallies.set(present, tally);
    tally.count++;
    for (const doubt of row.unknowns) if (doubt.certainty === 'none') tally.hopeless.set(doubt.text, doubt);
    const isDoubted = row.figures.outcome !== 'failed' && decidingDoubts(row).length > 0;
    if (isDoubted && (!tally.firstDoubted || scaleOf(row) < scaleOf(tally.firstDoubted))) tally.firstDoubted = row;
    if (row.figures.outcome === 'failed') {
      tally.failed++;
      tally.minFailedScale = Math.min(tally.minFailedScale, scaleOf(row));
    } else tally.finishedScales.add(scaleOf(row));
    if (tally.rows.push(row) > 2 * MAX_ROWS) tally.rows.sort(this.byMerit).length = ROWS_OF_MANY;
  }

  /** Simulates each job's present settings, and its best row under more seeds. */
  async conclude(runMany: RunMany): Promise<Standing[]> {
    const standings: Standing[] = [];
    for (const [position, tally] of this.tallies) standings.push(await this.standingOf(position, tally, runMany));
    return standings;
  }

  /** Less data is no achievement, so of rows that finish alike those with the most come first. */
  private readonly byMerit = (a: SweepRow, b: SweepRow): number =>
    troubleOf(a) - troubleOf(b) ||
    scaleOf(b) - scaleOf(a) ||
    (a.figures.outcome === 'failed' ? 0 : a.figures[this.metric] - b.figures[this.metric]) ||
    a.point - b.point;

  private async standingOf(position: number, tally: Tally, runMany: RunMany): Promise<Standing> {
    const { plan, metric } = this;
    const { scenario, axes } = plan.series[position];
    const { count, failed, minFailedScale } = tally;
    const ranked = tally.rows.sort(this.byMerit).slice(0, count > MAX_ROWS ? ROWS_OF_MANY : MAX_ROWS);
    const isGrowth = axes.length === 1 && isScaleKey(axes[0].key) && ranked.every((row) => row.series === position);
    const best = isGrowth ? undefined : ranked.find((row) => row.figures.outcome !== 'failed');
    const needsSeeds = best && (best.trials?.trials ?? 1) < SPREAD_SEEDS;
    const seeds = needsSeeds ? [...trialsOf(scenarioAt(plan, best), SPREAD_SEEDS)] : [];
    const [presentRun, ...seeded] = await toArray(runMany([scenario, ...seeds]));
    const present = { ...figuresOf(presentRun), certainty: (await weigh(scenario, presentRun, runMany)).certainty };
    const bestTrials = needsSeeds ? foldTrials(seeded) : best?.trials;
    const spread = bestTrials ? bestTrials.ranges[metric].max - bestTrials.ranges[metric].min : 0;
    const isTie = (figures: Figures, scale: number): boolean =>
      best?.figures.outcome === figures.outcome &&
      scaleOf(best) === scale &&
      Math.abs(figures[metric] - best.figures[metric]) <= spread;
    const finishesUpTo = [...tally.finishedScales].sort((a, b) => b - a).find((scale) => scale < minFailedScale);
    return {
      scenario,
      present,
      rows: ranked.toSorted((a, b) => a.point - b.point),
      count,
      failed,
      hopeless: [...tally.hopeless.values()],
      firstDoubted: tally.firstDoubted,
      best,
      bestTrials,
      ties: ranked.filter(
        (row) => row !== best && isTie(row.figures, scaleOf(row)) && troubleOf(row) === troubleOf(best ?? row),
      ),
      isTieWithPresent: isTie(present, 1),
      growth: isGrowth ? { failsFrom: failed > 0 ? minFailedScale : undefined, finishesUpTo } : undefined,
    };
  }
}
