import * as z from 'zod';
import { DATA } from '../calibration/data.js';
import { DRIVER } from '../calibration/memory.js';
import { PROBE, ROW_COST, type RowCost } from '../calibration/time.js';
import { choice, count, ratio, size, yesOrNo } from '../input/fields.js';
import { clamp, nextPowerOfTwo } from '../kernel/statistics.js';
import { MIB } from '../quantities/units.js';
import { Broadcast, broadcastFields, broadcastSource } from './parts/broadcast-value.js';
import { type Growth, multiplied, rowSizeFactor } from './parts/growth.js';
import { joinFields, keepsOnlyLeft, keyColumns, keySize } from './parts/join.js';
import { joinGrowth } from './parts/join-growth.js';
import {
  charge,
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  scaleRows,
  type Totals,
} from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { pagedEntryBytes } from './shuffled-hash-join.js';

/** A table with a long key has an array of its rows. Its keys are ids as a rule, which then need only a dense index. */
export const DENSE_ENTRY_OVERHEAD_BYTES = 16;
/** That array starts at 1 MiB, so a table of up to this size with its index may be all but empty. */
const FIRST_ARRAY_BYTES = 2 * MIB;

const schema = z
  .strictObject({
    ...broadcastFields,
    rows: count
      .optional()
      .describe(
        'The table\'s rows. Default: from its size. In the Spark UI: "number of output rows" of the BroadcastExchange.',
      ),
    built_size: size
      .optional()
      .describe(
        'The bytes of its hash table. Default: worked out. In the Spark UI: "data size" of the BroadcastExchange.',
      ),
    estimated_size: size
      .optional()
      .describe("The table's `sizeInBytes` in `EXPLAIN COST`. Past the threshold, Spark plans a merge join."),
    hinted: yesOrNo.optional().describe('A hint fixes the strategy, so the threshold does not matter.'),
    build: choice(['left', 'right'])
      .optional()
      .describe('The side that the table is on. Default: `right`. In the Spark UI: BuildLeft, BuildRight.'),
    type: joinFields.type,
    key: joinFields.key,
    key_size: keySize,
    key_ids: joinFields.key_ids,
    key_columns: keyColumns.describe('The streamed columns that it joins on, for messages.'),
    keep: ratio
      .optional()
      .describe(
        'Output rows as a share of the streamed rows. Default: 100%. In the Spark UI: "number of output rows" of the join.',
      ),
    row_size: joinFields.row_size,
  })
  .refine((fields) => fields.size !== undefined || fields.from !== undefined || fields.rows !== undefined, {
    error: 'A broadcast_join needs its table. Give `size` and `rows`, or `from: STAGE`.',
  });
export type BroadcastJoinFields = z.output<typeof schema>;
type Table = Pick<Totals, 'rows' | 'rowBytes' | 'compression'>;

function hashTable(fields: BroadcastJoinFields, table: Table, context: PlanContext): Broadcast {
  const { rows, rowBytes } = table;
  const isLong = fields.key !== 'other';
  const indexBytes = 16 * nextPowerOfTwo(2 * rows);
  const entryBytes = rows * (isLong ? rowBytes + 8 : pagedEntryBytes(rowBytes, fields.key_size));
  const { pageBytes } = context.layout;
  const heldBytes = isLong ? entryBytes : Math.ceil(entryBytes / pageBytes) * pageBytes;
  const bytes = fields.built_size ?? heldBytes + indexBytes;
  const collectedBytes = rows * rowBytes * table.compression;
  // On the driver the long-keyed table doubles its one array, and holds the old one meanwhile.
  const growingBytes = isLong ? 1.5 * Math.max(MIB, nextPowerOfTwo(entryBytes)) + indexBytes : bytes;
  return new Broadcast({
    rows,
    bytes,
    objects: 0,
    storedBytes: collectedBytes,
    buildBytes: DRIVER.buildSlack * (collectedBytes + Math.max(growingBytes, bytes + collectedBytes)),
    tableKey: isLong ? 'long' : 'other',
    isCollected: fields.from === undefined,
  });
}

function builtBytesAfter(
  { built_size: builtBytes, size, rows, key }: BroadcastJoinFields,
  table: Growth,
): number | undefined {
  if (builtBytes === undefined) return undefined;
  if (builtBytes > FIRST_ARRAY_BYTES || key === 'other' || !size || !rows) return builtBytes * table.bytes;
  const filledBytes = Math.min(builtBytes, size + rows * DENSE_ENTRY_OVERHEAD_BYTES);
  return Math.max(builtBytes, filledBytes * table.bytes);
}

/** For each streamed row, of which `keep` find a match. */
function probeCost({ key, keep = 1 }: BroadcastJoinFields, { rows, rowBytes }: Table): RowCost {
  const [cachedBytes, largeBytes] = PROBE.tableBytes;
  const bytes = rows * (rowBytes + DENSE_ENTRY_OVERHEAD_BYTES);
  const missShare = clamp(Math.log(bytes / cachedBytes) / Math.log(largeBytes / cachedBytes), 0, 1);
  const ns = ([cached, large]: readonly number[]): number => cached + missShare * (large - cached);
  // A key's further matches lie beside its first.
  return { perRowNs: ns(PROBE[key ?? 'long']) + Math.min(1, keep) * ns(PROBE.match), perByteNs: 0 };
}

/** Also what adaptive execution turns a shuffle join into. */
export function joinWithBroadcast(
  fields: BroadcastJoinFields,
  table: Table,
  input: PlanNode,
  context: PlanContext,
): PlanNode {
  const broadcast = context.broadcast(fields.name ?? fields.from, () => hashTable(fields, table, context));
  const probe = probeCost(fields, table);
  const keep = fields.keep ?? 1;
  const addedBytes = keepsOnlyLeft(fields.type) ? 0 : table.rowBytes;
  const rows = input.rows * keep;
  const totals = {
    rows,
    keys: Math.min(rows, input.keys),
    rowBytes: fields.row_size ?? input.rowBytes + addedBytes,
    isCombined: false,
  };
  return derive(input, totals, (task, stream) => {
    task.reportPeak(Math.round(broadcast.sizes.bytes));
    stream.phase.run(1, broadcast.use(task));
    charge(stream, probe, context);
    scaleRows(stream, keep);
    stream.rowBytes = fields.row_size ?? stream.rowBytes + addedBytes;
    charge(stream, ROW_COST.emit, context);
  });
}

export const broadcastJoin = defineOperator({
  schema,
  inputs: 'one',
  label: () => 'broadcast join',
  traits: ({ name, from, estimated_size: estimatedBytes, hinted, build, key_columns: columns }): Traits => ({
    broadcast: { name, from, isJoin: true, estimatedBytes, hinted, isLeft: build === 'left', keyColumns: columns },
  }),
  grow(fields, [input], context) {
    const { type, keep = 1 } = fields;
    const table = context.growthOf(fields);
    const { output } = joinGrowth(type, input.statedRows * keep, [input, table], context);
    const factors = {
      rows: table.rows,
      size: table.bytes,
      estimated_size: table.estimate,
      row_size: rowSizeFactor(output),
    };
    const changed = output.rows !== input.rows && { keep: (keep * output.rows) / input.rows };
    return {
      fields: { ...multiplied(fields, factors), ...changed, built_size: builtBytesAfter(fields, table) },
      output,
    };
  },
  plan(fields, [input], context): PlanNode {
    if (fields.from === undefined && (fields.rows === undefined || fields.size === undefined)) {
      context.assume(`A broadcast table's rows are taken to have ${DATA.rowBytes} bytes.`);
    }
    return joinWithBroadcast(fields, broadcastSource(fields, fields.rows, DATA, context), input, context);
  },
});
