import { RACE } from '../calibration/certainty.js';
import { sum } from '../kernel/statistics.js';
import type { Layout } from '../memory/layout.js';
import { isNearContainer, NEAR_SHARE } from '../memory/near-limit.js';
import type { UnifiedPool } from '../memory/unified-pool.js';
import { heartbeatTimeoutMs } from '../model/setup/platform.js';
import type { Executor } from './executor.js';
import type { Journal } from './journal.js';
import type { Margin } from './results.js';
import type { RunCore } from './run-core.js';
import type { StageRun } from './stage-run.js';
import type { Together } from './worst-case.js';

const withLuck: Together = (hungriest) => RACE.held * sum(hungriest);

/** Notes whether another seed could bring a finished stage's tasks to a limit of this executor. */
export function noteRace({ stats, plan }: StageRun, executor: Executor, { journal, cluster, settings }: RunCore): void {
  if (journal.mayRaceInJvm) return;
  const { process, blocks } = executor;
  const { layout } = process;
  const roomIn = ({ totalBytes, storageUsedBytes }: UnifiedPool): number =>
    totalBytes > 0 ? totalBytes - storageUsedBytes : Infinity;
  const shareBytes = Math.min(roomIn(blocks.onHeap), roomIn(blocks.offHeap)) / Math.min(layout.taskSlots, plan.tasks);
  const more = stats.worstCase.growthOf(executor, withLuck);
  // A hash table doubles and cannot spill, so a few more keys in one task may take several times the memory.
  journal.mayRaceInJvm =
    stats.peakUnspillableBytes > 0 ||
    RACE.needed * stats.worstCase.neededBytes > NEAR_SHARE * shareBytes ||
    !stats.worstCase.fitsJvm(process, more, heartbeatTimeoutMs(settings));
  const residentBytes = process.resident.bytesWith(process, more, layout.maxHeapBytes);
  journal.worstResidentBytes = Math.max(journal.worstResidentBytes, residentBytes);
  cluster.trace.mayGrow(executor, more);
}

/** What a run has noted of its stages. */
export type Race = Pick<Journal, 'mayRaceInJvm' | 'worstResidentBytes'>;

/** The peaks of the run itself count too, but not its container's, as any busy JVM fills its heap in time. */
export function mayRace({ mayRaceInJvm, worstResidentBytes }: Race, margins: Margin[], layout: Layout): boolean {
  return (
    mayRaceInJvm ||
    (worstResidentBytes > 0 && isNearContainer(worstResidentBytes, layout.limitBytes ?? Infinity, layout)) ||
    margins.some(({ limit, used_share: share }) => limit !== 'container' && RACE.held * share >= NEAR_SHARE)
  );
}
