import { picked } from '../kernel/objects.js';
import { largest, significant, sum } from '../kernel/statistics.js';
import type { JobStage, StageGraph } from '../plan/stage-graph.js';
import { GIB } from '../quantities/units.js';
import type { FailureReport, Figures, StageSummary } from './results.js';
import type { RunCore } from './run-core.js';
import type { StageRun } from './stage-run.js';
import type { StageScheduler } from './stage-scheduler.js';
import { StageStats } from './stage-stats.js';

export const MS_PER_HOUR = 3_600_000;
export const rounded = (value: number): number => significant(value, 6);

/** What a stage's summary is read from. */
export interface SummedRun extends RunCore {
  readonly graph: StageGraph;
  readonly stages: StageScheduler;
  readonly fatal: { report: FailureReport; stage: StageRun | undefined } | undefined;
}

export function usageOf({ layout }: RunCore, executorMs: number): Pick<Figures, 'memory_gb_hours' | 'core_hours'> {
  const hours = executorMs / MS_PER_HOUR;
  return { memory_gb_hours: rounded((hours * layout.containerBytes) / GIB), core_hours: rounded(hours * layout.cores) };
}

/** The stages of one graph, or of all the batches of a stream. */
export interface StageTotals {
  stages: StageSummary[];
  slotMs: number;
  unspillableBytes: number;
  /** Those of the batches that were not played. */
  skippedTasks: number;
}

export function stageTotalsOf(run: SummedRun): StageTotals {
  const stats = picked(run.graph.stages, (stage) => run.stages.runs.get(stage)?.stats);
  return {
    stages: [...run.graph.stages, ...run.graph.unused].map((stage) => stageSummaryOf(run, stage)),
    slotMs: sum(stats.map(({ slotMs }) => slotMs)),
    unspillableBytes: largest(stats.map(({ peakUnspillableBytes }) => peakUnspillableBytes)),
    skippedTasks: 0,
  };
}

function stageSummaryOf(run: SummedRun, definition: JobStage): StageSummary {
  const stage = run.stages.runs.get(definition);
  const stats = stage?.stats ?? new StageStats();
  const plan = stage?.plan;
  const hasStarted = stats.startMs >= 0;
  const isFatal = stage !== undefined && run.fatal?.stage === stage;
  const failure = (isFatal ? run.fatal?.report.kind : undefined) ?? stats.firstFailure;
  const isWhole = stage?.hasEverFinished && !isFatal;
  const readShare = isWhole ? 1 : Math.min(1, stats.inputBytes / (plan?.input.bytes || 1));
  // A stage is billed for the slots that its tasks took.
  const usage = usageOf(run, stats.slotMs / Math.max(1, run.layout.taskSlots));
  return {
    stage: definition.name,
    label: definition.label,
    outcome: isWhole ? (failure ? 'retried' : 'ok') : hasStarted || isFatal ? 'failed' : 'not_run',
    failure,
    duration_ms: Math.round(stats.durationMs),
    tasks: stats.tasks,
    failed_tasks: stats.failedTasks,
    memory_spilled_bytes: stats.memorySpilledBytes,
    disk_spilled_bytes: stats.diskSpilledBytes,
    task_run_ms: Math.round(stats.runMs),
    task_gc_ms: Math.round(stats.gcMs),
    peak_task_execution_bytes: stats.peakExecutionBytes,
    evicted_blocks: stats.evictedBlocks,
    peak_container_bytes: Math.round(stats.peakContainerBytes),
    memory_gb_hours: usage.memory_gb_hours,
    core_hours: usage.core_hours,
    execution: definition.stage.execution ?? null,
    start_ms: hasStarted ? run.journal.timeOf(stats.startMs) : 0,
    end_ms: hasStarted ? run.journal.timeOf(Math.max(stats.startMs, stats.endMs)) : 0,
    partitions: plan?.tasks ?? 0,
    partitioning: plan?.partitioning ?? null,
    shuffle_writer: plan?.shuffle?.writer ?? null,
    input_rows: Math.round(plan?.input.rows ?? 0),
    input_bytes: Math.round(plan?.input.bytes ?? 0),
    input_stored_bytes: Math.round(plan?.input.storedBytes ?? 0),
    finished_input_bytes: Math.round(stats.inputBytes),
    output_rows: Math.round(stats.outputRows),
    output_bytes: Math.round(stats.outputBytes),
    shuffle_read_bytes: Math.round((plan?.input.shuffleBytes ?? 0) * readShare),
    shuffle_write_bytes: Math.round(stats.outputBytes * (plan?.shuffle?.compression ?? 0)),
    median_task_input_bytes: Math.round(stats.inputSizes.median),
    max_task_input_bytes: Math.round(stats.maxInputBytes),
    largest_key_bytes: Math.round(stats.largestKeyBytes),
    median_task_ms: Math.round(stats.runTimes.median),
    max_task_ms: Math.round(stats.maxRunMs),
    spill_ms: Math.round(stats.spillMs),
    wait_ms: Math.round(stats.waitMs),
    warm_up_ms: Math.round(stats.warmUpMs),
    recomputed_tasks: stats.recomputedTasks,
    recomputed_ms: Math.round(stats.recomputedMs),
    peak_task_held_bytes: stats.peakHeldBytes,
    peak_live_heap_bytes: Math.round(stats.peakHeapBytes),
    peak_jvm_bytes: Math.round(stats.peakJvmBytes),
    peak_python_bytes: stats.peakPythonBytes,
    failed_memory_spilled_bytes: stats.failedMemorySpilledBytes,
    failed_disk_spilled_bytes: stats.failedDiskSpilledBytes,
  };
}
