import { GC } from '../calibration/gc.js';
import { HEAP, NATIVE } from '../calibration/memory.js';
import { hasContainers, type Manager } from '../conf/managers.js';
import { clamp } from '../kernel/statistics.js';
import { formatBytes } from '../quantities/format.js';
import { GIB } from '../quantities/units.js';
import { directExplanation, heapExplanation, killExplanation, othersOf, type Part, USE_WORDS } from './explanations.js';
import { Failure } from './failure.js';
import { GarbageCollector } from './garbage-collector.js';
import type { Layout } from './layout.js';

/** What memory is really used for, whatever Spark's pools say. The uses up to `buffers` are on the heap. */
export const Use = {
  execution: 0,
  cache: 1,
  broadcast: 2,
  keyValues: 3,
  userObjects: 4,
  unseen: 5,
  regionGaps: 6,
  state: 7,
  buffers: 8,
  offHeap: 9,
  direct: 10,
  native: 11,
  python: 12,
  localFiles: 13,
  rocksdb: 14,
} as const;
export type Use = (typeof Use)[keyof typeof Use];
export type UseName = keyof typeof Use;

const USE_NAMES = Object.keys(Use) as UseName[];

/** What one task, or else the executor, has for a use, and what it would have if nothing stopped it. */
export interface Demand {
  heldBytes: number;
  neededBytes: number;
}

/** One that allocates. It is asked only when there is no room. */
export interface Requester {
  demand(moreBytes: number): Demand;
}

/** An amount of memory, by the limits that it counts against. */
export interface Footprint {
  heapBytes: number;
  objects: number;
  /** All that is not on the heap, direct buffers included. */
  outsideBytes: number;
  directBytes: number;
}

const HOLDS_NOTHING: Requester = { demand: (moreBytes) => ({ heldBytes: 0, neededBytes: moreBytes }) };

function killMessage(manager: Manager, usage: string): string {
  if (manager === 'yarn')
    return `Container killed by YARN for exceeding physical memory limits. ${usage} physical memory used`;
  return hasContainers(manager)
    ? 'The executor exited with exit code 137 (SIGKILL, possible container OOM). Reason: OOMKilled'
    : 'ExecutorLostFailure: Command exited with code 137';
}

/** How far the collector grows a heap that starts small, before -Xmx stops it. */
export function heapGrowth(maxHeapBytes: number): (liveBytes: number, garbageBytes?: number) => number {
  const factor = Math.max(1, maxHeapBytes / GIB) ** HEAP.growthExponent;
  return (liveBytes, garbageBytes = 0) =>
    factor * (HEAP.growthFactor * liveBytes + HEAP.growthBytes + HEAP.creepShare * garbageBytes);
}

/** How much live data the heap takes before allocation fails. */
export function usableHeapBytes({ heapBytes, collector }: Pick<Layout, 'heapBytes' | 'collector'>): number {
  return Math.floor(heapBytes * HEAP.usableShare[collector]);
}

/** What a scenario states, or a recording shows, of an executor's resident memory. */
export interface ResidentCorrections {
  jvmBytes?: number;
  nativeBytes?: number;
  touchedFactor?: number;
  /** From 0 to 1: how much of the way from the usual heap to the most that it can reach is resident. */
  overshoot?: number;
  residentFactor?: number;
}

/** The memory of one executor's processes: the heap, and what lies beside it in the container. */
export class ProcessMemory {
  readonly usedBytes = new Float64Array(USE_NAMES.length);
  readonly collector: GarbageCollector;
  readonly heapLimitBytes: number;
  heapLiveBytes = HEAP.idleBytes;
  liveObjects = 0;
  /** Pauses that allocation has caused and that the executor has yet to sit out. */
  owedPauseMs = 0;
  peakHeapBytes = HEAP.idleBytes;
  peakDirectBytes = 0;
  peakResidentBytes = 0;
  /** The same, had the JVM touched all of its heap from the start. */
  peakWholeHeapBytes = 0;
  /** A JVM does not hand back heap that it has once touched. */
  private touchedHeapBytes = HEAP.idleBytes;
  private garbageBytes = 0;
  private outsideHeapBytes = 0;
  private keptNativeBytes = 0;
  private readonly jvmFixedBytes: number;
  private readonly collectorShare: number;
  private readonly maxTouchedBytes: number;
  private readonly largeArrayBytes: number;
  private readonly growth: ReturnType<typeof heapGrowth>;

  constructor(
    readonly layout: Layout,
    private readonly manager: Manager,
    private readonly corrections: ResidentCorrections = {},
  ) {
    this.collector = new GarbageCollector(layout);
    this.heapLimitBytes = usableHeapBytes(layout);
    this.jvmFixedBytes = (corrections.jvmBytes ?? NATIVE.jvmBytes) + layout.taskSlots * NATIVE.perSlotBytes;
    this.growth = heapGrowth(layout.maxHeapBytes);
    this.maxTouchedBytes = layout.maxHeapBytes * HEAP.touchedShare;
    this.largeArrayBytes = layout.collector === 'g1' ? Infinity : HEAP.largeArrayShare * layout.youngBytes;
    if (layout.isPreTouched) this.touchedHeapBytes = Math.max(HEAP.idleBytes, layout.initialHeapBytes);
    this.collectorShare = NATIVE.collectorShare[layout.collector];
    this.allocate(Use.native, Math.ceil(corrections.nativeBytes ?? 0), 0);
  }

  get heapFreeBytes(): number {
    return this.heapLimitBytes - this.heapLiveBytes;
  }

  get directFreeBytes(): number {
    return this.layout.directLimitBytes - this.usedBytes[Use.direct];
  }

  get residentBytes(): number {
    const bytes = this.touchedHeapBytes + this.jvmOwnBytes + this.outsideHeapBytes + this.overshootBytes;
    return bytes * (this.corrections.residentFactor ?? 1);
  }

  /** Under Parallel and Serial, an array too large for the young generation needs its room in the old one. */
  roomForArray(bytes: number): number {
    if (bytes <= this.largeArrayBytes) return this.heapFreeBytes;
    const { maxHeapBytes, youngBytes } = this.layout;
    return Math.min(this.heapLimitBytes, maxHeapBytes - (1 - HEAP.stayingYoungShare) * youngBytes) - this.heapLiveBytes;
  }

  /** Throws where the heap or the direct limit has no room. `objects` counts the small objects among the bytes. */
  allocate(
    use: Use,
    bytes: number,
    objects: number,
    structureBytes: number = bytes,
    requester: Requester = HOLDS_NOTHING,
  ): void {
    if (use <= Use.buffers) {
      if (this.heapLiveBytes + bytes > this.peakHeapBytes) this.peakHeapBytes = this.heapLiveBytes + bytes;
      const freeBytes = objects > 0 ? this.heapFreeBytes : this.roomForArray(bytes);
      if (bytes > freeBytes) throw this.heapExhausted(use, bytes, Math.max(0, freeBytes), requester);
      this.heapLiveBytes += bytes;
      this.liveObjects += objects;
      // A block, or a stream's state, outlives the task that builds it.
      const lastingBytes = use === Use.cache || use === Use.broadcast || use === Use.state ? Infinity : structureBytes;
      this.owedPauseMs +=
        objects > 0
          ? this.collector.tenure(bytes, objects, lastingBytes, this.heapLiveBytes)
          : this.collector.allocatePage(bytes);
    } else {
      if (use === Use.direct) {
        this.peakDirectBytes = Math.max(this.peakDirectBytes, this.usedBytes[use] + bytes);
        if (bytes > this.directFreeBytes) throw this.directExhausted(bytes, 'executor', requester);
      }
      this.outsideHeapBytes += bytes;
    }
    this.usedBytes[use] += bytes;
  }

  free(use: Use, bytes: number, objects: number): void {
    this.usedBytes[use] -= bytes;
    if (use <= Use.buffers) {
      this.heapLiveBytes -= bytes;
      this.liveObjects -= objects;
    } else this.outsideHeapBytes -= bytes;
  }

  /** From now on the whole heap is resident, with at least this much native memory beside it. */
  touchWholeHeap(nativeBytes: number): void {
    this.touchedHeapBytes = this.layout.maxHeapBytes;
    const addedBytes = Math.max(0, Math.ceil(nativeBytes) - this.keptNativeBytes);
    this.allocate(Use.native, addedBytes, 0);
    this.keptNativeBytes += addedBytes;
  }

  /** Brings resident memory up to date after more garbage. Returns whether the container is now over its limit. */
  touch(garbageBytes: number): boolean {
    this.garbageBytes += garbageBytes;
    const reachedBytes = this.reachedBytes(this.heapLiveBytes, this.garbageBytes);
    if (reachedBytes > this.touchedHeapBytes) this.touchedHeapBytes = reachedBytes;
    const { residentBytes } = this;
    if (residentBytes > this.peakResidentBytes) this.peakResidentBytes = residentBytes;
    const untouchedBytes = Math.max(0, this.maxTouchedBytes - this.touchedHeapBytes) * (1 + this.collectorShare);
    this.peakWholeHeapBytes = Math.max(
      this.peakWholeHeapBytes,
      residentBytes + Math.max(0, untouchedBytes - this.overshootBytes),
    );
    return residentBytes > (this.layout.limitBytes ?? Infinity);
  }

  /** What would be resident with so much more in use, after so much more garbage. */
  residentBytesWith({ heapBytes, objects, outsideBytes }: Footprint, garbageBytes: number): number {
    const reachedBytes = this.reachedBytes(this.heapLiveBytes + heapBytes, this.garbageBytes + garbageBytes);
    const touchedBytes = Math.max(0, reachedBytes - this.touchedHeapBytes) * (1 + this.collectorShare);
    const addedBytes = touchedBytes + objects * NATIVE.collectorBytesPerObject + outsideBytes;
    return this.residentBytes + addedBytes * (this.corrections.residentFactor ?? 1);
  }

  /** Bytes by use, for those in use. */
  breakdown(): Partial<Record<UseName, number>> {
    return Object.fromEntries(USE_NAMES.map((name) => [name, this.usedBytes[Use[name]]]).filter(([, bytes]) => bytes));
  }

  containerKill(): Failure {
    const { residentBytes } = this;
    const limit = {
      name: hasContainers(this.manager) ? "container's limit" : 'limit',
      bytes: this.layout.limitBytes ?? 0,
    };
    const parts: Part[] = [
      [`the heap (${formatBytes(this.heapLiveBytes)} of it live)`, this.touchedHeapBytes + this.overshootBytes],
      ['the JVM itself', this.jvmOwnBytes],
      ...USE_NAMES.slice(Use.offHeap).map((name): Part => [USE_WORDS[name], this.usedBytes[Use[name]]]),
    ];
    return new Failure(
      'container_killed',
      'executor',
      killExplanation(residentBytes, limit, parts, this.corrections.residentFactor ?? 1),
      killMessage(this.manager, `${formatBytes(residentBytes)} of ${formatBytes(limit.bytes)}`),
      residentBytes,
    );
  }

  directExhausted(bytes: number, casualty: 'fetch' | 'executor', requester: Requester = HOLDS_NOTHING): Failure {
    const purpose = casualty === 'fetch' ? 'to fetch shuffle blocks' : 'for Arrow or user code';
    return new Failure(
      'direct_oom',
      casualty,
      directExplanation(purpose, requester.demand(bytes), {
        limitBytes: this.layout.directLimitBytes,
        freeBytes: this.directFreeBytes,
      }),
      casualty === 'fetch'
        ? 'FetchFailedException: OutOfDirectMemoryError: failed to allocate direct memory (Direct buffer memory)'
        : 'java.lang.OutOfMemoryError: Direct buffer memory',
      bytes,
    );
  }

  private get jvmOwnBytes(): number {
    const tableBytes = this.touchedHeapBytes * this.collectorShare + this.liveObjects * NATIVE.collectorBytesPerObject;
    return this.jvmFixedBytes + tableBytes;
  }

  private get overshootBytes(): number {
    const { overshoot } = this.corrections;
    if (!overshoot) return 0;
    const { maxHeapBytes, collector } = this.layout;
    // Under Parallel, garbage fills the young generation, and of the old one only what is promoted.
    const reachBytes =
      collector === 'parallel'
        ? Math.min(this.garbageBytes, this.layout.youngBytes) +
          GC.promotedShare * this.garbageBytes +
          HEAP.maxOvershoot * this.growth(this.peakHeapBytes)
        : HEAP.maxOvershoot * this.touchedHeapBytes;
    const heapBytes = Math.max(0, Math.min(reachBytes, maxHeapBytes) - this.touchedHeapBytes);
    const pastShare = clamp((reachBytes / maxHeapBytes - 1) / (HEAP.maxOvershoot - 1), 0, 1);
    return overshoot * (heapBytes * (1 + this.collectorShare) + pastShare * HEAP.maxOvershootNativeBytes);
  }

  private reachedBytes(liveBytes: number, garbageBytes: number): number {
    const usualBytes = Math.min(liveBytes + garbageBytes, this.grownBytes(liveBytes, garbageBytes));
    return Math.max(liveBytes, Math.min((this.corrections.touchedFactor ?? 1) * usualBytes, this.maxTouchedBytes));
  }

  private grownBytes(liveBytes: number, garbageBytes: number): number {
    const { initialHeapBytes, collector } = this.layout;
    const bytes = this.growth(liveBytes, garbageBytes);
    if (initialHeapBytes <= bytes) return bytes;
    // The other collectors fill a young generation of fixed size.
    const spreadBytes =
      collector === 'g1'
        ? bytes + HEAP.fullSizeCreepShare * garbageBytes
        : liveBytes + this.collector.edenBytes(liveBytes);
    return clamp(spreadBytes, bytes, initialHeapBytes);
  }

  private heapExhausted(use: Use, bytes: number, freeBytes: number, requester: Requester): Failure {
    const { heapBytes } = this.layout;
    const demand = requester.demand(bytes);
    const unusable =
      freeBytes < this.heapFreeBytes
        ? 'the young generation, which cannot take so large an array'
        : 'the garbage collector';
    const others: Part[] = [
      ...USE_NAMES.slice(0, Use.offHeap).map(
        (name, other): Part =>
          other === use
            ? [othersOf(name), this.usedBytes[use] - demand.heldBytes]
            : [USE_WORDS[name], this.usedBytes[other]],
      ),
      ['Spark itself', HEAP.idleBytes],
      [unusable, heapBytes - this.heapLiveBytes - freeBytes],
    ];
    return new Failure(
      'heap_oom',
      'executor',
      heapExplanation(USE_NAMES[use], demand, { heapBytes, freeBytes, others }),
      'java.lang.OutOfMemoryError: Java heap space (exit code 52)',
      bytes,
    );
  }
}
