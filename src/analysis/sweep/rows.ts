import type { Assessment } from '../../assess/assess.js';
import { assess } from '../../assess/assess.js';
import type { Confidence } from '../../assess/doubt.js';
import { figuresOf } from '../../assess/figures.js';
import { mapInOrder } from '../../assess/in-order.js';
import { type RunMany, Runner } from '../../assess/runner.js';
import type { Chance, Trials } from '../../assess/trials.js';
import type { ConfValue } from '../../conf/settings.js';
import type { Figures } from '../../engine/results.js';
import { InputError } from '../../input/input-error.js';
import { clamp, largest } from '../../kernel/statistics.js';
import { FIGURE_NAMES } from '../../model/metrics.js';
import { confidenceIn } from '../../output/doubts/doubt-text.js';
import { publicVaried } from '../../scenario/secrets.js';
import { combinationText } from '../../scenario/what-if/axes.js';
import { resourceCostOf } from '../cost.js';
import { type Point, pointsOf, type SweepPlan, scenarioAt } from './plan.js';
import type { Shard } from './shard.js';

export interface RowResult extends Confidence {
  /** Those of the first seed. */
  figures: Figures;
  /** Set where seeds were asked for, the run is close to a limit, or other seeds end otherwise. */
  chance?: Chance;
  /** Set where seeds were asked for. */
  trials?: Trials;
}

export interface SweepRow extends Point, RowResult {}

export interface SweepOptions {
  runMany: RunMany;
  trials?: number;
  shard?: Shard;
}

/** A row as sweep.csv and `--json` hold it. */
export type SweepRecord = Record<string, ConfValue | null>;

/** So many rows are under way at once, which keeps the threads busy. Their size goes with their stages. */
const UNDER_WAY = { min: 4, max: 256, stages: 20_000 };

export function rowResultOf(assessment: Assessment): RowResult {
  const { trials } = assessment;
  const chance = trials ?? assessment.chance;
  return {
    ...confidenceIn(assessment),
    figures: figuresOf(assessment.run),
    ...(chance && { chance }),
    ...(trials && { trials }),
  };
}

/** The rows in the order of their numbers. Only those being simulated are held. */
export function sweepRows(plan: SweepPlan, { runMany, trials, shard }: SweepOptions): AsyncGenerator<SweepRow> {
  const runner = Runner.on(runMany);
  const stages = largest(plan.series.map(({ scenario }) => scenario.stages.length));
  const width = clamp(UNDER_WAY.stages / stages, UNDER_WAY.min, UNDER_WAY.max);
  return mapInOrder(pointsOf(plan, shard), width, async (point): Promise<SweepRow> => {
    try {
      return { ...point, ...rowResultOf(await assess(scenarioAt(plan, point), runner, { trials })) };
    } catch (error) {
      throw atPoint(error, plan, point);
    }
  });
}

function atPoint(error: unknown, plan: SweepPlan, point: Point): unknown {
  if (!(error instanceof InputError)) return error;
  const { scenario, axes } = plan.series[point.series];
  const place = [scenario.name, combinationText(axes, point.values)].filter(Boolean).join(' at ');
  return new InputError(`${place}: ${error.message}`, error.hint);
}

/** Whether any of its points can have a cost. */
export function isPriced({ series, keys }: SweepPlan): boolean {
  return (
    keys.some((key) => key.startsWith('cluster.node_price')) ||
    series.some(({ scenario }) => scenario.cluster?.node_price !== undefined)
  );
}

export function sweepColumns(plan: SweepPlan, hasTrials: boolean): string[] {
  const chances = ['failure_chance', 'retry_chance'];
  const ranges = FIGURE_NAMES.flatMap((name) => [`${name}_min`, `${name}_max`]);
  return [
    'point',
    'scenario',
    ...plan.keys,
    'outcome',
    'failure',
    ...FIGURE_NAMES,
    ...(isPriced(plan) ? ['cost'] : []),
    ...(hasTrials ? [...chances, ...ranges] : []),
    'certainty',
    'unknowns',
    ...(hasTrials ? [] : chances),
    'resource_cost',
    ...(plan.series.some(({ scenario }) => scenario.stream) ? ['batch_ms', 'is_late'] : []),
  ];
}

/** The row's value for a key, or null where its series does not vary that key. */
export function variedValue({ series }: SweepPlan, row: Point, key: string): ConfValue | null {
  return row.values[series[row.series].axes.findIndex((axis) => axis.key === key)] ?? null;
}

/** The same, without what may be a secret. */
export function shownValue(plan: SweepPlan, row: Point, key: string): ConfValue | null {
  const value = variedValue(plan, row, key);
  return value === null ? null : publicVaried(key, value);
}

export function sweepRecord(plan: SweepPlan, row: SweepRow): SweepRecord {
  const record: SweepRecord = { point: row.point, scenario: plan.series[row.series].scenario.name ?? 'scenario' };
  for (const key of plan.keys) record[key] = shownValue(plan, row, key);
  Object.assign(record, row.figures);
  if (isPriced(plan)) record.cost ??= null;
  const { chance, trials, certainty, unknowns } = row;
  record.failure_chance = chance?.failure_chance ?? null;
  record.retry_chance = chance?.retry_chance ?? null;
  for (const [name, { min, max }] of Object.entries(trials?.ranges ?? {})) {
    record[`${name}_min`] = min;
    record[`${name}_max`] = max;
  }
  const doubts = unknowns.map(({ text }) => text).join(' ') || null;
  return { ...record, certainty, unknowns: doubts, resource_cost: resourceCostOf(row.figures) };
}
