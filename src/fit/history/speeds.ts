import type { RunResult, StageSummary } from '../../engine/results.js';
import { clamp, isFarOff, sum, weightedMean } from '../../kernel/statistics.js';
import { applyFit } from '../../scenario/apply-fit.js';
import type { Fit } from '../../scenario/fit-schema.js';
import { grown } from '../../scenario/growth/grow.js';
import { warmCpuFactor } from '../../scenario/growth/speeds.js';
import type { Scenario } from '../../scenario/schema.js';
import { stageName } from '../../scenario/tree.js';
import { rounded } from '../search.js';
import type { MatchedRun } from './runs.js';

/** A run on less than this share of the data was mostly start-up, and says little of the model's rows or of further ones. */
const MIN_GROWTH = 0.4;
/** One run moves a speed by this factor at most. */
const MAX_CORRECTION = 4;
/** A run under other settings counts for less, since the model of those may be what is off. */
const OTHER_SETTINGS_WEIGHT = 0.25;
/** Standard deviations, as shares: of a stage's time between runs, and of the cost of further rows as one run gives it. */
const DEVIATION = { run: 0.12, guess: 0.4 };
/** A run that is this factor off the line through all of them was disturbed. */
const OUTLIER_FACTOR = 1.5;

/** By stage: how many times its input had grown, and the factor on its `cpu_factor` that gives that run's time. */
export type SpeedEvidence = Map<string, { growth: number; correction: number; weight: number }>;

/** More slots on the same machine are slower each, which says nothing of the job. */
export function isTimed({ recorded, otherSettings }: MatchedRun): boolean {
  return recorded.outcome === 'ok' && !otherSettings.includes('spark.executor.cores');
}

function correctionOf(simulated: StageSummary[], realMs: number): { correction: number; weight: number } {
  const runMs = sum(simulated.map((stage) => stage.task_run_ms));
  const rowMs = runMs - sum(simulated.map((stage) => stage.warm_up_ms + stage.spill_ms + stage.wait_ms));
  if (rowMs <= 0) return { correction: 1, weight: 0 };
  return { correction: clamp(1 + (realMs - runMs) / rowMs, 1 / MAX_CORRECTION, MAX_CORRECTION), weight: rowMs / runMs };
}

/** `result` is that of `scenario`, the model as that run. */
export function speedEvidence(scenario: Scenario, result: RunResult, run: MatchedRun): SpeedEvidence {
  const evidence: SpeedEvidence = new Map();
  if (!isTimed(run) || result.outcome !== 'ok') return evidence;
  const simulated = new Map(result.stages.map((stage) => [stage.stage, stage]));
  const isCut = new Set(result.stages.flatMap(({ stage }) => /^(.*) \(part \d+\)$/.exec(stage)?.[1] ?? []));
  const realMsOf = (name: string): number | undefined =>
    isCut.has(name) || simulated.get(name)?.outcome !== 'ok' ? undefined : run.stages.get(name)?.observed?.task_run_ms;
  // Stages that were planned otherwise have no counterparts, but together they did the same work.
  const others = result.stages.filter(({ stage }) => realMsOf(stage) === undefined);
  const othersMs = Number(run.recorded.task_run_ms) - sum(result.stages.map(({ stage }) => realMsOf(stage) ?? 0));
  const ofOthers = run.matched === 1 && othersMs > 0 ? correctionOf(others, othersMs) : undefined;
  for (const [position, stage] of grown(applyFit(scenario)).stages.entries()) {
    const name = stageName(stage, position);
    const realMs = realMsOf(name);
    const found = realMs === undefined ? ofOthers : correctionOf([simulated.get(name) as StageSummary], realMs);
    if (!found?.weight) continue;
    const weight = found.weight * (run.otherSettings.length > 0 ? OTHER_SETTINGS_WEIGHT : 1);
    evidence.set(name, { growth: stage.growth ?? 1, correction: found.correction, weight });
  }
  return evidence;
}

/** One run of a stage. Its `cost` is its `cpu_factor` times its growth, and `added` is that growth less 1. */
interface Point {
  added: number;
  cost: number;
  precision: number;
}

interface CostLine {
  /** The `cpu_factor` of the model's own rows, and that of further ones. */
  own: number;
  further: number;
  /** The runs say more about further rows than the guess did. */
  isShown: boolean;
}

/** Weighted least squares, which starts from a guess of the slope. */
function lineThrough(points: Point[], guess: number): CostLine {
  const mean = (field: 'added' | 'cost'): number =>
    weightedMean(points.map((point) => ({ value: point[field], weight: point.precision })));
  const [added, cost] = [mean('added'), mean('cost')];
  const spread = sum(points.map((point) => point.precision * (point.added - added) ** 2));
  const covariance = sum(points.map((point) => point.precision * (point.added - added) * (point.cost - cost)));
  const guessPrecision = (DEVIATION.guess * guess) ** -2;
  const further = Math.max(guess / MAX_CORRECTION, (covariance + guess * guessPrecision) / (spread + guessPrecision));
  return { own: cost - further * added, further, isShown: spread >= guessPrecision / 2 };
}

/** The fit's speeds, as all the runs together give them. */
export function pooledSpeeds(model: Scenario, evidence: SpeedEvidence[]): Fit['speeds'] {
  const stages = new Map(applyFit(model).stages.map((stage, position) => [stageName(stage, position), stage]));
  return model.fit?.speeds?.map((speeds) => {
    const stage = stages.get(speeds.stage);
    const seen = evidence.flatMap((one) => one.get(speeds.stage) ?? []).filter(({ growth }) => growth >= MIN_GROWTH);
    if (!stage?.cpu_factor || !speeds.cpu_factor || seen.length === 0) return speeds;
    const [own, warm] = [stage.cpu_factor, warmCpuFactor(stage)];
    const points = [{ growth: 1, correction: 1, weight: 1 }, ...seen].map(({ growth, correction, weight }): Point => {
      const expected = own + (growth - 1) * (growth > 1 ? warm : own);
      return { added: growth - 1, cost: correction * expected, precision: weight / (DEVIATION.run * expected) ** 2 };
    });
    const rough = lineThrough(points, warm);
    const usual = points.filter(
      ({ added, cost }) => !isFarOff(cost, rough.own + added * rough.further, OUTLIER_FACTOR, 0),
    );
    const line = 2 * usual.length > points.length ? lineThrough(usual, warm) : rough;
    return {
      ...speeds,
      cpu_factor: rounded(speeds.cpu_factor * clamp(line.own / own, 1 / MAX_CORRECTION, MAX_CORRECTION)),
      ...(line.isShown && { warm_cpu_factor: rounded(line.further) }),
    };
  });
}
