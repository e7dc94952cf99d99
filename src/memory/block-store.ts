export interface StoredBlock {
  readonly bytes: number;
  /** The cached dataset that it is a partition of. A broadcast has none. */
  readonly dataset: string | undefined;
  /** How many tasks are reading it. */
  pins: number;
}

interface StoreEntry {
  block: StoredBlock;
  usedAt: number;
  older: StoreEntry | undefined;
  newer: StoreEntry | undefined;
}

/** One dataset's blocks, linked from least to most recently used. */
class Shelf {
  oldest: StoreEntry | undefined = undefined;
  unpinnedBytes = 0;
  private newest: StoreEntry | undefined = undefined;

  append(entry: StoreEntry): void {
    entry.older = this.newest;
    entry.newer = undefined;
    if (this.newest) this.newest.newer = entry;
    else this.oldest = entry;
    this.newest = entry;
  }

  unlink({ older, newer }: StoreEntry): void {
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
  }

  oldestUnpinned(): StoreEntry | undefined {
    let entry = this.oldest;
    while (entry && entry.block.pins > 0) entry = entry.newer;
    return entry;
  }
}

/** The blocks in one pool's memory. They are kept by dataset, so that an eviction never walks over those it must spare. */
export class BlockStore {
  private readonly entries = new Map<StoredBlock, StoreEntry>();
  private readonly shelves = new Map<string | undefined, Shelf>();
  private unpinnedBytes = 0;
  private uses = 0;

  constructor(private readonly onEvict: (block: StoredBlock) => void) {}

  has(block: StoredBlock): boolean {
    return this.entries.has(block);
  }

  add(block: StoredBlock): void {
    const entry = { block, usedAt: this.uses++, older: undefined, newer: undefined };
    this.entries.set(block, entry);
    if (!this.shelves.has(block.dataset)) this.shelves.set(block.dataset, new Shelf());
    this.shelfOf(block).append(entry);
    if (block.pins === 0) this.countUnpinned(block, 1);
  }

  delete(block: StoredBlock): void {
    const entry = this.entries.get(block);
    if (!entry) return;
    const shelf = this.shelfOf(block);
    if (block.pins === 0) this.countUnpinned(block, -1);
    this.entries.delete(block);
    shelf.unlink(entry);
    if (!shelf.oldest) this.shelves.delete(block.dataset);
  }

  touch(block: StoredBlock): void {
    const entry = this.entries.get(block);
    if (!entry) return;
    entry.usedAt = this.uses++;
    this.shelfOf(block).unlink(entry);
    this.shelfOf(block).append(entry);
  }

  pin(block: StoredBlock): void {
    this.touch(block);
    if (block.pins++ === 0 && this.has(block)) this.countUnpinned(block, -1);
  }

  unpin(block: StoredBlock): void {
    if (--block.pins === 0 && this.has(block)) this.countUnpinned(block, 1);
  }

  /** Evicts whole blocks that cover the need, least recently used first, or none. Returns the bytes freed. */
  evict(neededBytes: number, sparedDataset: string | undefined): number {
    const spared = sparedDataset === undefined ? undefined : this.shelves.get(sparedDataset);
    if (this.unpinnedBytes - (spared?.unpinnedBytes ?? 0) < neededBytes) return 0;
    let freedBytes = 0;
    while (freedBytes < neededBytes) {
      let victim: StoreEntry | undefined;
      for (const shelf of this.shelves.values()) {
        const entry = shelf === spared ? undefined : shelf.oldestUnpinned();
        if (entry && (!victim || entry.usedAt < victim.usedAt)) victim = entry;
      }
      const { block } = victim as StoreEntry;
      freedBytes += block.bytes;
      this.delete(block);
      this.onEvict(block);
    }
    return freedBytes;
  }

  private shelfOf(block: StoredBlock): Shelf {
    return this.shelves.get(block.dataset) as Shelf;
  }

  private countUnpinned(block: StoredBlock, sign: number): void {
    this.unpinnedBytes += sign * block.bytes;
    this.shelfOf(block).unpinnedBytes += sign * block.bytes;
  }
}
