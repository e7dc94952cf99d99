import { withoutBlanks } from '../../kernel/objects.js';
import type { FailureKind } from '../../memory/failure.js';
import { isScan, isShuffle, type Leaf } from '../../model/job/source.js';
import type { Stage } from '../../model/job/stage.js';
import { sourcesOf, stagesReadBy, withSources } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import type { StateFields } from '../../operators/parts/state-growth.js';
import type { LoggedBatch, LoggedStream, TaskTotals } from '../record/application.js';
import { taskTotalsOf } from '../record/task-totals.js';

// The stages of one batch have to stand for those of all.

/** Spark counts a source's rows once for each scan of it. */
const MAX_SCANS = 8;

/** Marks the scans whose rows are those of no source of the stream. */
export function withStaticScans(stages: Stage[], { progress }: LoggedBatch): Stage[] {
  const arrives = (source: Leaf): boolean =>
    isScan(source) &&
    (progress?.sourceRows ?? []).some((rows) => {
      const scans = rows / (source.rows ?? 0);
      return rows === source.rows || (scans > 0.5 && scans < MAX_SCANS && Math.abs(scans - Math.round(scans)) < 0.001);
    });
  if (!stages.flatMap(sourcesOf).some(arrives)) return stages;
  return stages.map((stage) =>
    withSources(stage, (source) => (isScan(source) && !arrives(source) ? { ...source, static: true } : source)),
  );
}

/** What one task happened to meet does not come back in each batch. Its first stages wait for `after`, and for the driver. */
export function repeatable(stages: Stage[], after: string[], driverMs: number): Stage[] {
  const names = new Set(stages.map(({ name }) => name));
  return stages.map(({ stragglers: _noise, launch_stall: _moreNoise, ...stage }) => {
    const own = stage.after?.filter((name) => names.has(name)) ?? [];
    const isFirst = own.length === 0 && !stagesReadBy(stage).some((name) => names.has(name));
    return withoutBlanks({
      ...stage,
      after: isFirst ? after : own,
      delay: isFirst ? Math.round(driverMs) : stage.delay,
    });
  });
}

export function withoutWritersBut(stage: Stage, writers: ReadonlySet<string | undefined>): Stage {
  return withSources(stage, (source) =>
    isScan(source) && !writers.has(source.written_by) ? withoutBlanks({ ...source, written_by: undefined }) : source,
  );
}

/** For a stage whose plan does not show its state, as with a function in Python. */
export function withHiddenState(stage: Stage, state: StateFields): Stage {
  const { read, operators = [] } = stage;
  const comesFirst = read.length === 1 || (read.every(isShuffle) && state.kind === 'join');
  return { ...stage, operators: comesFirst ? [{ state }, ...operators] : [...operators, { state }] };
}

/** A stage's figures over all batches, in the proportions of the one that was described. The first counts as a warm one.
 * `collects` is false for a stage that only sits out the collections that another's state brings on. */
export function observedOverAll(
  observed: Observed,
  collects: boolean,
  { totals, firstTotals = totals, trend }: LoggedStream,
  batch: LoggedBatch,
  batches: number,
  failure: FailureKind | undefined,
): Observed {
  const own = taskTotalsOf(batch.stages);
  const factorOf = (figure: keyof TaskTotals): number => {
    const coldExcess = trend.samples.count > 1 ? Math.max(0, firstTotals[figure] - own[figure]) : 0;
    return own[figure] > 0 ? (totals[figure] - coldExcess) / own[figure] : 0;
  };
  const overAll = (figure: keyof TaskTotals): number => Math.round((observed[figure] ?? 0) * factorOf(figure));
  const runShare = (observed.task_run_ms ?? 0) / Math.max(1, own.task_run_ms);
  return withoutBlanks({
    tasks: (observed.tasks ?? 0) * batches,
    duration_ms: Math.round((observed.duration_ms ?? 0) * factorOf('task_run_ms')),
    task_run_ms: overAll('task_run_ms'),
    task_gc_ms: collects ? Math.round(totals.task_gc_ms * runShare) : undefined,
    memory_spilled_bytes: overAll('memory_spilled_bytes'),
    disk_spilled_bytes: overAll('disk_spilled_bytes'),
    peak_task_execution_bytes: observed.peak_task_execution_bytes,
    // A heap that the state has filled fails whichever stage next asks for some.
    failure,
    warm_up_ms: 0,
  });
}
