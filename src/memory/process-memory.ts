import { HEAP } from '../calibration/memory.js';
import { hasContainers, type Manager } from '../conf/managers.js';
import { formatBytes } from '../quantities/format.js';
import { directExplanation, heapExplanation, killExplanation, othersOf, type Part, USE_WORDS } from './explanations.js';
import { Failure } from './failure.js';
import { GarbageCollector } from './garbage-collector.js';
import type { Layout } from './layout.js';
import { ResidentMemory, ResidentRules, type Usage } from './resident-memory.js';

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

const HOLDS_NOTHING: Requester = { demand: (moreBytes) => ({ heldBytes: 0, neededBytes: moreBytes }) };

function killMessage(manager: Manager, usage: string): string {
  if (manager === 'yarn')
    return `Container killed by YARN for exceeding physical memory limits. ${usage} physical memory used`;
  return hasContainers(manager)
    ? 'The executor exited with exit code 137 (SIGKILL, possible container OOM). Reason: OOMKilled'
    : 'ExecutorLostFailure: Command exited with code 137';
}

/** How much live data the heap takes before allocation fails. */
export function usableHeapBytes({ heapBytes, collector }: Pick<Layout, 'heapBytes' | 'collector'>): number {
  return Math.floor(heapBytes * HEAP.usableShare[collector]);
}

/** The memory of one executor's processes: the heap, and what lies beside it in the container. */
export class ProcessMemory implements Usage {
  readonly usedBytes = new Float64Array(USE_NAMES.length);
  readonly collector: GarbageCollector;
  readonly resident: ResidentMemory;
  readonly heapLimitBytes: number;
  heapLiveBytes = HEAP.idleBytes;
  liveObjects = 0;
  /** Pauses that allocation has caused and that the executor has yet to sit out. */
  owedPauseMs = 0;
  peakHeapBytes = HEAP.idleBytes;
  peakDirectBytes = 0;
  outsideHeapBytes = 0;
  private keptNativeBytes = 0;
  private readonly largeArrayBytes: number;

  constructor(
    readonly layout: Layout,
    private readonly manager: Manager,
    rules: ResidentRules = new ResidentRules(layout),
  ) {
    this.collector = new GarbageCollector(layout);
    this.resident = new ResidentMemory(rules);
    this.heapLimitBytes = usableHeapBytes(layout);
    this.largeArrayBytes = layout.collector === 'g1' ? Infinity : HEAP.largeArrayShare * layout.youngBytes;
    this.allocate(Use.native, rules.nativeBytes, 0);
  }

  get heapFreeBytes(): number {
    return this.heapLimitBytes - this.heapLiveBytes;
  }

  get directFreeBytes(): number {
    return this.layout.directLimitBytes - this.usedBytes[Use.direct];
  }

  get residentBytes(): number {
    return this.resident.bytesOf(this);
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
    this.resident.touchWholeHeap();
    const addedBytes = Math.max(0, Math.ceil(nativeBytes) - this.keptNativeBytes);
    this.allocate(Use.native, addedBytes, 0);
    this.keptNativeBytes += addedBytes;
  }

  /** Bytes by use, for those in use. */
  breakdown(): Partial<Record<UseName, number>> {
    return Object.fromEntries(USE_NAMES.map((name) => [name, this.usedBytes[Use[name]]]).filter(([, bytes]) => bytes));
  }

  containerKill(): Failure {
    const { residentBytes, resident } = this;
    const limit = {
      name: hasContainers(this.manager) ? "container's limit" : 'limit',
      bytes: this.layout.limitBytes ?? 0,
    };
    const parts: Part[] = [
      [
        `the heap (${formatBytes(this.heapLiveBytes)} of it live)`,
        resident.touchedHeapBytes + resident.overshootBytes(this),
      ],
      ['the JVM itself', resident.jvmOwnBytes(this)],
      ...USE_NAMES.slice(Use.offHeap).map((name): Part => [USE_WORDS[name], this.usedBytes[Use[name]]]),
    ];
    return new Failure(
      'container_killed',
      'executor',
      killExplanation(residentBytes, limit, parts, resident.rules.residentFactor),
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

  private heapExhausted(use: Use, bytes: number, freeBytes: number, requester: Requester): Failure {
    // As it is set, and not as the JVM reports it, which leaves out a survivor space.
    const { maxHeapBytes: heapBytes } = this.layout;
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
