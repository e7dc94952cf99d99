import { STREAM_OUTLOOK, type StateKind } from '../../calibration/streams.js';
import { PROVIDER_KEY, ROCKSDB_PROVIDER } from '../../conf/settings-table.js';
import { significant } from '../../kernel/statistics.js';
import { outsideBytesOf } from '../../memory/layout.js';
import { inflowIn } from '../../model/growth/grow.js';
import { stageName } from '../../model/job/stage.js';
import { firstBatchOf } from '../../model/job/streaming.js';
import { hasTrait } from '../../model/job/tree.js';
import { executorCountConf } from '../../model/setup/platform.js';
import { formatCount, formatDuration, formatSparkSize } from '../../quantities/format.js';
import { MIB } from '../../quantities/units.js';
import { spelled } from '../../scenario/text/spelling.js';
import { type Change, type ChangeSeries, codeChange, combined, series, setting } from './change.js';
import { overhead } from './container-changes.js';
import { type ExaminedStage, examinedStage, operatorsWithPaths, type Subject } from './subject.js';

export const NEW_CHECKPOINT = 'It needs a new checkpoint, and so starts with no state.';
const ROCKSDB_PREFIX = 'spark.sql.streaming.stateStore.rocksdb';
const BOUNDS_MIB = [512, 256, 128];
/** Overhead for the JVM itself, and for each byte of RocksDB's bound. */
const BOUNDED_OVERHEAD = { jvmBytes: 512 * MIB, factor: 3 };

export function statefulStages(subject: Subject): ExaminedStage[] {
  return subject.model.job.stages.flatMap(
    (stage, position) => (hasTrait(stage, 'keepsState') && examinedStage(subject, stageName(stage, position))) || [],
  );
}

const HOW_TO_EVICT: Readonly<Record<StateKind, string>> = {
  aggregate: 'Call withWatermark before the groupBy, and group by a window of that column.',
  session: 'Shorten the delay of withWatermark, or the gap of the sessions.',
  deduplicate: 'Call withWatermark and dropDuplicatesWithinWatermark.',
  join: 'Call withWatermark on both sides, and bound the difference of their times in the condition.',
  function: 'Give each state a timeout, and remove it then. Drop what is older from its lists.',
};

/** One for all the state that stays for longer. */
export function watermarks(subject: Subject): ChangeSeries {
  const states = statefulStages(subject)
    .flatMap(operatorsWithPaths)
    .flatMap(({ entry: { state }, path }) => (state ? { ...state, path } : []));
  const changeTo = (ms: number): Change | false => {
    const longer = states.filter(({ retention = Infinity }) => retention > ms);
    const how = new Set(longer.map(({ kind = 'aggregate' }) => HOW_TO_EVICT[kind]));
    const set = Object.fromEntries(longer.map(({ path }) => [`${path}.state.retention`, spelled('retention', ms)]));
    const instruction = `${[...how].join(' ')} That changes the results, and may need a new checkpoint.`;
    return longer.length > 0 && codeChange(`a watermark that keeps ${formatDuration(ms)} of state`, instruction, set);
  };
  return series(...STREAM_OUTLOOK.watermarksMs.map(changeTo));
}

/** With the overhead that it takes, where a container has less. */
function bounded(subject: Subject, mib: number, title: string): Change {
  const { layout, scenario } = subject;
  const bound = setting(title, {
    [`${ROCKSDB_PREFIX}.boundedMemoryUsage`]: true,
    [`${ROCKSDB_PREFIX}.maxMemoryUsageMB`]: mib,
  });
  const neededBytes = BOUNDED_OVERHEAD.jvmBytes + BOUNDED_OVERHEAD.factor * mib * MIB;
  const isShort = layout.limitBytes !== undefined && outsideBytesOf(layout) < neededBytes;
  return (isShort && combined(bound, overhead(scenario, formatSparkSize(neededBytes)))) || bound;
}

/** Spark bounds RocksDB's memory from version 3.5, and has the provider from 3.2. */
export function rocksDb(subject: Subject): ChangeSeries {
  const { spark } = subject.platform;
  const provider = { [PROVIDER_KEY]: ROCKSDB_PROVIDER };
  if (subject.result.stream?.state_store === 'rocksdb')
    return series(
      ...(spark < 3.5 ? [] : BOUNDS_MIB.map((mib) => bounded(subject, mib, `RocksDB bounded to ${mib} MiB`))),
    );
  const change =
    spark < 3.5 ? setting('state in RocksDB', {}) : bounded(subject, BOUNDS_MIB[1], 'state in a bounded RocksDB');
  const conf = { ...provider, ...change.overrides.conf };
  return series(
    spark >= 3.2 && {
      ...change,
      parts: undefined,
      overrides: { conf },
      instruction: NEW_CHECKPOINT,
    },
  );
}

export function fewerVersions({ result, platform }: Subject, { settings }: ExaminedStage): ChangeSeries {
  const key = 'spark.sql.streaming.maxBatchesToRetainInMemory';
  const isOffered = result.stream?.state_store === 'heap' && platform.spark >= 2.4 && settings[key] > 1;
  return series(isOffered && setting('one version of the state in memory', { [key]: 1 }));
}

export function changelog({ result, platform }: Subject, { settings }: ExaminedStage): ChangeSeries {
  const key = `${ROCKSDB_PREFIX}.changelogCheckpointing.enabled`;
  const isOffered = result.stream?.state_store === 'rocksdb' && platform.spark >= 3.5 && !settings[key];
  return series(isOffered && setting('checkpoints by changelog', { [key]: true }));
}

/** Where a backlog has made the first batch far larger than usual. */
export function capsForEachTrigger({ model }: Subject): ChangeSeries {
  const inflow = inflowIn(model.job);
  if (!inflow) return series();
  const { usualBatch } = inflow;
  const most = firstBatchOf(inflow);
  const instruction = "Set the source's maxOffsetsPerTrigger or maxFilesPerTrigger.";
  return series(
    ...[30, 10, 3, 1.5]
      .filter((factor) => 2 * factor * usualBatch <= most)
      .map((factor) =>
        codeChange(`a cap of ${factor} usual batches for each trigger`, instruction, {
          'stream.max_batch': significant(factor * usualBatch, 3),
        }),
      ),
  );
}

/** Fewer and larger batches pay less often for what each one costs. */
export function longerTriggers({ result }: Subject): ChangeSeries {
  const triggerMs = result.stream?.trigger_ms;
  const changeTo = (ms: number): Change =>
    codeChange(`a trigger of ${formatDuration(ms)}`, 'Pass that time to Trigger.ProcessingTime.', {
      'stream.trigger': spelled('trigger', ms),
    });
  return series(...(triggerMs ? [2, 5, 10].map((factor) => changeTo(factor * triggerMs)) : []));
}

/** A partition's state is on one executor, so more of those than partitions take more partitions too. */
export function moreExecutors({ scenario, result, settings, platform }: Subject, target: ExaminedStage): ChangeSeries {
  const changeBy = (factor: number): Change => {
    const count = factor * result.peak_executors;
    const { max_executors: granted, nodes } = scenario.cluster ?? {};
    const set = {
      ...(granted && { 'cluster.max_executors': count }),
      ...(nodes && { 'cluster.nodes': factor * nodes }),
    };
    const conf = settings['spark.dynamicAllocation.enabled']
      ? { 'spark.dynamicAllocation.minExecutors': count, 'spark.dynamicAllocation.maxExecutors': count }
      : executorCountConf(scenario, count);
    const more: Change = {
      title: `${formatCount(count)} executors`,
      change: 'setting',
      overrides: { conf, ...((granted ?? nodes) && { set }) },
    };
    if (count <= target.summary.partitions || !result.stream?.state_store) return more;
    const partitions = setting('as many partitions', { 'spark.sql.shuffle.partitions': count });
    return combined(more, { ...partitions, instruction: NEW_CHECKPOINT }) ?? more;
  };
  return { ...series(...(platform.manager === 'local' ? [] : [2, 4, 8].map(changeBy))), isObvious: true };
}
