import { ROCKSDB } from '../../calibration/streams.js';
import type { Settings } from '../../conf/settings.js';
import { largest, sum } from '../../kernel/statistics.js';
import type { BlockManager } from '../../memory/block-manager.js';
import { Holding } from '../../memory/holding.js';
import { Use } from '../../memory/process-memory.js';
import { MIB } from '../../quantities/units.js';
import type { InputRate, StateGrowth, StateSize } from './state-growth.js';
import { NO_MEMORY, type PartitionState, type StateProvider, type StoreMemory } from './state-providers.js';

/** A micro-batch's place in the stream's input, in batches as stated. */
export interface BatchInput {
  /** The input of all earlier batches, and of the last of them. */
  from: number;
  sizeBefore: number;
  size: number;
}

/** A partition's part of its operator's state, and of the lists in it. */
export interface Shares {
  rows: number;
  lists: number;
  /** The part of `lists` that is a hot key's, which each batch writes anew. */
  hotLists: number;
}

/** One partition of one store, as one executor has it loaded. */
export interface LoadedPartition {
  readonly executor: ExecutorState;
  shares: Shares;
  versions: number;
  memory: StoreMemory;
}

const FIELDS = Object.keys(NO_MEMORY) as (keyof StoreMemory)[];

function changed(total: StoreMemory, from: StoreMemory, to: StoreMemory): StoreMemory {
  const memory = { ...total };
  for (const field of FIELDS) memory[field] = Math.max(0, total[field] - from[field] + to[field]);
  return memory;
}

/** What corrects the sizes of a stage's state, and the settings that it runs under. */
export interface StoreSetup {
  settings: Settings;
  heapFactor: number;
  nativeFactor: number;
}

/** All the state that one executor has loaded. Spark's memory manager knows nothing of it. */
export class ExecutorState {
  memory = NO_MEMORY;
  /** The most heap that it has asked for, granted or not. */
  neededBytes = 0;
  private readonly heap: Holding;
  private readonly native: Holding;
  private readonly boundBytes: number;

  constructor(
    readonly blocks: BlockManager,
    private readonly setup: StoreSetup,
  ) {
    const { settings, heapFactor, nativeFactor } = setup;
    this.heap = new Holding(blocks.process, Use.state, heapFactor);
    this.native = new Holding(blocks.process, Use.rocksdb, nativeFactor);
    this.boundBytes = settings['spark.sql.streaming.stateStore.rocksdb.boundedMemoryUsage']
      ? settings['spark.sql.streaming.stateStore.rocksdb.maxMemoryUsageMB'] * MIB
      : Infinity;
  }

  /** Throws where the heap has no room, and then changes nothing. */
  resize(partition: LoadedPartition, to: StoreMemory): void {
    const memory = changed(this.memory, partition.memory, to);
    this.neededBytes = Math.max(this.neededBytes, this.setup.heapFactor * memory.heapBytes);
    this.heap.resize(memory.heapBytes, memory.objects);
    this.native.resize(this.nativeBytesOf(memory));
    [this.memory, partition.memory] = [memory, to];
  }

  /** What it would take beyond its present memory. */
  growthTo(memory: StoreMemory): { heapBytes: number; objects: number; outsideBytes: number } {
    const { heapFactor, nativeFactor } = this.setup;
    return {
      heapBytes: Math.max(0, heapFactor * (memory.heapBytes - this.memory.heapBytes)),
      objects: Math.max(0, memory.objects - this.memory.objects),
      outsideBytes: Math.max(0, nativeFactor * (this.nativeBytesOf(memory) - this.nativeBytesOf(this.memory))),
    };
  }

  private nativeBytesOf({ boundedBytes, unboundedBytes }: StoreMemory): number {
    if (unboundedBytes < 1) return 0;
    return ROCKSDB.libraryBytes + unboundedBytes + ROCKSDB.residentFactor * Math.min(boundedBytes, this.boundBytes);
  }
}

/** One operator's state, in all its partitions. */
export class StateStore {
  readonly partitions = new Map<number, LoadedPartition>();

  constructor(
    readonly growth: StateGrowth,
    readonly provider: StateProvider,
    /** The bytes of a row, and the rows that a batch as stated writes. */
    private readonly rowBytes: number,
    private readonly writtenRows: number,
  ) {}

  /** Undefined where no live executor has it. */
  loaded(index: number): LoadedPartition | undefined {
    const partition = this.partitions.get(index);
    return partition?.executor.blocks.isAlive ? partition : undefined;
  }

  /** A partition before the batch, at its peak in it, and after it. */
  courseOf({
    from,
    size,
    sizeBefore,
  }: BatchInput): (shares: Shares) => Record<'before' | 'peak' | 'after', PartitionState> {
    const before = this.growth.after(from, sizeBefore);
    const peak = this.growth.atPeak(from + size, size, sizeBefore);
    const after = this.growth.after(from + size, size);
    const newRows = Math.max(0, peak.rows - before.rows);
    const replacedRows = Math.min(before.rows, Math.max(0, this.writtenRows * size - newRows));
    const replacedShare = before.rows > 0 ? replacedRows / before.rows : 0;
    const stateOf = ({ rows, listBytes }: StateSize, shares: Shares): PartitionState => ({
      rows: rows * shares.rows,
      listBytes: listBytes * shares.lists,
      writtenRows: (newRows + replacedRows) * shares.rows,
      replacedRows: replacedRows * shares.rows,
      replacedListBytes: before.listBytes * (shares.hotLists + replacedShare * (shares.lists - shares.hotLists)),
      evictedRows: Math.max(0, peak.rows - after.rows) * shares.rows,
    });
    return (shares) => ({
      before: stateOf(before, shares),
      peak: stateOf(peak, shares),
      after: stateOf(after, shares),
    });
  }

  /** Its rows, and their keys' and values' bytes, after the batch. */
  sizeAfter({ from, size }: BatchInput): { rows: number; bytes: number } {
    const { rows, listBytes } = this.growth.after(from + size, size);
    return { rows, bytes: rows * this.rowBytes + listBytes };
  }
}

/** The state of a whole stream, which outlives its batches. */
export class StateStores {
  batch: BatchInput = { from: 0, sizeBefore: 0, size: 1 };
  readonly stores = new Map<string, StateStore>();
  /** Partitions that have moved on, and when maintenance drops each from the executor that it has left. */
  private left: { partition: LoadedPartition; untilMs: number }[] = [];
  private readonly executors = new Map<BlockManager, ExecutorState>();

  constructor(readonly inflow: InputRate) {}

  get neededBytes(): number {
    return largest([...this.executors.values()].map(({ neededBytes }) => neededBytes));
  }

  /** The partition on this executor. It has no version there where it has yet to be loaded. */
  open(store: StateStore, index: number, blocks: BlockManager, shares: Shares, setup: StoreSetup): LoadedPartition {
    const known = store.loaded(index);
    if (known?.executor.blocks === blocks) return Object.assign(known, { shares });
    const executor = this.executors.get(blocks) ?? new ExecutorState(blocks, setup);
    this.executors.set(blocks, executor);
    return { executor, shares, versions: 0, memory: NO_MEMORY };
  }

  /** Later batches go to the executor that has committed. */
  commit(store: StateStore, index: number, partition: LoadedPartition, dropAtMs: number): void {
    const known = store.loaded(index);
    if (known && known !== partition) this.left.push({ partition: known, untilMs: dropAtMs });
    store.partitions.set(index, partition);
  }

  maintain(nowMs: number): void {
    for (const { partition, untilMs } of this.left)
      if (untilMs <= nowMs) partition.executor.resize(partition, NO_MEMORY);
    this.left = this.left.filter(({ untilMs }) => untilMs > nowMs);
  }

  /** Each loaded partition, with its memory after so many more batches, of which this is the last. */
  *after(batch: BatchInput, batches: number): Generator<[LoadedPartition, StoreMemory]> {
    for (const store of this.stores.values()) {
      const courseOf = store.courseOf(batch);
      for (const partition of store.partitions.values())
        if (partition.executor.blocks.isAlive)
          yield [partition, store.provider.atRest(courseOf(partition.shares).after, partition.versions + batches)];
    }
  }

  /** The same for each executor. */
  memoryAfter(batch: BatchInput, batches: number): Map<ExecutorState, StoreMemory> {
    const totals = new Map<ExecutorState, StoreMemory>();
    for (const [{ executor }, memory] of this.after(batch, batches))
      totals.set(executor, changed(totals.get(executor) ?? NO_MEMORY, NO_MEMORY, memory));
    return totals;
  }

  sizeAfter(batch: BatchInput): { rows: number; bytes: number } {
    const sizes = [...this.stores.values()].map((store) => store.sizeAfter(batch));
    return { rows: sum(sizes.map(({ rows }) => rows)), bytes: sum(sizes.map(({ bytes }) => bytes)) };
  }
}
