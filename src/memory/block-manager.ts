import type { StoredBlock } from './block-store.js';
import type { Holding } from './holding.js';
import { type ProcessMemory, Use } from './process-memory.js';
import { UnifiedPool } from './unified-pool.js';

export interface BlockShape {
  name: string;
  dataset: string | undefined;
  bytes: number;
  objects: number;
  /** Its size once it is serialised to disk. */
  diskBytes: number;
  usesMemory: boolean;
  usesDisk: boolean;
  isOffHeap: boolean;
  /** Who still refers to its contents, if anyone does. Evicting it then frees storage memory and no heap. */
  referrer?: () => Holding | undefined;
}

/** One executor's copy of a cached partition or of a broadcast. */
export class Block implements StoredBlock {
  pins = 0;
  isOnDisk = false;
  /** The heap that its arrays leave unused in G1's regions. */
  gapBytes = 0;
  readonly bytes: number;
  readonly dataset: string | undefined;
  readonly pool: UnifiedPool;
  readonly use: Use;

  constructor(
    readonly shape: BlockShape,
    readonly owner: BlockManager,
  ) {
    this.bytes = shape.bytes;
    this.dataset = shape.dataset;
    this.pool = shape.isOffHeap ? owner.offHeap : owner.onHeap;
    this.use = shape.isOffHeap ? Use.offHeap : shape.dataset === undefined ? Use.broadcast : Use.cache;
  }

  get isInMemory(): boolean {
    return this.pool.blocks.has(this);
  }

  get isAvailable(): boolean {
    return this.owner.isAlive && (this.isOnDisk || this.isInMemory);
  }
}

/** An executor's two pools and the blocks in them. It keeps the process's memory in step with the pools. */
export class BlockManager {
  isAlive = true;
  /** Evicted bytes that have yet to be written, by the task whose request evicted them. */
  owedDiskBytes = 0;
  readonly onHeap: UnifiedPool;
  readonly offHeap: UnifiedPool;
  private readonly cached = new Set<Block>();

  constructor(
    readonly executorId: number,
    readonly process: ProcessMemory,
    private readonly onEvict: (block: Block) => void,
  ) {
    const { layout } = process;
    const evicted = (block: StoredBlock): void => this.evicted(block as Block);
    this.onHeap = new UnifiedPool(layout.unifiedBytes, layout.storageRegionBytes, evicted);
    this.offHeap = new UnifiedPool(layout.offHeapBytes, layout.offHeapStorageRegionBytes, evicted);
  }

  get holdsCachedData(): boolean {
    return this.cached.size > 0;
  }

  /** Stores a block in memory where its level and the pool allow, and else on disk where its level does. */
  put(block: Block): void {
    if (block.shape.usesMemory && block.pool.put(block)) {
      const owedPauseMs = this.process.owedPauseMs;
      this.process.allocate(block.use, block.bytes, block.shape.objects);
      if (block.gapBytes > 0) this.process.allocate(Use.regionGaps, block.gapBytes, 0);
      // Its objects were paid for as the task built them.
      this.process.owedPauseMs = owedPauseMs;
      if (block.dataset !== undefined) this.cached.add(block);
    } else {
      block.gapBytes = 0;
      this.writeToDisk(block);
    }
  }

  writeToDisk(block: Block): void {
    if (!block.shape.usesDisk || block.isOnDisk) return;
    block.isOnDisk = true;
    this.owedDiskBytes += block.shape.diskBytes;
    if (block.dataset !== undefined) this.cached.add(block);
  }

  drop(block: Block): void {
    block.isOnDisk = false;
    this.cached.delete(block);
    if (!block.isInMemory) return;
    block.pool.remove(block);
    this.process.free(block.use, block.bytes, block.shape.objects);
    this.freeGaps(block);
  }

  private freeGaps(block: Block): void {
    this.process.free(Use.regionGaps, block.gapBytes, 0);
    block.gapBytes = 0;
  }

  private evicted(block: Block): void {
    this.freeGaps(block);
    const referrer = block.shape.referrer?.();
    if (referrer) referrer.takeOver(block.bytes, block.shape.objects);
    else this.process.free(block.use, block.bytes, block.shape.objects);
    this.writeToDisk(block);
    if (!block.isOnDisk) this.cached.delete(block);
    this.onEvict(block);
  }
}
