import { KIB, MIB } from '../quantities/units.js';
import type { RowCost } from './time.js';

// Unless a comment says otherwise, a figure is fitted to the recordings of accuracy/ordinary/Wallet.scala.

/** What differs between Spark's stateful operators. */
export interface StateKindFacts {
  /** Store instances in each partition. A join keeps two for each side. */
  stores: number;
  /** It counts the rows of each key in a second map, of which Spark's metrics say little. */
  countsKeys?: boolean;
  /** Copies of the partition's map that a task works on. An operator that restores and then saves has two. */
  workingCopies: number;
  /** It reads and writes the rows of keys that it has seen before. */
  updates: boolean;
  /** It keeps a set of rows for each key, which each version copies. */
  hasPrefixIndex?: boolean;
}

export const STATE_KINDS = {
  aggregate: { stores: 1, workingCopies: 2, updates: true },
  session: { stores: 1, workingCopies: 2, updates: true, hasPrefixIndex: true },
  deduplicate: { stores: 1, workingCopies: 1, updates: false },
  join: { stores: 4, countsKeys: true, workingCopies: 1, updates: false },
  function: { stores: 1, workingCopies: 1, updates: true },
} satisfies Record<string, StateKindFacts>;

export type StateKind = keyof typeof STATE_KINDS;

/** Spark's default provider, HDFSBackedStateStoreProvider. */
export const HEAP_STORE = {
  /** ConcurrentHashMap.putAll makes a table of a power of two, with at least so many slots for each entry. */
  minSlotsPerEntry: 1.5,
  meanSlotsPerEntry: 2.1,
  /** A join's key and its count. Assumed. */
  keyCountBytes: 48,
  /** Scala's HashSet starts with so many slots. */
  setSlots: 16,
  /** The share of a row's bytes that an update replaces. The map keeps the key that it has. */
  valueShare: 0.6,
  /** SizeEstimator takes the smaller of two samples of a table, and so reports about this share of its size. */
  estimatedShare: 0.93,
  put: { perRowNs: 3500, perByteNs: 8 },
  copyEntryNs: 60,
  scanRowNs: 350,
  /** Reading a snapshot or a delta file into a map. */
  load: { perRowNs: 900, perByteNs: 4 },
  /** On a local disk. */
  commitMs: 20,
} satisfies Record<string, number | RowCost>;

export const ROCKSDB = {
  /** RocksDB's own defaults, which Spark leaves alone. */
  writeBufferBytes: 64 * MIB,
  writeBuffers: 2,
  blockBytes: 4 * KIB,
  /** What a write counts beside its key and value: their versions and lengths, and the batch's header. */
  writtenOverheadBytes: 17,
  /** A row's node in a memtable's skip list, and its entry in a block. */
  memtableOverheadBytes: 40,
  blockOverheadBytes: 12,
  /** A table reader has a Bloom filter of ten bits for each row, and an index entry for each block of 4 KiB. */
  readerBytesPerRow: 1.25,
  readerShare: 40 / (4 * KIB),
  /** The share of a partition's blocks that each batch reads anew, where it reads any. */
  readShare: 0.8,
  /** The library and its threads, once for each executor, and what each open instance takes. */
  libraryBytes: 10 * MIB,
  instanceBytes: 1 * MIB,
  /** Resident bytes for each byte that RocksDB counts, as malloc does not give back all that is freed. */
  residentFactor: 1.6,
  put: { perRowNs: 7000, perByteNs: 10 },
  scanRowNs: 700,
  /** Copying its compressed files from the checkpoint. */
  load: { perRowNs: 0, perByteNs: 2 },
  commitMs: 80,
} satisfies Record<string, number | RowCost>;

/** Which of a stream's batches are played. These are judgements. */
export const BATCHES = {
  /** Two batches are alike where their inputs, and their times, differ by less than these factors. */
  likeInput: 1.05,
  likeTime: 1.25,
  /** After so many in a row that differ in time, or in input, some are skipped all the same. */
  maxUnlikeTimes: 4,
  maxUnlikeInputs: 30,
  /** So many that lose attempts are played in a row, as Spark gives up after a few lost executors. */
  maxTroubled: 12,
  /** A skip is at most so many times the batches so far, and at least this share of them. */
  maxSkipFactor: 3,
  minSkipShare: 0.01,
  /** During a skip the state may take this share of the heap that is left, and this share of the whole heap. */
  roomShare: 0.5,
  heapShare: 0.08,
  /** The rows of the timeline for each skip. */
  samplesPerSkip: 12,
  /** A stream that falls ever further behind gets no batch larger than so many times its usual one. */
  maxSwelling: 100,
  /** Without a trigger, a batch is late if it takes so many times as long as its input took to arrive. */
  lateFactor: 1.1,
};

/** How a log's progress events are read. These are judgements. */
export const PROGRESS = {
  /** The samples that are kept of a stream of any length, and its whole batches to choose from. */
  maxSamples: 512,
  maxKeptBatches: 8,
  /** Of the batches that lost attempts, so many of the first and so many of the last are kept. */
  maxTroubledBatches: 4,
  /** A batch's events may come a little late, so it is dropped only after so many more. */
  graceBatches: 2,
  /** A longer pause between two batches shows that the stream waited for its trigger. */
  idleMs: 100,
  /** Inputs within this share of one another, the first included, were cut to one size. */
  equalInputShare: 0.03,
  /** Growth is steady where the last third of so many samples has at least this share of the middle third's. */
  minSteadySamples: 5,
  steadyShare: 0.98,
  /** A curve that bends has to fit so many times better than a straight line. */
  bendEvidence: 2,
  /** The values of `key_skew` that are tried, the likeliest first, and how much better a later one has to fit. */
  keySkews: [20, 3, 1, 0.3, 0],
  skewEvidence: 1.5,
  /** Under a watermark, growth below this share of the new rows is taken for noise. */
  levelShare: 0.02,
  minRowBytes: 16,
};

/** How far ahead a stream is followed. These are judgements. */
export const STREAM_OUTLOOK = {
  /** A cure, or an answer of `tune`, has to last so long unless the user says how long. */
  curedDays: 30,
  /** Without a trigger, an answer of `tune` may make a batch take so many times as long. */
  slowerBatch: 1.1,
  /** The watermarks that a remedy tries, the most lenient first. */
  watermarksMs: [86_400_000, 3_600_000, 600_000, 60_000],
};

/** How a stream's recorded failure corrects the size of its state. These are judgements. */
export const STATE_FIT = {
  /** Past these factors, the failure is put down to another cause. */
  state_factor: [0.7, 1.5],
  rocksdb_factor: [0.4, 2.5],
  /** At the least value that fails in the recorded batch, the failure hangs on chance. */
  margin: 1.02,
  /** How far the size may be off either way after that. */
  doubt: 1.12,
};
