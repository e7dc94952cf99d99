import { WORK } from '../calibration/findings.js';
import type { RunResult } from '../engine/results.js';
import { sum } from '../kernel/statistics.js';

/**
 * The work of planning the run's stages, and of starting and ending its tasks. Work is counted and never timed, so that
 * one input always gets the same answer.
 */
export function workOf({
  stages,
  peak_executors: executors,
  skipped_tasks: skippedTasks,
  tasks,
  stream,
}: RunResult): number {
  if (stream)
    return (
      WORK.executor * executors + WORK.stage * stages.length * stream.played.length + WORK.task * (tasks - skippedTasks)
    );
  const playedTasks = sum(stages.map(({ partitions }) => partitions)) - skippedTasks;
  return (
    WORK.executor * executors + WORK.stage * stages.length + WORK.task * playedTasks + WORK.skippedTask * skippedTasks
  );
}
