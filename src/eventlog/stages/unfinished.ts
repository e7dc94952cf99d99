import { largest } from '../../kernel/statistics.js';
import type { Application, LoggedJob, LoggedStage } from '../record/application.js';
import { TaskTable } from '../record/task-table.js';
import type { Fragment } from '../tree/fragments.js';
import { submittedMs } from './order.js';
import type { StageFacts } from './stage-facts.js';

// What a memory failure does to the stages of a log: it cuts some short, makes some run again, and keeps some from starting.

/**
 * The tasks that finish before a failure are the small ones, and above all the splits that hold no row group. So they
 * stand for the stage by their rows. `shuffledRows` are all that it had to read, where that is known.
 */
export function asCutShort(given: StageFacts, shuffledRows: number | undefined): StageFacts {
  const { tasks } = given;
  const logged = { ...given.logged, succeeded: given.logged.succeeded.first(given.logged.tasksInTime) };
  const stage = { ...given, logged };
  const { succeeded, failures } = logged;
  const readRows = succeeded.sum('shuffleReadRows');
  if (shuffledRows && readRows > 0) return { ...stage, allTasksFactor: shuffledRows / readRows };
  const [partitions, rows] = [succeeded.column('partition'), succeeded.rowsRead()];
  const empty = new Set(partitions.filter((_, task) => rows[task] === 0));
  const filled = rows.filter(Boolean).length;
  // A source that does not count its rows shows them only in what it writes.
  if (filled === 0 && succeeded.sum('shuffleWriteRows') > 0) return stage;
  // Spark launches tasks in order, and an empty one ends at once.
  const launched = 1 + largest([...partitions, ...failures.map(({ partition }) => partition)]);
  const allTasksFactor = (tasks * (1 - empty.size / launched)) / Math.max(1, filled);
  return filled > 0
    ? { ...stage, allTasksFactor }
    : { ...stage, allTasksFactor, logged: { ...logged, succeeded: new TaskTable(), metrics: new Map() } };
}

/**
 * Whether the stage was skipped at first, and ran only after a later one of its job had lost an executor. It then writes
 * again what an earlier job's stage wrote, under another number. The simulation does that by itself.
 */
export function replacesLostOutput({ jobs, stages }: Application, stage: LoggedStage): boolean {
  const later = (jobs.get(stage.jobId ?? -1)?.stageIds ?? []).flatMap((id) => (id > stage.id && stages.get(id)) || []);
  return later.some((other) => other.failures.length > 0 && submittedMs(other) < submittedMs(stage));
}

/** Whether Spark would run a stage for it. A command that has no input runs on the driver. */
export function hasWork({ sink, nodes, inputs }: Fragment): boolean {
  if (inputs.some(({ kind }) => kind === 'shuffle')) return true;
  return nodes.some(({ kind }) => kind !== 'wrapper') && (sink !== undefined || inputs.length > 0);
}

/** The planned stages that the job still needed, each after those that it reads. */
export function neededStages({ planned = [] }: LoggedJob, isDone: (stage: LoggedStage) => boolean): LoggedStage[] {
  const fromLast = planned.toSorted((a, b) => b.stage.id - a.stage.id);
  const wanted = new Set(fromLast.slice(0, 1).map(({ stage }) => stage.id));
  const needed: LoggedStage[] = [];
  for (const [index, { stage, parentIds }] of fromLast.entries()) {
    if (!wanted.has(stage.id) || isDone(stage)) continue;
    for (const id of parentIds) wanted.add(id);
    needed.push({ ...stage, writesShuffle: index > 0 });
  }
  return needed.reverse();
}
