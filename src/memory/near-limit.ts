import type { Layout } from './layout.js';

/** Past this share of a limit, a run is close to it. */
export const NEAR_SHARE = 0.9;

/** Any busy JVM fills its heap in time, so in a container only the room beside the heap counts. */
export function isNearContainer(residentBytes: number, limitBytes: number, { maxHeapBytes }: Layout): boolean {
  return limitBytes - residentBytes < (1 - NEAR_SHARE) * (limitBytes - maxHeapBytes);
}
