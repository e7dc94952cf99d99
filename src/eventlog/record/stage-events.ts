import { picked } from '../../kernel/objects.js';
import type { Application, LoggedJob, LoggedStage, Rdd } from './application.js';
import { callSiteInStack, fileOf, filesAboveLibrary } from './call-site.js';
import { endingOf } from './failures.js';
import { amount, fields, type JsonObject, list, optionalAmount, settings, text } from './json.js';
import { rddKindOf } from './rdd-kind.js';
import { TaskTable } from './task-table.js';

export function emptyStage(id: number): LoggedStage {
  return {
    id,
    name: '',
    taskCount: 0,
    rddIds: [],
    unpersistedRddIds: [],
    completed: false,
    writesShuffle: false,
    succeeded: new TaskTable(),
    failures: [],
    metrics: new Map(),
    majorCollections: 0,
    peaks: {
      heapBytes: 0,
      storageBytes: 0,
      jvmResidentBytes: 0,
      pythonResidentBytes: 0,
      otherResidentBytes: 0,
      directBytes: 0,
    },
  };
}

/** The stage with this id. Its tasks count even where the log has lost its submission. */
export function stageOf(app: Application, id: number): LoggedStage {
  let stage = app.stages.get(id);
  if (stage === undefined) {
    stage = {
      ...emptyStage(id),
      jobId: app.runningJobs.get(id)?.[0].id,
      unpersistedRddIds: app.unpersistedRddIds.splice(0),
    };
    app.stages.set(id, stage);
  }
  return stage;
}

export function onJobStart(app: Application, event: JsonObject): void {
  const properties = fields(event.Properties);
  const job: LoggedJob = {
    id: amount(event['Job ID']),
    submittedMs: amount(event['Submission Time']),
    stageIds: list(event['Stage IDs']).map(amount),
    queryId: optionalAmount(properties['spark.sql.execution.id']),
  };
  app.jobs.set(job.id, job);
  for (const id of job.stageIds) if (!app.runningJobs.get(id)?.push(job)) app.runningJobs.set(id, [job]);
  // Before Spark 3.3 a query's own settings stand only in its jobs.
  const query = app.queries.get(job.queryId ?? -1);
  if (query?.settings.size !== 0) return;
  for (const [key, value] of settings(properties, 'spark.sql.')) {
    if (value !== app.sparkSettings.get(key)) query.settings.set(key, value);
  }
}

export function onJobEnd(app: Application, event: JsonObject): void {
  const id = amount(event['Job ID']);
  const job: LoggedJob = app.jobs.get(id) ?? { id, submittedMs: 0, stageIds: [] };
  const result = fields(event['Job Result']);
  const message = text(fields(result.Exception).Message);
  app.jobs.set(id, job);
  for (const stageId of job.stageIds) {
    const others = app.runningJobs.get(stageId)?.filter((other) => other !== job) ?? [];
    if (others.length > 0) app.runningJobs.set(stageId, others);
    else app.runningJobs.delete(stageId);
  }
  job.endedMs = amount(event['Completion Time']);
  // Adaptive execution cancels the jobs that a new plan has no use for; the query goes on.
  const isUnused = /cancelled unused stages|query stage is no longer/i.test(message);
  if (result.Result === 'JobSucceeded' || isUnused) return;
  job.failure = endingOf(message);
  for (const stage of picked(job.stageIds, (stageId) => app.stages.get(stageId)))
    stage.tasksInTime = stage.succeeded.length;
}

export function onStageSubmitted(app: Application, event: JsonObject): void {
  const info = fields(event['Stage Info']);
  const stage = stageOf(app, amount(info['Stage ID']));
  if (stage.rddIds.length === 0) readStageInfo(app, stage, info);
}

/** `start` is the event with which the job started. */
export function addPlannedStages(app: Application, job: LoggedJob, start: JsonObject): void {
  job.planned = list(start['Stage Infos'])
    .map(fields)
    .map((info) => {
      const stage = emptyStage(amount(info['Stage ID']));
      readStageInfo(app, stage, info);
      return { stage, parentIds: list(info['Parent IDs']).map(amount) };
    });
}

function readStageInfo(app: Application, stage: LoggedStage, info: JsonObject): void {
  stage.name = text(info['Stage Name']);
  if (app.readsStacks) stage.caller = callSiteInStack(text(info.Details));
  const ownFiles = filesAboveLibrary(text(info.Details));
  stage.isOfLibrary = ownFiles !== undefined;
  stage.taskCount = amount(info['Number of Tasks']);
  stage.submittedMs = optionalAmount(info['Submission Time']);
  stage.rddIds = list(info['RDD Info']).map((rdd) => addRdd(app, fields(rdd), ownFiles));
}

export function onStageCompleted(app: Application, event: JsonObject): void {
  onStageSubmitted(app, event);
  const info = fields(event['Stage Info']);
  const stage = stageOf(app, amount(info['Stage ID']));
  stage.submittedMs ??= optionalAmount(info['Submission Time']);
  stage.completed ||= typeof info['Failure Reason'] !== 'string';
}

/** Spark drops events when its queue is full. A stage whose announcement is lost has the tasks that ended in it. */
export function completeUnannounced(app: Application): void {
  for (const stage of app.stages.values()) {
    if (stage.taskCount > 0 || stage.rddIds.length > 0) continue;
    const partitions = [...stage.succeeded.column('partition'), ...stage.failures.map(({ partition }) => partition)];
    const job = app.jobs.get(stage.jobId ?? -1);
    stage.taskCount = new Set(partitions).size;
    stage.completed ||= job ? job.endedMs !== undefined && !job.failure : app.ended && stage.failures.length === 0;
  }
}

function addRdd(app: Application, info: JsonObject, ownFiles: string[] | undefined): number {
  const id = amount(info['RDD ID']);
  const rdd = app.rdds.get(id) ?? newRdd(id, info, ownFiles);
  rdd.level ??= storageLevelName(fields(info['Storage Level']));
  app.rdds.set(id, rdd);
  return id;
}

/** `ownFiles` are set where a library runs the stage. */
function newRdd(id: number, info: JsonObject, ownFiles: string[] | undefined): Rdd {
  const name = text(info.Name).slice(0, 200);
  const scope = /"name":"([^"]*)"/.exec(text(info.Scope))?.[1] ?? '';
  return {
    id,
    name,
    scope,
    callSite: text(info.Callsite),
    isOfLibrary: ownFiles !== undefined && !ownFiles.includes(fileOf(text(info.Callsite)) ?? ''),
    parentIds: list(info['Parent IDs']).map(amount),
    partitions: amount(info['Number of Partitions']),
    ...rddKindOf(name, scope),
  };
}

function storageLevelName(level: JsonObject): string | undefined {
  if (level['Use Off Heap'] === true) return 'OFF_HEAP';
  if (level['Use Memory'] !== true) return level['Use Disk'] === true ? 'DISK_ONLY' : undefined;
  return `${level['Use Disk'] === true ? 'MEMORY_AND_DISK' : 'MEMORY_ONLY'}${level.Deserialized === true ? '' : '_SER'}`;
}
