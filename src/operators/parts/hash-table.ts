import { Consumer, type Steps } from '../../memory/task-memory.js';
import type { TaskContext } from './operator.js';

const BUCKET_BYTES = 16;
const MAX_BUCKETS = 2 ** 29;
/** A page starts with the count of its records. */
const PAGE_HEADER_BYTES = 4;

export interface HashTableShape {
  name: string;
  entryBytes: number;
  /** Below 1 where a key has several entries. */
  keysPerEntry: number;
  initialBuckets: number;
  pageBytes: number;
}

/** Entries in pages, with an index that doubles when it is half full: Spark's BytesToBytesMap. It never spills by itself. */
export class HashTable extends Consumer {
  entries = 0;
  peakBytes = 0;
  readonly pages: number[] = [];
  /** The last request that fell short. */
  shortfall = { wantedBytes: 0, grantedBytes: 0 };
  private indexBytes = 0;
  private pageRoom = 0;
  private canGrowIndex = true;

  constructor(
    task: TaskContext,
    private readonly shape: HashTableShape,
  ) {
    super(shape.name, task.pageMemory);
  }

  override spill(_trigger: Consumer): Steps | undefined {
    return undefined;
  }

  /** Adds entries until there are `count`, each at its row of the input. Returns false where memory is refused. */
  *fill(count: number, rowOfEntry: (entries: number) => number): Steps<boolean> {
    if (this.indexBytes === 0 && !(yield* this.resizeIndex(this.shape.initialBuckets * BUCKET_BYTES))) return false;
    while (this.entries < count) {
      if (this.indexRoom <= 0 || (this.pageRoom === 0 && !(yield* this.addPage()))) return false;
      const batch = Math.min(count - this.entries, this.pageRoom, this.indexRoom);
      this.entries += batch;
      this.pageRoom -= batch;
      yield rowOfEntry(this.entries);
      if (this.indexRoom <= 0 && this.canGrowIndex && this.indexBytes < MAX_BUCKETS * BUCKET_BYTES) {
        this.canGrowIndex = yield* this.resizeIndex(2 * this.indexBytes);
      }
    }
    return true;
  }

  freeIndex(): void {
    this.memory.freePage(this, this.indexBytes);
    this.indexBytes = 0;
  }

  freePages(keptPages: number): void {
    while (this.pages.length > keptPages) this.memory.freePage(this, this.pages.pop() as number);
  }

  clear(): void {
    this.freePages(0);
    this.freeIndex();
    this.entries = 0;
    this.pageRoom = 0;
    this.canGrowIndex = true;
  }

  private get indexRoom(): number {
    return Math.ceil(this.indexBytes / BUCKET_BYTES / 2 / this.shape.keysPerEntry) - this.entries;
  }

  private *addPage(): Steps<boolean> {
    const minBytes = Math.ceil(this.shape.entryBytes) + PAGE_HEADER_BYTES;
    const bytes = yield* this.request(Math.max(this.shape.pageBytes, minBytes), minBytes);
    if (bytes === 0) return false;
    this.pages.push(bytes);
    this.pageRoom = Math.floor((bytes - PAGE_HEADER_BYTES) / this.shape.entryBytes);
    this.peakBytes = Math.max(this.peakBytes, this.heldBytes);
    return true;
  }

  private *resizeIndex(bytes: number): Steps<boolean> {
    if ((yield* this.request(bytes, bytes)) === 0) return false;
    this.freeIndex();
    this.indexBytes = bytes;
    this.peakBytes = Math.max(this.peakBytes, this.heldBytes);
    return true;
  }

  private *request(wantedBytes: number, minBytes: number): Steps<number> {
    if (this.memory.tryAllocatePage(this, wantedBytes)) return wantedBytes;
    const grantedBytes = yield* this.memory.allocatePage(this, wantedBytes, minBytes);
    if (grantedBytes >= minBytes) return grantedBytes;
    this.shortfall = { wantedBytes, grantedBytes };
    return 0;
  }
}
