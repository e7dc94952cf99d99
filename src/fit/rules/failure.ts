import { SKEWED_TASK_FACTOR } from '../../calibration/data.js';
import { CAUSES } from '../../calibration/fit.js';
import type { RunResult } from '../../engine/results.js';
import { largest } from '../../kernel/statistics.js';
import { roundFactor } from '../../model/growth/factor.js';
import { declaredName, stageName } from '../../model/job/stage.js';
import { kindsOf, type RecordedFailure, survivedKill } from '../../model/recording.js';
import { layoutOf } from '../../model/setup/platform.js';
import type { Cause } from '../../model/unknowns/descriptor.js';
import { UNKNOWNS, unknownsWith } from '../../model/unknowns/table.js';
import { identityOf, type Unknown } from '../../model/unknowns/unknown.js';
import { listedUnknowns, unknownsOf } from '../../model/unknowns/unknowns.js';
import type { Replay } from '../replay.js';
import { nearestThatHolds, rounded } from '../search.js';

/** A cause, and the unknown that stands for it. */
interface Suspect extends Cause {
  unknown: Unknown;
}

/**
 * A failure is evidence. Where the model does not meet it, each cause that can reproduce it becomes an unknown, from the
 * least value that does. Only the likeliest gets a `value`.
 */
export function fitFailure(replay: Replay): Replay | undefined {
  const { failure } = replay.recording;
  const isMissed = replay.has('missed failure');
  if (!failure) return undefined;
  // Where the log allows two kinds, each has causes of its own.
  const found = kindsOf(failure)
    .filter((kind) => isMissed || kind !== replay.result.failure)
    .map((kind) => ({ ...failure, kind }))
    .flatMap((one) => suspectsOf(replay, one).flatMap((suspect) => reproducing(replay, one, suspect) ?? []));
  if (found.length === 0) return undefined;
  const likeliest = isMissed ? (found.find(({ isLikely }) => isLikely) ?? found[0]) : undefined;
  // An alternative cause has no value, and so must not take the place of one that samples gave.
  const valued = new Set(
    listedUnknowns(replay.model).flatMap((unknown) => (unknown.value === undefined ? [] : identityOf(unknown))),
  );
  return replay.withUnknowns(
    found
      .filter((one) => one === likeliest || !valued.has(identityOf(one.unknown)))
      .map((one) => (one === likeliest ? one.unknown : { ...one.unknown, value: undefined })),
  );
}

/** What the descriptors offer as causes, the likeliest first. */
function suspectsOf({ model, result }: Replay, failure: RecordedFailure): Suspect[] {
  const { job, setup } = model;
  const names = job.stages.map(stageName);
  const failed = failure.stages.at(-1) ?? busiestStage(result, names);
  const sizes = result.stages.find(({ stage }) => stage === failed);
  const layout = layoutOf(setup);
  const open = unknownsOf(model).filter(({ stages }) => stages?.includes(failed));
  const stage = {
    kind: failure.kind,
    stage: job.stages[names.indexOf(failed)],
    origin: job.origin,
    setup,
    layout,
    limitBytes: layout.limitBytes ?? layout.containerBytes,
    isSkewed: sizes !== undefined && sizes.max_task_input_bytes > SKEWED_TASK_FACTOR * sizes.median_task_input_bytes,
    largestTaskRows: sizes?.input_bytes ? (sizes.input_rows * sizes.max_task_input_bytes) / sizes.input_bytes : 0,
  };
  return unknownsWith('explains')
    .flatMap(([name, explains]) => {
      const openMax = largest(open.flatMap((unknown) => (unknown.name === name && unknown.max) || []));
      return explains({ ...stage, openMax }).map((cause) => {
        const { input } = cause;
        const stages = input === undefined && failure.stages.length > 0 ? failure.stages : [failed];
        return { ...cause, unknown: { name, ...(!UNKNOWNS[name].isOfJob && { stages }), ...(input && { input }) } };
      });
    })
    .sort((a, b) => a.rank - b.rank);
}

/** For a recording that does not say where the failure was. */
function busiestStage({ stages }: RunResult, names: string[]): string {
  const busiest = stages.reduce((max, stage) => (stage.max_task_input_bytes > max.max_task_input_bytes ? stage : max));
  return declaredName(busiest.stage, new Set(names));
}

/** The suspect's unknown with the values that reproduce the failure. Undefined where none does. */
function reproducing(
  replay: Replay,
  failure: RecordedFailure,
  { unknown, range: [lowest, highest], maxFor, likelyUpTo = Infinity }: Suspect,
): { unknown: Unknown; isLikely: boolean } | undefined {
  const at = (value: number): Replay => replay.withUnknowns([{ ...unknown, value }]);
  const reproduces = (value: number): boolean => {
    const tried = at(value);
    return !tried.has('missed failure') && tried.result.failure === failure.kind;
  };
  if (!reproduces(highest)) return undefined;
  const min = nearestThatHolds(lowest, highest, reproduces);
  const max = rounded(maxFor?.(min) ?? CAUSES.maxFactor * min);
  const isLikely = min <= likelyUpTo;
  const explains = failure.kind;
  if (failure.endedJob) {
    // At the least value the failure hangs on chance, and slightly other data would seem to cure it.
    const alwaysFails = (value: number): boolean =>
      reproduces(value) && CAUSES.largerScales.every((scale) => scaled(at(value), scale).result.outcome === 'failed');
    const values = CAUSES.likeliestFactors.map((factor) => rounded(Math.min(max, factor * min)));
    return { unknown: { ...unknown, value: values.find(alwaysFails) ?? min, min, max, explains }, isLikely };
  }
  const endsJob = !survivedKill(failure) && at(min).result.outcome === 'failed';
  const value = endsJob ? rounded(CAUSES.survivedFactor * min) : min;
  // A killed executor never reached its peak, and the next may only have had fewer tasks at once.
  const most = survivedKill(failure) ? max : rounded(CAUSES.likeliestFactors[0] * min);
  return { unknown: { ...unknown, value, min: value, max: most, explains }, isLikely };
}

function scaled(replay: Replay, factor: number): Replay {
  const { job } = replay.model;
  return replay.withModel({ ...replay.model, job: { ...job, scale: roundFactor(factor * (job.scale ?? 1)) } });
}
