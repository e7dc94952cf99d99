import { isPassedByWholeHeap } from '../../assess/margins.js';
import type { Chance } from '../../assess/trials.js';
import type { LimitName, Margin } from '../../engine/results.js';
import { NEAR_SHARE } from '../../memory/near-limit.js';
import { formatBytes, formatDuration, formatShare } from '../../quantities/format.js';

export const LIMIT_WORDS: Readonly<Record<LimitName, string>> = {
  heap: 'heap',
  execution: "task's share",
  direct: 'direct buffers',
  container: 'container',
  heartbeat: 'heartbeat',
  driver_heap: "driver's heap",
  driver_container: "driver's container",
  result_size: 'result size',
};

/** Not all of a heap can hold live objects. */
export function marginText({ limit, unit, peak, allowed }: Margin): string {
  const format = unit === 'ms' ? formatDuration : formatBytes;
  return `${format(peak)} of ${format(allowed)}${limit === 'heap' || limit === 'driver_heap' ? ' usable' : ''}`;
}

/** The same for a limit that may be passed. Memory that is refused ends the task, which may have needed more still. */
export function marginUseText(margin: Margin): string {
  const isRefused = margin.used_share > 1 && ['heap', 'driver_heap', 'direct', 'execution'].includes(margin.limit);
  return `${isRefused ? 'needs at least ' : ''}${marginText(margin)}`;
}

/** "container at 97%". */
export function marginShareText(margin: Margin): string {
  const { limit, allowed, used_share: share, with_whole_heap: wholeBytes = 0 } = margin;
  return share < NEAR_SHARE && isPassedByWholeHeap(margin)
    ? `${LIMIT_WORDS[limit]} at ${formatShare(wholeBytes / allowed)} once its heap is full`
    : `${LIMIT_WORDS[limit]} at ${formatShare(share)}`;
}

/** What other seeds gave, as a clause that follows "the job". */
export function chanceClause({ trials, failure_chance: failed, retry_chance: retried }: Chance): string {
  const under = (share: number): string => `under ${Math.round(share * trials)} of ${trials} seeds`;
  if (failed > 0) return `fails ${under(failed)}`;
  return retried > 0 ? `loses attempts ${under(retried)}` : `fails under none of ${trials} seeds`;
}
