import type { Assessment } from '../assess/assess.js';
import { extrapolationOf } from '../assess/extrapolation.js';
import type { NoRun, Runner } from '../assess/runner.js';
import { BOUND_WEIGHT, NEARBY_SCALE, NOISE_QUANTILE, SCATTER } from '../calibration/likely.js';
import { changedKeys } from '../conf/settings.js';
import type { RunResult } from '../engine/results.js';
import { largest } from '../kernel/statistics.js';
import type { Recorded } from '../model/recording.js';
import { layoutOf } from '../model/setup/platform.js';
import { UNKNOWNS } from '../model/unknowns/table.js';
import { modelOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';

export type RangedFigure = keyof typeof SCATTER;
export const RANGED_FIGURES = Object.keys(SCATTER) as RangedFigure[];

/** The range that real Spark's figure lies in, at least four times in five. */
export type Likely = Record<RangedFigure, { low: number; high: number }>;

/** A real run, and how far the simulated data and settings are from it. */
interface ReferenceRun {
  figures: Partial<Pick<Recorded, RangedFigure>>;
  /** The logarithm of the ratio between the two amounts of data. */
  dataDistance: number;
  hasOtherSettings: boolean;
}

function referenceRunsOf(scenario: Scenario, recorded: Recorded, growth: number): ReferenceRun[] {
  const { conf = {}, fit } = scenario;
  const hasOtherSettings = changedKeys(recorded.conf ?? conf, conf).length > 0;
  const others = (fit?.history?.runs ?? []).filter((run) => run.recorded.outcome === 'ok');
  return [
    // A run that failed has figures for only a part of the job.
    {
      figures: recorded.outcome === 'failed' ? {} : recorded,
      dataDistance: Math.abs(Math.log(growth)),
      hasOtherSettings,
    },
    ...others.map((run) => ({
      figures: run.recorded,
      dataDistance: Math.abs(Math.log(growth / run.data)),
      hasOtherSettings: hasOtherSettings || run.other_settings.length > 0,
    })),
  ];
}

/** The value, if the model is as far off as on the run that it was fitted to. */
function correctedByReplay({ fit }: Scenario, name: RangedFigure, value: number): number {
  const error = fit?.replay?.errors.find(({ figure, stage }) => figure === name && stage === undefined);
  const { floor } = SCATTER[name];
  return error ? ((value + floor) * (error.recorded + floor)) / (error.replayed + floor) - floor : value;
}

interface RunScatter {
  /** By how many times the real figure may lie above or below the simulated one. */
  factorOf(name: RangedFigure): number;
  /** The run has the data and the settings that were recorded. */
  isReplay: boolean;
}

function scatterOf(scenario: Scenario, recorded: Recorded, result: RunResult): RunScatter {
  const { growth, guessedShare } = extrapolationOf(modelOf(scenario), result);
  const references = referenceRunsOf(scenario, recorded, growth);
  const factorOf = (name: RangedFigure): number => {
    const { noise, settings, moved, data, short, failed, floor } = SCATTER[name];
    const scatterFrom = ({ figures, dataDistance, hasOtherSettings }: ReferenceRun): number => {
      const seen = figures[name];
      const distance = seen === undefined ? 0 : Math.abs(Math.log((result[name] + floor) / (seen + floor)));
      return Math.hypot(
        hasOtherSettings ? settings : 0,
        figures.duration_ms === undefined ? failed : moved * distance,
        data * Math.sqrt(dataDistance),
        dataDistance > 0 ? short * guessedShare : 0,
      );
    };
    const ownNoise = name === 'duration_ms' ? NOISE_QUANTILE * (scenario.fit?.history?.noise ?? 0) : 0;
    return Math.exp(Math.hypot(Math.max(noise, ownNoise), Math.min(...references.map(scatterFrom))));
  };
  return { factorOf, isReplay: references[0].dataDistance === 0 && !references[0].hasOtherSettings };
}

/** The top of a figure's range, before the runs at the unknowns' bounds widen it. */
function highOf(name: RangedFigure, scenario: Scenario, result: RunResult, factor: number): number {
  const high = Math.max(result[name] * factor, correctedByReplay(scenario, name, result[name]));
  const withWholeHeap = result.margins.find(({ limit }) => limit === 'container')?.with_whole_heap;
  if (name !== 'peak_container_bytes' || withWholeHeap === undefined) return high;
  // A JVM cannot touch more heap than it has, so beyond that only what lies beside the heap scatters.
  const { maxHeapBytes } = layoutOf(scenario);
  return Math.min(high, Math.max(result[name], maxHeapBytes + (withWholeHeap - maxHeapBytes) * factor));
}

/** Whether the likely range of an executor's resident memory passes its container. Advice has to keep it inside. */
export function mayOutgrowContainer(scenario: Scenario, result: RunResult): boolean {
  const container = result.margins.find(({ limit }) => limit === 'container');
  if (!scenario.recorded || !container) return false;
  const factor = scatterOf(scenario, scenario.recorded, result).factorOf('peak_container_bytes');
  return highOf('peak_container_bytes', scenario, result, factor) > container.allowed;
}

/** The ranges of a prediction from a log. */
export async function likelyOf(
  { scenario, run: result, probed }: Assessment,
  runner: Runner,
): Promise<Likely | undefined> {
  const { recorded, scale = 1 } = scenario;
  if (!recorded || result.failure === 'cannot_start') return undefined;
  const { factorOf, isReplay } = scatterOf(scenario, recorded, result);
  const nearbyScales = isReplay || result.outcome === 'failed' ? [] : [NEARBY_SCALE, 1 / NEARBY_SCALE];
  const near = await Promise.all(nearbyScales.map((factor) => runner.tryRun({ ...scenario, scale: scale * factor })));
  const endsAlike = (run: RunResult | NoRun): run is RunResult =>
    typeof run !== 'string' && run.outcome === result.outcome;
  const open = probed.flatMap((one) => {
    if (one.kind !== 'bound' || !endsAlike(one.result)) return [];
    return { run: one.result, weight: UNKNOWNS[one.alternative.unknowns[0].name].isEstimate ? 1 : BOUND_WEIGHT };
  });
  const rangeOf = (name: RangedFigure): Likely[RangedFigure] => {
    const [value, factor] = [result[name], factorOf(name)];
    const values = [
      ...(name === 'duration_ms' ? [] : near.filter(endsAlike).map((run) => run[name])),
      ...open.map(({ run, weight }) => weight * run[name] + (1 - weight) * value),
    ];
    return {
      low: Math.round(Math.max(0, Math.min(value / factor, correctedByReplay(scenario, name, value), ...values))),
      high: Math.round(largest([highOf(name, scenario, result, factor), ...values])),
    };
  };
  return Object.fromEntries(RANGED_FIGURES.map((name) => [name, rangeOf(name)])) as Likely;
}
