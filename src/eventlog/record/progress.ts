import { sum } from '../../kernel/statistics.js';
import { amount, fields, type JsonObject, list, optionalAmount, text } from './json.js';

/** One stateful operator after a batch. */
export interface StateProgress {
  /** Empty before Spark 3.2. */
  name: string;
  rows: number;
  updatedRows: number;
  removedRows: number;
  partitions: number | undefined;
  commitMs: number | undefined;
  /** Under the default provider: Spark's estimate of the heap of one version. */
  heapBytes: number | undefined;
  /** The same for all versions, whose shared rows it counts once or twice as its samples happen to fall. */
  allVersionsBytes: number;
  /** Under RocksDB: the keys and values that the batch wrote. */
  writtenBytes: number | undefined;
  /** Under RocksDB: how many blocks it read from files. */
  readBlocks: number | undefined;
}

/** What a QueryProgressEvent says of a batch that has finished. */
export interface Progress {
  batchId: number;
  startMs: number;
  durationMs: number;
  inputRows: number;
  sourceRows: number[];
  /** A source had more than the batch took. */
  isBehind: boolean;
  watermarkMs: number | undefined;
  state: StateProgress[];
}

function stateProgressOf(operator: JsonObject): StateProgress {
  const custom = fields(operator.customMetrics);
  const isRocksDb = Object.keys(custom).some((name) => name.startsWith('rocksdb'));
  return {
    name: text(operator.operatorName),
    rows: amount(operator.numRowsTotal),
    updatedRows: amount(operator.numRowsUpdated),
    removedRows: amount(operator.numRowsRemoved),
    partitions: optionalAmount(operator.numShufflePartitions),
    commitMs: optionalAmount(operator.commitTimeMs),
    allVersionsBytes: amount(operator.memoryUsedBytes),
    heapBytes: isRocksDb ? undefined : amount(custom.stateOnCurrentVersionSizeBytes ?? operator.memoryUsedBytes),
    readBlocks: optionalAmount(custom.rocksdbReadBlockCacheMissCount),
    writtenBytes: isRocksDb ? amount(custom.rocksdbTotalBytesWritten) : undefined,
  };
}

function isBehind({ latestOffset, endOffset }: JsonObject): boolean {
  return text(latestOffset).length > 0 && latestOffset !== 'null' && latestOffset !== endOffset;
}

/** Undefined for the event of a trigger that found nothing to do. */
export function progressOf(progress: JsonObject): Progress | undefined {
  const times = fields(progress.durationMs);
  const startMs = Date.parse(text(progress.timestamp));
  if (times.addBatch === undefined || Number.isNaN(startMs)) return undefined;
  const sources = list(progress.sources).map(fields);
  const sourceRows = sources.map((source) => amount(source.numInputRows));
  return {
    batchId: amount(progress.batchId),
    startMs,
    durationMs: amount(times.triggerExecution),
    inputRows: sum(sourceRows),
    sourceRows,
    isBehind: sources.some(isBehind),
    watermarkMs: Date.parse(text(fields(progress.eventTime).watermark)) || undefined,
    state: list(progress.stateOperators).map(fields).map(stateProgressOf),
  };
}
