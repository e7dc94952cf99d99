import { GIB, KIB, MIB } from '../quantities/units.js';
import { javaOptions } from './java-options.js';
import { decimal, flag, heapSize, integer, oneOf, size, time, type ValueType, words } from './spark-values.js';

export interface SettingRow<T> {
  type: ValueType<T>;
  /** The default under a Spark version such as 3.5. */
  fallback(spark: number): T;
  /** The first version that knows the key. Earlier ones ignore it. */
  since: number;
  /** For an older name, or a vendor's: the key that it sets, unless that is given too. */
  standsFor?: string;
}

function row<T>(type: ValueType<T>, fallback: T | ((spark: number) => T), since = 1): SettingRow<T> {
  return {
    type,
    since,
    fallback: typeof fallback === 'function' ? (fallback as (spark: number) => T) : () => fallback,
  };
}

function unset<T>(type: ValueType<T>, since = 1): SettingRow<T | undefined> {
  return { type, since, fallback: () => undefined };
}

function otherName<T>(type: ValueType<T>, standsFor: string): SettingRow<T | undefined> {
  return { ...unset(type), standsFor };
}

const positive = decimal('above 0', (value) => value > 0);
const share = decimal('above 0 and at most 1', (value) => value > 0 && value <= 1);
const shareOrZero = decimal('from 0 to 1', (value) => value >= 0 && value <= 1);
const bytes = size(1);
const someBytes = size(1, 1);
const bytesOrOff = size(1, -Infinity);
const seconds = time(1000);
const NEVER_ROWS = 2 ** 31 - 1;

export const PROVIDER_KEY = 'spark.sql.streaming.stateStore.providerClass';
const STATE_PACKAGE = 'org.apache.spark.sql.execution.streaming.state';
export const ROCKSDB_PROVIDER = `${STATE_PACKAGE}.RocksDBStateStoreProvider`;

/** How a table format has its rows shuffled before it writes them. */
export const DISTRIBUTIONS = ['none', 'hash', 'range'] as const;

/** Every Spark setting that the model uses. Sizes come out in bytes and times in milliseconds. */
export const SETTINGS = {
  'spark.executor.memory': row(heapSize, GIB),
  'spark.executor.cores': unset(integer(1)),
  'spark.executor.instances': unset(integer(0)),
  'spark.executor.memoryOverhead': unset(size(MIB)),
  'spark.yarn.executor.memoryOverhead': unset(size(MIB)),
  'spark.executor.memoryOverheadFactor': unset(positive, 3.3),
  // Only EMR's Spark knows this one.
  'spark.yarn.executor.memoryOverheadFactor': unset(positive),
  'spark.executor.minMemoryOverhead': row(size(MIB), 384 * MIB, 4),
  'spark.kubernetes.memoryOverheadFactor': unset(
    decimal('of at least 0', (value) => value >= 0),
    2.4,
  ),
  'spark.executor.pyspark.memory': row(size(MIB), 0, 2.4),
  'spark.executor.defaultJavaOptions': row(javaOptions, []),
  'spark.executor.extraJavaOptions': row(javaOptions, []),
  'spark.executor.maxNumFailures': unset(integer(1), 3.5),
  'spark.yarn.max.executor.failures': unset(integer(1)),
  'spark.kubernetes.allocation.batch.size': row(integer(1), (spark) => (spark < 4 ? 5 : 10), 2.3),
  'spark.kubernetes.local.dirs.tmpfs': row(flag, false, 3),
  'spark.cores.max': unset(integer(1)),
  'spark.task.cpus': row(integer(1), 1),
  'spark.submit.deployMode': row(words, 'cluster'),
  'spark.driver.memory': row(heapSize, GIB),
  'spark.driver.memoryOverhead': unset(size(MIB)),
  'spark.driver.memoryOverheadFactor': unset(positive, 3.3),
  'spark.driver.minMemoryOverhead': row(size(MIB), 384 * MIB, 4),
  'spark.driver.defaultJavaOptions': row(javaOptions, []),
  'spark.driver.extraJavaOptions': row(javaOptions, []),
  'spark.driver.maxResultSize': row(bytesOrOff, GIB),

  'spark.memory.fraction': row(share, (spark) => (spark < 2 ? 0.75 : 0.6)),
  'spark.memory.storageFraction': row(shareOrZero, 0.5),
  'spark.memory.offHeap.enabled': row(flag, false),
  'spark.memory.offHeap.size': row(bytes, 0),
  'spark.buffer.pageSize': unset(size(1, KIB)),
  'spark.storage.unrollMemoryThreshold': row(integer(1, 2 ** 53), MIB),
  'spark.storage.unrollMemoryGrowthFactor': row(
    decimal('above 1', (value) => value > 1),
    1.5,
  ),

  'spark.python.worker.reuse': row(flag, true),
  'spark.python.worker.memory': row(size(MIB), 512 * MIB),
  'spark.sql.execution.arrow.maxRecordsPerBatch': row(integer(-NEVER_ROWS), 10_000, 2.3),
  'spark.sql.execution.arrow.maxBytesPerBatch': row(someBytes, (spark) => (spark < 4.1 ? 256 : 64) * MIB, 4),
  'spark.sql.execution.arrow.useLargeVarTypes': row(flag, false, 3.5),
  'spark.sql.execution.arrow.pyspark.enabled': row(flag, false, 3),

  'spark.default.parallelism': unset(integer(1)),
  'spark.serializer': row(words, 'org.apache.spark.serializer.JavaSerializer'),
  'spark.reducer.maxSizeInFlight': row(size(MIB, MIB), 48 * MIB),
  'spark.network.maxRemoteBlockSizeFetchToMem': row(bytes, (spark) => (spark < 3 ? 2 * GIB : 200 * MIB), 3),
  'spark.shuffle.file.buffer': row(size(KIB, KIB), 32 * KIB),
  'spark.shuffle.sort.bypassMergeThreshold': row(integer(0), 200),
  'spark.shuffle.spill.numElementsForceSpillThreshold': row(integer(1), NEVER_ROWS),
  'spark.shuffle.compress': row(flag, true),
  'spark.shuffle.spill.compress': row(flag, true),
  'spark.shuffle.service.enabled': row(flag, false),
  'spark.unsafe.sorter.spill.reader.buffer.size': row(size(1, MIB), MIB),
  'spark.unsafe.sorter.spill.read.ahead.enabled': row(flag, (spark) => spark >= 2.3, 2.3),

  'spark.sql.shuffle.partitions': row(integer(1), 200),
  'spark.sql.files.maxPartitionBytes': row(someBytes, 128 * MIB),
  'spark.sql.files.openCostInBytes': row(bytes, 4 * MIB),
  'spark.sql.files.minPartitionNum': unset(integer(1), 3.1),
  'spark.sql.files.maxPartitionNum': unset(integer(1), 3.5),
  'spark.sql.parquet.enableVectorizedReader': row(flag, (spark) => spark >= 2, 2),
  'spark.sql.parquet.columnarReaderBatchSize': row(integer(1), 4096, 2.4),
  'spark.sql.orc.enableVectorizedReader': row(flag, (spark) => spark >= 2.4, 2.3),
  'spark.sql.orc.columnarReaderBatchSize': row(integer(1), 4096, 2.4),
  'spark.sql.maxConcurrentOutputFileWriters': row(integer(0), 0, 3.2),
  'spark.sql.autoBroadcastJoinThreshold': row(bytesOrOff, 10 * MIB),
  'spark.sql.broadcastTimeout': row(seconds, 300_000),
  'spark.sql.maxBroadcastTableSize': row(someBytes, 8 * GIB, 4.1),
  'spark.sql.codegen.wholeStage': row(flag, (spark) => spark >= 2, 2),
  'spark.sql.execution.sortBeforeRepartition': row(flag, true),
  'spark.sql.objectHashAggregate.sortBased.fallbackThreshold': row(integer(0), 128),
  'spark.sql.windowExec.buffer.in.memory.threshold': row(integer(0), 4096),
  'spark.sql.windowExec.buffer.spill.threshold': row(integer(1), NEVER_ROWS),
  'spark.sql.sortMergeJoinExec.buffer.in.memory.threshold': row(integer(0), 2147483632),
  'spark.sql.sortMergeJoinExec.buffer.spill.threshold': row(integer(1), NEVER_ROWS),
  'spark.sql.cartesianProductExec.buffer.in.memory.threshold': row(integer(0), 4096),
  'spark.sql.cartesianProductExec.buffer.spill.threshold': row(integer(1), NEVER_ROWS),
  'spark.sql.inMemoryColumnarStorage.batchSize': row(integer(1), 10_000),

  'spark.sql.adaptive.enabled': row(flag, (spark) => spark >= 3.2, 1.6),
  'spark.sql.adaptive.advisoryPartitionSizeInBytes': row(someBytes, 64 * MIB, 3),
  'spark.sql.adaptive.autoBroadcastJoinThreshold': unset(bytesOrOff, 3.2),
  'spark.sql.adaptive.coalescePartitions.enabled': row(flag, true, 3),
  'spark.sql.adaptive.coalescePartitions.initialPartitionNum': unset(integer(1), 3),
  'spark.sql.adaptive.coalescePartitions.minPartitionNum': unset(integer(1), 3),
  'spark.sql.adaptive.coalescePartitions.parallelismFirst': row(flag, true, 3.2),
  'spark.sql.adaptive.coalescePartitions.minPartitionSize': row(someBytes, (spark) => (spark < 3.2 ? 16 : MIB), 3.2),
  'spark.sql.adaptive.skewJoin.enabled': row(flag, (spark) => spark >= 3, 3),
  'spark.sql.adaptive.skewJoin.skewedPartitionFactor': row(positive, 5, 3),
  'spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes': row(bytes, 256 * MIB, 3),
  'spark.sql.adaptive.optimizeSkewsInRebalancePartitions.enabled': row(flag, (spark) => spark >= 3.2, 3.2),
  'spark.sql.adaptive.forceOptimizeSkewedJoin': row(flag, false, 3.3),
  'spark.sql.optimizer.canChangeCachedPlanOutputPartitioning': row(flag, (spark) => spark === 3.5),

  [PROVIDER_KEY]: row(words, `${STATE_PACKAGE}.HDFSBackedStateStoreProvider`),
  'spark.sql.streaming.maxBatchesToRetainInMemory': row(integer(0), (spark) => (spark < 2.4 ? 100 : 2), 2.4),
  'spark.sql.streaming.stateStore.minDeltasForSnapshot': row(integer(0), 10),
  'spark.sql.streaming.stateStore.maintenanceInterval': row(time(1), 60_000),
  'spark.sql.streaming.stateStore.rocksdb.blockCacheSizeMB': row(integer(0), 8),
  'spark.sql.streaming.stateStore.rocksdb.writeBufferSizeMB': row(integer(-1), -1, 3.5),
  'spark.sql.streaming.stateStore.rocksdb.maxWriteBufferNumber': row(integer(-1), -1, 3.5),
  'spark.sql.streaming.stateStore.rocksdb.boundedMemoryUsage': row(flag, false, 3.5),
  'spark.sql.streaming.stateStore.rocksdb.maxMemoryUsageMB': row(integer(1), 500, 3.5),
  'spark.sql.streaming.stateStore.rocksdb.changelogCheckpointing.enabled': row(flag, false, 3.5),

  'spark.task.maxFailures': row(integer(1), 4),
  'spark.stage.maxConsecutiveAttempts': row(integer(1), 4),
  'spark.network.timeout': row(seconds, 120_000),
  'spark.network.timeoutInterval': row(time(1), 60_000),
  'spark.executor.heartbeatInterval': row(time(1), 10_000),
  'spark.executor.metrics.pollingInterval': row(time(1), 0, 3),
  'spark.storage.blockManagerHeartbeatTimeoutMs': unset(time(1), 3.1),
  'spark.cleaner.periodicGC.interval': row(seconds, 1_800_000, 1.6),
  'spark.locality.wait': row(time(1), 3000),
  'spark.speculation': row(flag, false),
  'spark.speculation.multiplier': row(positive, (spark) => (spark < 4 ? 1.5 : 3)),
  'spark.speculation.quantile': row(shareOrZero, (spark) => (spark < 4 ? 0.75 : 0.9)),

  'spark.decommission.enabled': row(flag, false, 3.1),
  'spark.storage.decommission.shuffleBlocks.enabled': row(flag, (spark) => spark >= 3.4, 3.1),

  'spark.dynamicAllocation.enabled': row(flag, false),
  'spark.dynamicAllocation.minExecutors': row(integer(0), 0),
  'spark.dynamicAllocation.initialExecutors': row(integer(0), 0),
  'spark.dynamicAllocation.maxExecutors': row(integer(1), 2 ** 31 - 1),
  'spark.dynamicAllocation.executorAllocationRatio': row(share, 1),
  'spark.dynamicAllocation.schedulerBacklogTimeout': row(seconds, 1000),
  'spark.dynamicAllocation.executorIdleTimeout': row(seconds, 60_000),
  'spark.dynamicAllocation.cachedExecutorIdleTimeout': unset(seconds),
  'spark.dynamicAllocation.shuffleTracking.enabled': row(flag, (spark) => spark >= 3.4, 3),
  'spark.dynamicAllocation.shuffleTracking.timeout': unset(time(1), 3),

  'spark.sql.iceberg.distribution-mode': unset(oneOf(DISTRIBUTIONS)),
  'spark.sql.iceberg.advisory-partition-size': unset(integer(1, 2 ** 53)),
  'spark.databricks.delta.optimizeWrite.enabled': unset(flag),
  'spark.databricks.delta.optimizeWrite.binSize': row(size(MIB, MIB), 512 * MIB),

  'spark.yarn.driver.memoryOverhead': otherName(size(MIB), 'spark.driver.memoryOverhead'),
  'spark.yarn.max.worker.failures': otherName(integer(1), 'spark.yarn.max.executor.failures'),
  'spark.unsafe.offHeap': otherName(flag, 'spark.memory.offHeap.enabled'),
  'spark.reducer.maxMbInFlight': otherName(size(MIB, MIB), 'spark.reducer.maxSizeInFlight'),
  'spark.reducer.maxReqSizeShuffleToMem': otherName(bytes, 'spark.network.maxRemoteBlockSizeFetchToMem'),
  'spark.maxRemoteBlockSizeFetchToMem': otherName(bytes, 'spark.network.maxRemoteBlockSizeFetchToMem'),
  'spark.shuffle.file.buffer.kb': otherName(size(KIB, KIB), 'spark.shuffle.file.buffer'),
  'spark.storage.blockManagerSlaveTimeoutMs': otherName(time(1), 'spark.storage.blockManagerHeartbeatTimeoutMs'),
  'spark.sql.execution.arrow.enabled': otherName(flag, 'spark.sql.execution.arrow.pyspark.enabled'),
  'spark.sql.adaptive.shuffle.targetPostShuffleInputSize': otherName(
    someBytes,
    'spark.sql.adaptive.advisoryPartitionSizeInBytes',
  ),
  'spark.emr-serverless.memoryOverheadFactor': otherName(positive, 'spark.executor.memoryOverheadFactor'),
  'spark.databricks.adaptive.autoBroadcastJoinThreshold': otherName(
    bytesOrOff,
    'spark.sql.adaptive.autoBroadcastJoinThreshold',
  ),
};
