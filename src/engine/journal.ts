import type { Clock } from '../kernel/clock.js';
import type { Failure } from '../memory/failure.js';
import { formatDuration } from '../quantities/format.js';
import type { Executor } from './executor.js';
import type { Assumption, EventKind, FailureReport, Observer, TaskRow } from './results.js';
import { taskRowOf, timelineRowOf } from './rows.js';
import type { Attempt, Task } from './task.js';

/** Keeps what the summary needs of the run's course, and lends rows to the observer. Its times count from the first launch. */
export class Journal {
  originMs = Infinity;
  /** Set in a stream: Spark's number for the present batch. */
  batch: number | undefined = undefined;
  longestPauseMs = 0;
  mayRaceInJvm = false;
  /** The most that an executor could have resident under another seed. */
  worstResidentBytes = 0;
  firstFailure: FailureReport | undefined = undefined;
  lastFailure: FailureReport | undefined = undefined;
  private readonly assumed = new Map<string, Set<string>>();

  constructor(
    private readonly clock: Clock,
    private readonly observer: Observer = {},
  ) {}

  get assumptions(): Assumption[] {
    return [...this.assumed].map(([text, stages]) => ({ text, stages: [...stages] }));
  }

  get isSampled(): boolean {
    return this.observer.sample !== undefined;
  }

  timeOf(clockMs: number = this.clock.nowMs): number {
    return Math.max(0, Math.round(clockMs - this.originMs));
  }

  assume(text: string, stage?: string): void {
    const stages = this.assumed.get(text) ?? new Set();
    if (stage !== undefined) stages.add(stage);
    this.assumed.set(text, stages);
  }

  event(kind: EventKind, executor: Executor | undefined, task: Task | undefined, bytes: number, detail: string): void {
    this.observer.event?.({
      time_ms: this.timeOf(),
      kind,
      executor: executor?.id ?? null,
      stage: task?.stage.name ?? null,
      task: task?.index ?? null,
      attempt: task?.attempt ?? null,
      bytes: Math.round(bytes),
      detail,
    });
  }

  fullCollection(executor: Executor, count: number, pauseMs: number): void {
    this.longestPauseMs = Math.max(this.longestPauseMs, pauseMs);
    if (!this.observer.event) return;
    const detail = `${count === 1 ? 'a pause' : `${count} pauses`} of ${formatDuration(pauseMs)}`;
    this.event('full_gc', executor, undefined, executor.process.heapLiveBytes, detail);
  }

  /** `task` met the failure; a failure of the driver has only a stage. */
  failure(failure: Failure, task: Task | undefined, stage: string | undefined = task?.stage.name): FailureReport {
    const subject = task ? `Task ${task.index} of ${task.stage.title} ` : '';
    const report = {
      kind: failure.kind,
      time_ms: this.timeOf(),
      ...(this.batch !== undefined && { batch: this.batch }),
      stage: stage ?? null,
      task: task?.index ?? null,
      executor: task?.executor.id ?? null,
      explanation: subject + failure.explanation,
      spark_message: failure.sparkMessage,
      held_bytes: task?.blocks.process.breakdown() ?? {},
    };
    this.firstFailure ??= report;
    this.lastFailure = report;
    if (task) this.sample(task.executor);
    this.event(failure.kind, task?.executor, task, failure.bytes, report.explanation);
    return report;
  }

  sample(executor: Executor): void {
    this.observer.sample?.(timelineRowOf(executor, this.timeOf()));
  }

  skipped({ stage, executor, metrics }: Attempt): void {
    this.observer.skipped?.({
      stage: stage.name,
      executor: executor.id,
      input_bytes: Math.round(metrics.inputBytes),
      memory_spilled_bytes: metrics.memorySpilledBytes,
    });
  }

  attempt(task: Task, status: TaskRow['status']): void {
    this.observer.task?.(taskRowOf(task, status, this.timeOf(task.metrics.launchMs), this.timeOf()));
  }
}
