import { hasFailed, latestOf, recentOf, uncuredFailureOf } from '../analysis/audit/failures.js';
import type { LogGroup } from '../analysis/audit/grouping.js';
import type { LoggedRun } from '../analysis/audit/logged-run.js';
import type { Outlook } from '../analysis/audit/outlook.js';
import { type AuditedJob, type JobStatus, type RunPoint, runPointSchema } from '../analysis/audit/results.js';
import { costOf } from '../analysis/cost.js';
import type { Tuning } from '../analysis/tune/tune.js';
import type { Doubt } from '../assess/doubt.js';
import { confidenceOf, doubtText } from '../assess/doubt.js';
import { OUTLOOK } from '../calibration/audit.js';
import { GOAL } from '../calibration/tune.js';
import { significant, sum } from '../kernel/statistics.js';
import { worseningOf } from '../model/metrics.js';
import { counted, formatCount } from '../quantities/format.js';
import { isSoon, mayFailText } from './forecast-text.js';
import { lifetimeText } from './stream-text.js';
import { jobChangeText, nextStepText, rangeText, tuneVerdict } from './tune-text.js';
import { FAILURE_WORDS } from './verdict.js';

const MAX_TREND_RUNS = 90;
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
  if (lifetime) return isSoon(lifetime) ? lifetimeText(lifetime) : undefined;
  if (forecast && isSoon(forecast.fails)) {
    const { days, date, earliest_days: earliest } = forecast.fails;
    const likely = date && days !== earliest ? ` The likeliest date is ${date}.` : '';
    return `As its tables grow, it ${mayFailText(forecast.fails)}.${likely}`;
  }
  // Without a trend, nothing says how soon the data will have grown.
  const isTight = !forecast && headroom && headroom.factor < GOAL.headroom && !headroom.isLowerBound;
  return isTight ? `It is predicted to fail with more than ${headroom.factor} times its data.` : undefined;
}

function uncuredText(failed: NamedRun): string {
  const which = failed.started ? `Its run of ${failed.started.slice(0, 10)}` : 'An earlier run';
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

/** The answer of `tune`, unless it only saves something. That can wait until a failure is cured. */
function answerOf({ tuning }: Outlook, latest: NamedRun, uncured: NamedRun | undefined): Tuning | undefined {
  const hasOtherTrouble = latest.outcome === 'failed' && !latest.failure;
  return hasOtherTrouble || (uncured && tuning?.today_falls_short === null) ? undefined : tuning;
}

/** Settings seldom cure a state that grows, so a stream's verdict names what does. */
function cureText(answer: Tuning | undefined): string | undefined {
  const [cure] = answer?.job_changes ?? [];
  return answer && cure && `This would help: ${jobChangeText(cure, answer)}`;
}

/** A job's certainty is that of its next run. The answer has its own. */
function answerDoubtText(answer: Tuning | undefined): string | undefined {
  if (!answer?.conf || answer.certainty === 'high') return undefined;
  return `For that, certainty is ${answer.certainty}. ${answer.unknowns[0].text}`;
}

/** The shares of its cost and of its GB-hours that the answer saves. A cure saves nothing. */
function savedSharesOf(answer: Tuning | undefined): [cost: number, gbHours: number] {
  if (!answer?.summary || answer.changes.length === 0 || answer.today.summary.outcome !== 'ok') return [0, 0];
  const saved = (after: number, before: number): number => Math.max(0, 1 - after / before) || 0;
  const { summary, today } = answer;
  const cost = saved(costOf(summary), costOf(today.summary));
  return [cost, cost > 0 ? saved(summary.memory_gb_hours, today.summary.memory_gb_hours) : 0];
}

function statusOf(runs: NamedRun[], uncured: NamedRun | undefined, outlook: Outlook): [JobStatus, string?] {
  const { tuning } = outlook;
  const [failure, risk] = [failureText(latestOf(runs), outlook), riskText(runs, uncured, outlook)];
  if (failure) return ['fails', failure];
  if (risk) return ['at_risk', risk];
  if (!tuning) return ['unknown', 'Spillway cannot tell what its next run will do.'];
  return [savedSharesOf(tuning)[0] > 0 ? 'saves' : 'fine'];
}

/** What an audit says of one job: what its runs did, and what the model of `log` says of the next. */
export function auditedJob({ name, runs }: LogGroup<NamedRun>, log: string, outlook: Outlook): AuditedJob {
  const { next, headroom, forecast, lifetime } = outlook;
  const fails = lifetime ?? forecast?.fails;
  const [latest, uncured] = [latestOf(runs), uncuredFailureOf(runs)];
  const { outcome, failure } = next && worseningOf(next, latest) > 0 ? next : latest;
  const [status, lead] = statusOf(runs, uncured, outlook);
  const { certainty, unknowns } = confidenceOf([...doubtsFrom(uncured, outlook), ...outlook.confidence.unknowns]);
  const [cost, gbHours] = [sum(runs.map((run) => run.cost)), sum(runs.map((run) => run.memory_gb_hours))];
  const answer = answerOf(outlook, latest, uncured);
  const [costShare, gbHoursShare] = savedSharesOf(answer);
  return {
    name,
    status,
    verdict: [
      lead,
      recentFailuresText(runs),
      answer && tuneVerdict(answer, status !== 'fails'),
      lifetime && cureText(answer),
      answerDoubtText(answer),
    ]
      .filter(Boolean)
      .join(' '),
    runs: runs.length,
    outcome,
    failure,
    failed_runs: runs.filter(hasFailed).length,
    failed_log: uncured?.file ?? null,
    certainty,
    answer_certainty: answer?.changes.length ? answer.certainty : null,
    doubt: certainty === 'high' ? null : doubtText(unknowns[0]),
    headroom: headroom?.factor ?? null,
    headroom_is_lower_bound: headroom?.isLowerBound ?? false,
    fails_in_days: fails?.days ?? null,
    fails_earliest_in_days: fails?.earliest_days ?? null,
    memory_gb_hours: significant(gbHours),
    saved_gb_hours: significant(gbHoursShare * gbHours),
    resource_cost: significant(cost),
    saved_resource_cost: significant(costShare * cost),
    conf: answer?.conf ?? {},
    set: answer?.set ?? {},
    changes: answer?.changes ?? [],
    advice: answer
      ? [
          rangeText(answer) ?? [],
          answer.job_changes.map((change) => jobChangeText(change, answer)),
          nextStepText(answer) ?? [],
        ].flat()
      : [],
    log,
    trend: runs.slice(-MAX_TREND_RUNS).map((run) => runPointSchema.parse(run)),
  };
}
