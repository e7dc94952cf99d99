import type { Assessment } from '../../assess/assess.js';
import { seenFailureOf } from '../../assess/cure.js';
import type { Reason } from '../../assess/reason.js';
import { worseningOf } from '../../model/metrics.js';
import { about, formatBytes } from '../../quantities/format.js';
import { chanceClause, marginShareText } from './limit-text.js';
import { conditionText } from './probe-text.js';

/** A reason as a short clause about a change, or undefined where it does not speak against that change. */
function riskOf(reason: Reason, { run }: Assessment): string | undefined {
  switch (reason.kind) {
    case 'other_outcome': {
      const { probed } = reason;
      if (worseningOf(probed.result, run) < 0) return undefined;
      return `${probed.result.outcome === 'failed' ? 'fails' : 'loses attempts'} if ${conditionText(probed)}`;
    }
    case 'near_limit':
      return marginShareText(reason.margin);
    case 'race':
      return chanceClause(reason.chance);
    case 'retries':
      return 'may fail where it now loses attempts';
    case 'python_limit':
      return `${reason.probed ? 'may need' : 'needs'} ${about(formatBytes(reason.run.peak_container_bytes))} of its machine`;
    case 'presumed_failure':
      return 'helps only if a full heap was the cause';
    case 'unknown_heap':
      return "rests on a guess at the platform's heap";
    case 'unexplained_run':
    case 'past_run': {
      const { log, recorded } = reason.past;
      if (reason.kind === 'past_run' && worseningOf(recorded, run) < 0) return undefined;
      return `may meet ${recorded.failure}, as the run in ${log} did`;
    }
    // A change is judged by the work that the log shows, and by its outcome.
    case 'unreached_work':
    case 'given_value':
    case 'short_recording':
    case 'other_figures':
      return undefined;
    default:
      return 'not to be relied on, like the result itself';
  }
}

/** Whether all that fails is a stage that never ran, and only if it is not as it was estimated. */
function isOfUnreachedWork(reason: Reason, { scenario }: Assessment): boolean {
  if (reason.kind !== 'other_outcome' || reason.probed.kind !== 'bound') return false;
  const { alternative, result } = reason.probed;
  return alternative.unknowns.every(({ stages }) => stages) && seenFailureOf(scenario)?.isPassedBy(result) === true;
}

/** The ways in which a change may not work, each as a clause, from the assessment of the changed job. */
export function risksIn(assessment: Assessment): string[] {
  return risksOf(
    assessment.reasons.filter((reason) => !isOfUnreachedWork(reason, assessment)),
    assessment,
  );
}

/** What may go wrong after the recorded failure is cured, in the work that it kept from starting. */
export function laterRisksIn(assessment: Assessment): string[] {
  return assessment.reasons.flatMap(
    (reason) => (isOfUnreachedWork(reason, assessment) && riskOf(reason, assessment)) || [],
  );
}

export function risksOf(reasons: Reason[], assessment: Assessment): string[] {
  const risks = reasons.flatMap((reason) => riskOf(reason, assessment) ?? []);
  return [...new Set([...risks, ...(assessment.isWhole ? [] : ['not simulated for every unknown'])])];
}
