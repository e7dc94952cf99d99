import { clamp, nextPowerOfTwo } from '../../kernel/statistics.js';
import { isCoalescing } from '../../plan/sources.js';
import { formatCount, formatSparkSize } from '../../quantities/format.js';
import { MIB } from '../../quantities/units.js';
import { cachesKeptBy, sourcesOf, stageName } from '../../scenario/tree.js';
import { type Change, codeChange, setting } from './change.js';
import { branchesOf, type Site, type Subject, siteOf } from './subject.js';

const MOST_PARTITIONS = 100_000;

function scaled(count: number, factor: number): number {
  return clamp(Number(Math.ceil(count * factor).toPrecision(2)), 1, Math.max(4 * count, MOST_PARTITIONS));
}

/** About `factor` times the stage's tasks, by whatever decides their number. Undefined where nothing can. */
export function repartitioned(subject: Subject, site: Site, factor: number): Change | undefined {
  const count = scaled(site.summary.partitions, factor);
  if (count === site.summary.partitions) return undefined;
  switch (site.summary.partitioning) {
    case 'spark.sql.shuffle.partitions':
      return sqlPartitions(site, count);
    case 'spark.default.parallelism':
    case 'parent':
      return setting(`${formatCount(count)} partitions`, { 'spark.default.parallelism': count });
    case 'files':
      return fileSplits(site, count);
    case 'cache':
      return cachePartitions(subject, site, factor);
    default:
      return pinnedPartitions(site, factor, count);
  }
}

function storedBytesPerTask({ summary }: Site, count: number): string {
  return formatSparkSize(Math.max(MIB, nextPowerOfTwo(summary.input_stored_bytes / count / 1.5)));
}

function sqlPartitions(site: Site, count: number): Change {
  const { settings, summary } = site;
  const initialKey = 'spark.sql.adaptive.coalescePartitions.initialPartitionNum';
  const advisoryKey = 'spark.sql.adaptive.advisoryPartitionSizeInBytes';
  const coalesces = isCoalescing(settings);
  const key = coalesces && settings[initialKey] !== undefined ? initialKey : 'spark.sql.shuffle.partitions';
  // Adaptive execution would merge the new partitions again.
  const isUndone =
    coalesces && count > summary.partitions && summary.input_stored_bytes / count < settings[advisoryKey] / 2;
  const isEnough = isUndone && (settings[key] ?? 0) >= count;
  const size = storedBytesPerTask(site, count);
  return setting(isEnough ? `coalesce only up to ${size}` : `${formatCount(count)} partitions`, {
    ...(!isEnough && { [key]: count }),
    ...(isUndone && { [advisoryKey]: size }),
  });
}

function fileSplits(site: Site, count: number): Change | undefined {
  const scans = sourcesOf(site.stage).filter(({ files }) => files !== undefined);
  if (count < site.summary.partitions) {
    return site.path === undefined
      ? undefined
      : codeChange(`coalesce to ${formatCount(count)} tasks`, { [`${site.path}.coalesce`]: count });
  }
  const isWholeFiles = scans.every(
    ({ splittable, files = 0 }) => splittable === false && files <= site.summary.partitions,
  );
  const size = storedBytesPerTask(site, count);
  return isWholeFiles ? undefined : setting(`file splits of ${size}`, { 'spark.sql.files.maxPartitionBytes': size });
}

/** A cache has the partitions of the stage that filled it. */
function cachePartitions(subject: Subject, site: Site, factor: number): Change | undefined {
  const { stages } = subject.scenario;
  const name = sourcesOf(site.stage).find(({ cache }) => cache !== undefined)?.cache ?? '';
  const position = stages.findIndex((stage) => stage !== site.stage && cachesKeptBy(stage).includes(name));
  const keeper = position < 0 ? undefined : siteOf(subject, stageName(stages[position], position));
  return keeper && repartitioned(subject, keeper, factor);
}

function pinnedPartitions(site: Site, factor: number, count: number): Change | undefined {
  const places = branchesOf(site).flatMap(({ tree, path }) => [
    { fields: { ...tree, splits: undefined }, path },
    ...tree.read.map((fields, index) => ({ fields, path: `${path}.read.${index}` })),
  ]);
  const pins = places.flatMap(({ fields, path }) =>
    (['partitions', 'coalesce', 'splits'] as const).flatMap((field) => {
      const pinned = fields[field];
      return pinned === undefined ? [] : [[`${path}.${field}`, scaled(pinned, factor)]];
    }),
  );
  return pins.length > 0 ? codeChange(`${formatCount(count)} partitions`, Object.fromEntries(pins)) : undefined;
}
