import { PROGRESS } from '../../calibration/streams.js';
import { picked, withoutBlanks } from '../../kernel/objects.js';
import { median, significant, sum } from '../../kernel/statistics.js';
import type { Streaming } from '../../model/job/streaming.js';
import type { Sample, StreamTrend } from '../record/stream-trend.js';

// A log names neither a stream's trigger nor its cap, so both are read from when its batches began and what they took.

/** A first batch with more than so many times the usual input has worked off a backlog. */
const BACKLOG_FACTOR = 1.5;
const WARMING_BATCHES = 2;

/** The median distance from their median, as a logarithm. */
function scatterOf(values: number[]): number {
  const middle = median(values);
  return median(values.map((value) => Math.abs(Math.log(value / middle))));
}

const mostly = <Item>(items: Item[], holds: (item: Item) => boolean): boolean =>
  2 * items.filter(holds).length > items.length;

/**
 * Without a cap, the first batch takes whatever waits, and each later one what arrived while the one before it ran. So
 * inputs that are all equal, or that are steadier than their rates, were cut to size.
 */
function isCapped([first, ...later]: Sample[], hasTrigger: boolean): boolean {
  if (later.length === 0) return false;
  if (mostly(later, ({ isBehind }) => isBehind)) return true;
  const inputs = later.map(({ inputRows }) => inputRows);
  const isEqual = ({ inputRows }: Sample): boolean =>
    Math.abs(inputRows / first.inputRows - 1) <= PROGRESS.equalInputShare;
  if (mostly(later, isEqual)) return true;
  return (
    !hasTrigger && scatterOf(inputs) < scatterOf(later.map(({ inputRows, periodMs }) => inputRows / (periodMs || 1)))
  );
}

/** Undefined where the stream has no watermark, or one that stands still. */
export function eventMsPerRowOf(samples: Sample[]): number | undefined {
  const marked = samples.filter(({ watermarkMs }) => watermarkMs !== undefined);
  const [first, last] = [marked[0], marked.at(-1)];
  if (!last) return undefined;
  // A batch has the watermark that the input before it has reached.
  const rows = last.allInputRows - last.inputRows - (first.allInputRows - first.inputRows);
  return (Number(last.watermarkMs) - Number(first.watermarkMs)) / rows || undefined;
}

function warmUpMsOf({ first }: StreamTrend): number {
  const usualMs = median(first.slice(WARMING_BATCHES).map(({ durationMs }) => durationMs));
  const warming = first.length > WARMING_BATCHES ? first.slice(0, WARMING_BATCHES) : [];
  return sum(warming.map(({ durationMs }) => Math.max(0, durationMs - usualMs)));
}

/** `batchRows` is the input of the batch that the stages describe. `lostBatches` did not finish. */
export function streamingOf(trend: StreamTrend, batchRows: number, lostBatches: number): Streaming {
  const samples = trend.samples.items;
  const [first, ...later] = samples;
  const last = samples[samples.length - 1];
  const hasTrigger = mostly(later, ({ pauseMs }) => pauseMs > PROGRESS.idleMs);
  const triggerMs = significant(median(picked(later, ({ periodMs }) => periodMs)), 3);
  const hasCap = !trend.hasRunDry && isCapped(samples, hasTrigger);
  const isAllThere = (later.length === 0 && !trend.hasRunDry) || (hasCap && !hasTrigger);
  // The first batch is slow, and says nothing of the rate.
  const since = later.length > 1 ? later[0] : first;
  const msPerRow =
    (last.startMs - since.startMs) / (last.allInputRows - since.allInputRows) || last.durationMs / last.inputRows;
  const intervalMs = Math.max(1, significant(msPerRow * batchRows));
  const backlogRows =
    !isAllThere && trend.first[0].inputRows > BACKLOG_FACTOR * batchRows ? first.inputRows - batchRows : 0;
  const eventMs = (eventMsPerRowOf(samples) ?? 0) * batchRows;
  return withoutBlanks({
    trigger: isAllThere ? 'available_now' : hasTrigger ? triggerMs : undefined,
    interval: hasTrigger && Math.abs(intervalMs / triggerMs - 1) <= PROGRESS.equalInputShare ? triggerMs : intervalMs,
    event_time: eventMs >= 1 ? significant(eventMs) : undefined,
    batches: significant((last.allInputRows - backlogRows) / batchRows + lostBatches),
    max_batch: hasCap
      ? Math.max(1, significant(median(samples.map(({ inputRows }) => inputRows)) / batchRows, 3))
      : undefined,
    backlog: Math.round(backlogRows * msPerRow) || undefined,
    first_batch: first.batchId || undefined,
    warm_up: backlogRows > 0 ? undefined : Math.round(warmUpMsOf(trend)) || undefined,
  });
}
