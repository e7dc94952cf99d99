import { sum } from '../../kernel/statistics.js';
import type { StageSummary } from '../results.js';
import { rounded, type StageTotals } from '../stage-summary.js';

/** The figures that add up over a stream's batches. Those of failed attempts count only where they were played. */
const SUMS = [
  'duration_ms',
  'tasks',
  'memory_spilled_bytes',
  'disk_spilled_bytes',
  'task_run_ms',
  'task_gc_ms',
  'spill_ms',
  'wait_ms',
  'warm_up_ms',
  'recomputed_tasks',
  'recomputed_ms',
] as const;
const HOURS = ['memory_gb_hours', 'core_hours'] as const;
const PLAYED_SUMS = [
  'failed_tasks',
  'failed_memory_spilled_bytes',
  'failed_disk_spilled_bytes',
  'evicted_blocks',
] as const;
/** How much data a stage has is that of its largest batch. */
const PEAKS = [
  'input_rows',
  'input_bytes',
  'input_stored_bytes',
  'finished_input_bytes',
  'output_rows',
  'output_bytes',
  'shuffle_read_bytes',
  'shuffle_write_bytes',
  'peak_task_execution_bytes',
  'peak_container_bytes',
  'peak_task_held_bytes',
  'peak_live_heap_bytes',
  'peak_jvm_bytes',
  'peak_python_bytes',
  'max_task_input_bytes',
  'largest_key_bytes',
  'max_task_ms',
] as const;

/** Any other figure is that of the latest batch in which the stage finished. */
function withStage(total: StageSummary, batch: StageSummary, played: number, skipped: number): StageSummary {
  if (batch.outcome === 'not_run') return total;
  const hasFailed = batch.outcome === 'failed';
  const failure = hasFailed ? batch.failure : (total.failure ?? batch.failure);
  const next: StageSummary = {
    ...(hasFailed ? total : batch),
    outcome: hasFailed ? 'failed' : failure ? 'retried' : 'ok',
    failure,
    start_ms: total.start_ms,
    end_ms: batch.end_ms,
  };
  for (const figure of SUMS) next[figure] = total[figure] + (played + skipped) * batch[figure];
  for (const figure of HOURS) next[figure] = rounded(total[figure] + (played + skipped) * batch[figure]);
  for (const figure of PLAYED_SUMS) next[figure] = total[figure] + played * batch[figure];
  for (const figure of PEAKS) next[figure] = Math.max(total[figure], batch[figure]);
  return next;
}

function withBatches(total: StageTotals, batch: StageTotals, played: number, skipped: number): StageTotals {
  const stages = new Map(total.stages.map((stage) => [stage.stage, stage]));
  for (const stage of batch.stages) {
    const earlier = stages.get(stage.stage);
    const hasRun = earlier !== undefined && earlier.outcome !== 'not_run';
    stages.set(stage.stage, hasRun ? withStage(earlier, stage, played, skipped) : stage);
  }
  return {
    stages: [...stages.values()],
    slotMs: total.slotMs + (played + skipped) * batch.slotMs,
    unspillableBytes: Math.max(total.unspillableBytes, batch.unspillableBytes),
    skippedTasks: total.skippedTasks + skipped * sum(batch.stages.map(({ tasks }) => tasks)),
  };
}

export const NO_BATCHES: StageTotals = { stages: [], slotMs: 0, unspillableBytes: 0, skippedTasks: 0 };

export function withPlayedBatch(total: StageTotals, batch: StageTotals): StageTotals {
  return withBatches(total, batch, 1, 0);
}

/** With so many more like `batch`, which it has already. */
export function withSkippedBatches(total: StageTotals, batch: StageTotals, count: number): StageTotals {
  return withBatches(total, batch, 0, count);
}
