import { type FittedInput, fitInput } from '../analysis/fit-input.js';
import { Simulator } from '../engine/simulator.js';
import { cachedFits } from './cache/fits.js';
import { type ReadOptions, readInput, type StatedInput } from './read-input.js';

export interface Input extends FittedInput, Pick<StatedInput, 'isFromLog'> {}

/** The two steps before any simulation: read what the files state, and fit the model to what they measured. */
export function loadInput(path: string, options: ReadOptions = {}): Promise<Input> {
  return loadInputOn(new Simulator(), path, options);
}

/** The same on a simulator that will be asked about the job next. */
export async function loadInputOn(simulator: Simulator, path: string, options: ReadOptions): Promise<Input> {
  const stated = await readInput(path, options);
  return { ...fitInput(stated, { memo: cachedFits(), simulator }), isFromLog: stated.isFromLog };
}
