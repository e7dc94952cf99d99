import type { Assessment } from '../../assess/assess.js';
import { seenFailureOf } from '../../assess/cure.js';
import { isPossible } from '../../assess/probes.js';
import type { Reason } from '../../assess/reason.js';
import { CERTAINTY_LEFT } from '../../assess/reason.js';
import type { FailureKind } from '../../memory/failure.js';
import { stageTitles } from '../../model/job/stage-title.js';
import { risksOf } from './risk-text.js';

/** Whether a what-if cures the failure that ended the recorded run. The work after that failure does not count here. */
export interface Cure {
  failure: FailureKind;
  /** `sure`: it is gone for every cause and every seed that was tried. `likely`: only for the likeliest. */
  verdict: 'sure' | 'likely' | 'no';
  /** Why it is not sure, each as a clause. */
  risks: string[];
  text: string;
}

/** Undefined unless memory ended the recorded run, and the model of that can be relied on. */
export function cureIn(assessment: Assessment): Cure | undefined {
  const { scenario, run, probed, otherEndings, reasons } = assessment;
  const seen = seenFailureOf(scenario);
  if (!seen || reasons.some(({ kind }) => CERTAINTY_LEFT[kind] === 'none')) return undefined;
  const where = seen.stages.length > 0 ? ` in ${stageTitles(run)(seen.stages.slice(-1))}` : '';
  const lead = `The recorded ${seen.kind}${where}`;
  if (!seen.isPassedBy(run)) return { failure: seen.kind, verdict: 'no', risks: [], text: `${lead} is not cured.` };
  const isOfSeenWork = ({ kind }: Reason): boolean =>
    kind === 'race' ? !otherEndings.every(seen.isPassedBy) : kind !== 'other_outcome' && kind !== 'retries';
  const against: Reason[] = [
    ...probed.flatMap((one): Reason[] =>
      isPossible(one) && !seen.isPassedBy(one.result) ? [{ kind: 'other_outcome', probed: one }] : [],
    ),
    ...reasons.filter(isOfSeenWork),
  ];
  const risks = risksOf(against, assessment);
  const rest = reasons.some(({ kind }) => CERTAINTY_LEFT[kind] === 'low') ? ' The rest of the job is less sure.' : '';
  const text =
    risks.length === 0
      ? `${lead} is cured, for every cause that the log allows.${rest}`
      : `${lead} is probably cured. The risk: ${risks[0]}.`;
  return { failure: seen.kind, verdict: risks.length === 0 ? 'sure' : 'likely', risks, text };
}
