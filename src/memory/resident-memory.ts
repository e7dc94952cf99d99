import { GC } from '../calibration/gc.js';
import { HEAP, NATIVE } from '../calibration/memory.js';
import { clamp } from '../kernel/statistics.js';
import { GIB } from '../quantities/units.js';
import { GarbageCollector } from './garbage-collector.js';
import type { Layout } from './layout.js';
import { isNearContainer } from './near-limit.js';

/** What a scenario states, or a recording shows, of an executor's resident memory. */
export interface ResidentCorrections {
  jvmBytes?: number;
  nativeBytes?: number;
  touchedFactor?: number;
  /** From 0 to 1: how much of the way from the usual heap to the most that it can reach is resident. */
  overshoot?: number;
  residentFactor?: number;
}

/** An amount of memory, by the limits that it counts against. */
export interface Footprint {
  heapBytes: number;
  objects: number;
  /** All that is not on the heap, direct buffers included. */
  outsideBytes: number;
  directBytes: number;
}

/** What a process has in use, as far as its resident memory follows from that. */
export interface Usage {
  readonly heapLiveBytes: number;
  readonly peakHeapBytes: number;
  readonly liveObjects: number;
  readonly outsideHeapBytes: number;
}

const growthFactorOf = (maxHeapBytes: number): number => Math.max(1, maxHeapBytes / GIB) ** HEAP.growthExponent;

const grownHeapBytes = (factor: number, liveBytes: number, garbageBytes: number): number =>
  factor * (HEAP.growthFactor * liveBytes + HEAP.growthBytes + HEAP.creepShare * garbageBytes);

/** How far the collector grows a heap that starts small, before -Xmx stops it. */
export function heapGrowth(maxHeapBytes: number, liveBytes: number): number {
  return grownHeapBytes(growthFactorOf(maxHeapBytes), liveBytes, 0);
}

/** What the resident memory of all executors of one run goes by. */
export class ResidentRules {
  readonly jvmFixedBytes: number;
  readonly collectorShare: number;
  readonly maxTouchedBytes: number;
  readonly limitBytes: number;
  readonly nativeBytes: number;
  readonly overshoot: number;
  readonly residentFactor: number;
  readonly growthFactor: number;
  private readonly touchedFactor: number;
  private readonly collector: GarbageCollector;

  constructor(
    readonly layout: Layout,
    {
      jvmBytes = NATIVE.jvmBytes,
      nativeBytes = 0,
      touchedFactor = 1,
      overshoot = 0,
      residentFactor = 1,
    }: ResidentCorrections = {},
  ) {
    this.jvmFixedBytes = jvmBytes + layout.taskSlots * NATIVE.perSlotBytes;
    this.collectorShare = NATIVE.collectorShare[layout.collector];
    this.maxTouchedBytes = layout.maxHeapBytes * HEAP.touchedShare;
    this.limitBytes = layout.limitBytes ?? Infinity;
    this.nativeBytes = Math.ceil(nativeBytes);
    this.overshoot = overshoot;
    this.residentFactor = residentFactor;
    this.growthFactor = growthFactorOf(layout.maxHeapBytes);
    this.touchedFactor = touchedFactor;
    this.collector = new GarbageCollector(layout);
  }

  /** How much of its heap a JVM has touched with so much live, after so much garbage in all. */
  reachedBytes(liveBytes: number, garbageBytes: number): number {
    const usualBytes = Math.min(liveBytes + garbageBytes, this.grownBytes(liveBytes, garbageBytes));
    return Math.max(liveBytes, Math.min(this.touchedFactor * usualBytes, this.maxTouchedBytes));
  }

  private grownBytes(liveBytes: number, garbageBytes: number): number {
    const { initialHeapBytes, collector } = this.layout;
    const bytes = grownHeapBytes(this.growthFactor, liveBytes, garbageBytes);
    if (initialHeapBytes <= bytes) return bytes;
    // The other collectors fill a young generation of fixed size.
    const spreadBytes =
      collector === 'g1'
        ? bytes + HEAP.fullSizeCreepShare * garbageBytes
        : liveBytes + this.collector.edenBytes(liveBytes);
    return clamp(spreadBytes, bytes, initialHeapBytes);
  }
}

/** What one executor's container counts. It follows from what the process has used, and slows no task down. */
export class ResidentMemory {
  /** As of the latest `touch`. */
  bytes = 0;
  peakBytes = 0;
  /** The same, had the JVM touched all of its heap from the start. */
  peakWholeHeapBytes = 0;
  /** A JVM does not hand back heap that it has once touched. */
  touchedHeapBytes = HEAP.idleBytes;
  /** Something other than its garbage has made the whole heap resident. */
  isWholeHeapTouched = false;
  private garbageBytes = 0;

  constructor(readonly rules: ResidentRules) {
    const { isPreTouched, initialHeapBytes } = rules.layout;
    if (isPreTouched) this.touchedHeapBytes = Math.max(HEAP.idleBytes, initialHeapBytes);
  }

  bytesOf(usage: Usage): number {
    const bytes = this.touchedHeapBytes + this.jvmOwnBytes(usage) + usage.outsideHeapBytes + this.overshootBytes(usage);
    return bytes * this.rules.residentFactor;
  }

  /** Brings it up to date after more garbage. Returns whether the container is now over its limit. */
  touch(usage: Usage, garbageBytes: number): boolean {
    const { rules } = this;
    this.garbageBytes += garbageBytes;
    const reachedBytes = rules.reachedBytes(usage.heapLiveBytes, this.garbageBytes);
    if (reachedBytes > this.touchedHeapBytes) this.touchedHeapBytes = reachedBytes;
    const bytes = this.bytesOf(usage);
    const untouchedBytes = Math.max(0, rules.maxTouchedBytes - this.touchedHeapBytes) * (1 + rules.collectorShare);
    this.bytes = bytes;
    this.peakBytes = Math.max(this.peakBytes, bytes);
    this.peakWholeHeapBytes = Math.max(
      this.peakWholeHeapBytes,
      bytes + Math.max(0, untouchedBytes - this.overshootBytes(usage)),
    );
    return bytes > rules.limitBytes;
  }

  touchWholeHeap(): void {
    this.touchedHeapBytes = this.rules.layout.maxHeapBytes;
    this.isWholeHeapTouched = true;
  }

  /** What would be resident with so much more in use, after so much more garbage. */
  bytesWith(usage: Usage, { heapBytes, objects, outsideBytes }: Footprint, garbageBytes: number): number {
    const { rules } = this;
    const reachedBytes = rules.reachedBytes(usage.heapLiveBytes + heapBytes, this.garbageBytes + garbageBytes);
    const touchedBytes = Math.max(0, reachedBytes - this.touchedHeapBytes) * (1 + rules.collectorShare);
    const addedBytes = touchedBytes + objects * NATIVE.collectorBytesPerObject + outsideBytes;
    return this.bytesOf(usage) + addedBytes * rules.residentFactor;
  }

  comesNearLimit(usage: Usage, more: Footprint, garbageBytes: number): boolean {
    const { layout, limitBytes } = this.rules;
    return limitBytes < Infinity && isNearContainer(this.bytesWith(usage, more, garbageBytes), limitBytes, layout);
  }

  jvmOwnBytes({ liveObjects }: Usage): number {
    const { collectorShare, jvmFixedBytes } = this.rules;
    return jvmFixedBytes + (this.touchedHeapBytes * collectorShare + liveObjects * NATIVE.collectorBytesPerObject);
  }

  overshootBytes(usage: Usage): number {
    return this.rules.overshoot && this.rules.overshoot * this.maxOvershootBytes(usage);
  }

  private maxOvershootBytes({ peakHeapBytes }: Usage): number {
    const { layout, growthFactor, collectorShare } = this.rules;
    const { maxHeapBytes, youngBytes, collector } = layout;
    // Under Parallel, garbage fills the young generation, and of the old one only what is promoted.
    const reachBytes =
      collector === 'parallel'
        ? Math.min(this.garbageBytes, youngBytes) +
          GC.promotedShare * this.garbageBytes +
          HEAP.maxOvershoot * grownHeapBytes(growthFactor, peakHeapBytes, 0)
        : HEAP.maxOvershoot * this.touchedHeapBytes;
    const heapBytes = Math.max(0, Math.min(reachBytes, maxHeapBytes) - this.touchedHeapBytes);
    const pastShare = clamp((reachBytes / maxHeapBytes - 1) / (HEAP.maxOvershoot - 1), 0, 1);
    return heapBytes * (1 + collectorShare) + pastShare * HEAP.maxOvershootNativeBytes;
  }
}
