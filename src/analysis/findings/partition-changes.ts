import { clamp, nextPowerOfTwo } from '../../kernel/statistics.js';
import { asShuffle, isScan } from '../../model/job/source.js';
import { stageName } from '../../model/job/stage.js';
import { cachesKeptBy, sourcesOf } from '../../model/job/tree.js';
import { isCoalescing, sqlPartitionsKey } from '../../plan/partition-count.js';
import { formatCount, formatSparkSize } from '../../quantities/format.js';
import { MIB } from '../../quantities/units.js';
import { type Change, codeChange, setting } from './change.js';
import { inCode, inputText, keyText } from './code-terms.js';
import { NEW_CHECKPOINT } from './stream-changes.js';
import { branchesOf, type ExaminedStage, examinedStage, type Subject } from './subject.js';

const MAX_PARTITIONS = 100_000;

function scaled(count: number, factor: number): number {
  return clamp(Number(Math.ceil(count * factor).toPrecision(2)), 1, Math.max(4 * count, MAX_PARTITIONS));
}

/** About `factor` times the stage's tasks, by whatever decides their number. Undefined where nothing can. */
export function repartitioned(subject: Subject, target: ExaminedStage, factor: number): Change | undefined {
  const count = scaled(target.summary.partitions, factor);
  if (count === target.summary.partitions) return undefined;
  switch (target.summary.partitioning) {
    case 'spark.sql.shuffle.partitions':
      return {
        ...sqlPartitions(target, count),
        ...(subject.result.stream?.state_store && { instruction: NEW_CHECKPOINT }),
      };
    case 'spark.default.parallelism':
    case 'parent':
      return setting(`${formatCount(count)} partitions`, { 'spark.default.parallelism': count });
    case 'files':
      return fileSplits(subject, target, count);
    case 'cache':
      return cachePartitions(subject, target, factor);
    default:
      return pinnedPartitions(subject, target, factor, count);
  }
}

function storedBytesPerTask({ summary }: ExaminedStage, count: number): string {
  return formatSparkSize(Math.max(MIB, nextPowerOfTwo(summary.input_stored_bytes / count / 1.5)));
}

function sqlPartitions(target: ExaminedStage, count: number): Change {
  const { settings, summary } = target;
  const advisoryKey = 'spark.sql.adaptive.advisoryPartitionSizeInBytes';
  const key = sqlPartitionsKey(settings);
  // Adaptive execution would merge the new partitions again.
  const isUndone =
    isCoalescing(settings) &&
    count > summary.partitions &&
    summary.input_stored_bytes / count < settings[advisoryKey] / 2;
  const isEnough = isUndone && (settings[key] ?? 0) >= count;
  const size = storedBytesPerTask(target, count);
  return setting(isEnough ? `adaptive partitions of ${size}` : `${formatCount(count)} partitions`, {
    ...(!isEnough && { [key]: count }),
    ...(isUndone && { [advisoryKey]: size }),
  });
}

function fileSplits(subject: Subject, target: ExaminedStage, count: number): Change | undefined {
  const scans = sourcesOf(target.stage).filter(({ files }) => files !== undefined);
  if (count < target.summary.partitions) {
    const instruction = `call \`coalesce(${count})\` on ${inputText(subject, target, target.stage, 'the rows')} right after the read.`;
    return target.path === undefined
      ? undefined
      : codeChange(`coalesce to ${formatCount(count)} tasks`, inCode(subject, target, instruction), {
          [`${target.path}.coalesce`]: count,
        });
  }
  const isWholeFiles = scans.every(
    (source) => isScan(source) && source.splittable === false && (source.files ?? 0) <= target.summary.partitions,
  );
  const size = storedBytesPerTask(target, count);
  return isWholeFiles ? undefined : setting(`file splits of ${size}`, { 'spark.sql.files.maxPartitionBytes': size });
}

/** A cache has the partitions of the stage that filled it. */
function cachePartitions(subject: Subject, target: ExaminedStage, factor: number): Change | undefined {
  const stages = subject.model.job.stages;
  const name = sourcesOf(target.stage).find(({ cache }) => cache !== undefined)?.cache ?? '';
  const position = stages.findIndex((stage) => stage !== target.stage && cachesKeptBy(stage).includes(name));
  const writer = position < 0 ? undefined : examinedStage(subject, stageName(stages[position], position));
  return writer && repartitioned(subject, writer, factor);
}

function pinnedPartitions(subject: Subject, target: ExaminedStage, factor: number, count: number): Change | undefined {
  const places = branchesOf(target).flatMap(({ tree, path }) => [
    { fields: { ...tree, splits: undefined }, path },
    ...tree.read.map((fields, index) => ({ fields, path: `${path}.read.${index}` })),
  ]);
  const pins = places.flatMap(({ fields, path }) =>
    (['partitions', 'coalesce', 'splits'] as const).flatMap((field) => {
      const pinned = fields[field];
      return pinned === undefined ? [] : [[`${path}.${field}`, scaled(pinned, factor)]];
    }),
  );
  if (pins.length === 0) return undefined;
  const rows = inputText(subject, target, target.stage, 'its input');
  const key = keyText(asShuffle(sourcesOf(target.stage)[0])?.key_columns);
  const call = places.some(({ fields }) => fields.splits !== undefined)
    ? 'the number of partitions that the source is read in'
    : 'the number that the code gives, as to repartition or coalesce';
  const instruction = `cut ${rows} into ${formatCount(count)} partitions${key ? ` by ${key}` : ''}, not ${formatCount(target.summary.partitions)}. That is ${call}.`;
  return codeChange(`${formatCount(count)} partitions`, inCode(subject, target, instruction), Object.fromEntries(pins));
}
