import { DIFF } from '../../calibration/diff.js';
import { matchedShare, plannedOperatorsOf, shapeOf } from '../../fit/history/match.js';
import type { Log } from '../../fit/history/runs.js';
import { isFarOff } from '../../kernel/statistics.js';
import { changedKey } from './hot-keys.js';
import { changedJoins } from './joins.js';
import type { Cause, ChangedJoin, ChangedKey, ChangedSetting, ChangedTable, StageChange } from './results.js';
import { changedSettings } from './settings.js';
import type { Sides } from './side.js';
import { isReworked, type KnownStage, pairStages, type StagePair } from './stage-pairs.js';
import { changedTables } from './tables.js';

/** Settings by which Spark chooses the stages for a given piece of code. */
const PLANNING_KEY =
  /^spark$|^spark\.(sql|databricks)\..*(broadcast|adaptive\.enabled|join|optimiz|distribution|reuse)/i;

/** The kinds of operator that the code asks for. Spark chooses those that join and sort. */
function ownOperatorsOf(pairs: StagePair[], side: keyof StagePair): string {
  const names = pairs.flatMap((pair) => (pair[side] ? plannedOperatorsOf(pair[side].stage) : []));
  return [...new Set(names.filter((name) => !/join$|^sort$|^broadcast$/.test(name)))].sort().join();
}

/** What differs between two runs, as far as their logs show it. */
export class Changes {
  readonly pairs: StagePair[];
  /** The stages that one run has, and that the other was cut short before. */
  readonly unreached: StagePair[];
  /** The share of their steps and tables that the runs have in common. */
  readonly matched: number;
  readonly settings: ChangedSetting[];
  readonly tables: ChangedTable[];
  readonly joins: ChangedJoin[];
  readonly keys = new Map<StagePair, ChangedKey>();
  /** Why the runs have other stages, where they have. */
  readonly replannedBy: Cause;
  private readonly joinStages: Set<string>;

  constructor(sides: Sides) {
    const [before, after] = sides.map(({ log }) => log);
    const [endsEarly, laterEndsEarly] = [before, after].map((log) => shapeOf(log).isCutShort);
    const lacks = (log: Log, known: KnownStage | undefined): boolean => !known || !log.recording.stages.has(known.name);
    const isUnreached = (pair: StagePair): boolean =>
      (endsEarly && lacks(before, pair.before)) || (laterEndsEarly && lacks(after, pair.after));
    const pairs = pairStages(before.job, after.job);
    this.pairs = pairs.filter((pair) => !isUnreached(pair));
    this.unreached = pairs.filter(isUnreached);
    this.matched = matchedShare(before, after);
    this.settings = changedSettings(sides, this.pairs);
    this.tables = changedTables(sides).filter(
      (table) => table.factor !== null || !(table.before ? laterEndsEarly : endsEarly),
    );
    const joins = changedJoins(sides);
    const isPlannedOtherwise = this.settings.some(({ key }) => PLANNING_KEY.test(key));
    // What would have made Spark plan the same code otherwise, the likeliest first.
    const reasons: [Cause, boolean][] = [
      ['settings', isPlannedOtherwise],
      ['data', this.hasOtherData],
      ['settings', this.settings.length > 0],
    ];
    const [bySpark] = reasons.find(([, holds]) => holds) ?? ['plan' as const];
    this.joins = joins.map(({ isOfHint, ...join }) => ({
      ...join,
      cause: isOfHint && !isPlannedOtherwise ? 'plan' : bySpark,
    }));
    this.joinStages = new Set(joins.map(({ stage }) => stage));
    const shufflesIn = (side: keyof StagePair): number => this.pairs.filter((pair) => pair[side]?.writesShuffle).length;
    // A repartition or a sort is no step, and shows only by its shuffle.
    const hasOwnShuffles =
      joins.length === 0 &&
      !isPlannedOtherwise &&
      !endsEarly &&
      !laterEndsEarly &&
      shufflesIn('before') !== shufflesIn('after');
    const isOfCode =
      this.matched < 1 ||
      hasOwnShuffles ||
      this.joins.some(({ cause }) => cause === 'plan') ||
      ownOperatorsOf(this.pairs, 'before') !== ownOperatorsOf(this.pairs, 'after');
    this.replannedBy = isOfCode ? 'plan' : bySpark;
    const arePartitionedAlike =
      this.settings.length === 0 && this.tables.every(({ factor }) => !isFarOff(factor ?? 1, 1, DIFF.volumeFactor, 0));
    for (const pair of this.pairs) {
      const key = changedKey(sides, pair, arePartitionedAlike);
      if (key) this.keys.set(pair, key);
    }
  }

  get hasOtherData(): boolean {
    return this.tables.some(({ factor }) => factor !== null);
  }

  get hasSimulatedSettings(): boolean {
    return this.settings.some((setting) => setting.is_simulated);
  }

  changeOf(pair: StagePair): StageChange['change'] {
    if (!pair.before || !pair.after) return pair.after ? 'added' : 'removed';
    return isReworked(pair) || this.keys.has(pair) || this.joinStages.has(pair.after.name) ? 'changed' : 'same';
  }
}
