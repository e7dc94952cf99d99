import { CAUSES } from '../../calibration/fit.js';
import { inputNames } from '../../model/job/input-names.js';
import { stageName } from '../../model/job/stage.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { Model } from '../../model/model.js';
import { kindsOf, type Recording } from '../../model/recording.js';
import { haveSameValues, identityOf, type Unknown } from '../../model/unknowns/unknown.js';
import { listedUnknowns, withUnknown } from '../../model/unknowns/unknowns.js';
import { Replay } from '../replay.js';
import { applied, inSequence } from '../rule.js';
import { fitFailure } from '../rules/failure.js';
import { fitHeldObjects } from '../rules/held-objects.js';
import { fitEstimatedRows } from '../rules/row-sizes.js';
import { fitSamples } from '../rules/samples.js';
import { fitSurvival } from '../rules/survival.js';
import { rounded } from '../search.js';
import { bearsOnEnding, type MatchedRun, replayOf, withUnknownsFrom } from './runs.js';

/** It meets the recorded failure, or none where there was none. */
function endsAsRecorded(replay: Replay): boolean {
  const { failure } = replay.recording;
  if (!failure) return !replay.has('false failure');
  // On another run's data and settings, the model may well meet it a stage sooner.
  const { failure: kind, outcome } = replay.result;
  return kind !== null && kindsOf(failure).includes(kind) && (outcome === 'failed' || !failure.endedJob);
}

/** It ran out of memory, and the model of it does not. */
export function isUnexplained(model: Model, run: MatchedRun): boolean {
  return Boolean(run.recording.totals.failure) && bearsOnEnding(run) && !endsAsRecorded(replayOf(model, run));
}

export interface FittedValues {
  model: Model;
  /** The runs that gave an unknown a value. */
  sources: Set<MatchedRun>;
}

/**
 * Applies the rules to each other run in turn, and keeps the values that they give to unknowns. No value is kept that
 * turns the outcome of another run wrong. `own` is the recording that the model was made of.
 */
export function fitValues(given: Model, own: Recording, runs: MatchedRun[]): FittedValues {
  const alike = runs.filter(bearsOnEnding);
  const replaysOf = (model: Model): Replay[] => [new Replay(model, own), ...alike.map((run) => replayOf(model, run))];
  let [model, replays] = [given, replaysOf(given)];
  const sources = new Set<MatchedRun>();
  const adoptFirst = (run: MatchedRun, candidates: Model[]): void => {
    for (const candidate of candidates) {
      if (haveSameValues(listedUnknowns(candidate), listedUnknowns(model))) continue;
      const tried = replaysOf(candidate);
      if (tried.some((replay, index) => !endsAsRecorded(replay) && endsAsRecorded(replays[index]))) continue;
      [model, replays] = [candidate, tried];
      sources.add(run);
      return;
    }
  };
  const hasFailure = (run: MatchedRun): boolean => Boolean(run.recording.totals.failure);
  for (const run of runs.filter((run) => !hasFailure(run))) adoptFirst(run, [withMeasured(model, own, run)]);
  // Failures come first, so that a run that survived cannot rule out the cause of one.
  for (const run of alike.toSorted((a, b) => Number(hasFailure(b)) - Number(hasFailure(a)))) {
    const replay = replays[1 + alike.indexOf(run)];
    if (!endsAsRecorded(replay)) adoptFirst(run, modelsEndingAs(model, replay));
  }
  return { model, sources };
}

/** With what the run measured and the model's own log did not. */
function withMeasured(model: Model, own: Recording, run: MatchedRun): Model {
  const hasSamples = [...own.stages.values()].some((observed) => observed.peak_jvm_bytes);
  const rules = inSequence(fitEstimatedRows, fitHeldObjects, ...(hasSamples ? [] : [fitSamples]));
  return withUnknownsFrom(model, applied(rules, replayOf(withHotKeysOf(model, run), run)));
}

/** Merged partitions hide a hot key that a run with other partitions shows. */
function withHotKeysOf(model: Model, run: MatchedRun): Model {
  const hidden = listedUnknowns(model).filter(({ name, value }) => name === 'hot_key_share' && value === undefined);
  const seen = model.job.stages.flatMap((stage, position) => {
    const name = stageName(stage, position);
    const same = run.stages.get(name);
    if (!same || same.observed?.failure) return [];
    const [nameOf, others] = [inputNames(stage), sourcesOf(same)];
    return sourcesOf(stage).flatMap((source, index) => {
      const share = others[index].skew?.hot_keys?.[0];
      const open = hidden.find(({ stages, input }) => stages?.includes(name) && input === nameOf(source));
      return open && share ? { ...open, value: share, max: share } : [];
    });
  });
  return seen.reduce(withUnknown, model);
}

/** A failed stage shows no keys, but one that finished in the model's own log shows a hot key or bounds it. */
function isRuledOutByKeys(cause: Unknown, model: Model): boolean {
  const finished = model.job.stages.some(
    (stage, position) => cause.stages?.includes(stageName(stage, position)) && !stage.observed?.failure,
  );
  if (cause.name !== 'hot_key_share' || !finished) return false;
  const open = listedUnknowns(model).find((unknown) => identityOf(unknown) === identityOf(cause));
  return Number(cause.min) > (open?.max ?? 0);
}

/** Models that end as the replay's run did, the likeliest first: one for each cause of its failure, or one that survives. */
function modelsEndingAs(model: Model, replay: Replay): Model[] {
  if (!replay.recording.failure) return [withUnknownsFrom(model, applied(fitSurvival, replay))];
  const known = new Set(listedUnknowns(model).map((unknown) => JSON.stringify(unknown)));
  const causes = listedUnknowns(applied(fitFailure, replay).model).filter(
    (unknown) => unknown.explains && !known.has(JSON.stringify(unknown)) && !isRuledOutByKeys(unknown, model),
  );
  const withAllOpen = causes.map((cause) => ({ ...cause, value: undefined })).reduce(withUnknown, model);
  const values = [
    ...causes.filter(({ value }) => value !== undefined),
    ...[CAUSES.likeliestFactors[0], 1].flatMap((factor) =>
      causes.map((cause) => ({
        ...cause,
        value: Math.min(cause.max ?? Infinity, rounded(factor * Number(cause.min))),
      })),
    ),
  ];
  return values.map((cause) => withUnknown(withAllOpen, cause));
}
