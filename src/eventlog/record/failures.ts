import type { Message } from '../../errors/messages.js';
import { isOfTask, KILLS_ON_FULL_HEAP, kindsOfMessage, messageIn, saysWhy } from '../../errors/read-message.js';
import { sizesIn } from '../../errors/sizes.js';
import { grouped } from '../../kernel/objects.js';
import { type FailureKind, isDriverKind } from '../../memory/failure.js';
import type { Application, Ending, LoggedFailure, LoggedJob, LoggedStage } from './application.js';

// One failure shows in many events, most of which only follow from it. So kinds are given once the whole log is read.

/** What a text beside the log says of the run's failure. */
export interface ToldFailure {
  message: Message;
  kind: FailureKind | undefined;
  /** Where the text names it. */
  applicationId?: string;
}

const JAVA_OPTIONS = ['spark.executor.extraJavaOptions', 'spark.executor.defaultJavaOptions'];

const saysMore = (told: Message, logged: Message | undefined): boolean =>
  told.role === 'cause' ? logged?.role !== 'cause' : told.role === 'exit' && !saysWhy(logged);

export function endingOf(error: string): Ending {
  const { used_bytes: bytes, tasks } = sizesIn(error);
  return { message: messageIn(error), isOfTask: isOfTask(error), resultBytes: bytes && tasks && bytes / tasks };
}

/** Gives each failed attempt, job and query its kind of memory failure. `told` settles what the log leaves open. */
export function resolveFailures(app: Application, told?: ToldFailure): void {
  const kills = JAVA_OPTIONS.some((key) => KILLS_ON_FULL_HEAP.test(app.sparkSettings.get(key) ?? ''));
  const tasks = [...app.stages.values()].flatMap(({ failures }) => failures);
  const byExecutor = grouped(tasks, ({ executorId }) => executorId);
  const stated = tasks.filter(({ message }) => message?.role === 'cause' && message.kind);
  const statedKinds = new Set(stated.map(({ message }) => message?.kind));
  const settle = (failure: LoggedFailure, message: Message | undefined): void => {
    if (told && saysMore(told.message, message)) {
      Object.assign(failure, { message: told.message, kind: told.kind, otherKind: undefined, isPresumed: false });
      return;
    }
    const { kind, otherKind } = message ? kindsOfMessage(message, kills) : {};
    // Other attempts of the run may say which of the two it is.
    const shown = otherKind && [kind, otherKind].find((one) => statedKinds.has(one));
    const isPresumed = message?.role === 'effect' && kind !== undefined;
    Object.assign(failure, { message, kind: shown ?? kind, isPresumed });
    failure.otherKind = shown ? undefined : otherKind;
  };
  for (const [id, own] of byExecutor) {
    const { loss } = app.executors.get(id) ?? {};
    const fatal = own.find(({ message }) => message?.role === 'cause' && endsExecutor(message.kind))?.message;
    for (const task of own) {
      const diedWithExecutor = task.reason === 'ExecutorLostFailure' || task.message?.name === 'executor_stopping';
      if (diedWithExecutor) settle(task, [fatal, task.message, loss].find(saysWhy) ?? task.message);
      else if (task.message?.role !== 'effect' && task.message) settle(task, task.message);
    }
  }
  const end = (ending: Ending | undefined, jobs: LoggedJob[]): void => {
    if (!ending) return;
    const first = firstFailureIn(app, jobs);
    const isOwnCause = ending.message?.role === 'cause';
    if (!isOwnCause && first) Object.assign(ending, first);
    else settle(ending, [ending.message, ...firstLossesIn(app, jobs)].find(saysWhy) ?? ending.message);
    // A full heap that no task reported was the driver's.
    if (isOwnCause && ending.kind === 'heap_oom' && !ending.isOfTask) ending.kind = 'driver_oom';
    if (first || !ending.kind || isDriverKind(ending.kind)) return;
    // The executor died with no task of its own, so those that missed its files have to say where.
    for (const task of stagesOf(app, jobs).flatMap(({ failures }) => failures))
      if (task.message?.role === 'effect') settle(task, ending.message);
  };
  // A driver that dies has no time to log that.
  if (told?.kind && isDriverKind(told.kind)) {
    const jobs = [...app.jobs.values()];
    if (jobs.length > 0 && jobs.every(({ failure }) => !failure)) jobs[jobs.length - 1].failure = { isOfTask: false };
    app.ended = true;
  }
  const jobsByQuery = grouped([...app.jobs.values()], ({ queryId }) => queryId);
  for (const job of app.jobs.values()) end(job.failure, [job]);
  for (const query of app.queries.values()) end(query.failure, jobsByQuery.get(query.id) ?? []);
  markCutShort(app);
}

function endsExecutor(kind: FailureKind | undefined): boolean {
  return kind === 'heap_oom' || kind === 'direct_oom';
}

function stagesOf({ stages }: Application, jobs: LoggedJob[]): LoggedStage[] {
  return jobs.flatMap(({ stageIds, failure }) => (failure ? stageIds.flatMap((id) => stages.get(id) ?? []) : []));
}

/** A job's own message tells only of its last attempt, which may just have missed the files of a dead executor. */
function firstFailureIn(app: Application, jobs: LoggedJob[]): LoggedFailure | undefined {
  const stages = stagesOf(app, jobs);
  const lacksFiles = jobs.some(({ failure }) => failure?.message?.name === 'fetch_failed');
  const [first] = stages
    .filter(({ completed }) => !completed || lacksFiles)
    .flatMap(({ failures }) => failures.filter(({ kind }) => kind))
    .sort((a, b) => Number(a.isPresumed) - Number(b.isPresumed) || a.finishMs - b.finishMs);
  return (
    first && { message: first.message, kind: first.kind, otherKind: first.otherKind, isPresumed: first.isPresumed }
  );
}

/** Why executors were lost while the jobs ran, in order, where that is what the jobs failed of. */
function firstLossesIn({ executors }: Application, jobs: LoggedJob[]): (Message | undefined)[] {
  const hit = jobs.filter(({ failure }) => failure?.message?.role === 'effect');
  const isDuring = (ms: number): boolean => hit.some((job) => job.submittedMs <= ms && ms <= (job.endedMs ?? ms));
  return [...executors.values()]
    .filter(({ removedMs }) => removedMs !== undefined && isDuring(removedMs))
    .sort((a, b) => Number(a.removedMs) - Number(b.removedMs))
    .map(({ loss }) => loss);
}

/** The queries that a memory failure ended: their own, or that of one of their jobs. */
export function failedQueryIds({ jobs, queries }: Application): Set<number> {
  return new Set([
    ...[...jobs.values()].flatMap(({ failure, queryId }) => (failure?.kind && queryId !== undefined ? queryId : [])),
    ...[...queries.values()].flatMap(({ failure, id }) => (failure?.kind ? id : [])),
  ]);
}

/** A failure in one job of a query also cancels its other jobs, whose own ends need not say why. */
function markCutShort(app: Application): void {
  const failedQueries = failedQueryIds(app);
  for (const stage of app.stages.values()) {
    if (stage.completed) continue;
    const job = app.jobs.get(stage.jobId ?? -1);
    if (job?.failure?.kind || failedQueries.has(job?.queryId ?? -1)) stage.isCutShort = true;
    stage.refusedResultBytes = job?.failure?.resultBytes;
  }
}
