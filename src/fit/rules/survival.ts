import { SURVIVAL } from '../../calibration/fit.js';
import type { FailureReport, RunResult } from '../../engine/results.js';
import { UNKNOWNS, type UnknownName, unknownsWith } from '../../model/unknowns/table.js';
import { likeliestValue, type Unknown } from '../../model/unknowns/unknown.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import type { Replay } from '../replay.js';
import { repeatedly } from '../rule.js';
import { nearestThatHolds, rounded } from '../search.js';

/** That a real run got through is evidence too. This lowers the model's own figures where they make it fail. */
export const fitSurvival = repeatedly(SURVIVAL.maxCorrections, (replay) => {
  const found = replay.find('false failure');
  if (!found) return undefined;
  const { report, costAttempts } = found;
  const suspects = unknownsWith('lowerFor')
    .flatMap(([name, ranks]) => (report.kind in ranks ? { name, rank: ranks[report.kind] as number } : []))
    .sort((a, b) => a.rank - b.rank);
  for (const { name } of suspects) {
    const lowered = loweredUntilPassed(replay, report, costAttempts, name);
    if (lowered) return replay.withUnknowns([lowered]);
  }
  return undefined;
});

/** Undefined where no value of the unknown gets the model past this failure. */
function loweredUntilPassed(
  replay: Replay,
  report: FailureReport,
  mayRetry: boolean,
  name: UnknownName,
): Unknown | undefined {
  const { isOfJob, multiplies, showsInCollections } = UNKNOWNS[name];
  const own = isOfJob ? undefined : [report.stage ?? ''];
  // Objects are open only where the job's code runs, and a broadcast is one quantity for all the stages that use it.
  const isHere = ({ stages }: Unknown): boolean =>
    showsInCollections ? stages?.includes(report.stage ?? '') === true : String(stages) === String(own);
  const known = unknownsOf(replay.model).find((open) => open.name === name && isHere(open));
  const usual = likeliestValue(known ?? { name });
  if (showsInCollections && (!known || usual === 0)) return undefined;
  const stages = known?.stages ?? own;
  const lowest = SURVIVAL.minShare * usual;
  const runAt = (value: number): RunResult => replay.withUnknowns([{ name, stages, value }]).result;
  const hasPassed = ({ failure_report: next, outcome }: RunResult): boolean =>
    (mayRetry && outcome !== 'failed') ||
    next?.kind !== report.kind ||
    (stages !== undefined && next.stage !== report.stage);
  const least = runAt(lowest);
  if (!hasPassed(least)) return undefined;
  const container = least.margins.find(({ limit }) => limit === 'container');
  // Where it only multiplies the container's peak, one run stands for all its values.
  const passes = (value: number): boolean =>
    multiplies === 'container' && least.outcome === 'ok' && container
      ? (container.peak * value) / lowest <= container.allowed
      : hasPassed(runAt(value));
  // The figure may be any lower, but only the highest that survives is safe to go by.
  const value = rounded(SURVIVAL.room * nearestThatHolds(usual, lowest, passes));
  const min = showsInCollections && known?.min !== undefined ? { min: Math.min(known.min, value) } : {};
  return { name, ...(stages && { stages }), value, ...min };
}
