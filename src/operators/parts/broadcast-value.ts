import { OBJECTS } from '../../calibration/memory.js';
import { ROW_COST, SERIALISING } from '../../calibration/time.js';
import { name, size } from '../../input/fields.js';
import { Block, type BlockManager } from '../../memory/block-manager.js';
import { Holding } from '../../memory/holding.js';
import { Use } from '../../memory/process-memory.js';
import type { Steps } from '../../memory/task-memory.js';
import { costMs, type PlanContext, type TaskContext, type Totals } from './operator.js';

export const broadcastFields = {
  size: size.optional().describe('The bytes that are broadcast, as rows in memory. Give this or `from`.'),
  from: name.optional().describe('The stage whose output is broadcast.'),
  name: name.optional().describe('Operators that give the same name share one broadcast.'),
};

export interface BroadcastSizes {
  rows: number;
  /** The value on the heap. */
  bytes: number;
  objects: number;
  /** Its compressed pieces. */
  storedBytes: number;
  /** What the driver holds at once while it makes the value. */
  buildBytes: number;
  /** A hashed table has limits of its own; undefined for a plain variable. */
  tableKey: 'long' | 'other' | undefined;
  /** Whether the driver collects its rows first, beyond what a stage of the scenario has already sent. */
  isCollected: boolean;
}

interface Copy {
  pieces: Block;
  value: Block;
  /** The value's heap while tasks use it and the block store does not hold it. */
  unstored: Holding;
  users: number;
  readyAtMs: number;
}

/** A broadcast costs each executor its pieces and its value once, however many tasks use it. */
export class Broadcast {
  private readonly copies = new Map<BlockManager, Copy>();

  constructor(readonly sizes: BroadcastSizes) {}

  *use(task: TaskContext): Steps {
    const copy = this.copyOn(task.blocks);
    if (copy.users === 0 && !copy.value.isInMemory) this.load(task, copy);
    copy.users++;
    task.atEnd(() => {
      if (--copy.users === 0) copy.unstored.release();
    });
    if (copy.readyAtMs > task.nowMs) yield task.work(copy.readyAtMs - task.nowMs);
  }

  /** Where it is not, it is built again whenever no task happens to be using it. */
  isStoredOn(blocks: BlockManager): boolean {
    return this.copies.get(blocks)?.value.isInMemory ?? false;
  }

  /** Drops it from every executor, as Spark's cleaner does once nothing refers to it. */
  destroy(): void {
    for (const [blocks, { pieces, value }] of this.copies) {
      blocks.drop(pieces);
      blocks.drop(value);
    }
    this.copies.clear();
  }

  private load(task: TaskContext, copy: Copy): void {
    const { rows, bytes, objects, storedBytes, tableKey } = this.sizes;
    if (!copy.pieces.isAvailable) {
      task.useNetwork(storedBytes);
      task.blocks.put(copy.pieces);
    }
    // The value is on the heap before storage is asked for room.
    copy.unstored.resize(bytes + (tableKey ? 0 : objects * OBJECTS.loadingBytesPerObject), objects);
    copy.unstored.release();
    task.blocks.put(copy.value);
    if (!copy.value.isInMemory) copy.unstored.resize(bytes, objects);
    const buildMs = tableKey === 'other' ? costMs(ROW_COST.tableRebuild, rows, 0) : 0;
    copy.readyAtMs =
      task.nowMs + buildMs + costMs(ROW_COST.blockCopy, 1, bytes) + costMs(SERIALISING.java, objects, 0) / 4;
  }

  private copyOn(blocks: BlockManager): Copy {
    const known = this.copies.get(blocks);
    if (known) return known;
    const { bytes, objects, storedBytes } = this.sizes;
    const level = { dataset: undefined, usesMemory: true, usesDisk: true, isOffHeap: false, diskBytes: storedBytes };
    // Tasks take the value from a cache beside the block store, and hold no lock on its block.
    const referrer = (): Holding | undefined => (copy.users > 0 ? copy.unstored : undefined);
    const copy: Copy = {
      pieces: new Block({ ...level, name: 'broadcast pieces', bytes: Math.ceil(storedBytes), objects: 0 }, blocks),
      value: new Block(
        { ...level, name: 'broadcast value', bytes: Math.ceil(bytes), objects: Math.ceil(objects), referrer },
        blocks,
      ),
      unstored: new Holding(blocks.process, Use.broadcast),
      users: 0,
      readyAtMs: 0,
    };
    this.copies.set(blocks, copy);
    return copy;
  }
}

/** The rows that a broadcast holds: those of a stage, or as many as its size and the given count say. */
export function broadcastSource(
  fields: { size?: number; from?: string },
  rows: number | undefined,
  defaults: Pick<Totals, 'rowBytes' | 'compression'>,
  context: PlanContext,
): Pick<Totals, 'rows' | 'rowBytes' | 'compression'> {
  const stage = fields.from === undefined ? undefined : context.outputOf(fields.from);
  const { rowBytes, compression } = stage ?? defaults;
  const bytes = fields.size;
  const count = rows ?? stage?.rows ?? (bytes ?? 0) / rowBytes;
  return { rows: count, rowBytes: bytes !== undefined && count > 0 ? bytes / count : rowBytes, compression };
}
