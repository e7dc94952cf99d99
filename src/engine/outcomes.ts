import { LIMITS, refuseOver } from '../input/limits.js';
import { Draws } from '../kernel/draws.js';
import { significant } from '../kernel/statistics.js';
import type { Block } from '../memory/block-manager.js';
import { Failure } from '../memory/failure.js';
import { heartbeatTimeoutMs } from '../model/setup/platform.js';
import type { Spill } from '../operators/parts/operator.js';
import { formatBytes, formatCount, formatDuration } from '../quantities/format.js';
import type { ClusterListener } from './cluster.js';
import type { Executor } from './executor.js';
import { ExecutorFailures } from './executor-failures.js';
import { noteRace } from './race.js';
import type { TaskRow } from './results.js';
import type { RunCore } from './run-core.js';
import type { Speculation } from './speculation.js';
import type { StageScheduler } from './stage-scheduler.js';
import { type Attempt, MissingOutput, type Task, type TaskListener } from './task.js';
import type { TaskScheduler } from './task-scheduler.js';

const RETRY_HINT =
  'The task keeps failing. Lower spark.task.maxFailures and spark.stage.maxConsecutiveAttempts to see why.';

/** What the handling of outcomes needs of its run. */
export interface OutcomesHost extends RunCore {
  readonly tasks: TaskScheduler;
  readonly stages: StageScheduler;
  readonly speculation: Speculation | undefined;
  readonly waves: { consider(task: Task): void } | undefined;
  evictedBlocks: number;
}

/** What the driver does when a task ends or an executor comes or goes: retries, lost output, and giving up. */
export class Outcomes implements TaskListener, ClusterListener {
  private readonly failures: ExecutorFailures;
  private readonly keepsShuffleOutput: boolean;

  constructor(private readonly run: OutcomesHost) {
    this.failures = new ExecutorFailures(run.setup, run.settings);
    this.keepsShuffleOutput = run.settings['spark.shuffle.service.enabled'];
  }

  succeeded(task: Task): void {
    const { run } = this;
    const { stage, executor, twin } = task;
    // Memory that a task takes and gives back in its last step still counts against the container.
    if (executor.measure(task)) {
      this.crashed(executor, executor.process.containerKill(), task);
      return;
    }
    this.end(task, 'success');
    if (twin) this.end(twin, 'killed');
    stage.stats.events += task.phases.events;
    this.noteSuccess(task);
    stage.stats.worstCase.add(task);
    if (stage.missing === 0 && !run.isOver) {
      noteRace(stage, executor, run);
      run.stages.complete(stage);
    } else run.speculation?.watch(stage);
    run.tasks.fill(executor);
    if (twin) run.tasks.fill(twin.executor);
    run.waves?.consider(task);
  }

  noteSuccess(attempt: Attempt): void {
    const { run } = this;
    const { stage, executor } = attempt;
    stage.markDone(attempt);
    if (stage.plan.shuffle && !this.keepsShuffleOutput) {
      if (!executor.outputs.has(stage)) {
        executor.outputs.set(stage, []);
        executor.tracked.stages.push(stage);
      }
      executor.outputs.get(stage)?.push(attempt.index);
    }
    if (!stage.hasEverFinished) run.onDriver(stage, () => run.driver.receive(attempt));
  }

  failed(task: Task, cause: Failure | MissingOutput): void {
    const { run } = this;
    const { stage, executor } = task;
    if (cause instanceof MissingOutput) {
      run.journal.event(
        'fetch_failed',
        executor,
        task,
        0,
        `Shuffle output of ${cause.stage.title} was lost with its executor.`,
      );
      this.retry(task, 'fetch_failed', false);
      run.stages.stall(stage, cause.stage);
    } else if (cause.casualty === 'executor') {
      this.crashed(executor, cause, task);
      return;
    } else {
      run.journal.failure(cause, task);
      stage.stats.firstFailure ??= cause.kind;
      this.retry(task, cause.kind, cause.casualty === 'task');
      if (cause.casualty === 'fetch') run.stages.stall(stage, undefined);
    }
    run.tasks.offer(stage);
    run.tasks.fill(executor);
  }

  /** Every task on the executor fails and is charged for it, bystanders too. Its blocks and map outputs are lost. */
  crashed(executor: Executor, failure: Failure, culprit: Task): void {
    const { run } = this;
    if (!executor.isAlive || run.isOver) return;
    executor.measure(culprit);
    run.journal.failure(failure, culprit);
    run.journal.event('executor_lost', executor, undefined, 0, failure.sparkMessage);
    culprit.stage.stats.firstFailure ??= failure.kind;
    run.cluster.remove(executor);
    const victims = executor.slots.filter((task) => task !== undefined);
    // From Spark 3.4 a task that was still being launched is not to blame.
    for (const task of victims) if (!task.isOver) this.retry(task, failure.kind, task.hasStarted || run.spark < 3.4);
    run.journal.sample(executor);
    if (failure.kind === 'heap_oom' && run.parameters.rejects_retries)
      run.abort(
        culprit.stage,
        'Its retries went to the dying executor, which rejected them, so Spark aborted the job.',
      );
    const reason = this.failures.count(failure.kind);
    if (reason) run.abort(culprit.stage, reason);
    this.loseOutputs(executor);
    for (const { stage } of victims) run.tasks.offer(stage);
  }

  /** Dynamic allocation gives an idle executor back. */
  release(executor: Executor): void {
    this.run.cluster.remove(executor);
    this.run.journal.event('executor_removed', executor, undefined, 0, 'idle');
    this.run.journal.sample(executor);
    this.loseOutputs(executor);
  }

  added(executor: Executor): void {
    this.run.journal.event('executor_added', executor, undefined, this.run.layout.containerBytes, '');
    this.run.journal.sample(executor);
    this.run.tasks.fill(executor);
  }

  fullyCollected(executor: Executor, count: number, pauseMs: number): void {
    const { run } = this;
    run.journal.fullCollection(executor, count, pauseMs);
    const timeoutMs = heartbeatTimeoutMs(run.settings);
    if (pauseMs <= timeoutMs || run.cluster.manager === 'local') return;
    const noticedMs =
      timeoutMs + run.settings['spark.network.timeoutInterval'] * new Draws(run.seed, 'heartbeat').uniform(executor.id);
    if (pauseMs <= noticedMs) return;
    const { heapLiveBytes, liveObjects } = executor.process;
    const explanation = `was running when a full GC paused its executor for about ${formatDuration(pauseMs)}, and the driver waits only ${formatDuration(timeoutMs)} for a heartbeat. The heap held ${formatBytes(heapLiveBytes)} of live data in about ${formatCount(significant(liveObjects, 2))} objects.`;
    const message = `ExecutorLostFailure: Executor heartbeat timed out after ${Math.round(noticedMs)} ms`;
    const culprit = executor.current as Task;
    run.clock.after(noticedMs, () =>
      this.crashed(
        executor,
        new Failure('heartbeat_timeout', 'executor', explanation, message, heapLiveBytes),
        culprit,
      ),
    );
  }

  evicted(executor: Executor, block: Block): void {
    // A replica is stored by a task on another executor.
    const task = executor.current;
    if (block.dataset !== undefined) {
      this.run.evictedBlocks++;
      if (task) task.stage.stats.evictedBlocks++;
    }
    this.run.journal.event(
      'eviction',
      executor,
      task,
      block.bytes,
      `${block.shape.name}, ${block.isOnDisk ? 'moved to disk' : 'dropped'}`,
    );
  }

  changed(executor: Executor): void {
    if (executor.isAlive) this.run.journal.sample(executor);
  }

  spilled(task: Task, spill: Spill): void {
    this.run.journal.event('spill', task.executor, task, spill.reportedMemoryBytes, spill.consumer);
  }

  waited(task: Task, wantedBytes: number, waitMs: number): void {
    this.run.journal.event('memory_wait', task.executor, task, wantedBytes, `waited ${formatDuration(waitMs)}`);
  }

  peerOf(executor: Executor): Executor | undefined {
    const others = [...this.run.cluster.alive].filter((other) => other !== executor);
    return others[(executor.id + executor.launchedTasks) % others.length];
  }

  end(task: Task, status: TaskRow['status']): void {
    task.end();
    if (task.twin) task.twin.twin = undefined;
    task.stage.stats.addAttempt(task.metrics, task.attempt === 0, status === 'success');
    this.run.tasks.runningTasks--;
    this.run.journal.attempt(task, status);
  }

  private retry(task: Task, status: TaskRow['status'], isCounted: boolean): void {
    const { stage, index, twin } = task;
    this.end(task, status);
    if (!twin) stage.pending.requeue(index);
    const maxFailures = this.run.settings['spark.task.maxFailures'];
    // A stage's attempt that has ended in a failed fetch counts no more failures.
    if (isCounted && stage.status === 'running' && stage.countFailure(index) >= maxFailures) {
      const { lastFailure } = this.run.journal;
      const whose = lastFailure?.stage === stage.name ? 'one task' : `one task of ${stage.title}`;
      this.run.abort(
        stage,
        maxFailures === 1
          ? 'Spark aborted the job, as spark.task.maxFailures allows no retry.'
          : `Spark aborted the job after ${maxFailures} failed attempts of ${whose}.`,
      );
    }
    if (!this.run.isOver) refuseOver(LIMITS.attempts, task.attempt + 2, 'attempts of one task', RETRY_HINT);
  }

  private loseOutputs({ outputs }: Executor): void {
    for (const [stage, indices] of outputs) {
      for (const index of indices) stage.markLost(index);
      this.run.tasks.offer(stage);
    }
    outputs.clear();
  }
}
