import { ROW_COST, SERIALISING } from '../../calibration/time.js';
import { Block, type BlockShape } from '../../memory/block-manager.js';
import { regionGapBytes } from '../../memory/layout.js';
import { Use } from '../../memory/process-memory.js';
import type { Steps } from '../../memory/task-memory.js';
import { MIB } from '../../quantities/units.js';
import {
  charge,
  costMs,
  block as endPhase,
  type PlanContext,
  type PlanNode,
  planNode,
  type Stream,
  type TaskContext,
} from './operator.js';
import { Phase } from './phase.js';

/** Unrolling checks its size only at every 16th element. */
const CHECK_ELEMENTS = 16;
const MAX_BATCH_BYTES = 4 * MIB;

export interface BlockForm {
  kind: 'columnar' | 'objects' | 'serialised';
  /** Bytes in a block per byte of rows, in memory and on disk. */
  sizeShare: number;
  diskShare: number;
  objectsPerRow: number;
}

export interface CacheFormat extends BlockForm {
  usesMemory: boolean;
  usesDisk: boolean;
  isOffHeap: boolean;
  isReplicated: boolean;
}

interface Partition {
  /** What the rows looked like when they were computed. */
  stream: Omit<Stream, 'phase'>;
  copies: Block[];
}

/** A dataset that tasks store as they compute it, and that they compute again where its block is gone. */
export class CachedDataset {
  readonly node: PlanNode;
  private readonly partitions: (Partition | undefined)[];
  private isDropped = false;

  constructor(
    readonly name: string,
    private readonly input: PlanNode,
    private readonly format: CacheFormat,
    private readonly context: PlanContext,
  ) {
    this.partitions = new Array(input.partitions);
    this.node = planNode(input, {
      // Each task finds the block store as those before it left it.
      bytesOf: undefined,
      open: (task: TaskContext, partition: number): Stream => this.open(task, partition),
      locate: (partition: number): number | undefined =>
        this.partitions[partition]?.copies.find((copy) => copy.isAvailable)?.owner.executorId ??
        input.locate?.(partition),
    });
  }

  unpersist(): void {
    this.isDropped = true;
    for (const partition of this.partitions) for (const copy of partition?.copies ?? []) copy.owner.drop(copy);
  }

  private open(task: TaskContext, index: number): Stream {
    if (this.isDropped) return this.input.open(task, index);
    const known = this.partitions[index];
    const copies = known?.copies.filter((copy) => copy.isAvailable) ?? [];
    const source = copies.find((copy) => copy.owner === task.blocks) ?? copies[0];
    if (known && !source) task.reportRecomputation();
    const stream = known && source ? this.read(task, known, source) : this.compute(task, index, copies);
    charge(stream, ROW_COST.cacheRead, this.context);
    return stream;
  }

  private compute(task: TaskContext, index: number, copies: Block[]): Stream {
    const stream = this.input.open(task, index);
    const { phase, ...rows } = stream;
    const { kind, sizeShare, diskShare, objectsPerRow, usesMemory, usesDisk, isOffHeap } = this.format;
    const bytes = Math.ceil(stream.rows * stream.rowBytes * sizeShare);
    const objects = isOffHeap ? 0 : Math.ceil(stream.rows * objectsPerRow);
    const diskBytes = Math.ceil(stream.rows * stream.rowBytes * diskShare);
    const shape = {
      name: `${this.name} block ${index}`,
      dataset: this.name,
      bytes,
      objects,
      diskBytes,
      usesMemory,
      usesDisk,
      isOffHeap,
    };
    this.partitions[index] = { stream: rows, copies };
    charge(stream, kind === 'columnar' ? ROW_COST.cacheBuild : ROW_COST.buffer, this.context);
    if (kind === 'serialised') stream.phase.cpuMs += this.serialisingMs(stream.rows);
    phase.run(stream.rows, this.store(task, shape, stream.rows, copies));
    endPhase(task, stream);
    return stream;
  }

  private *store(task: TaskContext, shape: BlockShape, rows: number, copies: Block[]): Steps {
    const block = new Block(shape, task.blocks);
    if (!(shape.usesMemory && (yield* this.unroll(task, block, rows)))) {
      yield rows;
      task.blocks.writeToDisk(block);
      if (this.format.kind === 'serialised' && block.isOnDisk) this.loadBytes(task, block);
    }
    copies.push(block);
    const peer = this.format.isReplicated && block.isAvailable ? task.peer() : undefined;
    if (!peer) return;
    const replica = new Block(shape, peer);
    task.useNetwork(shape.diskBytes);
    if (shape.isOffHeap || shape.bytes <= peer.process.heapFreeBytes) peer.put(replica);
    copies.push(replica);
  }

  private read(task: TaskContext, partition: Partition, source: Block): Stream {
    const stream = { phase: new Phase(), ...partition.stream };
    const { rows } = stream;
    const { kind } = this.format;
    const isLocal = source.owner === task.blocks;
    const isAtHand = isLocal && source.isInMemory;
    task.reportInput(rows, rows * stream.rowBytes, 0);
    if (kind === 'serialised' || (kind === 'objects' && !isAtHand)) stream.phase.cpuMs += this.serialisingMs(rows);
    if (isAtHand) {
      this.pin(task, source);
      return stream;
    }
    stream.phase.cpuMs += costMs(ROW_COST.blockCopy, 1, source.shape.diskBytes);
    stream.phase.run(rows, this.fetch(task, source, rows));
    if (isLocal && source.shape.usesMemory) endPhase(task, stream);
    return stream;
  }

  /** A block that is read from the local disk tries to get back into memory. */
  private *fetch(task: TaskContext, source: Block, rows: number): Steps {
    if (source.owner !== task.blocks) return task.useNetwork(source.shape.diskBytes);
    task.useDisk(source.shape.diskBytes);
    if (this.format.kind === 'serialised') this.loadBytes(task, source);
    else if (source.shape.usesMemory) yield* this.unroll(task, source, rows);
  }

  /** The size of bytes on disk is known, so they ask for just that much. */
  private loadBytes(task: TaskContext, block: Block): void {
    if (!block.isInMemory && !this.isDropped) task.blocks.put(block);
    if (block.isInMemory) this.pin(task, block);
  }

  /** Builds a block under a reservation that grows ahead of it. The heap is used before it is accounted for. */
  private *unroll(task: TaskContext, block: Block, rows: number): Steps<boolean> {
    const { settings, layout } = this.context;
    const { pool, bytes, shape } = block;
    const bytesPerRow = bytes / Math.max(1, rows);
    const batchRows = Math.min(
      settings['spark.sql.inMemoryColumnarStorage.batchSize'],
      Math.ceil(MAX_BATCH_BYTES / bytesPerRow),
    );
    const checkRows = CHECK_ELEMENTS * (this.format.kind === 'columnar' ? batchRows : 1);
    const [values, gaps] = [task.hold(block.use), task.hold(Use.regionGaps)];
    // Bytes are written in chunks as large as the first reservation, which by default just pass a region of G1.
    const chunkBytes = settings['spark.storage.unrollMemoryThreshold'];
    const isChunked = this.format.kind === 'serialised' && !shape.isOffHeap;
    const gapShare = isChunked ? regionGapBytes(chunkBytes, layout) / chunkBytes || 0 : 0;
    let reservedBytes = 0;
    const reserve = (totalBytes: number): boolean => {
      const isGranted = pool.acquireStorage(totalBytes - reservedBytes, this.name);
      if (isGranted) reservedBytes = totalBytes;
      return isGranted;
    };
    const releaseReservation = (): void => {
      pool.releaseStorage(reservedBytes);
      reservedBytes = 0;
    };
    task.atEnd(releaseReservation);

    let fits = reserve(chunkBytes);
    for (let row = 0; fits && row < rows; ) {
      row = Math.min(rows, Math.ceil(Math.max(row + 1, reservedBytes / bytesPerRow) / checkRows) * checkRows);
      values.resize(row < rows ? row * bytesPerRow : bytes, (shape.objects * row) / rows);
      gaps.resize(gapShare * values.bytes);
      yield row;
      const growth = row < rows ? settings['spark.storage.unrollMemoryGrowthFactor'] : 1;
      if (values.bytes >= reservedBytes) fits = reserve(Math.floor(values.bytes * growth));
    }
    releaseReservation();
    // Spark's listener for the end of the task keeps the chunks of a block that did not fit, and nothing counts them.
    if (fits || !isChunked) for (const holding of [values, gaps]) holding.release();
    if (!fits || this.isDropped) return false;
    if (!block.isInMemory) task.blocks.put(Object.assign(block, { gapBytes: Math.ceil(gapShare * bytes) }));
    this.pin(task, block);
    return true;
  }

  private serialisingMs(rows: number): number {
    return costMs(SERIALISING[this.context.serializer], rows, 0);
  }

  private pin(task: TaskContext, block: Block): void {
    block.pool.blocks.pin(block);
    task.atEnd(() => block.pool.blocks.unpin(block));
  }
}
