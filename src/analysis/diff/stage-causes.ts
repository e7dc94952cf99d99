import { DIFF } from '../../calibration/diff.js';
import { NEGLIGIBLE_SPILL_BYTES } from '../../calibration/likely.js';
import { asRun, matchRun } from '../../fit/history/runs.js';
import { isFarOff, sum } from '../../kernel/statistics.js';
import { applyParameters } from '../../model/apply-parameters.js';
import { grown } from '../../model/growth/grow.js';
import { isShuffle } from '../../model/job/source.js';
import type { Stage } from '../../model/job/stage.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import { layoutOf } from '../../model/setup/platform.js';
import { gcShareOf } from '../expectations.js';
import type { Changes } from './changes.js';
import type { Cause } from './results.js';
import type { Sides } from './side.js';
import { isReworked, type StagePair } from './stage-pairs.js';
import { hasOtherFiles } from './tables.js';

/** For each run, by a logged stage's name: what is behind any difference there that the simulated steps do not give. */
export type StageCauses = [Map<string, Cause>, Map<string, Cause>];

function shuffledBytesOf(stage: Stage): number {
  return sum(
    sourcesOf(stage)
      .filter(isShuffle)
      .map(({ rows = 0, row_size: rowBytes = 0 }) => rows * rowBytes),
  );
}

/**
 * Whether the slower of the two was also shorter of memory: it spilled more, lost more attempts or cached blocks, or
 * collected more garbage.
 */
function showsPressure(first: Observed, second: Observed): boolean {
  const [fast, slow] = Number(first.duration_ms) < Number(second.duration_ms) ? [first, second] : [second, first];
  const [fastGc, slowGc] = [fast, slow].map((observed) => gcShareOf({ task_gc_ms: 0, task_run_ms: 0, ...observed }));
  return (
    (slow.memory_spilled_bytes ?? 0) > DIFF.volumeFactor * (fast.memory_spilled_bytes ?? 0) + NEGLIGIBLE_SPILL_BYTES ||
    (slow.failed_tasks ?? 0) > (fast.failed_tasks ?? 0) ||
    (slow.recomputed_tasks ?? 0) > (fast.recomputed_tasks ?? 0) ||
    slowGc > fastGc + DIFF.gcShare
  );
}

/**
 * A cause gets what the simulation misses in a stage only where the logs show it at work there. Speed alone shows
 * nothing.
 */
export function stageCausesOf(sides: Sides, changes: Changes): StageCauses {
  const [earlier, later] = sides.map(({ log }) => log);
  const { hasOtherData, hasSimulatedSettings, replannedBy, keys } = changes;
  // The earlier run's stages as they would be on the later run's tables.
  const expected = grown(applyParameters(asRun(earlier, matchRun(earlier, later)))).stages;
  const withOtherFiles = new Set(changes.tables.filter(hasOtherFiles).map(({ stage }) => stage));
  // Tasks that share an executor with more others get less of its processors, caches and disk.
  const slots = [earlier, later].map(({ setup }) => layoutOf(setup).taskSlots);
  const isMoreCrowded = (was: Observed, now: Observed): boolean =>
    (now.tasks ?? 0) > Math.min(...slots) &&
    (slots[1] - slots[0]) * ((now.task_run_ms ?? 0) - (was.task_run_ms ?? 0)) > 0;
  const replanned = new Set<string>();
  const causeOf = (pair: StagePair): Cause => {
    const { before, after } = pair;
    const followsReplanned = after?.inputs.some((input) => replanned.has(input));
    if (after && (followsReplanned || isReworked(pair))) replanned.add(after.name);
    if (!before || !after || isReworked(pair)) return replannedBy;
    if (before.writesShuffle !== after.writesShuffle && changes.joins.length > 0) return replannedBy;
    const [was = {}, now = {}] = [earlier.recording.stages.get(before.name), later.recording.stages.get(after.name)];
    const [expectedBytes, bytes] = [expected[before.position], after.stage].map(shuffledBytesOf);
    const hasOtherRows = isFarOff(expectedBytes, bytes, DIFF.volumeFactor, DIFF.negligibleBytes);
    const hasOtherTasks = isFarOff(was.tasks ?? 0, now.tasks ?? 0, DIFF.volumeFactor, 0);
    if (followsReplanned && (hasOtherRows || hasOtherTasks || keys.has(pair))) return replannedBy;
    if (keys.has(pair) || withOtherFiles.has(after.name)) return 'data';
    // Other rows from the same tables under the same settings come from another filter, or from other columns.
    if (hasOtherRows) return hasOtherData ? 'data' : hasSimulatedSettings ? 'settings' : 'plan';
    if (hasOtherData === hasSimulatedSettings) return 'unexplained';
    if (hasOtherData) return showsPressure(was, now) ? 'data' : 'unexplained';
    return hasOtherTasks || isMoreCrowded(was, now) || showsPressure(was, now) ? 'settings' : 'unexplained';
  };
  const causes: StageCauses = [new Map(), new Map()];
  for (const pair of changes.pairs) {
    const cause = causeOf(pair);
    if (pair.before) causes[0].set(pair.before.name, cause);
    if (pair.after) causes[1].set(pair.after.name, cause);
  }
  return causes;
}
