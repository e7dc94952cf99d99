import type { FitMemo } from '../../analysis/fit-input.js';
import type { Fit } from '../../model/fit-report.js';
import { type Cache, keyOf } from './cache.js';
import { openCache } from './open.js';

/** Keeps each fit under all that it was made from. The cache is opened only where there is something to fit. */
export function cachedFits(open: () => Cache | undefined = openCache): FitMemo {
  return (inputs: unknown[], compute: () => Fit): Fit => {
    const cache = open();
    if (!cache) return compute();
    const key = keyOf('fit', ...inputs);
    const known = cache.read<Fit>(key);
    if (known) return known;
    const fresh = compute();
    cache.write(key, fresh);
    return fresh;
  };
}
