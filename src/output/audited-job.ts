import { hasFailed, latestOf, recentOf, uncuredFailureOf } from '../analysis/audit/failures.js';
import type { LogGroup } from '../analysis/audit/job-ids.js';
import type { LoggedRun } from '../analysis/audit/logged-run.js';
import { failureOnsetOf, type Outlook } from '../analysis/audit/outlook.js';
import { type AuditedJob, type JobStatus, type RunPoint, runPointSchema } from '../analysis/audit/results.js';
import { isSoon } from '../analysis/forecast-dates.js';
import type { Doubt } from '../assess/doubt.js';
import { confidenceOf, doubtText } from '../assess/doubt.js';
import { OUTLOOK } from '../calibration/audit.js';
import { GOAL } from '../calibration/tune.js';
import { significant, sum } from '../kernel/statistics.js';
import { worseningOf } from '../model/metrics.js';
import { dateAfter, dateOf } from '../quantities/dates.js';
import { counted, formatCount } from '../quantities/format.js';
import { DAY_MS } from '../quantities/units.js';
import { type AuditAnswer, auditAnswer } from './audit-answer.js';
import { mayFailText } from './forecast-text.js';
import { lifetimeText } from './stream-text.js';
import { FAILURE_WORDS } from './verdict.js';

const MAX_TREND_RUNS = 90;
/** A damaged log may claim to end on a day that no date can hold. */
const MAX_RUN_DAYS = 10_000;
const OTHER_CAUSE = ', and its log shows no lack of executor or driver memory.';

/** A run with the path of its log. */
type NamedRun = LoggedRun & { file: string };

const causeOf = ({ failure }: Pick<RunPoint, 'failure'>): string =>
  failure ? `: ${FAILURE_WORDS[failure]} (${failure}).` : '.';

function failureText(latest: LoggedRun, { next }: Outlook): string | undefined {
  if (latest.outcome === 'failed')
    return latest.failure ? `Its latest run failed${causeOf(latest)}` : `Its latest run failed${OTHER_CAUSE}`;
  return next?.outcome === 'failed' ? `Its next run is predicted to fail${causeOf(next)}` : undefined;
}

function growthRisk({ forecast, headroom, lifetime }: Outlook): string | undefined {
  if (lifetime) return isSoon(lifetime.earliest_days) ? lifetimeText(lifetime) : undefined;
  if (forecast && isSoon(forecast.fails.earliest_days)) {
    const { days, date, earliest_days: earliest } = forecast.fails;
    const likely = date && days !== earliest ? ` The likeliest date is ${date}.` : '';
    return `As its tables grow, it ${mayFailText(forecast.fails)}.${likely}`;
  }
  // Without a trend, nothing says how soon the data will have grown.
  const isTight = !forecast && headroom && headroom.factor < GOAL.headroom && !headroom.isLowerBound;
  return isTight ? `It is predicted to fail with more than ${headroom.factor} times its data.` : undefined;
}

function uncuredText(failed: NamedRun): string {
  const which = failed.started ? `Its run of ${dateOf(failed.started)}` : 'An earlier run';
  const cause = failed.failure ? causeOf(failed) : OTHER_CAUSE;
  return `${which} ${failed.outcome === 'failed' ? 'failed' : 'lost attempts'}${cause} No later run shows that this is cured.`;
}

function riskText(runs: NamedRun[], uncured: NamedRun | undefined, outlook: Outlook): string | undefined {
  const { next, confidence } = outlook;
  const latest = latestOf(runs);
  if (latest.failure) return `Its latest run lost attempts${causeOf(latest)}`;
  if (uncured) return uncuredText(uncured);
  if (next?.failure) return `Its next run is predicted to lose attempts${causeOf(next)}`;
  if (outlook.hasMetLimit && runs.slice(-OUTLOOK.recentRuns).some(({ failure }) => failure))
    return 'Its latest run finished, but nothing shows that its earlier failures are cured.';
  return (
    growthRisk(outlook) ?? (confidence.certainty === 'low' ? 'It finishes, but may be close to a limit.' : undefined)
  );
}

/** Failures before the latest run are told, cured or not. */
function recentFailuresText(runs: NamedRun[]): string | undefined {
  const [recent, latest] = [recentOf(runs), latestOf(runs)];
  const failed = recent.filter(hasFailed);
  if (!failed.some((run) => run !== latest)) return undefined;
  const some = `${formatCount(failed.length)} of its last ${counted(recent.length, 'run')}`;
  return failed.every(({ failure }) => failure) ? `Memory ran out in ${some}.` : `There was a failure in ${some}.`;
}

/** What really happened outranks a model by which the job finishes. */
function doubtsFrom(uncured: NamedRun | undefined, { next }: Outlook): Doubt[] {
  if (!uncured || next?.outcome !== 'ok') return [];
  const text = `The model has the next run finish, but the run in ${uncured.file} had a failure that may come back.`;
  return [
    { kind: 'failed_recording', certainty: 'low', text, stages: [], settle_with: 'Give that log to `spillway run`.' },
  ];
}

/** Undefined where nothing is amiss. */
function troubleOf(runs: NamedRun[], uncured: NamedRun | undefined, outlook: Outlook): [JobStatus, string] | undefined {
  const [failure, risk] = [failureText(latestOf(runs), outlook), riskText(runs, uncured, outlook)];
  if (failure) return ['fails', failure];
  if (risk) return ['at_risk', risk];
  return outlook.tuning ? undefined : ['unknown', 'Spillway cannot tell what its next run will do.'];
}

/** No setting cures a failure that is not of memory, and a mere saving can wait until the job is safe. */
function answerOf(outlook: Outlook, latest: NamedRun, uncured: NamedRun | undefined, isFailing: boolean): AuditAnswer {
  const { tuning } = outlook;
  const hasOtherTrouble = latest.outcome === 'failed' && !latest.failure;
  const isWithheld = hasOtherTrouble || (uncured && tuning?.today_falls_short === null);
  return auditAnswer(isWithheld ? undefined : tuning, {
    isFailing,
    isOutgrown: isSoon(failureOnsetOf(outlook)?.earliest_days),
  });
}

/** A stream's log may go on for weeks after it began. */
function endDateOf({ started, duration_ms: ms }: NamedRun): string | null {
  return started && dateAfter(started, Math.min(ms / DAY_MS, MAX_RUN_DAYS));
}

/** What an audit says of one job: what its runs did, and what the model of some of them says of the next. */
export function auditedJob(
  { id, name, runs }: LogGroup<NamedRun>,
  { main, history }: { main: NamedRun; history: NamedRun[] },
  outlook: Outlook,
): AuditedJob {
  const { next, headroom, forecast } = outlook;
  const fails = failureOnsetOf(outlook);
  const [latest, uncured] = [latestOf(runs), uncuredFailureOf(runs)];
  const { outcome, failure } = next && worseningOf(next, latest) > 0 ? next : latest;
  const [status, lead] = troubleOf(runs, uncured, outlook) ?? [];
  const { certainty, unknowns } = confidenceOf([...doubtsFrom(uncured, outlook), ...outlook.confidence.unknowns]);
  const [cost, gbHours] = [sum(runs.map((run) => run.cost)), sum(runs.map((run) => run.memory_gb_hours))];
  const { text, savedShares, ...answer } = answerOf(outlook, latest, uncured, status === 'fails');
  return {
    name,
    id,
    status: status ?? (savedShares.cost > 0 ? 'saves' : 'fine'),
    verdict: [lead, recentFailuresText(runs), text].filter(Boolean).join(' '),
    runs: runs.length,
    last_run: latest.started,
    last_log: latest.file,
    application_id: latest.application_id,
    tables: main.tables,
    outcome,
    failure,
    failed_runs: runs.filter(hasFailed).length,
    failed_log: uncured?.file ?? null,
    certainty,
    answer_certainty: answer.certainty,
    doubt: certainty === 'high' ? null : doubtText(unknowns[0]),
    headroom: headroom?.factor ?? null,
    headroom_is_lower_bound: headroom?.isLowerBound ?? false,
    as_of: forecast?.from ?? endDateOf(outlook.lifetime ? main : runs[runs.length - 1]),
    fails_in_days: fails?.days ?? null,
    fails_earliest_in_days: fails?.earliest_days ?? null,
    fails_date: fails?.date ?? null,
    fails_earliest_date: fails?.earliest_date ?? null,
    answer_fails_earliest_in_days: answer.failsEarliestInDays,
    memory_gb_hours: significant(gbHours),
    saved_gb_hours: significant(savedShares.gbHours * gbHours),
    resource_cost: significant(cost),
    saved_resource_cost: significant(savedShares.cost * cost),
    conf: answer.conf,
    set: answer.set,
    changes: answer.changes,
    advice: answer.advice,
    log: main.file,
    history_logs: history.map(({ file }) => file),
    trend: runs.slice(-MAX_TREND_RUNS).map((run) => runPointSchema.parse({ ...run, log: run.file })),
  };
}
