import type { Cause, ComparedRun, Diff, Place } from '../analysis/diff/results.js';
import { areWhole } from '../analysis/diff/results.js';
import { givenValues } from '../assess/doubt.js';
import { NEGLIGIBLE_SPILL_BYTES } from '../calibration/likely.js';
import { largest } from '../kernel/statistics.js';
import { stageTitle } from '../model/job/stage-title.js';
import { about, counted, formatBytes, formatDuration, formatShare, inWords } from '../quantities/format.js';
import {
  hasLessHeadroom,
  headroomOfRun,
  joinClause,
  keyClause,
  settingClause,
  shufflesClause,
  stageChangesThatMatter,
  tableClause,
} from './diff-words.js';
import { doubtLines } from './verdict.js';

const MAX_NAMED_SETTINGS = 2;

/** What changed, to follow "because". Undefined where nothing of that kind did. */
function clauseOf(diff: Diff, cause: Cause): string | undefined {
  const { settings, tables, joins, hot_keys: keys, stages } = diff;
  if (cause === 'settings') {
    if (settings.length > MAX_NAMED_SETTINGS) return `${counted(settings.length, 'setting')} changed`;
    return inWords(settings.map(settingClause)) || undefined;
  }
  if (cause === 'data') {
    const [key, table] = [keys.find(({ before }) => before !== null), tables.find(({ factor }) => factor !== null)];
    return (
      inWords([table && tableClause(table), key && keyClause(key)].filter((clause) => clause !== undefined)) ||
      undefined
    );
  }
  const [join, key] = [joins.find((one) => one.cause === 'plan'), keys.find(({ before }) => before === null)];
  const details = [join && joinClause(join), areWhole(diff) && shufflesClause(diff), key && keyClause(key)].filter(
    Boolean,
  );
  const hasShare = diff.causes.some((share) => share.cause === 'plan' && share.duration_ms !== 0);
  const hot = new Set(keys.filter(({ before }) => before !== null).map(({ stage }) => stage));
  const isReworked = stages.some(({ change, after }) => change !== 'same' && !hot.has(after?.stage ?? ''));
  if (cause !== 'plan' || !(hasShare || isReworked)) return undefined;
  if (details.length > 0) return `the plan changed (${inWords(details as string[])})`;
  const [{ change, before, after }] = stageChangesThatMatter(stages, 1);
  return `the plan changed${change === 'same' ? '' : ` in ${stageTitle((after ?? before) as Place)}`}`;
}

/** All that changed, the weightiest first. */
function allClauses(diff: Diff): string[] {
  return diff.causes.flatMap(({ cause }) => clauseOf(diff, cause) ?? []);
}

const becauseOf = (diff: Diff, cause: Cause): string => clauseOf(diff, cause) ?? 'its stages get other rows';

const thoughOf = (clause: string | undefined): string =>
  clause ? `though ${clause}` : 'and the logs show no change in its data, settings or plan';

const failureWords = ({ failure }: ComparedRun): string =>
  failure ? `with ${failure}` : 'for a reason other than memory';

function failureVerdict(diff: Diff): string {
  const { before, after, causes, is_predicted: isPredicted } = diff;
  const [{ cause }] = causes;
  const [clause] = allClauses(diff);
  if (before.outcome === after.outcome)
    return `Both runs ${isPredicted ? 'are predicted to fail' : 'fail'}, the later one ${failureWords(after)}, ${thoughOf(clause)}`;
  const [fails, finishes] = isPredicted
    ? ['is now predicted to fail', 'is now predicted to finish']
    : ['now fails', 'now finishes'];
  const ending =
    after.outcome === 'failed'
      ? `${fails} ${failureWords(after)}`
      : `${finishes} where it failed ${failureWords(before)}`;
  return `The job ${ending}, ${cause === 'unexplained' ? `which is unexplained, ${thoughOf(clause)}` : `because ${becauseOf(diff, cause)}`}`;
}

function timeVerdict(diff: Diff): string {
  const { before, after, causes, is_predicted: isPredicted } = diff;
  const time = (ms: number): string => (isPredicted ? about(formatDuration(ms)) : formatDuration(ms));
  const [was, now] = [before, after].map((run) => time(run.duration_ms));
  const takes = `The job ${isPredicted ? 'is predicted to take' : 'takes'} ${now} ${was === now ? 'as before' : `instead of ${was}`}`;
  const though = thoughOf(allClauses(diff)[0]);
  if (diff.is_within_noise) return `${takes}, which is within the noise, ${though}`;
  const sign = Math.sign(after.duration_ms - before.duration_ms);
  const [{ cause }] = causes.toSorted((a, b) => sign * (b.duration_ms - a.duration_ms));
  const ratio = after.duration_ms / Math.max(1, before.duration_ms);
  const change =
    ratio >= 1.95
      ? `${Number(ratio.toPrecision(2))} times as long`
      : `${formatShare(Math.abs(ratio - 1))} ${sign > 0 ? 'more' : 'less'}`;
  return `${takes}, which is ${change}, ${cause === 'unexplained' ? `mostly unexplained, ${though}` : `mainly because ${becauseOf(diff, cause)}`}`;
}

/** What got worse beside the time. A time within the noise must not pass for an all-clear. */
export function newRisks(diff: Diff): string[] {
  const { before, after } = diff;
  const spills = after.disk_spilled_bytes > 2 * before.disk_spilled_bytes + NEGLIGIBLE_SPILL_BYTES;
  return [
    after.outcome === 'retried' && before.outcome === 'ok' && 'it now loses attempts',
    spills && `it now spills ${formatBytes(after.disk_spilled_bytes)}`,
    hasLessHeadroom(diff) && `its headroom falls from ${headroomOfRun(before)} to ${headroomOfRun(after)}`,
  ].filter((risk) => risk !== false);
}

/** The comparison in one sentence. */
export function diffVerdict(diff: Diff): string {
  const partial = [diff.before, diff.after].find((run) => run.is_partial);
  if (partial && diff.after.outcome !== 'failed')
    return `The log ${partial.log} lacks a part of its run, so the two cannot be compared in time, spill or cost.`;
  if (!areWhole(diff)) return `${failureVerdict(diff)}.`;
  const risks = newRisks(diff);
  return `${timeVerdict(diff)}${risks.length > 0 ? `; ${inWords(risks)}` : ''}.`;
}

/** Where the data grew by less than the earlier run's headroom, and the job failed of that all the same. */
function overratedHeadroom({ before, after, causes, settings, tables, is_predicted: isPredicted }: Diff): string[] {
  const growth = largest(tables.map(({ factor }) => factor ?? 0));
  const hasFailedOfData =
    !isPredicted && after.failure !== null && before.outcome !== 'failed' && causes[0].cause === 'data';
  if (!hasFailedOfData || settings.length > 0 || growth <= 1 || growth >= (before.headroom ?? 0)) return [];
  return [
    `The earlier run's headroom of ${headroomOfRun(before)} proved too high. It assumes that all the data grows alike.`,
  ];
}

/** How far each run's model can be relied on. A doubt about the earlier run's headroom alone is left to the JSON. */
function certaintyNotes({ before, after, is_predicted: isPredicted }: Diff): string[] {
  const [earlier, later] = [before, after].map((run) => doubtLines(run, false)[0]);
  const doubtOf = ({ certainty }: ComparedRun, which: string, text: string): string =>
    certainty === 'none'
      ? `Do not rely on the model of ${which}. ${text}`
      : `Certainty is low for the ${isPredicted ? 'figures' : 'headroom'} of ${which}. ${text}`;
  if (later && earlier === later) return [doubtOf(after, 'both runs', later)];
  return [
    ...(earlier && (isPredicted || before.certainty === 'none') ? [doubtOf(before, 'the earlier run', earlier)] : []),
    ...(later ? [doubtOf(after, 'the later run', later)] : []),
  ];
}

export function diffDoubts(diff: Diff): string[] {
  const given = new Set([diff.before, diff.after].flatMap(givenValues).map(({ text }) => text));
  return [...overratedHeadroom(diff), ...certaintyNotes(diff), ...given];
}

/** What `diff --json` prints. */
export function withVerdict(diff: Diff): Diff & { verdict: string } {
  return { verdict: diffVerdict(diff), ...diff };
}
