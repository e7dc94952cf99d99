import { HEAP_STORE, ROCKSDB, type StateKindFacts } from '../../calibration/streams.js';
import type { Settings } from '../../conf/settings.js';
import { PROVIDER_KEY, ROCKSDB_PROVIDER } from '../../conf/settings-table.js';
import { InputError } from '../../input/input-error.js';
import { nextPowerOfTwo } from '../../kernel/statistics.js';
import { type Layout, regionGapBytes } from '../../memory/layout.js';
import { arrayHeaderBytes, instanceBytes, type ObjectLayout } from '../../memory/object-layout.js';
import { MIB } from '../../quantities/units.js';
import { costMs } from './operator.js';
import type { StateFields, StateSize } from './state-growth.js';

/** One partition's state, and what a batch does to it. */
export interface PartitionState extends StateSize {
  /** The rows that the batch writes, and those of them that were there before, with their share of the lists. */
  writtenRows: number;
  replacedRows: number;
  replacedListBytes: number;
  evictedRows: number;
}

/** The memory of one partition's store. */
export interface StoreMemory {
  heapBytes: number;
  objects: number;
  /** Native memory that RocksDB's bound covers, and what it does not. */
  boundedBytes: number;
  unboundedBytes: number;
}

export const NO_MEMORY: StoreMemory = { heapBytes: 0, objects: 0, boundedBytes: 0, unboundedBytes: 0 };

export interface StateProvider {
  readonly name: 'heap' | 'rocksdb';
  /** Whether a partition stays loaded from one batch to the next. */
  readonly staysLoaded: boolean;
  /** Between two batches, where the executor has had so many versions of the partition. */
  atRest(state: PartitionState, versions: number): StoreMemory;
  /** While a task is `share` of the way from `before` to `peak`. */
  atWork(before: PartitionState, peak: PartitionState, versions: number, share: number): StoreMemory;
  /** Processor time for a batch's own rows, for the rows that were there, and for reading those from the checkpoint. */
  writeMs(state: PartitionState, inputRows: number): number;
  upkeepMs(state: PartitionState, evicts: boolean): number;
  loadMs(state: PartitionState): number;
  readonly commitMs: number;
}

/** Undefined for Spark's two providers, and a vendor's builds of them. */
export function unknownProvider(name: string): { message: string; hint: string } | undefined {
  if (/^(org\.apache\.spark|com\.databricks)\.[\w.]+\.(HDFSBacked|RocksDB)StateStoreProvider$/.test(name))
    return undefined;
  return {
    message: `"${name}" is no provider of a state store that Spillway models.`,
    hint: `Write ${ROCKSDB_PROVIDER}, or HDFSBackedStateStoreProvider in that package.`,
  };
}

export function usesRocksDb({ [PROVIDER_KEY]: name }: Settings): boolean {
  const unknown = unknownProvider(name);
  if (unknown) throw new InputError(unknown.message, unknown.hint);
  return name.includes('RocksDB');
}

/** An operator's rows as its store has them. */
export interface StateRows extends StateKindFacts {
  /** Map entries for each row that Spark counts, and the bytes of their keys and values. */
  entries: number;
  bytes: number;
}

export function stateRowsOf(kind: StateKindFacts, rowBytes: number, keysPerRow = 1): StateRows {
  const counts = kind.countsKeys ? keysPerRow : 0;
  return { ...kind, entries: 1 + counts, bytes: rowBytes + counts * HEAP_STORE.keyCountBytes };
}

/** What a row takes on the heap beside its data and its slots in a table: once, and in each version of its map. */
export function rowOverheadOf(
  { entries, hasPrefixIndex }: Pick<StateRows, 'entries' | 'hasPrefixIndex'>,
  layout: ObjectLayout,
): { sharedBytes: number; copiedBytes: number; unsafeRowBytes: number; slots: number } {
  const arrayBytes = arrayHeaderBytes(layout);
  const unsafeRowBytes = instanceBytes(layout, 20, 1) + arrayBytes;
  const setBytes =
    instanceBytes(layout, 16, 1) +
    arrayBytes +
    HEAP_STORE.setSlots * layout.referenceBytes +
    instanceBytes(layout, 4, 2);
  const prefixes = hasPrefixIndex ? 1 : 0;
  return {
    unsafeRowBytes,
    slots: entries + prefixes,
    sharedBytes: (2 * entries + prefixes) * unsafeRowBytes,
    copiedBytes: (entries + prefixes) * instanceBytes(layout, 4, 3) + prefixes * setBytes,
  };
}

/**
 * HDFSBackedStateStoreProvider keeps each partition in a map on the heap. A batch works on a copy of that map, which
 * becomes the next version. Versions share their rows, so an older one costs its entries, and the rows that have since
 * been replaced or evicted. Snapshots are streamed from the map: they take no heap, and shorten a load.
 */
export function heapProvider(kind: StateRows, settings: Settings, layout: Layout): StateProvider {
  const { sharedBytes, copiedBytes, unsafeRowBytes, slots } = rowOverheadOf(kind, layout.objects);
  const rowBytes = kind.bytes;
  const tables = kind.stores * (kind.hasPrefixIndex ? 2 : 1);
  const mapBytes = (rows: number): number => {
    const tableBytes =
      layout.objects.referenceBytes * nextPowerOfTwo((HEAP_STORE.minSlotsPerEntry * rows * slots) / tables);
    return rows * copiedBytes + tables * (tableBytes + regionGapBytes(tableBytes, layout));
  };
  const maxVersions = settings['spark.sql.streaming.maxBatchesToRetainInMemory'];
  const objectsPerCopy = kind.entries + (kind.hasPrefixIndex ? 4 : 0);
  const bytesOf = ({ rows, listBytes }: StateSize): number => rows * (sharedBytes + rowBytes) + listBytes;
  const replacedBytes = (state: PartitionState): number =>
    state.replacedRows * (unsafeRowBytes + HEAP_STORE.valueShare * rowBytes) + state.replacedListBytes;
  /** With one map of all its `rows`, and so many more of `olderRows`. */
  const memoryOf = (bytes: number, rows: number, copies: number, olderRows: number): StoreMemory => ({
    ...NO_MEMORY,
    heapBytes: bytes + mapBytes(rows) + copies * mapBytes(olderRows),
    objects: 4 * kind.entries * rows + objectsPerCopy * (rows + copies * olderRows),
  });
  const keptBytes = (state: PartitionState, versions: number): number =>
    bytesOf(state) + (versions - 1) * (replacedBytes(state) + state.evictedRows * (sharedBytes + rowBytes));
  return {
    name: 'heap',
    staysLoaded: maxVersions > 0,
    atRest(state, had) {
      const versions = Math.min(had, maxVersions);
      return versions > 0 ? memoryOf(keptBytes(state, versions), state.rows, versions - 1, state.rows) : NO_MEMORY;
    },
    atWork(before, peak, had, share) {
      const versions = Math.max(1, Math.min(had, maxVersions));
      const newRows = share * (peak.rows - before.rows);
      const newBytes = share * (bytesOf(peak) - bytesOf(before) + replacedBytes(peak));
      // With no version kept, each working copy is loaded by itself, and so shares no row.
      const loads = maxVersions > 0 ? 1 : kind.workingCopies;
      const copies = Math.min(versions, maxVersions) + kind.workingCopies;
      return memoryOf(loads * keptBytes(before, versions) + newBytes, before.rows + newRows, copies - 1, before.rows);
    },
    writeMs: (state, inputRows) =>
      costMs(HEAP_STORE.put, inputRows, rowBytes) + costMs(HEAP_STORE.put, 1, state.replacedListBytes),
    upkeepMs: ({ rows }, evicts) =>
      (rows * (kind.workingCopies * objectsPerCopy * HEAP_STORE.copyEntryNs + (evicts ? HEAP_STORE.scanRowNs : 0))) /
      1e6,
    loadMs({ rows, listBytes, writtenRows }) {
      // On average, half of the deltas between two snapshots have to be applied.
      const deltaRows = (writtenRows * settings['spark.sql.streaming.stateStore.minDeltasForSnapshot']) / 2;
      return costMs(HEAP_STORE.load, rows + Math.min(rows, deltaRows), rowBytes + listBytes / Math.max(1, rows));
    },
    commitMs: kind.stores * HEAP_STORE.commitMs,
  };
}

/**
 * RocksDB keeps the rows in files. Each instance has memtables, which a commit flushes unless a changelog stands in for
 * that, a block cache, and the filters and indexes of its files. With bounded memory all three are in one cache.
 */
export function rocksDbProvider(
  kind: StateRows,
  { retention, read_share: readShare }: StateFields,
  settings: Settings,
): StateProvider {
  const rowBytes = kind.bytes;
  const setting = <Name extends string>(name: Name): `spark.sql.streaming.stateStore.rocksdb.${Name}` =>
    `spark.sql.streaming.stateStore.rocksdb.${name}`;
  const orDefault = (value: number, usual: number): number => (value > 0 ? value : usual);
  const bufferBytes = kind.stores * orDefault(settings[setting('writeBufferSizeMB')] * MIB, ROCKSDB.writeBufferBytes);
  const buffers = orDefault(settings[setting('maxWriteBufferNumber')], ROCKSDB.writeBuffers);
  const cacheBytes = settings[setting('boundedMemoryUsage')]
    ? Infinity
    : kind.stores * settings[setting('blockCacheSizeMB')] * MIB;
  const hasChangelog = settings[setting('changelogCheckpointing.enabled')];
  const unflushedBatches = hasChangelog ? settings['spark.sql.streaming.stateStore.minDeltasForSnapshot'] : 0;
  const dataBytes = ({ rows, listBytes }: StateSize): number =>
    rows * (rowBytes + kind.entries * ROCKSDB.blockOverheadBytes) + listBytes;
  const writtenBytes = (state: PartitionState): number =>
    state.writtenRows * (rowBytes + kind.entries * ROCKSDB.memtableOverheadBytes) + state.replacedListBytes;
  const memoryOf = (state: PartitionState, versions: number, share: number): StoreMemory => {
    const bytes = dataBytes(state);
    const written = writtenBytes(state);
    const memtableBytes = Math.min(bufferBytes, Math.min(versions, unflushedBatches) * written) + share * written;
    // The filters answer for a new key, so blocks are read only for old ones. A file that was replaced leaves its blocks behind.
    const isRead = retention !== undefined || kind.countsKeys || state.replacedRows > 0;
    const meanBytes = bytes / 2;
    const readBytes = (readShare ?? (isRead ? ROCKSDB.readShare : 0)) * versions * meanBytes;
    const readerBytes = state.rows * kind.entries * ROCKSDB.readerBytesPerRow + bytes * ROCKSDB.readerShare;
    return {
      ...NO_MEMORY,
      boundedBytes: Math.min(buffers * bufferBytes, memtableBytes) + Math.min(cacheBytes, readBytes) + readerBytes,
      unboundedBytes: kind.stores * ROCKSDB.instanceBytes,
    };
  };
  return {
    name: 'rocksdb',
    staysLoaded: true,
    atRest: (state, versions) => memoryOf(state, versions, 0),
    atWork: (_before, peak, versions, share) => memoryOf(peak, versions, share),
    writeMs: (state, inputRows) =>
      costMs(ROCKSDB.put, inputRows, rowBytes) + costMs(ROCKSDB.put, 1, state.replacedListBytes),
    upkeepMs: ({ rows }, scans) => (scans ? (rows * ROCKSDB.scanRowNs) / 1e6 : 0),
    loadMs: (state) => costMs(ROCKSDB.load, 1, dataBytes(state)),
    commitMs: kind.stores * (hasChangelog ? HEAP_STORE.commitMs : ROCKSDB.commitMs),
  };
}
