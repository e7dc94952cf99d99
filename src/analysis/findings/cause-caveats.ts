import { stageTitles, type TitleOf } from '../../model/job/stage-title.js';
import { sourcesOf } from '../../model/job/tree.js';
import type { Model } from '../../model/model.js';
import { clauseOf, isAlternativeCause } from '../../model/unknowns/unknown.js';
import { likeliestCause, unknownsOf } from '../../model/unknowns/unknowns.js';
import { isImported } from '../../scenario/model-of.js';
import type { ExaminedStage, Subject } from './subject.js';

/** The caveats of a failure's finding, where its cause was inferred and not seen. */
export function causeCaveats({ scenario, model, result }: Subject, target: ExaminedStage | undefined): string[] {
  const { observed } = target?.stated ?? {};
  const showsSurvivors =
    target &&
    observed?.failure &&
    !isImported(scenario) &&
    sourcesOf(target.stated).some(({ skew }) => skew?.quantiles && (observed.tasks ?? Infinity) < (skew.tasks ?? 0));
  return [
    ...(showsSurvivors
      ? ["The Spark UI's quantiles leave out the task that died, so their largest is only a lower bound for it."]
      : []),
    ...otherKind(scenario, model),
    ...inferredCause(model, stageTitles(result)),
  ];
}

function otherKind({ recorded }: Subject['scenario'], model: Model): string[] {
  if (!recorded?.or_failure) return [];
  const isOpen = unknownsOf(model).some(({ explains }) => explains === recorded.or_failure);
  const lead = `The log's message fits both ${recorded.failure} and ${recorded.or_failure}`;
  return [
    isOpen
      ? `${lead}, so each remedy is tried for both. Add an executor's log with --error-log to settle it.`
      : `${lead}, but no cause of the second kind agrees with the rest of the log.`,
  ];
}

function inferredCause(model: Model, titleOf: TitleOf): string[] {
  const cause = likeliestCause(model);
  if (!cause) return [];
  if (cause.value === undefined)
    return ['The cause is inferred, as the least memory that reproduces the failure. It may be larger.'];
  const alternatives = unknownsOf(model)
    .filter(isAlternativeCause)
    .map((alternative) => clauseOf(alternative, alternative.min as number, titleOf));
  const others =
    alternatives.length > 0 ? ` Or else ${alternatives.join(', or ')}. Each remedy is tried for all of these.` : '';
  return [
    `The cause is inferred from the failure: most likely ${clauseOf(cause, cause.value, titleOf)}, or more.${others}`,
  ];
}
