import type { ConfValue } from '../../conf/settings.js';
import type { Figures, RunResult } from '../../engine/results.js';
import { InputError } from '../../input/input-error.js';
import { combinationText } from '../../scenario/axes.js';
import { FIGURE_NAMES } from '../../scenario/metrics.js';
import type { Scenario } from '../../scenario/schema.js';
import { publicVaried } from '../../scenario/secrets.js';
import { figuresOf } from '../figures.js';
import { foldTrials, laterTrials, type RunMany, type Trials } from '../trials.js';
import { type Point, pointsOf, type SweepPlan, scenarioAt } from './plan.js';
import type { Shard } from './shard.js';

export interface SweepRow extends Point {
  /** Those of the first seed. */
  figures: Figures;
  trials?: Trials;
}

export interface SweepOptions {
  runMany: RunMany;
  trials?: number;
  shard?: Shard;
}

/** A row as sweep.csv and `--json` hold it. */
export type SweepRecord = Record<string, ConfValue | null>;

export function* trialsOf(scenario: Scenario, trials: number): Generator<Scenario> {
  yield scenario;
  yield* laterTrials(scenario, scenario.seed ?? 0, trials);
}

/** The rows in the order of their numbers. Only those being simulated are held. */
export async function* sweepRows(plan: SweepPlan, { runMany, trials, shard }: SweepOptions): AsyncGenerator<SweepRow> {
  const waiting: Point[] = [];
  // A combination that is no valid scenario ends the sweep only after the rows before it.
  let refusal: unknown;
  function* scenarios(): Generator<Scenario> {
    try {
      for (const point of pointsOf(plan, shard)) {
        waiting.push(point);
        yield* trialsOf(scenarioAt(plan, point), trials ?? 1);
      }
    } catch (error) {
      refusal = error;
    }
  }
  let runs: Figures[] = [];
  try {
    for await (const run of runMany(scenarios()) as AsyncIterable<RunResult>) {
      if (runs.push(figuresOf(run)) < (trials ?? 1)) continue;
      yield { ...(waiting.shift() as Point), figures: runs[0], ...(trials && { trials: foldTrials(runs) }) };
      runs = [];
    }
    if (refusal) throw refusal;
  } catch (error) {
    if (!(error instanceof InputError) || waiting.length === 0) throw error;
    const { scenario, axes } = plan.series[waiting[0].series];
    const place = [scenario.name, combinationText(axes, waiting[0].values)].filter(Boolean).join(' at ');
    throw new InputError(`${place}: ${error.message}`, error.hint);
  }
}

export function sweepColumns({ keys }: SweepPlan, hasTrials: boolean): string[] {
  const ofTrials = [
    'failure_chance',
    'retry_chance',
    ...FIGURE_NAMES.flatMap((name) => [`${name}_min`, `${name}_max`]),
  ];
  return ['point', 'scenario', ...keys, 'outcome', 'failure', ...FIGURE_NAMES, ...(hasTrials ? ofTrials : [])];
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
  if (!row.trials) return record;
  record.failure_chance = row.trials.failure_chance;
  record.retry_chance = row.trials.retry_chance;
  for (const name of FIGURE_NAMES) {
    record[`${name}_min`] = row.trials.ranges[name].min;
    record[`${name}_max`] = row.trials.ranges[name].max;
  }
  return record;
}
