/** What a sweep says of a job that fails in every row. */
import { causeText } from '../analysis/findings/cause-text.js';
import { variesSettings } from '../analysis/sweep/data-amount.js';
import type { SweepPlan } from '../analysis/sweep/plan.js';
import { presentResultFor } from '../analysis/sweep/present.js';
import type { RankedJob, SweepFailure } from '../analysis/sweep/ranked-jobs.js';
import type { FailureKind } from '../memory/failure.js';
import { capitalized, counted, formatCount } from '../quantities/format.js';
import { rowName } from './sweep-values.js';
import { FAILURE_WORDS } from './verdict.js';

export interface SweepDiagnosis {
  /** The number of one of the rows. */
  point: number;
  /** What is wrong with that row. */
  cause: string;
  nextStep: string;
}

const failureText = (kind: FailureKind): string => `${FAILURE_WORDS[kind]} (${kind})`;

/** `hasLead` is false where it has been said that the rows fail. */
export function failureVerdict({ counts }: SweepFailure, count: number, hasLead: boolean): string {
  const [[commonest]] = counts;
  if (count === 1) return `It fails${hasLead ? '' : ' there'}, because ${failureText(commonest)}.`;
  const lead = hasLead ? `None of the ${formatCount(count)} rows finishes. ` : '';
  if (counts.length === 1) return `${lead}In every row, ${failureText(commonest)}.`;
  return lead + counts.map(([kind, rows]) => `In ${counted(rows, 'row')}, ${failureText(kind)}.`).join(' ');
}

export function diagnosisOf(
  plan: SweepPlan,
  { failure, count, position, presentResults }: RankedJob,
): SweepDiagnosis | undefined {
  if (!failure) return undefined;
  const { row, finding, counts } = failure;
  const name = (count > 1 || row.values.length > 0) && rowName(plan, row);
  const what = finding ? causeText(finding) : `${capitalized(failureText(row.figures.failure ?? counts[0][0]))}.`;
  const isPresentBetter =
    variesSettings(plan.series[position]) && presentResultFor(plan, presentResults, row)?.figures.outcome === 'ok';
  const cures = `To see which changes cure this, give ${name ? "that row's values" : 'the job'} to \`spillway run\`.`;
  return {
    point: row.point,
    cause: name ? `This is what happens with ${name}. ${what}` : what,
    nextStep: isPresentBetter
      ? `The job finishes with its present settings, so try values closer to those. ${cures}`
      : `${cures} To search for settings with which it finishes, use \`spillway tune\`.`,
  };
}
