import { GOAL } from '../../calibration/tune.js';
import type { Margin } from '../../engine/results.js';

export interface SeededRun {
  margins: Margin[];
  /** A verdict on this run would need no second seed. */
  isCalm: boolean;
}

/** Whether more seeds would only confirm these runs of one choice. `freeHeapBytes` of the heap have to stay free. */
export function areSettled(runs: SeededRun[], freeHeapBytes: number): boolean {
  const hasRoom = ({ limit, allowed }: Margin): boolean => {
    const peaks = runs.flatMap(({ margins }) => margins.find((other) => other.limit === limit)?.peak ?? []);
    const [least, most] = [Math.min(...peaks), Math.max(...peaks)];
    return most + GOAL.roomPerSpread * (most - least) + (limit === 'heap' ? freeHeapBytes : 0) < allowed;
  };
  return runs.every(({ isCalm }) => isCalm) && runs[0].margins.every(hasRoom);
}
