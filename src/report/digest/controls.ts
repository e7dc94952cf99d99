import type { SettingKey } from '../../conf/settings.js';
import type { RunResult, StageSummary } from '../../engine/results.js';
import { sum } from '../../kernel/statistics.js';
import { keyShapeOf } from '../../plan/key-shape.js';
import { whyNoEffect } from '../../scenario/no-effect.js';
import { heapKeyOf, layoutOf, settingsOf, takesAllGranted } from '../../scenario/platform.js';
import type { ReadEntry } from '../../scenario/read-schema.js';
import type { Scenario } from '../../scenario/schema.js';
import { holdsInPython, isRddStage, sourceKind, stageName } from '../../scenario/tree.js';
import type { Control } from '../run-data.js';
import { presentText } from './setting-lines.js';

const stopsOf = (list: string): string[] => list.split(' ');
const STOPS = {
  partitions: stopsOf('1 2 4 8 16 32 50 100 200 300 400 600 800 1200 1600 2000 3000 4000 6000 8000 12000 20000'),
  memory: stopsOf('512m 768m 1g 1536m 2g 3g 4g 6g 8g 10g 12g 16g 20g 24g 32g 48g 64g 96g 128g'),
  cores: stopsOf('1 2 3 4 5 6 8 12 16 24 32'),
  executors: stopsOf('1 2 3 4 6 8 10 15 20 30 40 50 75 100 150 200 300 500 1000'),
  overhead: stopsOf('128m 256m 384m 512m 768m 1g 1536m 2g 3g 4g 6g 8g 12g 16g 24g 32g'),
  batch: stopsOf('100 200 500 1000 2000 5000 10000 20000 50000 100000 200000'),
  fraction: stopsOf('0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9'),
  scale: stopsOf('0.1 0.25 0.5 0.75 1 1.25 1.5 2 3 4 6 8 10'),
  share: [0, 1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90],
  salt: stopsOf('1 2 4 8 16 32 64 128 256'),
};
/** Where hot keys are written out in place of another form of skew, those after the largest that are kept. */
const MAX_OTHER_KEYS = 9;

interface Keyed {
  entry: ReadEntry;
  path: string;
}

/** The inputs that are shuffled by key, and so can have a hot one. */
function keyedInputs(read: ReadEntry[], path: string): Keyed[] {
  return read.flatMap((entry, index) => {
    if (entry.read) return keyedInputs(entry.read, `${path}.read.${index}`);
    const isKeyed = sourceKind(entry) === 'shuffle' && (entry.by === undefined || ['hash', 'range'].includes(entry.by));
    return isKeyed ? [{ entry, path: `${path}.read.${index}` }] : [];
  });
}

const hotSharesOf = (entry: ReadEntry): number[] => keyShapeOf(entry, entry.keys ?? 1).hotShares;

/** The position of the stage whose keys matter most: one that fails, or else the one with the largest task. */
export function keyedStageOf({ stages }: Scenario, result: RunResult): number | undefined {
  const weightOf = (stage: StageSummary): number => (stage.failure ? Number.MAX_VALUE : stage.max_task_input_bytes);
  const weights = new Map(result.stages.map((stage) => [stage.stage, weightOf(stage)]));
  return stages
    .map((stage, position) => ({ stage, position, weight: weights.get(stageName(stage, position)) ?? 0 }))
    .filter(({ stage }) => keyedInputs(stage.read, '').length > 0)
    .sort((a, b) => b.weight - a.weight)[0]?.position;
}

function keyControls(scenario: Scenario, result: RunResult, position: number): Control[] {
  const stage = scenario.stages[position];
  const name = stageName(stage, position);
  const bytesOf = ({ stage: from, size, stored_size: stored }: ReadEntry): number =>
    size ?? stored ?? result.stages.find((other) => other.stage === from)?.output_bytes ?? 0;
  const weightOf = ({ entry }: Keyed): number => bytesOf(entry) * (hotSharesOf(entry)[0] ?? 1e-9);
  // A flag's path ends at the first =, and a log's stages go by their numbers, never by position.
  const step = name.includes('=') ? position : name;
  const [input] = keyedInputs(stage.read, `stages.${step}`).sort((a, b) => weightOf(b) - weightOf(a));
  if (!input) return [];
  const { entry, path } = input;
  const [share = 0, ...others] = hotSharesOf(entry);
  const isWhole = entry.skew?.zipf !== undefined || entry.skew?.many_keys !== undefined;
  const otherShares = entry.skew?.hot_keys
    ? others
    : others.slice(0, MAX_OTHER_KEYS).map((other) => Number(other.toPrecision(3)));
  const note = `in stage ${name}${entry.stage === undefined ? '' : `, from stage ${entry.stage}`}`;
  return [
    {
      id: 'hot-key',
      label: "Hot key's share",
      flag: 'set',
      key: `${path}.${isWhole ? 'skew' : 'skew.hot_keys'}`,
      value: `${Number((100 * share).toPrecision(3))}%`,
      stops: STOPS.share.filter((stop) => stop / 100 + sum(otherShares) <= 1).map((stop) => `${stop}%`),
      skew: { otherShares, isWhole },
      note,
    },
    { id: 'salt', label: 'Salt', flag: 'set', key: `${path}.salt`, value: String(entry.salt ?? 1), stops: STOPS.salt },
  ];
}

/** The page's controls, at this scenario's values. */
export function controlsOf(scenario: Scenario, result: RunResult, keyedStage: number | undefined): Control[] {
  const setting = (id: string, label: string, key: SettingKey, stops: string[], seen = ''): Control => {
    const reason = whyNoEffect(scenario, key);
    const value = presentText(scenario, key) ?? seen;
    return { id, label, flag: 'conf', key, value, stops, ...(reason && { note: `No effect: ${reason}.` }) };
  };
  const executors = String(result.peak_executors);
  const isDynamic = settingsOf(scenario)['spark.dynamicAllocation.enabled'];
  const hasCap = scenario.conf?.['spark.dynamicAllocation.maxExecutors'] !== undefined;
  const cap = setting('executors', 'Most executors', 'spark.dynamicAllocation.maxExecutors', STOPS.executors);
  const { cores } = layoutOf(scenario);
  const count = takesAllGranted(scenario)
    ? setting(
        'executors',
        'Cores in all',
        'spark.cores.max',
        STOPS.executors.map((stop) => String(Number(stop) * cores)),
        String(result.peak_executors * cores),
      )
    : setting('executors', 'Executors', 'spark.executor.instances', STOPS.executors, executors);
  const partitions = setting('partitions', 'Partitions', partitionsKeyOf(scenario), STOPS.partitions);
  const seenPartitions = result.stages[keyedStage ?? 0]?.partitions ?? '';
  return [
    { ...partitions, value: partitions.value || String(seenPartitions) },
    setting('memory', 'Executor memory', heapKeyOf(scenario), STOPS.memory),
    setting('overhead', 'Overhead', 'spark.executor.memoryOverhead', STOPS.overhead),
    setting('cores', 'Cores each', 'spark.executor.cores', STOPS.cores),
    ...(scenario.stages.some((stage) => holdsInPython(stage, 'batch'))
      ? [setting('batch', 'Rows per batch', 'spark.sql.execution.arrow.maxRecordsPerBatch', STOPS.batch)]
      : []),
    isDynamic ? { ...cap, value: hasCap ? cap.value : executors } : count,
    setting('fraction', 'Memory fraction', 'spark.memory.fraction', STOPS.fraction),
    setting('storage-fraction', 'Storage fraction', 'spark.memory.storageFraction', STOPS.fraction),
    setting('adaptive', 'Adaptive execution', 'spark.sql.adaptive.enabled', []),
    { id: 'scale', label: 'Data size, times', flag: 'scale', key: 'scale', value: '1', stops: STOPS.scale },
    ...(keyedStage === undefined ? [] : keyControls(scenario, result, keyedStage)),
  ];
}

/** The setting that decides this job's partition counts. */
function partitionsKeyOf(scenario: Scenario): SettingKey {
  const initial = 'spark.sql.adaptive.coalescePartitions.initialPartitionNum';
  if (!whyNoEffect(scenario, 'spark.sql.shuffle.partitions')) return 'spark.sql.shuffle.partitions';
  if (scenario.stages.every(isRddStage)) return 'spark.default.parallelism';
  return scenario.conf?.[initial] === undefined ? 'spark.sql.shuffle.partitions' : initial;
}
