export interface StoredBlock {
  readonly bytes: number;
  /** The cached dataset that it is a partition of. A broadcast has none. */
  readonly dataset: string | undefined;
  /** How many tasks are reading it. */
  pins: number;
}

/** The blocks in one pool's memory, from least to most recently used. */
export class BlockStore {
  private readonly blocks = new Set<StoredBlock>();
  // These totals refuse a hopeless eviction without a walk over every block.
  private unpinnedBytes = 0;
  private readonly unpinnedBytesByDataset = new Map<string | undefined, number>();

  constructor(private readonly onEvict: (block: StoredBlock) => void) {}

  has(block: StoredBlock): boolean {
    return this.blocks.has(block);
  }

  add(block: StoredBlock): void {
    this.blocks.add(block);
    if (block.pins === 0) this.countUnpinned(block, 1);
  }

  delete(block: StoredBlock): void {
    if (this.blocks.delete(block) && block.pins === 0) this.countUnpinned(block, -1);
  }

  touch(block: StoredBlock): void {
    if (this.blocks.delete(block)) this.blocks.add(block);
  }

  pin(block: StoredBlock): void {
    this.touch(block);
    if (block.pins++ === 0 && this.has(block)) this.countUnpinned(block, -1);
  }

  unpin(block: StoredBlock): void {
    if (--block.pins === 0 && this.has(block)) this.countUnpinned(block, 1);
  }

  /** Evicts whole blocks that cover the need, or none. Returns the bytes freed. */
  evict(neededBytes: number, sparedDataset: string | undefined): number {
    const sparedBytes = sparedDataset === undefined ? 0 : (this.unpinnedBytesByDataset.get(sparedDataset) ?? 0);
    if (this.unpinnedBytes - sparedBytes < neededBytes) return 0;
    let freedBytes = 0;
    for (const block of this.blocks) {
      if (freedBytes >= neededBytes) break;
      if (block.pins > 0 || (sparedDataset !== undefined && block.dataset === sparedDataset)) continue;
      freedBytes += block.bytes;
      this.delete(block);
      this.onEvict(block);
    }
    return freedBytes;
  }

  private countUnpinned({ bytes, dataset }: StoredBlock, sign: number): void {
    this.unpinnedBytes += sign * bytes;
    this.unpinnedBytesByDataset.set(dataset, (this.unpinnedBytesByDataset.get(dataset) ?? 0) + sign * bytes);
  }
}
