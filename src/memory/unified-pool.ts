import { BlockStore, type StoredBlock } from './block-store.js';

/** One task's entry in a pool's table. */
export class Claim {
  heldBytes = 0;
  isActive = false;
}

/** The answer to a task that has to sleep and ask again. */
export const MUST_WAIT = -1;

/**
 * Spark's unified memory, for one of the two modes (on or off the heap).
 *
 * Execution and storage share it across a boundary that stays where the last borrower left it. Execution may evict
 * blocks down to the storage region; storage never displaces execution. Of N active tasks each may hold 1/N of what
 * execution could grow to, and waits for 1/2N of what it has now.
 */
export class UnifiedPool {
  executionUsedBytes = 0;
  storageUsedBytes = 0;
  executionPoolBytes: number;
  activeTasks = 0;
  readonly blocks: BlockStore;
  private waiters: (() => void)[] = [];

  constructor(
    readonly totalBytes: number,
    readonly storageRegionBytes: number,
    onEvict: (block: StoredBlock) => void,
  ) {
    this.executionPoolBytes = totalBytes - storageRegionBytes;
    this.blocks = new BlockStore((block) => {
      this.releaseStorage(block.bytes);
      onEvict(block);
    });
  }

  /** The most that each active task may hold. */
  get taskCapBytes(): number {
    const reachBytes = this.totalBytes - Math.min(this.storageUsedBytes, this.storageRegionBytes);
    return Math.floor(reachBytes / Math.max(1, this.activeTasks));
  }

  /** Returns the bytes granted, which may be fewer than wanted, or MUST_WAIT. */
  acquireExecution(claim: Claim, wantedBytes: number): number {
    this.enter(claim);
    const missingBytes = wantedBytes - this.executionFreeBytes;
    if (missingBytes > 0) this.reclaimFromStorage(missingBytes);
    const allowedBytes = Math.max(0, this.taskCapBytes - claim.heldBytes);
    const grantedBytes = Math.min(wantedBytes, allowedBytes, this.executionFreeBytes);
    const floorBytes = Math.floor(this.executionPoolBytes / (2 * this.activeTasks));
    if (grantedBytes < wantedBytes && claim.heldBytes + grantedBytes < floorBytes) return MUST_WAIT;
    claim.heldBytes += grantedBytes;
    this.executionUsedBytes += grantedBytes;
    return grantedBytes;
  }

  /** Whether `acquireExecution` would grant all of it at once, evicting nothing. */
  canGrant(claim: Claim, wantedBytes: number): boolean {
    const reachBytes = this.totalBytes - Math.min(this.storageUsedBytes, this.storageRegionBytes);
    return (
      wantedBytes <= this.totalBytes - this.executionUsedBytes - this.storageUsedBytes &&
      (claim.heldBytes + wantedBytes) * (this.activeTasks + (claim.isActive ? 0 : 1)) <= reachBytes
    );
  }

  releaseExecution(claim: Claim, bytes: number): void {
    claim.heldBytes -= bytes;
    this.executionUsedBytes -= bytes;
    if (claim.isActive && claim.heldBytes <= 0) {
      claim.isActive = false;
      this.activeTasks--;
    }
    this.wakeWaiters();
  }

  /** Calls back once, at the next release or when another task enters. */
  wait(wake: () => void): void {
    this.waiters.push(wake);
  }

  /** All or nothing. Blocks of the dataset `forDataset` are not evicted for it. */
  acquireStorage(bytes: number, forDataset: string | undefined): boolean {
    if (bytes > this.totalBytes - this.executionUsedBytes) return false;
    if (bytes > this.storageFreeBytes) {
      this.executionPoolBytes -= Math.min(this.executionFreeBytes, bytes - this.storageFreeBytes);
    }
    if (bytes > this.storageFreeBytes) this.blocks.evict(bytes - this.storageFreeBytes, forDataset);
    if (bytes > this.storageFreeBytes) return false;
    this.storageUsedBytes += bytes;
    return true;
  }

  releaseStorage(bytes: number): void {
    this.storageUsedBytes -= bytes;
  }

  put(block: StoredBlock): boolean {
    const isStored = this.acquireStorage(block.bytes, block.dataset);
    if (isStored) this.blocks.add(block);
    return isStored;
  }

  remove(block: StoredBlock): void {
    this.blocks.delete(block);
    this.releaseStorage(block.bytes);
  }

  private get executionFreeBytes(): number {
    return this.executionPoolBytes - this.executionUsedBytes;
  }

  private get storageFreeBytes(): number {
    return this.totalBytes - this.executionPoolBytes - this.storageUsedBytes;
  }

  private enter(claim: Claim): void {
    if (claim.isActive) return;
    claim.isActive = true;
    this.activeTasks++;
    this.wakeWaiters();
  }

  private reclaimFromStorage(missingBytes: number): void {
    const freeBytes = this.storageFreeBytes;
    const borrowedBytes = this.totalBytes - this.executionPoolBytes - this.storageRegionBytes;
    const soughtBytes = Math.min(missingBytes, Math.max(freeBytes, borrowedBytes));
    const evictedBytes = soughtBytes > freeBytes ? this.blocks.evict(soughtBytes - freeBytes, undefined) : 0;
    this.executionPoolBytes += Math.min(soughtBytes, freeBytes) + evictedBytes;
  }

  private wakeWaiters(): void {
    if (this.waiters.length === 0) return;
    const waiters = this.waiters;
    this.waiters = [];
    for (const wake of waiters) wake();
  }
}
