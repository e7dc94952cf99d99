import * as z from 'zod';
import { ROCKSDB, STATE_KINDS, type StateKind } from '../../calibration/streams.js';
import { choice, count, decimalNumber, duration, rowSize, share, size, yesOrNo } from '../../input/fields.js';
import { formatShare } from '../../quantities/format.js';

export const stateSchema = z.strictObject({
  kind: choice(Object.keys(STATE_KINDS) as [StateKind])
    .optional()
    .describe(
      'The stateful operator. A window is an aggregate with a `retention`. Default: `aggregate`. In a progress event: `operatorName`.',
    ),
  rows: count.optional().describe('The rows in the checkpoint at the start. In a progress event: `numRowsTotal`.'),
  row_size: rowSize.optional().describe("The bytes of a row's key and value. Default: as its input."),
  new_rows: count
    .optional()
    .describe(
      "The rows that a batch adds at the start. Default: its input's keys, or a join's rows. In a progress event: the rise of `numRowsTotal`.",
    ),
  updated_rows: count
    .optional()
    .describe('The rows that a batch writes, new or not. Default: `new_rows`. In a progress event: `numRowsUpdated`.'),
  keys: count.optional().describe('The most rows that there can be. Default: no limit.'),
  key_skew: decimalNumber(0, 100)
    .optional()
    .describe("The variance of those keys' frequencies over the squared mean. Default: 0."),
  keys_per_row: share.optional().describe("A join's distinct keys for each row. Default: 100%."),
  added_size: size.optional().describe('The bytes that a batch adds to its rows, as where each keeps a list.'),
  retention: duration
    .optional()
    .describe("How long a row stays, in event time: the watermark's delay and the window. Default: for ever."),
  read_share: share
    .optional()
    .describe(
      `The share of a RocksDB state that a batch reads anew. Default: ${formatShare(ROCKSDB.readShare)}, or none if all keys are new. In a progress event: \`rocksdbReadBlockCacheMissCount\`.`,
    ),
  commit_time: duration
    .optional()
    .describe(
      "What each task waits for the checkpoint's storage, beyond a local disk. In a progress event: `commitTimeMs`.",
    ),
  seen: z
    .strictObject({
      batches: decimalNumber(0, 1e12).describe('The input that it shows.'),
      growth: count.describe('The rows that each batch still added at its end.'),
      under_watermark: yesOrNo.optional().describe('Those rows are under a watermark.'),
    })
    .optional()
    .describe('What a log shows. Past that, growth is an unknown.'),
});

export type StateFields = z.output<typeof stateSchema>;

/** What all partitions of one operator hold. */
export interface StateSize {
  rows: number;
  /** What `added_size` has added to them. */
  listBytes: number;
}

/** What a state needs to know of its stream's `Inflow`. */
export interface InputRate {
  perEventMs: number;
  scale: number;
  pace: number;
}

/** The keys that so many draws find in a set. With `skew`, their frequencies follow a gamma distribution. */
export function keysFound(draws: number, keys: number, skew: number): number {
  if (keys === Infinity) return draws;
  if (keys <= 0) return 0;
  return -keys * Math.expm1(skew > 0 ? -Math.log1p((skew * draws) / keys) / skew : -draws / keys);
}

/** How a state grows with the stream's input, which is counted in batches as stated. */
export class StateGrowth {
  /** From -1 to 1: how far growth departs from the model past the log's end, toward none or toward its worst. */
  private readonly departure: number;
  private readonly keys: number;
  private readonly retained: number;

  constructor(
    private readonly fields: StateFields & { new_rows: number },
    { perEventMs, scale, pace }: InputRate,
    stateGrowth = 0.5,
  ) {
    this.departure = fields.seen ? 2 * stateGrowth - 1 : 0;
    // At the worst, more input is that of more keys in the same time.
    const denser = (factor: number): number => Math.max(1, factor) ** Math.max(0, this.departure);
    this.keys = (fields.keys ?? Infinity) * denser(scale);
    this.retained = (fields.retention ?? Infinity) * perEventMs * denser(scale / pace);
  }

  /** After a batch of `batch` that ends at `input`. The watermark lags, so all of the last batch is still there. */
  after(input: number, batch: number): StateSize {
    return this.within(input, Math.max(this.retained, batch));
  }

  /** Just before that batch evicts anything. */
  atPeak(input: number, batch: number, batchBefore: number): StateSize {
    return this.within(input, Math.max(this.retained, batchBefore) + batch);
  }

  private within(input: number, span: number): StateSize {
    const { rows: first = 0, new_rows: newRows, key_skew: skew = 0, added_size: added = 0, seen } = this.fields;
    const stays = span === Infinity;
    const unseenKeys = stays ? this.keys - first : this.keys;
    const found = (some: number): number => keysFound(newRows * some, unseenKeys, skew);
    // A log without a watermark leaves open how many keys there are, and one with a watermark what that evicts.
    const kept = (all: number): number =>
      first * Math.max(0, 1 - all / span) +
      (seen?.under_watermark ? found(Math.min(all, span)) : this.departing(found, Math.min(all, span)));
    const rows = seen?.under_watermark ? this.departing(kept, input) : kept(input);
    const listed = Math.min(input, span);
    const unseenLists = Math.max(0, listed - (seen?.batches ?? Infinity));
    return { rows, listBytes: added * (listed + Math.min(0, this.departure) * unseenLists) };
  }

  private departing(rowsAt: (input: number) => number, input: number): number {
    const { departure } = this;
    const { batches = Infinity, growth = 0 } = this.fields.seen ?? {};
    const rows = rowsAt(input);
    if (input <= batches || departure === 0) return rows;
    const bound =
      departure < 0 ? Math.min(rows, rowsAt(batches)) : Math.max(rows, rowsAt(batches) + growth * (input - batches));
    return rows + Math.abs(departure) * (bound - rows);
  }
}
