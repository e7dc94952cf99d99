import { NARROWING } from '../../calibration/fit.js';
import { Bisection } from '../../kernel/bisection.js';
import { sum } from '../../kernel/statistics.js';
import type { Model } from '../../model/model.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import { identityOf, isAlternativeCause, likeliestValue, type Unknown } from '../../model/unknowns/unknown.js';
import { unknownsOf, withUnknown, withUnknowns } from '../../model/unknowns/unknowns.js';
import { type Alternative, alternativesOf, underAlternative } from '../alternatives.js';
import { errorsOf } from '../compare.js';
import type { Replay } from '../replay.js';
import { rounded } from '../search.js';

/** Pulls in each bound until the model, at that bound, still does what the recording shows. */
export function narrowBounds(likeliest: Replay): Replay | undefined {
  // A model that ends otherwise than the real run says nothing about which values that run allows.
  if (likeliest.has('other ending')) return undefined;
  let { model } = likeliest;
  const { failure, stages: observed } = likeliest.recording;
  // A run says nothing of the stages that its failure kept from starting.
  const hasRun = ({ stages }: Unknown): boolean =>
    !failure?.endedJob || !stages || stages.some((name) => observed.has(name));
  // An alternative cause is first tried at its least, which may rule it out.
  const alternatives = alternativesOf(model, likeliest.result).toSorted((a, b) => b.bound.localeCompare(a.bound));
  for (const { bound, unknowns: open } of alternatives) {
    const present = new Map(unknownsOf(model).map((unknown) => [identityOf(unknown), unknown]));
    const { movesFigures = false, isEstimate } = UNKNOWNS[open[0].name];
    if (isEstimate && bound === 'min') continue;
    const allows = (tried: Model): boolean => isAllowed(likeliest.withModel(tried), likeliest, movesFigures);
    let unknowns = open.filter(hasRun).flatMap((unknown) => present.get(identityOf(unknown)) ?? []);
    for (let round = 0; unknowns.length > 0; round++) {
      const atBound = likeliest.withModel(underAlternative(model, { bound, unknowns }));
      if (isAllowed(atBound, likeliest, movesFigures)) break;
      const atFault = unknowns.filter(({ stages }) => stages?.includes(atBound.result.failure_report?.stage ?? ''));
      const narrowing = atFault.length > 0 && round < NARROWING.maxStagesApart ? atFault : unknowns;
      model = narrowed(model, { bound, unknowns: narrowing }, allows);
      unknowns = unknowns.filter((unknown) => !narrowing.includes(unknown));
    }
  }
  return model === likeliest.model ? undefined : likeliest.withModel(model);
}

/** Whether the recording allows `tried`, which may be a little worse than the likeliest model. */
function isAllowed(tried: Replay, likeliest: Replay, comparesSpill: boolean): boolean {
  const { failure, totals } = tried.recording;
  if (totals && !failure && tried.isKnownToBeKilled) return false;
  // A run that lost attempts could as well have failed.
  if (failure && !failure.endedJob && !tried.has('missed failure')) return true;
  if (tried.has('other ending', 'false failure')) return false;
  if (tried.result.outcome === 'failed')
    return tasksBeforeFailure(tried) >= NARROWING.minFinishedShare * tasksBeforeFailure(likeliest);
  if (!comparesSpill) return true;
  return spillError(tried) <= spillError(likeliest) + Math.log(NARROWING.spillTolerance.factor);
}

function spillError({ recording, result }: Replay): number {
  const { negligible } = NARROWING.spillTolerance;
  const spills = errorsOf(recording, result).filter(({ figure }) => figure === 'memory_spilled_bytes');
  return sum(
    spills.map(({ recorded, replayed }) => Math.abs(Math.log((recorded + negligible) / (replayed + negligible)))),
  );
}

/** The tasks that got through a failing stage fitted into memory. This counts those that do so in the model too. */
function tasksBeforeFailure({ recording: { failure, stages }, result }: Replay): number {
  const failing = result.stages.filter(({ stage }) => failure?.stages.includes(stage));
  return sum(failing.map(({ stage, tasks }) => Math.min(tasks, stages.get(stage)?.tasks ?? 0)));
}

function narrowed(model: Model, alternative: Alternative, allows: (tried: Model) => boolean): Model {
  const { unknowns, bound } = alternative;
  if (bound === 'min' && unknowns.some(isAlternativeCause)) {
    const ruledOut = new Set(unknowns.map(identityOf));
    return withUnknowns(
      model,
      unknownsOf(model).filter((unknown) => !ruledOut.has(identityOf(unknown))),
    );
  }
  const partWay = (unknown: Unknown, share: number): number => {
    const from = isAlternativeCause(unknown) ? (unknown.min as number) : likeliestValue(unknown);
    return rounded(from + share * ((unknown[bound] as number) - from));
  };
  const { halvings, maxHalvings, precision, room } = NARROWING;
  const allowedShare = new Bisection(1, 0).search(
    (share) => allows(underAlternative(model, alternative, (unknown) => partWay(unknown, share))),
    ({ steps, failing, holding }) => steps >= maxHalvings || (steps >= halvings && failing <= precision * holding),
  );
  const boundOf = (unknown: Unknown): number | undefined =>
    UNKNOWNS[unknown.name].isYesOrNo || (allowedShare === 0 && !isAlternativeCause(unknown))
      ? undefined
      : partWay(unknown, room * allowedShare);
  return unknowns.map((unknown) => ({ ...unknown, [bound]: boundOf(unknown) })).reduce(withUnknown, model);
}
