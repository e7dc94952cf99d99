import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { choice, name, size } from '../input/fields.js';
import type { BlockForm } from './parts/cached-dataset.js';
import { CachedDataset } from './parts/cached-dataset.js';
import { multiplied } from './parts/growth.js';
import type { PlanContext, Totals } from './parts/operator.js';
import { defineOperator, type PlanNode } from './parts/operator.js';
import { withStatedHeap } from './parts/row-form.js';
import type { Traits } from './parts/traits.js';

const MIN_OBJECT_BYTES = 16;

export const STORAGE_LEVELS = [
  'MEMORY_ONLY',
  'MEMORY_ONLY_2',
  'MEMORY_ONLY_SER',
  'MEMORY_ONLY_SER_2',
  'MEMORY_AND_DISK',
  'MEMORY_AND_DISK_2',
  'MEMORY_AND_DISK_DESER',
  'MEMORY_AND_DISK_SER',
  'MEMORY_AND_DISK_SER_2',
  'DISK_ONLY',
  'DISK_ONLY_2',
  'DISK_ONLY_3',
  'OFF_HEAP',
  'NONE',
] as const;

/** A block holds columns of SQL's rows. An RDD's holds its objects, or the bytes that the serializer makes of them. */
function blockFormOf(
  { form, rows, rowBytes }: Totals,
  mayHoldObjects: boolean,
  statedBytes: number | undefined,
  context: PlanContext,
): BlockForm {
  const statedRowBytes = statedBytes === undefined || rows === 0 ? undefined : statedBytes / rows;
  if (form === 'binary') {
    const sizeShare = statedRowBytes === undefined ? OBJECTS.columnarShare : statedRowBytes / rowBytes;
    return { kind: 'columnar', sizeShare, diskShare: sizeShare, objectsPerRow: OBJECTS.perColumnarRow };
  }
  const { serializer, measuredSerializer } = context;
  const serialisedBytes = form.serialisedBytes(rowBytes, serializer);
  if (mayHoldObjects) {
    const heapBytes = withStatedHeap(form, statedRowBytes, context).heapBytes(rowBytes);
    const objectsPerRow = Math.min(form.objects(rowBytes), heapBytes / MIN_OBJECT_BYTES);
    return {
      kind: 'objects',
      sizeShare: heapBytes / rowBytes,
      diskShare: Math.min(serialisedBytes, heapBytes) / rowBytes,
      objectsPerRow,
    };
  }
  const measuredBytes = form.serialisedBytes(rowBytes, measuredSerializer);
  const blockRowBytes = statedRowBytes ?? measuredBytes;
  // Another serializer changes only a row's tags. A row that is larger than its estimate has more data, and no more tags.
  const addedBytes = (serialisedBytes - measuredBytes) * Math.min(1, blockRowBytes / measuredBytes);
  const sizeShare = (blockRowBytes + addedBytes) / rowBytes;
  return { kind: 'serialised', sizeShare, diskShare: sizeShare, objectsPerRow: OBJECTS.perColumnarRow };
}

export const cache = defineOperator({
  schema: z.strictObject({
    name: name.describe('The name by which later stages read it.'),
    level: choice(STORAGE_LEVELS)
      .optional()
      .describe(
        'Its storage level. Default: `MEMORY_AND_DISK`, or `MEMORY_ONLY` for an RDD. In the Spark UI: Storage Level.',
      ),
    size: size
      .optional()
      .describe('Its size when all of it is cached. Default: worked out. In the Spark UI: Size in Memory.'),
  }),
  inputs: 'one',
  label: () => 'cache',
  settingsPrefix: 'spark.sql.inMemoryColumnarStorage.',
  traits: ({ name }): Traits => ({ cache: name }),
  grow: (fields, [input]) => ({ fields: multiplied(fields, { size: input.bytes }), output: input }),
  plan(fields, [input], context): PlanNode {
    const level = fields.level ?? (input.form === 'binary' ? 'MEMORY_AND_DISK' : 'MEMORY_ONLY');
    const isOffHeap = level === 'OFF_HEAP';
    const usesMemory = isOffHeap || level.startsWith('MEMORY');
    const format = {
      usesMemory,
      usesDisk: isOffHeap || level.includes('DISK'),
      isOffHeap,
      isReplicated: /_\d$/.test(level),
      ...blockFormOf(input, level.startsWith('MEMORY') && !level.includes('_SER'), fields.size, context),
    };
    if (fields.size === undefined)
      context.assume(`Cached data are assumed to take ${format.sizeShare.toFixed(1)} times the size of their rows.`);
    const dataset = context.keep(fields.name, () => new CachedDataset(fields.name, input, format, context));
    if (level === 'NONE') dataset.unpersist();
    return dataset.node;
  },
});
