import type { RunResult } from '../engine/results.js';
import { sum } from '../kernel/statistics.js';

/**
 * What the parts of a simulation cost beside its events, each in events. Work is counted and never timed, so that one
 * input always gets the same answer.
 */
export const WORK = { task: 8, skippedTask: 0.5, stage: 150, checkedStage: 100, executor: 20 };

/** Of planning the run's stages, and of starting and ending its tasks. */
export function workOf({ stages, peak_executors: executors }: RunResult, skippedTasks = 0): number {
  const playedTasks = sum(stages.map(({ partitions }) => partitions)) - skippedTasks;
  return (
    WORK.executor * executors + WORK.stage * stages.length + WORK.task * playedTasks + WORK.skippedTask * skippedTasks
  );
}
