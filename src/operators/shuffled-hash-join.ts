import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { estimateOver } from '../memory/explanations.js';
import { Failure } from '../memory/failure.js';
import { Consumer, type Steps } from '../memory/task-memory.js';
import { MIB } from '../quantities/units.js';
import { bytesOfAll } from './parts/combine.js';
import { HashTable } from './parts/hash-table.js';
import { keySize, NUMBER_KEY_BYTES, planJoinOutput, shuffleJoinFields } from './parts/join.js';
import { growShuffleJoin } from './parts/join-growth.js';
import {
  charge,
  defineOperator,
  type PlanContext,
  type PlanNode,
  planNode,
  type Stream,
  type TaskContext,
} from './parts/operator.js';
import type { Traits } from './parts/traits.js';

const NAME = 'hash table';
const BUCKET_BYTES = 16;
const MAX_ARRAY_BYTES = 8192 * MIB;

function tooLarge(rowsBytes: number, wantedBytes: number): Failure {
  return new Failure(
    'unable_to_acquire',
    'task',
    `needed ${estimateOver(rowsBytes, MAX_ARRAY_BYTES)} for the rows of its ${NAME}, and Spark limits one with a numeric key to 8 GiB, however large the heap.`,
    'Can not build a HashedRelation that is larger than 8G',
    wantedBytes,
  );
}

/** Rows in a single array and an index, both doubling on the heap: Spark's LongToUnsafeRowMap. It cannot spill. */
class LongKeyTable extends Consumer {
  override spill(): undefined {
    return undefined;
  }

  *build(task: TaskContext, rows: number, rowBytes: number, keysPerRow: number): Steps {
    let arrayBytes = MIB;
    let indexBytes = 64 * BUCKET_BYTES;
    yield* this.replace(0, arrayBytes + indexBytes);
    for (;;) {
      const arrayRows = Math.floor(arrayBytes / (rowBytes + 8));
      const indexRows = indexBytes / BUCKET_BYTES / 2 / keysPerRow;
      if (Math.min(arrayRows, indexRows) >= rows) return;
      // The first doublings come too early to deserve an event each.
      if (Math.min(arrayRows, indexRows) > rows / 100) yield Math.min(arrayRows, indexRows);
      task.reportUnspillable(this.heldBytes + 2 * (arrayRows > indexRows ? indexBytes : arrayBytes));
      if (arrayRows > indexRows) indexBytes = yield* this.replace(indexBytes, 2 * indexBytes);
      else if (arrayBytes < MAX_ARRAY_BYTES) arrayBytes = yield* this.replace(arrayBytes, 2 * arrayBytes);
      else throw tooLarge(rows * (rowBytes + 8), 2 * arrayBytes);
    }
  }

  /** The new array is acquired before the old one is released. */
  private *replace(oldBytes: number, bytes: number): Steps<number> {
    if (!this.memory.tryAllocatePage(this, bytes)) {
      const grantedBytes = yield* this.memory.acquire(this, bytes);
      if (grantedBytes < bytes) {
        this.memory.release(this, grantedBytes);
        const message = `SparkException: Can't acquire ${bytes} bytes memory to build hash relation, got ${grantedBytes} bytes`;
        throw this.memory.refusal(this, bytes, grantedBytes, message);
      }
      this.memory.materialise(bytes);
    }
    this.memory.freePage(this, oldBytes);
    return bytes;
  }
}

function* buildPagedTable(
  task: TaskContext,
  rows: number,
  entryBytes: number,
  keysPerEntry: number,
  context: PlanContext,
): Steps {
  const table = new HashTable(task, {
    name: NAME,
    entryBytes,
    keysPerEntry,
    initialBuckets: 128,
    pageBytes: context.layout.pageBytes,
  });
  const isBuilt = yield* table.fill(rows, (entries) => entries);
  const { wantedBytes, grantedBytes } = table.shortfall;
  task.reportUnspillable(table.peakBytes + wantedBytes);
  if (isBuilt) return;
  throw table.memory.refusal(
    table,
    wantedBytes,
    grantedBytes,
    'SparkOutOfMemoryError: There is not enough memory to build hash map',
  );
}

/** What a table with any other key than one long stores for a row. */
export function pagedEntryBytes(rowBytes: number, keyBytes: number | undefined): number {
  return (keyBytes ?? NUMBER_KEY_BYTES) + rowBytes + 16;
}

export const shuffledHashJoin = defineOperator({
  schema: z.strictObject({ ...shuffleJoinFields, key_size: keySize }),
  inputs: 'two',
  label: () => 'hash join',
  traits: ({ key_size: _ofHashJoin, ...fields }): Traits => ({
    groupsByKey: true,
    join: fields,
    hashesInput: 1,
    spillingForm: { name: 'sort_merge_join', fields },
  }),
  grow: growShuffleJoin,
  plan(fields, [left, right], context): PlanNode {
    const output = planJoinOutput(fields, left, right, context);
    // The compact table cannot hold the null keys of an outer side.
    const isCompact = fields.key !== 'other' && fields.type !== 'full' && fields.type !== 'right';
    return planNode(left, {
      bytesOf: bytesOfAll([left, right]),
      ...output.totals,
      open(task: TaskContext, partition: number): Stream {
        const built = right.open(task, partition);
        const rows = Math.round(built.rows);
        const keysPerRow = Math.min(1, Math.max(1, built.keys + built.hotRows.length) / Math.max(1, rows));
        const build = isCompact
          ? new LongKeyTable(NAME, task.heapMemory).build(task, rows, built.rowBytes, keysPerRow)
          : buildPagedTable(task, rows, pagedEntryBytes(built.rowBytes, fields.key_size), keysPerRow, context);
        charge(built, ROW_COST.hashInsert, context);
        built.phase.run(rows, build);
        task.close(built.phase);
        const stream = left.open(task, partition);
        charge(stream, ROW_COST.hashProbe, context);
        output.emit(stream, stream, built);
        return stream;
      },
    });
  },
});
