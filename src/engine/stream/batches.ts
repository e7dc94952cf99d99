import { BATCHES } from '../../calibration/streams.js';
import { LIMITS, refuseOver } from '../../input/limits.js';
import { picked } from '../../kernel/objects.js';
import { isFarOff, largest, significant, sum } from '../../kernel/statistics.js';
import { Use } from '../../memory/process-memory.js';
import { cachesKeptBy } from '../../model/job/tree.js';
import type { Broadcast } from '../../operators/parts/broadcast-value.js';
import type { CachedDataset } from '../../operators/parts/cached-dataset.js';
import type { StateStores } from '../../operators/parts/state-stores.js';
import type { BatchPlans } from '../../plan/batch-plans.js';
import type { StageGraph } from '../../plan/stage-graph.js';
import type { BatchRow, StreamSummary } from '../results.js';
import { type StageTotals, type SummedRun, stageTotalsOf } from '../stage-summary.js';
import { NO_BATCHES, withPlayedBatch, withSkippedBatches } from './batch-totals.js';
import { growState, hasRoomFor, type PlayedBatch, wearExecutors } from './skips.js';
import { type Stretch, Trigger } from './trigger.js';

const SKIP_NOTE =
  'Most batches are counted from like ones that were simulated. Their tasks have no row in tasks.csv. --full simulates them all.';
const SWOLLEN_NOTE = `The stream falls ever further behind. No batch is simulated with more than ${BATCHES.maxSwelling} times the usual input, though Spark's would go on growing.`;
/** A state levels off if ten times the input leaves it within a twentieth of its size. */
const LEVEL = { input: 10, size: 1.05 };

/** What a stream needs of its run. */
export interface BatchesHost extends SummedRun {
  graph: StageGraph;
  readonly caches: Map<string, CachedDataset>;
  readonly namedBroadcasts: Map<string, Broadcast>;
  finish(): void;
}

/**
 * Plays a stream's micro-batches one after another, on the same executors. Once they are alike, it skips as many as the
 * state can grow for without coming near a limit. So the skips get shorter toward a failure, whose batch is played.
 */
export class Batches {
  private readonly trigger: Trigger;
  private readonly rows: BatchRow[] = [];
  private ended = NO_BATCHES;
  private count = 0;
  private isUnderWay = true;
  /** Of the batches played since the last skip, and of all that have lost attempts. */
  private playedInRow = 0;
  private troubled = 0;
  private batchMs = 0;
  private lateFromMs: number | null = null;
  private caughtUpMs: number | null = null;
  private lagMs = 0;
  private peakStateBytes = 0;

  constructor(
    private readonly run: BatchesHost,
    private readonly plans: BatchPlans,
    private readonly state: StateStores,
    private readonly playsAll: boolean,
  ) {
    this.trigger = new Trigger(plans.inflow);
    this.prepare();
  }

  get progress(): number {
    return Math.log1p(this.trigger.batch.from) / Math.log1p(this.plans.inflow.total);
  }

  get totals(): StageTotals {
    return this.isUnderWay ? withPlayedBatch(this.ended, stageTotalsOf(this.run)) : this.ended;
  }

  /** Call when the last stage of a batch is done. */
  end(): void {
    this.run.clock.after(this.count === 0 ? (this.plans.stream.warm_up ?? 0) : 0, () => this.moveOn());
  }

  summary(): StreamSummary {
    const { rows, state, plans } = this;
    const { state_rows = 0, state_data_bytes = 0 } = rows.at(-1) ?? {};
    const [store] = state.stores.values();
    const { from, size } = this.trigger.batch;
    const [now, later] = [1, LEVEL.input].map((factor) =>
      state.sizeAfter({ from: factor * (from + size), size, sizeBefore: size }),
    );
    const failure = this.run.journal.firstFailure;
    return {
      batches: this.count,
      trigger_ms: plans.inflow.triggerMs || null,
      batch_ms: this.batchMs,
      late_from_ms: this.lateFromMs,
      lag_ms: this.lagMs,
      max_lag_ms: largest(rows.map((row) => row.lag_ms)),
      caught_up_ms: this.caughtUpMs,
      state_store: store?.provider.name ?? null,
      state_rows,
      state_data_bytes,
      peak_state_bytes: Math.round(this.peakStateBytes),
      needed_state_bytes: Math.round(state.neededBytes),
      levels_off: later.bytes <= LEVEL.size * now.bytes,
      first_failure: failure
        ? { kind: failure.kind, batch: failure.batch ?? 0, time_ms: failure.time_ms, executor: failure.executor }
        : null,
      played: rows,
    };
  }

  private get nowMs(): number {
    return this.run.clock.nowMs - this.run.journal.originMs;
  }

  private prepare(): void {
    this.state.batch = this.trigger.batch;
    this.run.journal.batch = (this.plans.stream.first_batch ?? 0) + this.count;
  }

  private moveOn(): void {
    const { run, trigger } = this;
    const batch = this.played();
    this.ended = withPlayedBatch(this.ended, batch);
    this.isUnderWay = false;
    this.note(batch);
    this.count++;
    if (trigger.isLast) {
      run.finish();
      return;
    }
    this.dropCaches();
    trigger.moveOn(this.nowMs);
    run.clock.after(Math.max(0, trigger.startMs - this.nowMs), () => this.begin(batch));
  }

  private played(): PlayedBatch {
    const { graph, stages } = this.run;
    const runs = picked(graph.stages, (stage) => stages.runs.get(stage));
    return {
      ...stageTotalsOf(this.run),
      durationMs: this.nowMs - this.trigger.startMs,
      garbageBytes: sum(runs.map(({ stats, garbageBytesPerMs }) => (stats.runMs - stats.gcMs) * garbageBytesPerMs)),
    };
  }

  private note({ durationMs }: PlayedBatch): void {
    const { run, trigger, rows } = this;
    const { rows: stateRows, bytes } = this.state.sizeAfter(trigger.batch);
    const row = {
      batch: run.journal.batch ?? 0,
      start_ms: Math.round(trigger.startMs),
      duration_ms: Math.round(durationMs),
      input: significant(trigger.batch.size),
      lag_ms: Math.round(trigger.lagMs),
      state_rows: Math.round(stateRows),
      state_data_bytes: Math.round(bytes),
    };
    rows.push(row);
    for (const { process } of run.cluster.alive)
      this.peakStateBytes = Math.max(
        this.peakStateBytes,
        process.usedBytes[Use.state] + process.usedBytes[Use.rocksdb],
      );
    if (trigger.isSwollen) run.journal.assume(SWOLLEN_NOTE);
    if (!trigger.isLast || rows.length === 1) this.batchMs = row.duration_ms;
    if (!trigger.isLive || this.plans.stream.trigger === 'available_now') return;
    this.lagMs = row.lag_ms;
    this.lateFromMs = trigger.isLate(durationMs) ? (this.lateFromMs ?? row.start_ms) : null;
    if (this.plans.stream.backlog && this.lateFromMs === null && row.lag_ms <= durationMs)
      this.caughtUpMs ??= row.start_ms;
  }

  /** What a batch has cached or broadcast is of no use to the next. */
  private dropCaches(): void {
    const { graph, caches, namedBroadcasts } = this.run;
    for (const name of graph.stages.flatMap(({ stage }) => (stage.once ? [] : cachesKeptBy(stage)))) {
      caches.get(name)?.unpersist();
      caches.delete(name);
    }
    namedBroadcasts.clear();
  }

  private begin(before: PlayedBatch): void {
    const { run, trigger } = this;
    if (this.playsAll) this.refuseTooMany(before);
    const stretch = this.playsAll || !this.isSteady(before) ? undefined : this.longestStretch(before);
    if (stretch) this.skip(stretch, before);
    this.state.maintain(stretch ? Infinity : run.clock.nowMs);
    this.prepare();
    this.isUnderWay = true;
    run.graph = this.plans.graphOf(trigger.batch.size, false);
    run.stages.start();
  }

  private refuseTooMany({ stages, durationMs }: PlayedBatch): void {
    const tasks = this.trigger.likeBatches(durationMs) * sum(stages.map(({ partitions }) => partitions));
    refuseOver(LIMITS.tasks, tasks, 'tasks', 'Leave out --full, or let the stream run for less time.');
  }

  /** Whether the next batch is likely to be like the last, as that was like the one before. */
  private isSteady({ stages }: PlayedBatch): boolean {
    const [last, before] = [this.rows.at(-1), this.rows.at(-2)];
    const inRow = ++this.playedInRow;
    if (stages.some(({ failure }) => failure) && ++this.troubled < BATCHES.maxTroubled) return false;
    if (!last || !before || this.count <= 2) return false;
    const isLikeInput = !isFarOff(this.trigger.batch.size, last.input, BATCHES.likeInput, 0);
    const isLikeTime = !isFarOff(last.duration_ms, before.duration_ms, BATCHES.likeTime, 0);
    return (isLikeInput || inRow >= BATCHES.maxUnlikeInputs) && (isLikeTime || inRow >= BATCHES.maxUnlikeTimes);
  }

  private longestStretch(batch: PlayedBatch): Stretch | undefined {
    const { trigger } = this;
    const most = Math.min(trigger.likeBatches(batch.durationMs), BATCHES.maxSkipFactor * this.count);
    // Once a stream keeps losing attempts, there is no first failure left to find.
    const least =
      this.troubled < BATCHES.maxTroubled ? Math.min(most, Math.floor(BATCHES.minSkipShare * this.count)) : most;
    for (let count = most; count > least; count = Math.floor(count / 2)) {
      const stretch = trigger.stretchOf(count, batch.durationMs);
      if (hasRoomFor(stretch, batch, this.state, this.run)) return stretch;
    }
    return least > 0 ? trigger.stretchOf(least, batch.durationMs) : undefined;
  }

  /** The clock stands still, so that nothing times out. The run's times move on all the same. */
  private skip(stretch: Stretch, batch: PlayedBatch): void {
    const { run, trigger, state } = this;
    const { journal, cluster } = run;
    const { originMs } = journal;
    const samples = journal.isSampled ? Math.min(stretch.count, BATCHES.samplesPerSkip) : 1;
    for (let sample = 1; sample <= samples; sample++) {
      const part = trigger.stretchOf(Math.round((stretch.count * sample) / samples), batch.durationMs);
      growState(part, state);
      journal.originMs = originMs - part.ms;
      if (sample === samples) wearExecutors(stretch.count, batch, run);
      for (const executor of cluster.alive) journal.sample(executor);
    }
    for (const [partition] of state.after(stretch.last, 0)) partition.versions += stretch.count;
    cluster.bill(stretch.ms);
    trigger.skip(stretch);
    journal.assume(SKIP_NOTE);
    this.ended = withSkippedBatches(this.ended, batch, stretch.count);
    this.count += stretch.count;
    this.playedInRow = 0;
  }
}
