import { type Doubt, decidingDoubts } from '../../assess/doubt.js';
import { BEST_ROW } from '../../calibration/sweep.js';
import type { FailureKind } from '../../memory/failure.js';
import { isScaleKey } from '../../scenario/what-if/scale-keys.js';
import { dataFactorAt, readsSameData, variesSettings } from './data-amount.js';
import { activeAxesOf, type SweepPlan } from './plan.js';
import { type Ranking, Shortlist } from './ranking.js';
import type { RowResult, SweepRow } from './rows.js';

/** Where a sweep of `scale` alone starts to fail. */
export interface ScaleLimits {
  failsFrom: number | undefined;
  finishesUpTo: number | undefined;
  /** The row of the least scale that finishes and is in doubt. */
  firstDoubted: SweepRow | undefined;
}

/** A row, with what ranks it before time and cost do. */
interface Entry {
  row: SweepRow;
  /** False where it differs from the present settings in its data, and is thus no choice. */
  isRanked: boolean;
  trouble: number;
  scale: number;
}

const MAX_ROWS = 40;
const ROWS_OF_MANY = 20;

const hasFailed = ({ figures }: SweepRow): boolean => figures.outcome === 'failed';

/** 0 for a certain finish, less than 1 for one in doubt, 1 for retries or late batches, and more for the chance of failure. */
export function troubleOf({ figures, chance, unknowns }: RowResult): number {
  const {
    failure_chance: failed = Number(figures.outcome === 'failed'),
    retry_chance: retried = Number(figures.outcome === 'retried'),
  } = chance ?? {};
  if (failed > 0) return 1 + failed;
  // What a failed recording never reached is the same for every row.
  const doubts = decidingDoubts({ unknowns }).filter(({ kind }) => kind !== 'failed_recording');
  const { closeLimit, other } = BEST_ROW.doubtAsRetryChance;
  const has = (isOfLimit: boolean): number => Number(doubts.some(({ kind }) => (kind === 'close_limit') === isOfLimit));
  return Math.max(retried, Number(figures.is_late ?? false), closeLimit * has(true) + other * has(false));
}

/** Orders rows by everything but time and cost. Of those that finish alike, the one with more data comes first. */
const byClass = (a: Entry, b: Entry): number =>
  Number(b.isRanked) - Number(a.isRanked) || a.trouble - b.trouble || b.scale - a.scale;

/** Of failed rows, first those that start, on the least data. The last of them tends to have been given the most. */
function byTelling(a: Entry, b: Entry): number {
  const isRefused = ({ row }: Entry): number => Number(row.figures.failure === 'cannot_start');
  const isVariant = ({ row }: Entry): number => Number(row.values.length === 0);
  return isRefused(a) - isRefused(b) || isVariant(a) - isVariant(b) || a.scale - b.scale || b.row.point - a.row.point;
}

/** Counts the rows of one job and keeps the best, in bounded memory. What it keeps does not depend on their order. */
export class Tally {
  count = 0;
  failed = 0;
  unranked = 0;
  /** The most data that a ranked row reads, as a factor. */
  maxScale = 0;
  /** The doubts that leave any row with certainty `none`, by their text. */
  readonly blockingDoubts = new Map<string, Doubt>();
  /** How many rows fail of each cause. */
  readonly failures = new Map<FailureKind, number>();
  private failedSample: Entry | undefined;
  private hasRankedVariant = false;
  private readonly kept: Entry[] = [];
  /** The finishing rows that come first by `byClass`, and one of them to compare others with. */
  private bestClass: { sample: Entry; shortlist: Shortlist } | undefined;
  private readonly hasSameData = new Map<number, boolean>();
  private minFailedScale = Infinity;
  private readonly finishedScales = new Set<number>();
  private firstDoubted: Entry | undefined;

  constructor(
    private readonly plan: SweepPlan,
    /** The position of the job's present settings among the series. */
    private readonly position: number,
    private readonly ranking: Ranking,
  ) {}

  add(row: SweepRow): void {
    const entry = this.entryOf(row);
    this.count++;
    if (hasFailed(row)) this.countFailure(entry);
    this.hasRankedVariant ||= entry.isRanked && row.series !== this.position;
    if (!entry.isRanked) this.unranked++;
    else this.maxScale = Math.max(this.maxScale, entry.scale);
    for (const doubt of row.unknowns) if (doubt.certainty === 'none') this.blockingDoubts.set(doubt.text, doubt);
    const axes = activeAxesOf(this.plan.series[row.series]);
    if (axes.length === 1 && isScaleKey(axes[0].key)) this.followGrowth(entry);
    if (entry.isRanked && !hasFailed(row)) {
      if (!this.bestClass || byClass(entry, this.bestClass.sample) < 0)
        this.bestClass = { sample: entry, shortlist: new Shortlist(this.ranking) };
      if (byClass(entry, this.bestClass.sample) === 0) this.bestClass.shortlist.add(row);
    }
    if (this.kept.push(entry) > 2 * MAX_ROWS) this.kept.sort(this.byRank).length = ROWS_OF_MANY;
  }

  get growth(): ScaleLimits | undefined {
    const { minFailedScale, finishedScales } = this;
    const failsFrom = minFailedScale < Infinity ? minFailedScale : undefined;
    if (failsFrom === undefined && finishedScales.size === 0) return undefined;
    const finishesUpTo = [...finishedScales].sort((a, b) => b - a).find((scale) => scale < minFailedScale);
    return { failsFrom, finishesUpTo, firstDoubted: this.firstDoubted?.row };
  }

  /** The failed row that is most worth a closer look. */
  get failedRow(): SweepRow | undefined {
    return this.failedSample?.row;
  }

  /** The rows among which time and cost decide. There are none where the present settings are the only choice. */
  candidates(): SweepRow[] {
    const { bestClass, position } = this;
    if (!bestClass) return [];
    if (!this.hasRankedVariant && !variesSettings(this.plan.series[position])) return [];
    const peers = this.bestKept().filter((entry) => byClass(entry, bestClass.sample) === 0 && !hasFailed(entry.row));
    return [...new Set([...peers.map(({ row }) => row), ...bestClass.shortlist.rows])];
  }

  /** In the order of their numbers: all rows or, of many, the `named` and the best of the others. */
  shown(named: SweepRow[]): SweepRow[] {
    const bestKept = this.bestKept().map(({ row }) => row);
    return [...new Set([...named, ...bestKept])].slice(0, bestKept.length).sort((a, b) => a.point - b.point);
  }

  private bestKept(): Entry[] {
    return this.kept.sort(this.byRank).slice(0, this.count > MAX_ROWS ? ROWS_OF_MANY : MAX_ROWS);
  }

  private readonly byRank = (a: Entry, b: Entry): number =>
    byClass(a, b) ||
    Number(hasFailed(a.row)) - Number(hasFailed(b.row)) ||
    (hasFailed(a.row) ? a.row.point - b.row.point : this.ranking.byWorth(a.row, b.row));

  private entryOf(row: SweepRow): Entry {
    const { series } = this.plan;
    const { scenario } = series[row.series];
    const hasSameData = this.hasSameData.get(row.series) ?? readsSameData(scenario, series[this.position].scenario);
    this.hasSameData.set(row.series, hasSameData);
    const scale = dataFactorAt(this.plan, row);
    const isRanked = hasSameData && (scale === 1 || variesSettings(series[row.series]));
    return { row, isRanked, trouble: troubleOf(row), scale };
  }

  private countFailure(entry: Entry): void {
    const { failure } = entry.row.figures;
    this.failed++;
    if (failure) this.failures.set(failure, (this.failures.get(failure) ?? 0) + 1);
    if (!this.failedSample || byTelling(entry, this.failedSample) < 0) this.failedSample = entry;
  }

  private followGrowth(entry: Entry): void {
    const { row, scale } = entry;
    if (hasFailed(row)) {
      this.minFailedScale = Math.min(this.minFailedScale, scale);
      return;
    }
    this.finishedScales.add(scale);
    if (decidingDoubts(row).length > 0 && scale < (this.firstDoubted?.scale ?? Infinity)) this.firstDoubted = entry;
  }
}
