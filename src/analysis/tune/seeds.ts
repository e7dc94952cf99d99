import { trialsForChance } from '../../assess/trials.js';
import { SEEDS } from '../../calibration/certainty.js';
import { GOAL } from '../../calibration/tune.js';
import type { Margin, RunResult } from '../../engine/results.js';

/** What a run that finished shows of how much its seed matters. */
export interface Luck {
  margins: Margin[];
  /** It may race, or is close to a limit. */
  mayDiffer: boolean;
  /** After so many seeds it is asked whether the others could end otherwise. */
  firstSeeds: number;
}

export function luckOf(run: RunResult, isNearLimit: boolean): Luck {
  const mayDiffer = run.may_race || isNearLimit;
  return { margins: run.margins, mayDiffer, firstSeeds: mayDiffer ? trialsForChance(run) : SEEDS.min };
}

/**
 * Whether more seeds would only confirm these. That is so where no task holds enough to race. It is also so for a large job
 * whose peaks hardly move, as each of its runs has thousands of tasks that could have met. `freeHeapBytes` has to stay free.
 */
export function areSettled(runs: Luck[], freeHeapBytes: number): boolean {
  const isSteady = ({ limit, allowed }: Margin, position: number): boolean => {
    const peaks = runs.map(({ margins }) => margins[position].peak);
    const [least, most] = [Math.min(...peaks), Math.max(...peaks)];
    // A hash table doubles with one key too many, however alike the runs so far are.
    if (limit === 'execution' && most > 0) return false;
    return most + GOAL.roomPerSpread * (most - least) + (limit === 'heap' ? freeHeapBytes : 0) < allowed;
  };
  const [{ margins, firstSeeds }] = runs;
  return (
    runs.every((run) => run.margins.length === margins.length) &&
    margins.every(isSteady) &&
    (runs.every(({ mayDiffer }) => !mayDiffer) || (firstSeeds < SEEDS.max && runs[0].mayDiffer))
  );
}
