import { DAY_MS } from '../../quantities/units.js';

/** How a stream's input arrives and is cut into micro-batches. The job's stages are one such batch, "as stated". */
export interface Streaming {
  trigger?: number | 'available_now';
  interval?: number;
  event_time?: number;
  batches?: number;
  run_for?: number;
  max_batch?: number;
  backlog?: number;
  first_batch?: number;
  warm_up?: number;
}

/** The same at the job's scale, with all defaults. Amounts of input are in batches as stated. */
export interface Inflow {
  total: number;
  /** What is there when the stream starts, and what arrives after that. */
  waiting: number;
  perMs: number;
  /** What arrives in a millisecond of event time, by which a watermark goes. */
  perEventMs: number;
  /** 0 where each batch starts when the last one ends. */
  triggerMs: number;
  maxBatch: number;
  /** The input of a batch that keeps up. */
  usualBatch: number;
  /** How many times the stated input the stream gets in all, and how many times as fast. */
  scale: number;
  pace: number;
}

/** The time in which one batch as stated arrives. Undefined where all input is there at once, at no known rate. */
export function intervalOf({ interval, trigger }: Streaming): number | undefined {
  return interval ?? (typeof trigger === 'number' && trigger > 0 ? trigger : undefined);
}

/** More input makes a capped stream longer, unless its length is given. Otherwise it arrives faster. */
export function inflowOf(stream: Streaming, scale: number): Inflow {
  const { trigger = 0, run_for: runForMs, max_batch: maxBatch = Infinity, backlog: backlogMs = 0 } = stream;
  const intervalMs = intervalOf(stream) ?? DAY_MS;
  const isAvailable = trigger === 'available_now';
  const batches = stream.batches ?? (isAvailable ? 1 : DAY_MS / intervalMs);
  const pace = runForMs === undefined && maxBatch < Infinity ? 1 : scale;
  const perMs = pace / intervalMs;
  const total = scale * (runForMs === undefined ? batches : runForMs / intervalMs) + backlogMs * perMs;
  const isAllThere = isAvailable && runForMs === undefined;
  const triggerMs = isAvailable ? 0 : trigger;
  const arrived = isAllThere ? total : (triggerMs || intervalMs) * perMs;
  return {
    total,
    waiting: isAllThere ? total : arrived + backlogMs * perMs,
    perMs,
    perEventMs: pace / (stream.event_time ?? intervalMs),
    triggerMs,
    maxBatch,
    usualBatch: Math.min(maxBatch, arrived, total),
    scale,
    pace,
  };
}

export function firstBatchOf({ waiting, maxBatch, total }: Inflow): number {
  return Math.min(waiting, maxBatch, total);
}

/** The field that `--run-for` sets. */
export const RUN_FOR = 'stream.run_for';
