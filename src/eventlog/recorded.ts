import { MAX_LOST_TASK_SHARE } from '../calibration/import.js';
import { withoutBlanks } from '../kernel/objects.js';
import { largest } from '../kernel/statistics.js';
import { type FailureKind, isDriverKind } from '../memory/failure.js';
import type { Stage } from '../model/job/stage.js';
import { titlesAmong } from '../model/job/stage-label.js';
import type { Recorded } from '../model/recording.js';
import type { Application, LoggedFailure, LoggedJob, LoggedStage } from './record/application.js';
import { finishMs, launchMs, lostAttempts, taskTotalsOf } from './record/task-totals.js';

/** What really happened, under the names of a simulation's summary. */
export type RecordedTotals = Pick<Recorded, 'or_failure' | 'error'> &
  Required<
    Omit<
      Recorded,
      | 'whole_job_from'
      | 'or_failure'
      | 'error'
      | 'peak_container_bytes'
      | 'memory_gb_hours'
      | 'core_hours'
      | 'gaps'
      | 'failed_batch'
      | 'stream'
      | 'conf'
      | 'started'
      | 'application'
    >
  >;

/** The totals of the whole application, or of one SQL execution. */
export function recordedTotals(app: Application, queryId?: number): RecordedTotals {
  const whole = queryId === undefined;
  const jobs = [...app.jobs.values()].filter((job) => whole || job.queryId === queryId);
  const stages = stagesThatRan(app, queryId);
  const failures = stages.flatMap((stage) => stage.failures);
  const queries = [...app.queries.values()].filter((query) => whole || query.id === queryId);
  const endings = [
    ...jobs.flatMap(({ failure }) => failure ?? []),
    ...queries.flatMap(({ failure }) => (failure?.kind ? failure : [])),
  ];
  const failed = endings.length > 0;
  const retried = stages.some(lostAttempts);
  const firstLaunchMs = stages.reduce((first, stage) => Math.min(first, launchMs(stage)), Number.POSITIVE_INFINITY);
  const startMs = Math.min(firstLaunchMs, (whole ? app.firstLaunchMs : undefined) ?? firstLaunchMs);
  return {
    outcome: failed ? 'failed' : retried ? 'retried' : 'ok',
    ...failureAmong(endings, failures),
    duration_ms: Math.max(0, endMs(jobs, stages) - startMs),
    ...taskTotalsOf(stages, whole ? app.droppedTasks : undefined),
    evicted_blocks: whole ? app.evictedBlocks : 0,
    complete: app.ended || (!whole && queries[0]?.endedMs !== undefined),
  };
}

/** What ended the run where something did, and else what cost it most attempts. */
function failureAmong(
  endings: LoggedFailure[],
  attempts: LoggedFailure[],
): Pick<RecordedTotals, 'failure' | 'or_failure' | 'error'> {
  const kindsIn = (some: LoggedFailure[]): FailureKind[] => some.flatMap(({ kind }) => kind ?? []);
  const ofEndings = kindsIn(endings);
  const failure = ofEndings.find(isDriverKind) ?? commonest(endings.length > 0 ? ofEndings : kindsIn(attempts)) ?? null;
  const own = [...endings, ...attempts].filter(({ kind }) => kind === failure);
  const isOpen = own.every(({ otherKind, isPresumed }) => otherKind || isPresumed);
  const telling = failure ? own.find(() => isOpen) : endings.find(({ message }) => message);
  return { failure, ...withoutBlanks({ or_failure: telling?.otherKind, error: telling?.message?.name }) };
}

/** What is missing from the log, other than its end. For one query, only gaps in its own stages count. */
export function gapsOf(app: Application, stages: LoggedStage[], described: Stage[], queryId?: number): string[] {
  const lacking = stages.filter(
    ({ completed, succeeded, taskCount }) => completed && succeeded.length < (1 - MAX_LOST_TASK_SHARE) * taskCount,
  );
  const unannounced = stages.filter(({ rddIds }) => rddIds.length === 0);
  const named = (some: LoggedStage[], among: Stage[]): string => titlesAmong(among)(some.map(({ id }) => String(id)));
  return [
    ...(queryId === undefined ? app.gaps : []),
    ...(unannounced.length > 0
      ? [`The log lacks the start of ${named(unannounced, [])}, so it does not show what the tasks there did.`]
      : []),
    ...(app.sparkSettings.size === 0 ? ["The log lacks the application's settings."] : []),
    ...(lacking.length > 0 ? [`The log lacks many tasks of ${named(lacking, described)}.`] : []),
  ];
}

/** The stages that ran tasks, of the whole application or of one SQL execution. */
export function stagesThatRan(app: Application, queryId?: number): LoggedStage[] {
  return [...app.stages.values()].filter(
    (stage) =>
      stage.succeeded.length + stage.failures.length > 0 &&
      (queryId === undefined || app.jobs.get(stage.jobId ?? -1)?.queryId === queryId),
  );
}

/** A clock that was never set, or that is far off, dates nothing. */
export function startedAt(epochMs: number): string | undefined {
  const date = new Date(epochMs);
  return date.getUTCFullYear() >= 2010 && date.getUTCFullYear() <= 9999 ? date.toISOString() : undefined;
}

/** Tasks that die after their job has failed do not lengthen the run. */
function endMs(jobs: LoggedJob[], stages: LoggedStage[]): number {
  const lastJobMs = largest(jobs.map((job) => job.endedMs ?? 0));
  const ended = new Set(jobs.filter((job) => job.endedMs !== undefined).map((job) => job.id));
  return stages.reduce(
    (last, stage) => (ended.has(stage.jobId ?? -1) ? last : Math.max(last, finishMs(stage))),
    lastJobMs,
  );
}

export function commonest<T>(values: T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}
