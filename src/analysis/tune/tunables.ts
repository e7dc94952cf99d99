import { GUARDRAILS, SETTING_RANGES } from '../../calibration/tune.js';
import { hasContainers } from '../../conf/managers.js';
import type { ConfValue, SettingKey } from '../../conf/settings.js';
import type { RunResult } from '../../engine/results.js';
import { largest } from '../../kernel/statistics.js';
import { sourceKind } from '../../model/job/source.js';
import { stageName } from '../../model/job/stage.js';
import { cachesKeptBy, isRddStage, operatorsOf, sourcesOf } from '../../model/job/tree.js';
import { platformSizesExecutors } from '../../model/setup/node.js';
import {
  heapKeyOf,
  layoutOf,
  overheadKeyOf,
  platformOf,
  settingsOf,
  takesAllGranted,
} from '../../model/setup/platform.js';
import type { Setup } from '../../model/setup/setup.js';
import { formatSparkSize } from '../../quantities/format.js';
import { MIB } from '../../quantities/units.js';
import { hasState, isImported, recordingOf, stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { applyOverrides } from '../../scenario/what-if/overrides.js';
import { jobPartitionsKey, whyNoEffect } from '../no-effect.js';
import { paysForNodes } from './vendor-rules.js';

/** One setting that tune may change. A switch is 0 or 1. */
export interface TunableSetting {
  key: SettingKey;
  today: number;
  min: number;
  max: number;
  /** Rounds to a value that someone might have typed. */
  round(value: number): number;
  format(value: number): ConfValue;
}

export type TunableName = keyof ReturnType<typeof allTunables>;
export type Tunables = Record<TunableName, TunableSetting>;

const SIZE = {
  round(bytes: number): number {
    const grain = Math.max(MIB, 2 ** Math.floor(Math.log2(Math.max(1, bytes))) / 8);
    return Math.round(bytes / grain) * grain;
  },
  format: formatSparkSize,
};
const WHOLE = { round: Math.round, format: Number };
const COUNT = { round: (count: number): number => Math.round(Number(count.toPrecision(2))), format: Number };
const SHARE = { round: (share: number): number => Math.round(10 * share) / 10, format: Number };
const SWITCH = { round: Math.round, format: Boolean };

/** The range is widened to include today's value. */
function tunable(
  key: SettingKey,
  kind: Pick<TunableSetting, 'round' | 'format'>,
  today: number,
  min: number,
  max: number,
): TunableSetting {
  return { key, ...kind, today, min: Math.min(min, today), max: Math.max(max, today) };
}

export const isFixed = ({ min, max }: TunableSetting): boolean => min === max;

function fixed(setting: TunableSetting): TunableSetting {
  return { ...setting, min: setting.today, max: setting.today };
}

export function executorCount(setup: Setup, run: RunResult): TunableSetting {
  const settings = settingsOf(setup);
  const instances = settings['spark.executor.instances'];
  if (settings['spark.dynamicAllocation.enabled']) {
    const key = 'spark.dynamicAllocation.maxExecutors';
    const min = Math.max(
      1,
      instances ?? 0,
      settings['spark.dynamicAllocation.minExecutors'],
      settings['spark.dynamicAllocation.initialExecutors'],
    );
    const cap = tunable(key, WHOLE, Math.max(min, run.peak_executors), min, Infinity);
    // A cap that the run stays under costs nothing, and is there for days with more data. Nodes that are paid for are a
    // cap too.
    const isCappedByNodes = paysForNodes(setup) && !platformSizesExecutors(setup) && setup.cluster?.nodes !== undefined;
    return run.peak_executors >= settings[key] || isCappedByNodes ? cap : fixed(cap);
  }
  if (!takesAllGranted(setup))
    return tunable('spark.executor.instances', WHOLE, instances ?? (run.peak_executors || 2), 1, Infinity);
  return tunable('spark.cores.max', WHOLE, Math.max(1, run.peak_executors), 1, Infinity);
}

function executorTunables(scenario: Scenario, run: RunResult) {
  const settings = settingsOf(scenario);
  const layout = layoutOf(scenario);
  const { heapBytes, minOverheadBytes, maxCores, minSlots } = SETTING_RANGES;
  const overheadKey = overheadKeyOf(scenario);
  const overheadBytes = Number(settings[overheadKey] ?? 0);
  // Only a recording, or a scenario that states what lives beside the heap, can show that the overhead is too large.
  const knowsOverhead =
    isImported(scenario) ||
    stagesOf(scenario)
      .flatMap(operatorsOf)
      .some(
        ({ user_code: code }) =>
          code && !code.inferred && Object.keys(code).some((field) => /^(native|python|direct)_/.test(field)),
      );
  const taskCpus = settings['spark.task.cpus'];
  const minCores = layout.taskSlots > minSlots ? minSlots * taskCpus : taskCpus;
  const sized = (setting: TunableSetting): TunableSetting =>
    platformSizesExecutors(scenario) ? fixed(setting) : setting;
  const cores = sized(tunable('spark.executor.cores', WHOLE, layout.cores, minCores, Math.max(maxCores, taskCpus)));
  // Where the container's size does not include an off-heap pool, the pool would only seem to be free.
  const { manager, spark } = platformOf(scenario);
  const mayGoOffHeap = layout.offHeapBytes > 0 || (!recordingOf(scenario) && hasContainers(manager) && spark >= 3.1);
  return {
    memory: sized(tunable(heapKeyOf(scenario), SIZE, layout.maxHeapBytes, heapBytes.min, heapBytes.max)),
    // In local mode the master sets the cores.
    cores: manager === 'local' ? fixed(cores) : cores,
    executors: executorCount(scenario, run),
    /** 0 leaves it to Spark's factor. */
    overhead: sized(
      tunable(overheadKey, SIZE, overheadBytes, knowsOverhead ? minOverheadBytes : overheadBytes, heapBytes.max),
    ),
    offHeap: sized(
      tunable('spark.memory.offHeap.size', SIZE, layout.offHeapBytes, 0, mayGoOffHeap ? heapBytes.max : 0),
    ),
  };
}

function partitionTunables(scenario: Scenario, run: RunResult) {
  const settings = settingsOf(scenario);
  const { partitions, splitBytes, advisoryBytes } = SETTING_RANGES;
  const isRecorded = recordingOf(scenario) !== undefined;
  const slots = run.peak_executors * layoutOf(scenario).taskSlots;
  const byData = largest(run.stages.map((stage) => stage.input_bytes)) / partitions.smallestBytes;
  const count = (key: SettingKey, today: number, min: number): TunableSetting =>
    tunable(
      key,
      COUNT,
      today,
      Math.max(1, min, isRecorded ? Math.ceil(today * GUARDRAILS.minPartitionShare) : 0),
      COUNT.round(
        Math.min(partitions.max, Math.max(byData, Math.min(partitions.anyData.factor * today, partitions.anyData.max))),
      ),
    );
  // Where Spark merges small partitions itself, their number is only a ceiling, which days with more data need.
  const coalesces = !whyNoEffect(scenario, 'spark.sql.adaptive.coalescePartitions.initialPartitionNum');
  const key = jobPartitionsKey(scenario);
  const rddShuffles = new Set(
    stagesOf(scenario).flatMap((stage, position) =>
      isRddStage(stage) && sourcesOf(stage).some((entry) => sourceKind(entry) === 'shuffle')
        ? stageName(stage, position)
        : [],
    ),
  );
  const rddTasks = largest(run.stages.flatMap(({ stage, partitions: tasks }) => (rddShuffles.has(stage) ? tasks : [])));
  const parallelism = count(
    'spark.default.parallelism',
    settings['spark.default.parallelism'] ?? Math.max(1, rddTasks),
    slots,
  );
  // Before Spark 3, adaptive execution was another feature of the same name.
  const turnedOn = (flag: SettingKey): TunableSetting =>
    tunable(flag, SWITCH, Number(settings[flag]), 1, Number(platformOf(scenario).spark >= 3 && !scenario.stream));
  const sql = count(key, Number(settings[key]), coalesces ? Math.max(slots, partitions.minIfCoalesced) : slots);
  const sized = (size: SettingKey, minBytes: number, maxBytes: number): TunableSetting =>
    tunable(size, SIZE, Number(settings[size]), minBytes, maxBytes);
  return {
    // A checkpoint keeps the partitions of its state.
    partitions: hasState(scenario) ? fixed(sql) : sql,
    parallelism: rddTasks > 0 ? parallelism : fixed(parallelism),
    // A log does not show the row groups that decide what a larger split really reads.
    split: sized('spark.sql.files.maxPartitionBytes', splitBytes.min, isImported(scenario) ? 0 : splitBytes.max),
    adaptive: turnedOn('spark.sql.adaptive.enabled'),
    coalesce: turnedOn('spark.sql.adaptive.coalescePartitions.enabled'),
    skewJoin: turnedOn('spark.sql.adaptive.skewJoin.enabled'),
    advisory: sized('spark.sql.adaptive.advisoryPartitionSizeInBytes', advisoryBytes.min, advisoryBytes.max),
  };
}

function allTunables(scenario: Scenario, run: RunResult) {
  const settings = settingsOf(scenario);
  const upward = (key: SettingKey): TunableSetting => {
    const bytes = Number(settings[key]);
    return tunable(key, SIZE, bytes, bytes, bytes > 0 ? SETTING_RANGES.heapBytes.max : bytes);
  };
  const { fraction: fractionRange, storageFraction: storageRange } = SETTING_RANGES;
  const fraction = settings['spark.memory.fraction'];
  const storage = settings['spark.memory.storageFraction'];
  const storageFraction = tunable('spark.memory.storageFraction', SHARE, storage, storageRange.min, storageRange.max);
  const driverMemory = upward('spark.driver.memory');
  const hasCache = stagesOf(scenario).some((stage) => cachesKeptBy(stage).length > 0);
  return {
    ...executorTunables(scenario, run),
    // A larger fraction takes room from the job's own objects, which no recording shows.
    fraction: tunable(
      'spark.memory.fraction',
      SHARE,
      fraction,
      fractionRange.min,
      recordingOf(scenario) ? fraction : fractionRange.max,
    ),
    storageFraction: hasCache ? storageFraction : fixed(storageFraction),
    ...partitionTunables(scenario, run),
    python: upward('spark.executor.pyspark.memory'),
    // In local mode the driver's memory is the heap.
    driverMemory:
      scenario.cluster?.manager === 'local' || platformSizesExecutors(scenario) ? fixed(driverMemory) : driverMemory,
    resultSize: upward('spark.driver.maxResultSize'),
  };
}

/** A setting that can have no effect on this job, or whose effect is not modelled, is fixed at today's value. */
export function tunablesOf(scenario: Scenario, run: RunResult): Tunables {
  const switchedOn = applyOverrides(scenario, {
    conf: {
      'spark.sql.adaptive.enabled': true,
      'spark.sql.adaptive.skewJoin.enabled': true,
      'spark.sql.adaptive.coalescePartitions.enabled': true,
      'spark.memory.offHeap.enabled': true,
    },
  });
  const isUnmodelled = ({ key, min, max, today, format }: TunableSetting): boolean =>
    [min, max].some(
      (value) =>
        value !== today &&
        value < Infinity &&
        applyOverrides(scenario, { conf: { [key]: format(value) } }).unmodelled !== scenario.unmodelled,
    );
  const tunables = allTunables(scenario, run);
  for (const one of Object.values(tunables))
    if ((whyNoEffect(switchedOn, one.key) && whyNoEffect(scenario, one.key)) || isUnmodelled(one))
      Object.assign(one, fixed(one));
  return tunables;
}
