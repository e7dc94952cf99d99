import { PROGRESS } from '../../calibration/streams.js';
import { picked } from '../../kernel/objects.js';
import { largest } from '../../kernel/statistics.js';
import {
  type Application,
  type LoggedBatch,
  type LoggedJob,
  type LoggedStream,
  NO_TASKS,
  type Query,
} from './application.js';
import { joinPlansOf } from './foreach-batch.js';
import { fields, type JsonObject, optionalAmount, text } from './json.js';
import { progressOf } from './progress.js';
import { planNodes } from './sql-events.js';
import { StreamTrend, Thinned } from './stream-trend.js';
import { finishMs, launchMs, lostAttempts, taskTotalsOf } from './task-totals.js';

function newStream(): LoggedStream {
  return {
    trend: new StreamTrend(),
    healthy: new Thinned(PROGRESS.maxKeptBatches),
    troubled: [],
    totals: NO_TASKS,
    driverMs: 0,
    held: [],
    hasEnded: false,
    hasFailed: false,
  };
}

const BATCH_DESCRIPTION = /^(.*?)\n?id = (\S+)\nrunId = \S+\nbatch = (\d+)$/s;

/** Unused queries and RDDs are swept out when there are twice as many as after the last sweep, and so many more. */
const SWEEP_SLACK = 200;

/**
 * Follows the micro-batches of a log as it is read. Of each stream it keeps a few whole batches, and drops the others
 * from the application once they are counted, so that memory does not grow with the log.
 */
export class BatchTracker {
  private sweptCount = 0;
  private firstQueryId = Infinity;
  private lastDroppedStageId = -1;

  /** The batch of `keptQueryId` is not dropped. */
  constructor(
    private readonly app: Application,
    private readonly keptQueryId: number | undefined,
  ) {}

  onQueryStart(query: Query): void {
    const [, name, streamId, batchId] = BATCH_DESCRIPTION.exec(query.description) ?? [];
    if (!streamId) return;
    query.description = `${name || 'The stream'}, batch ${batchId}`;
    this.firstQueryId = Math.min(this.firstQueryId, query.id);
    this.pendingOf(streamId, Number(batchId)).queryIds.push(query.id);
  }

  onJobStart(job: LoggedJob, properties: JsonObject): void {
    const [streamId, batchId] = [properties['sql.streaming.queryId'], properties['streaming.sql.batchId']];
    if (!text(streamId)) return;
    const batch = this.pendingOf(text(streamId), optionalAmount(batchId));
    batch.jobs.push(job);
    if (job.queryId !== undefined) batch.queryIds.push(job.queryId);
  }

  onProgress(event: JsonObject): void {
    const stream = this.app.streams.get(text(fields(event.progress).id));
    const progress = progressOf(fields(event.progress));
    if (!stream?.pending || !progress) return;
    const batch = this.withStages({ ...stream.pending, id: progress.batchId, progress });
    Object.assign(stream, { pending: undefined, hasEnded: false });
    stream.trend.add(progress);
    stream.totals = taskTotalsOf(batch.stages, stream.totals);
    const busyMs = largest(batch.stages.map(finishMs)) - Math.min(...batch.stages.map(launchMs));
    if (stream.firstTotals) stream.driverMs += Math.max(0, progress.durationMs - Math.max(0, busyMs));
    stream.firstTotals ??= stream.totals;
    if (isTroubled(batch)) this.keepTroubled(stream, batch);
    else if (progress.inputRows > 0 && batch.stages.length > 0) stream.healthy.add(batch);
    stream.held.push(batch);
    this.dropUnused(stream);
  }

  onTerminated(event: JsonObject): void {
    const stream = this.app.streams.get(text(event.id));
    if (stream) Object.assign(stream, { hasEnded: true, hasFailed: text(event.exception) !== '' });
  }

  /** A batch that was under way when its stream was stopped, or when the log was taken, tells nothing. */
  finish(): void {
    const { app } = this;
    for (const [id, stream] of app.streams) {
      const last = stream.pending && this.withStages(stream.pending);
      for (const batch of stream.held) joinPlansOf(batch, app.queries);
      if (stream.healthy.count === 0) app.streams.delete(id);
      else if (last && (stream.hasFailed || last.stages.some(lostAttempts))) {
        this.keepTroubled(stream, last);
        stream.held.push(last);
      } else if (last && !this.isAskedFor(last)) this.drop(last);
    }
    // A task that ends long after its batch has brought its stage back.
    for (const { id, rddIds } of app.stages.values())
      if (id <= this.lastDroppedStageId && rddIds.length === 0) app.stages.delete(id);
  }

  private pendingOf(streamId: string, batchId: number | undefined): LoggedBatch {
    const stream = this.app.streams.get(streamId) ?? newStream();
    this.app.streams.set(streamId, stream);
    stream.pending ??= { id: 0, jobs: [], stages: [], queryIds: [] };
    stream.pending.id = batchId ?? stream.pending.id;
    return stream.pending;
  }

  private withStages(batch: LoggedBatch): LoggedBatch {
    const stages = batch.jobs.flatMap(({ id, stageIds }) =>
      picked(stageIds, (stageId) => this.app.stages.get(stageId)).filter(({ jobId }) => jobId === id),
    );
    return { ...batch, stages: stages.filter(({ succeeded, failures }) => succeeded.length + failures.length > 0) };
  }

  private keepTroubled({ troubled }: LoggedStream, batch: LoggedBatch): void {
    if (troubled.push(batch) > 2 * PROGRESS.maxTroubledBatches) troubled.splice(PROGRESS.maxTroubledBatches, 1);
  }

  private isAskedFor({ queryIds }: LoggedBatch): boolean {
    return this.keptQueryId !== undefined && queryIds.includes(this.keptQueryId);
  }

  private dropUnused(stream: LoggedStream): void {
    const { app } = this;
    const kept = new Set([
      ...stream.healthy.items,
      ...stream.troubled,
      ...stream.held.slice(-1 - PROGRESS.graceBatches),
    ]);
    const isKept = (batch: LoggedBatch): boolean => kept.has(batch) || this.isAskedFor(batch);
    for (const batch of stream.held.filter((one) => !isKept(one))) {
      app.droppedTasks = taskTotalsOf(batch.stages, app.droppedTasks);
      this.drop(batch);
    }
    stream.held = stream.held.filter(isKept);
    if (app.queries.size + app.rdds.size > 2 * this.sweptCount + SWEEP_SLACK) this.sweep();
  }

  private drop({ jobs, queryIds }: LoggedBatch): void {
    const { app } = this;
    for (const id of queryIds) app.queries.delete(id);
    for (const { id, stageIds } of jobs) {
      app.jobs.delete(id);
      for (const stageId of stageIds.filter((one) => app.stages.get(one)?.jobId === id)) {
        app.stages.delete(stageId);
        this.lastDroppedStageId = Math.max(this.lastDroppedStageId, stageId);
      }
    }
  }

  /** Drops what only the dropped batches referred to. */
  private sweep(): void {
    const { app } = this;
    const keepOnly = (map: Map<number, unknown>, used: Iterable<number | undefined>): void => {
      const ids = new Set(used);
      for (const id of map.keys()) if (!ids.has(id)) map.delete(id);
    };
    const batches = [...app.streams.values()].flatMap(({ held, pending }) => [...held, ...(pending ? [pending] : [])]);
    const isOpen = ({ id, endedMs, failure }: Query): boolean =>
      id < this.firstQueryId || endedMs === undefined || failure !== undefined;
    keepOnly(app.queries, [
      ...[...app.jobs.values()].map(({ queryId }) => queryId),
      ...batches.flatMap(({ queryIds }) => queryIds),
      ...[...app.queries.values()].filter(isOpen).map(({ id }) => id),
    ]);
    const stages = [
      ...app.stages.values(),
      ...[...app.jobs.values()].flatMap(({ planned = [] }) => planned.map(({ stage }) => stage)),
    ];
    keepOnly(
      app.rdds,
      stages.flatMap(({ rddIds }) => rddIds),
    );
    keepOnly(app.cachedBlocks, app.rdds.keys());
    const plans = [...app.queries.values()].flatMap(({ plan, droppedPlans }) => [plan, ...droppedPlans]);
    keepOnly(
      app.driverMetrics,
      plans.flatMap(planNodes).flatMap(({ metricIds }) => Object.values(metricIds)),
    );
    this.sweptCount = app.queries.size + app.rdds.size;
  }
}

function isTroubled({ jobs, stages }: LoggedBatch): boolean {
  return stages.some(lostAttempts) || jobs.some(({ failure }) => failure);
}
