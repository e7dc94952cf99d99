import type { Figures, RunResult, StreamSummary } from '../../engine/results.js';
import { about, formatBytes, formatCost, formatCount, formatDuration } from '../../quantities/format.js';
import { costOf } from '../cost.js';

/** The outcome as a clause that follows "the job", such as "finishes in 12 min". */
export function briefOutcome({
  outcome,
  failure,
  duration_ms: durationMs,
  failed_tasks: failedTasks,
}: Figures): string {
  if (outcome === 'failed') return failure === 'cannot_start' ? 'cannot start' : `fails with ${failure}`;
  const retries = outcome === 'retried' ? ` after ${formatCount(failedTasks)} failed attempts` : '';
  return `finishes in ${about(formatDuration(durationMs))}${retries}`;
}

/** What a change does. `shown` is the figure that the finding is about. */
export function effectOf(before: Figures, after: RunResult, shown: string | undefined): string {
  if (after.stream && after.failure !== 'cannot_start') return streamEffectOf(after, after.stream, shown);
  if (after.outcome === 'failed') {
    const isSame = before.outcome === 'failed' && before.failure === after.failure;
    return isSame ? 'still fails' : briefOutcome(after);
  }
  const spill = after.disk_spilled_bytes > 0 ? `spills ${formatBytes(after.disk_spilled_bytes)}` : 'no spill';
  const cost = `cost ${formatCost(costOf(after))}`;
  return [briefOutcome(after), shown, spill, cost].filter(Boolean).join(', ');
}

function streamEffectOf(run: Figures, stream: StreamSummary, shown: string | undefined): string {
  const { first_failure: failure, late_from_ms: lateMs, batch_ms: batchMs } = stream;
  if (failure) return `meets ${failure.kind} after ${about(formatDuration(failure.time_ms))}`;
  const batches = `keeps running, with ${lateMs === null ? '' : 'late '}batches of ${about(formatDuration(batchMs))}`;
  const onDisk = `${about(formatBytes(stream.state_data_bytes))} on disk`;
  const growing = stream.levels_off ? '' : ` and ${stream.state_store === 'heap' ? 'growing state' : onDisk}`;
  return [`${batches}${growing}`, shown, `cost ${formatCost(costOf(run))}`].filter(Boolean).join(', ');
}
