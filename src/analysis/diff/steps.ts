import type { Runner } from '../../assess/runner.js';
import type { RunResult } from '../../engine/results.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { withSetupOf } from './settings.js';
import type { Sides } from './side.js';
import type { StagePair } from './stage-pairs.js';
import { tableScaleLike } from './tables.js';

/** What a step takes from the later run. The `model` is all else that a log gives: its stages, keys and speeds. */
export type Factor = 'data' | 'settings' | 'model';

/** Which run each factor is taken from: 0 is the earlier one. */
export type Mix = Record<Factor, 0 | 1>;

export interface MixedRun extends Mix {
  /** Undefined where it is past a limit of the simulator. */
  run: RunResult | undefined;
}

export interface Step {
  factor: Factor;
  from: MixedRun;
  to: MixedRun;
}

const ORDERS: readonly Factor[][] = [
  ['data', 'settings', 'model'],
  ['settings', 'data', 'model'],
  ['data', 'model', 'settings'],
  ['settings', 'model', 'data'],
  ['model', 'data', 'settings'],
  ['model', 'settings', 'data'],
];

/** Simulates every mix of the two runs, and returns the steps from the earlier to the later in each order. */
export async function pathsBetween(
  sides: Sides,
  pairs: StagePair[],
  hasOtherSettings: boolean,
  runner: Runner,
): Promise<Step[][]> {
  const both = pairs.flatMap(({ before, after }) => (before && after ? [[before, after]] : []));
  const mixesOf = (model: 0 | 1): Promise<MixedRun>[] => {
    const other = model === 0 ? 1 : 0;
    const own = sides[model];
    const counterparts = new Map(both.map((pair) => [pair[model].name, pair[other].position]));
    const moved = hasOtherSettings ? withSetupOf(own.scenario, sides[other].scenario, counterparts) : own.scenario;
    const table_scale = tableScaleLike(own, sides[other]);
    const mixed = async (data: 0 | 1, settings: 0 | 1): Promise<MixedRun> => {
      const base: Scenario = settings === model ? own.scenario : moved;
      const run = await runner.tryRun(data === model ? base : { ...base, table_scale });
      return { model, data, settings, run: typeof run === 'string' ? undefined : run };
    };
    return [mixed(0, 0), mixed(0, 1), mixed(1, 0), mixed(1, 1)];
  };
  const mixes = await Promise.all([...mixesOf(0), ...mixesOf(1)]);
  const at = ({ model, data, settings }: Mix): MixedRun => mixes[4 * model + 2 * data + settings];
  return ORDERS.map((order) => {
    let to = mixes[0];
    return order.map((factor) => {
      const from = to;
      to = at({ ...from, [factor]: 1 });
      return { factor, from, to };
    });
  });
}

export function finishes({ run }: MixedRun): boolean {
  return run !== undefined && run.outcome !== 'failed';
}

/** A mix that fails has no time to compare, so the orders that lead through one are of no use. */
export function finishingPaths(paths: Step[][]): Step[][] {
  return paths.filter((steps) => steps.every(({ from, to }) => finishes(from) && finishes(to)));
}
