import { largest, sum } from '../../kernel/statistics.js';
import { type LoggedStage, NO_TASKS, type TaskTotals } from './application.js';
import type { TaskColumn } from './task-table.js';

/** Attempts that Spark itself cancelled, such as the slower of two speculative copies. */
export const CANCELLED_REASONS = ['TaskKilled', 'TaskCommitDenied'];

/** Those of `stages`, on top of `earlier`. */
export function taskTotalsOf(stages: LoggedStage[], earlier: TaskTotals = NO_TASKS): TaskTotals {
  const total = (column: TaskColumn): number => sum(stages.map((stage) => stage.succeeded.sum(column)));
  const peakBytes = largest(stages.map((stage) => stage.succeeded.max('peakExecutionBytes')));
  return {
    tasks: earlier.tasks + sum(stages.map((stage) => stage.succeeded.length)),
    failed_tasks: earlier.failed_tasks + sum(stages.map((stage) => stage.failures.length)),
    memory_spilled_bytes: earlier.memory_spilled_bytes + total('memorySpilledBytes'),
    disk_spilled_bytes: earlier.disk_spilled_bytes + total('diskSpilledBytes'),
    task_run_ms: earlier.task_run_ms + total('runMs'),
    task_gc_ms: earlier.task_gc_ms + total('gcMs'),
    peak_task_execution_bytes: Math.max(earlier.peak_task_execution_bytes, peakBytes),
  };
}

export function lostAttempts({ failures }: LoggedStage): boolean {
  return failures.some(({ reason }) => !CANCELLED_REASONS.includes(reason));
}

/** When the stage's first task started. */
export function launchMs(stage: LoggedStage): number {
  return stage.failures.reduce((min, task) => Math.min(min, task.launchMs), stage.succeeded.min('launchMs'));
}

/** When its last task ended. */
export function finishMs(stage: LoggedStage): number {
  return stage.failures.reduce((max, task) => Math.max(max, task.finishMs), stage.succeeded.max('finishMs'));
}
