import { failureOnsetOf } from '../analysis/audit/outlook.js';
import type { AuditedJob } from '../analysis/audit/results.js';
import { costOf } from '../analysis/cost.js';
import { isSoon } from '../analysis/forecast-dates.js';
import type { Summary } from '../analysis/summary.js';
import type { Tuning } from '../analysis/tune/tune.js';
import type { Certainty } from '../assess/doubt.js';
import { FORECAST } from '../calibration/check.js';
import { about, counted, formatDuration, formatShare } from '../quantities/format.js';
import { howToLastText, mayFailAfterText, SOON_TEXT } from './forecast-text.js';
import { jobChangeText, nextStepText, rangeText, tuneVerdict } from './tune-text.js';

/** What an audit makes of the answer of `tune`. */
export interface AuditAnswer extends Pick<AuditedJob, 'conf' | 'set' | 'changes' | 'advice'> {
  /** For the job's verdict. */
  text: string;
  certainty: Certainty | null;
  failsEarliestInDays: number | null;
  savedShares: { cost: number; gbHours: number };
}

/** What the job's verdict has said already. */
interface Trouble {
  isFailing: boolean;
  /** Growth may soon fail it under today's settings. */
  isOutgrown: boolean;
}

const NO_ANSWER: AuditAnswer = {
  text: '',
  conf: {},
  set: {},
  changes: [],
  advice: [],
  certainty: null,
  failsEarliestInDays: null,
  savedShares: { cost: 0, gbHours: 0 },
};

const isOfStream = (tuning: Tuning): boolean => tuning.run_for_ms !== undefined;

/** The rest of a sentence that starts with the job, where growth may soon fail it. */
function soonFailureText({ lifetime, forecast }: Summary): string | undefined {
  if (lifetime && isSoon(lifetime.earliest_days))
    return `may run out of memory ${about(formatDuration(lifetime.earliest_after_ms ?? 0))} after its start`;
  return forecast && isSoon(forecast.fails.earliest_days) ? mayFailAfterText(forecast.fails) : undefined;
}

/** `tune` proves its changes on a multiple of the data, and growth may go beyond that. */
function lastingText(changed: Summary): string | undefined {
  const failure = soonFailureText(changed);
  if (failure)
    return `That is not safe for ${SOON_TEXT}: even then it ${failure}. ${howToLastText(changed.stream !== undefined)}`;
  const days = (changed.lifetime ?? changed.forecast)?.horizon_days;
  return days ? `No failure is then forecast within ${counted(Math.min(days, FORECAST.soonDays), 'day')}.` : undefined;
}

/** Changes that are made for growth are told by what they buy, and then by their price. */
function changesTexts(
  tuning: Tuning,
  changed: Summary | null,
  { isFailing, isOutgrown }: Trouble,
): (string | undefined)[] {
  if (!changed) return [tuneVerdict(tuning)];
  if (isFailing || !isOutgrown || changed.stream) return [tuneVerdict(tuning, !isFailing), lastingText(changed)];
  const share = costOf(changed) / costOf(tuning.today.summary) - 1;
  const price = `${formatShare(Math.abs(share))} ${share < 0 ? 'less' : 'more'}`;
  const lead = `Change ${counted(tuning.changes.length, 'setting')} to make room for the growth`;
  return [`${lead}, at an estimated ${price} cost.`, lastingText(changed)];
}

/** Where settings are no answer, as they seldom are to a stream's growing state, the verdict names what is. */
function otherCureText(tuning: Tuning): string | undefined {
  const [cure] = tuning.job_changes;
  return cure && (isOfStream(tuning) || !tuning.conf) ? `This would help: ${jobChangeText(cure, tuning)}` : undefined;
}

/** A job's certainty is that of its next run. The answer has its own. */
function answerDoubtText({ conf, certainty, unknowns }: Tuning): string | undefined {
  return conf && certainty !== 'high' ? `The certainty of this advice is ${certainty}. ${unknowns[0].text}` : undefined;
}

/** A cure saves nothing. */
function savedSharesOf(changed: Summary | null, { today: { summary: today } }: Tuning): AuditAnswer['savedShares'] {
  if (!changed || today.outcome !== 'ok') return NO_ANSWER.savedShares;
  const saved = (after: number, before: number): number => Math.max(0, 1 - after / before) || 0;
  const cost = saved(costOf(changed), costOf(today));
  return { cost, gbHours: cost > 0 ? saved(changed.memory_gb_hours, today.memory_gb_hours) : 0 };
}

export function auditAnswer(tuning: Tuning | undefined, trouble: Trouble): AuditAnswer {
  if (!tuning) return NO_ANSWER;
  const changed = tuning.changes.length > 0 ? tuning.summary : null;
  const soonFailure = changed && soonFailureText(changed);
  // Today's settings pass the test of `tune`, which knows nothing of the forecast. Its answer can then only save.
  if (tuning.today_falls_short === null) {
    if (trouble.isOutgrown && (!changed || soonFailure))
      return { ...NO_ANSWER, text: howToLastText(isOfStream(tuning)) };
    if (soonFailure) return { ...NO_ANSWER, text: `Keep today's settings: with cheaper ones, it ${soonFailure}.` };
  }
  return {
    text: [...changesTexts(tuning, changed, trouble), otherCureText(tuning), answerDoubtText(tuning)]
      .filter(Boolean)
      .join(' '),
    conf: tuning.conf ?? {},
    set: tuning.set,
    changes: tuning.changes,
    advice: [
      rangeText(tuning) ?? [],
      tuning.job_changes.map((change) => jobChangeText(change, tuning)),
      nextStepText(tuning) ?? [],
    ].flat(),
    certainty: changed && tuning.certainty,
    failsEarliestInDays: (changed && failureOnsetOf(changed)?.earliest_days) ?? null,
    savedShares: savedSharesOf(changed, tuning),
  };
}
