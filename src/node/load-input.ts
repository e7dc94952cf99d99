import { type FittedInput, fitInput } from '../analysis/fit-input.js';
import { cachedFits } from './cache/fits.js';
import { type ReadOptions, readInput, type StatedInput } from './read-input.js';

export interface Input extends FittedInput, Pick<StatedInput, 'isFromLog'> {}

/** The two steps before any simulation: read what the files state, and fit the model to what they measured. */
export async function loadInput(path: string, options: ReadOptions = {}): Promise<Input> {
  const stated = await readInput(path, options);
  return { ...fitInput(stated, cachedFits()), isFromLog: stated.isFromLog };
}
