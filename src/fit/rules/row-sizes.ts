import type { Tolerance } from '../../calibration/fit.js';
import { ROW_SIZES } from '../../calibration/fit.js';
import { Bisection } from '../../kernel/bisection.js';
import { isFarOff } from '../../kernel/statistics.js';
import type { Job } from '../../model/job/job.js';
import { stageName } from '../../model/job/stage.js';
import { hasTrait, isRddStage, sourcesOf } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import type { Bounds } from '../../model/unknowns/descriptor.js';
import { ROW_SIZE_FACTOR } from '../../model/unknowns/kinds/rows.js';
import type { Unknown } from '../../model/unknowns/unknown.js';
import { unknownsOf } from '../../model/unknowns/unknowns.js';
import type { Replay } from '../replay.js';
import { nearestThatHolds, rounded, roundedMidpoint } from '../search.js';

/** Where a file gives only compressed sizes, a stage's spill or peak settles how large its rows are in memory. */
export function fitExpansion(given: Replay): Replay | undefined {
  const { model, recording } = given;
  if (recording.totals) return undefined;
  let replay: Replay | undefined;
  for (const { name, stages = [], value } of unknownsOf(model)) {
    const observed = recording.stages.get(stages[0]);
    const figure = observed?.memory_spilled_bytes ? 'memory_spilled_bytes' : 'peak_task_execution_bytes';
    const seen = observed?.[figure];
    if (name !== 'expansion' || value !== undefined || !seen) continue;
    const at = (expansion: number): Replay => (replay ?? given).withUnknowns([{ name, stages, value: expansion }]);
    const reaches = (expansion: number): boolean => {
      const simulated = at(expansion).result.stages.find(({ stage }) => stage === stages[0]);
      return simulated?.outcome !== 'ok' || simulated[figure] >= seen;
    };
    replay = at(nearestThatHolds(ROW_SIZES.expansion.min, ROW_SIZES.expansion.max, reaches));
  }
  return replay;
}

/** Corrects the estimated size of rows in the stages of a log that held far more or less than it explains. */
export function fitEstimatedRows(replay: Replay): Replay | undefined {
  const unknownAt = (stage: string, value: number): Unknown => ({
    name: 'row_size_factor',
    stages: [stage],
    value,
    ...ROW_SIZE_FACTOR,
  });
  return fitHeldBytes(
    replay,
    stagesWithEstimatedRows(replay.model.job),
    unknownAt,
    ROW_SIZE_FACTOR,
    ROW_SIZES.tolerance,
  );
}

/** A key that is spilled and comes up again counts twice, so the spill of an RDD's collections gives their size only roughly. */
export function fitObjectSizes(replay: Replay): Replay | undefined {
  const { model, recording } = replay;
  const names = model.job.stages.flatMap((stage, position) => {
    const name = stageName(stage, position);
    const { memory_spilled_bytes: spilledBytes, failure } = recording.stages.get(name) ?? {};
    const hasOnlyObjects = isRddStage(stage) && !hasTrait(stage, 'endsSql') && !hasTrait(stage, 'python');
    return recording.totals && spilledBytes && !failure && hasOnlyObjects ? name : [];
  });
  const unknownAt = (stage: string, value: number): Unknown => ({ name: 'object_size_factor', stages: [stage], value });
  return fitHeldBytes(replay, names, unknownAt, ROW_SIZES.objectFactor, ROW_SIZES.objectTolerance);
}

/** Looks, in each of the stages that is far off, for the largest factor with which it holds no more than it did. */
function fitHeldBytes(
  replay: Replay,
  names: string[],
  unknownAt: (stage: string, factor: number) => Unknown,
  { min, max }: Required<Bounds>,
  { factor, negligible }: Tolerance,
): Replay | undefined {
  if (names.length === 0) return undefined;
  const seenIn = (name: string): number => heldBytes(replay.recording.stages.get(name));
  const heldWith = (factors: Unknown[]): ((name: string) => number) => {
    const stages = new Map(replay.withUnknowns(factors).result.stages.map((own) => [own.stage, own]));
    return (name) => (stages.get(name)?.outcome === 'not_run' ? seenIn(name) : heldBytes(stages.get(name)));
  };
  const usualIn = heldWith([]);
  const searches = names
    .filter((name) => isFarOff(usualIn(name), seenIn(name), factor, negligible))
    .map((name) => {
      const [tooLarge, smallEnough] = usualIn(name) > seenIn(name) ? [1, min] : [max, 1];
      return { name, search: new Bisection(tooLarge, smallEnough, roundedMidpoint) };
    });
  if (searches.length === 0) return undefined;
  // All stages are searched at once, as none reads another's rows.
  for (let step = 0; step < ROW_SIZES.halvings; step++) {
    const heldIn = heldWith(searches.map(({ name, search }) => unknownAt(name, search.middle)));
    for (const { name, search } of searches) search.narrow(heldIn(name) <= seenIn(name));
  }
  return replay.withUnknowns(
    searches.map(({ name, search: { holding } }) =>
      unknownAt(name, seenIn(name) === 0 ? rounded(Math.max(min, ROW_SIZES.shareOfBound * holding)) : holding),
    ),
  );
}

function heldBytes(stage: Pick<Observed, 'memory_spilled_bytes' | 'peak_task_execution_bytes'> = {}): number {
  return (stage.memory_spilled_bytes ?? 0) + (stage.peak_task_execution_bytes ?? 0);
}

/** The stages that only scan files, in rows whose size no shuffle measured. */
function stagesWithEstimatedRows({ stages, unknowns = [] }: Job): string[] {
  const open = new Set(
    unknowns.flatMap(({ name, value, stages = [] }) =>
      name === 'row_size_factor' && value === undefined ? stages : [],
    ),
  );
  return stages.flatMap((stage, position) => {
    const name = stageName(stage, position);
    return open.has(name) && !stage.observed?.failure && sourcesOf(stage).every(({ files }) => files) ? name : [];
  });
}
