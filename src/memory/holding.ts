import type { Demand, ProcessMemory, Requester, Use } from './process-memory.js';

/** Something to undo when a task ends, the latest first. */
export interface Release {
  release(): void;
  previous: Release | undefined;
}

/** Some of the process's memory, held for one purpose. */
export class Holding implements Requester, Release {
  previous: Release | undefined = undefined;
  bytes = 0;
  peakBytes = 0;
  peakObjects = 0;
  objects = 0;
  private finalBytes = 0;

  constructor(
    private readonly process: ProcessMemory,
    readonly use: Use,
    /** Corrects the sizes that it is given. */
    private readonly factor = 1,
    /** The task that it belongs to, which may have other holdings for the same use. */
    private readonly owner?: { bytesHeldFor(use: Use): number },
  ) {}

  /** `finalBytes` is the size that it is growing to, which a failure on the way reports. */
  resize(toBytes: number, toObjects = 0, finalBytes: number = toBytes): void {
    this.finalBytes = finalBytes;
    // Whole numbers, so that the process's totals return to exactly zero.
    const bytes = Math.ceil(toBytes * this.factor);
    const objects = Math.ceil(toObjects * this.factor);
    if (bytes > this.bytes) this.process.allocate(this.use, bytes - this.bytes, objects - this.objects, bytes, this);
    else this.process.free(this.use, this.bytes - bytes, this.objects - objects);
    this.bytes = bytes;
    this.objects = objects;
    if (bytes <= this.peakBytes) return;
    this.peakBytes = bytes;
    this.peakObjects = objects;
  }

  demand(moreBytes: number): Demand {
    const heldBytes = this.owner?.bytesHeldFor(this.use) ?? this.bytes;
    return { heldBytes, neededBytes: heldBytes + Math.max(moreBytes, this.finalBytes * this.factor - this.bytes) };
  }

  /** Adds memory that the process has already allocated for the same use. */
  takeOver(bytes: number, objects: number): void {
    this.bytes += bytes;
    this.objects += objects;
  }

  release(): void {
    this.resize(0);
  }
}
