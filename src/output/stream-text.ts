import type { Lifetime } from '../analysis/lifetime.js';
import type { Summary } from '../analysis/summary.js';
import type { StreamSummary } from '../engine/results.js';
import { about, counted, formatBytes, formatCount, formatDuration } from '../quantities/format.js';

const roughly = (ms: number): string => about(formatDuration(ms));

/** When a stream with state runs out of memory if it goes on. */
export function lifetimeText(lifetime: Lifetime): string {
  const { after_ms: afterMs, earliest_after_ms: earliestMs, batch, date, failure, horizon_days: horizon } = lifetime;
  if (afterMs === null) {
    const lead = `At this rate it is not likely to run out of memory within ${counted(horizon, 'day')}`;
    return earliestMs === null ? `${lead}.` : `${lead}, but could do so ${roughly(earliestMs)} after its start.`;
  }
  const sooner =
    earliestMs !== null && roughly(earliestMs) !== roughly(afterMs)
      ? ` At the worst that is ${roughly(earliestMs)}.`
      : '';
  return `At this rate it meets ${failure} ${roughly(afterMs)} after its start, in batch ${formatCount(batch ?? 0)}${date ? ` (${date})` : ''}.${sooner}`;
}

/** What a stream that gets through its input has ahead of it, or already suffers from, to follow its verdict. */
export function streamWarning({ stream, lifetime, failure }: Summary): string | undefined {
  if (!stream || failure) return undefined;
  const afterMs = lifetime?.after_ms ?? null;
  const isLate = stream.late_from_ms !== null;
  if (afterMs === null) return isLate ? 'It does not keep up.' : undefined;
  return `${isLate ? 'It does not keep up, and if' : 'If'} it goes on, it runs out of memory after ${roughly(afterMs)}.`;
}

function batchesText(stream: StreamSummary, lateMs: number | null): string {
  const { batches, batch_ms: batchMs, trigger_ms: triggerMs, max_lag_ms: lagMs, caught_up_ms: caughtUpMs } = stream;
  const trigger =
    triggerMs === null
      ? ''
      : `, ${batchMs <= triggerMs ? 'within' : 'past'} the trigger of ${formatDuration(triggerMs)}`;
  return [
    `${formatCount(batches)} in all. At the end one takes ${roughly(batchMs)}${trigger}.`,
    caughtUpMs !== null && `The backlog of ${formatDuration(lagMs)} is gone after ${roughly(caughtUpMs)}.`,
    stream.late_from_ms === null && lateMs !== null && `As the state grows, they are late after ${roughly(lateMs)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function stateText({
  state_rows: rows,
  state_data_bytes: bytes,
  peak_state_bytes: peakBytes,
  ...stream
}: StreamSummary): string {
  const place = stream.state_store === 'heap' ? "of an executor's heap" : "of an executor's native memory, in RocksDB";
  return `${counted(rows, 'row')} with ${about(formatBytes(bytes))} of data take up to ${about(formatBytes(peakBytes))} ${place} between batches. It ${stream.levels_off ? 'has levelled off' : 'is still growing'}.`;
}

/** What a stream's run shows, as paragraphs with a label each. */
export function streamParagraphs({ stream, lifetime, failure, findings }: Summary): [label: string, text: string][] {
  if (!stream?.batches) return [];
  const isStateTold = failure !== null && findings.some(({ kind }) => kind === 'state');
  const paragraphs: [string, string | false][] = [
    ['Outlook', lifetime !== undefined && !failure && lifetimeText(lifetime)],
    ['Batches', batchesText(stream, lifetime?.late_from_ms ?? null)],
    ['State', stream.state_store !== null && !isStateTold && stateText(stream)],
  ];
  return paragraphs.flatMap(([label, text]) => (text ? [[label, text]] : []));
}
