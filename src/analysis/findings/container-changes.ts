import { isContained, outsideBytesOf } from '../../memory/layout.js';
import { asShuffle, sourceKind } from '../../model/job/source.js';
import { hasTrait, holdsInPython } from '../../model/job/tree.js';
import { overheadKeyOf } from '../../model/setup/platform.js';
import type { Setup } from '../../model/setup/setup.js';
import { traitsOf } from '../../operators/table.js';
import { formatCount, formatSparkSize } from '../../quantities/format.js';
import { GIB, MIB } from '../../quantities/units.js';
import { amountSeries, type Change, type ChangeSeries, codeChange, combined, series, setting } from './change.js';
import { inCode, inputText, keyText } from './code-terms.js';
import { executorMemory, executorSlots } from './setting-changes.js';
import { branchesOf, type ExaminedStage, type Subject } from './subject.js';

const DOUBLINGS = Array.from({ length: 9 }, (_, power) => 2 ** power);
const MIN_HEAP_BYTES = 512 * MIB;
const BATCH_ROWS = [100_000, 50_000, 20_000, 10_000, 5000, 2000, 1000, 500, 100];

/** A step in size that people would write. */
const grainOf = (bytes: number): number => (bytes > 4 * GIB ? 512 * MIB : 128 * MIB);

/** From a present size upward, by twice as much each time. */
function growingSizes(bytes: number, change: (size: string) => Change): ChangeSeries {
  const grain = grainOf(bytes);
  const first = grain * Math.ceil(Math.max(bytes / 4, 256 * MIB) / grain);
  const from = grain * Math.floor(bytes / grain);
  return amountSeries(
    from,
    DOUBLINGS.map((factor) => from + factor * first),
    grain,
    (amount) => change(formatSparkSize(amount)),
  );
}

export const overhead = (setup: Setup, size: string): Change =>
  setting(`${size} of overhead`, { [overheadKeyOf(setup)]: size });

/**
 * More overhead or, without a container, a larger machine. What YARN adds by rounding up is stated as overhead too, so
 * that the remedy holds where YARN rounds differently.
 */
export function moreRoomBesideHeap({ scenario, platform, layout }: Subject): ChangeSeries {
  if (isContained(platform)) return growingSizes(outsideBytesOf(layout), (size) => overhead(scenario, size));
  return growingSizes(layout.limitBytes ?? 0, (size) => ({
    title: `machines with ${size} for each executor`,
    change: 'cluster',
    overrides: { set: { 'cluster.memory_limit': size } },
  }));
}

/** Moves memory from the heap to the overhead, so that the container keeps its size. */
export function smallerHeap(subject: Subject): ChangeSeries {
  const { maxHeapBytes } = subject.layout;
  const grain = grainOf(maxHeapBytes);
  const sizes = [7 / 8, 3 / 4, 1 / 2, 1 / 4, 1 / 8].map((share) => grain * Math.floor((share * maxHeapBytes) / grain));
  return amountSeries(
    maxHeapBytes,
    sizes.filter((bytes) => bytes >= MIN_HEAP_BYTES),
    grain,
    (bytes) => {
      const heap = executorMemory(subject, bytes, `a heap of ${formatSparkSize(bytes)}`);
      const room = overhead(subject.scenario, formatSparkSize(outsideBytesOf(subject.layout) + maxHeapBytes - bytes));
      return (isContained(subject.platform) && combined(heap, room)) || heap;
    },
  );
}

export function halvedCores(subject: Subject): ChangeSeries {
  const { taskSlots } = subject.layout;
  const counts = DOUBLINGS.map((divisor) => Math.ceil(taskSlots / 2 / divisor));
  return amountSeries(taskSlots, counts, 1, (count) => executorSlots(subject, count));
}

export function morePythonMemory({ layout: { pythonBytes } }: Subject): ChangeSeries {
  return growingSizes(pythonBytes, (size) => setting(`${size} for Python`, { 'spark.executor.pyspark.memory': size }));
}

export function moreDriverOverhead({ settings }: Subject): ChangeSeries {
  const key = 'spark.driver.memoryOverhead';
  return growingSizes(settings[key] ?? 0, (size) => setting(`${size} of overhead for the driver`, { [key]: size }));
}

export function arrowForToPandas({ model, settings, platform: { spark } }: Subject): ChangeSeries {
  const key = 'spark.sql.execution.arrow.pyspark.enabled';
  const isOffered = spark >= 3 && !settings[key] && model.job.stages.some((stage) => hasTrait(stage, 'toPandas'));
  return series(isOffered && setting('Arrow for toPandas', { [key]: true }));
}

export function smallerBatches({ stage, settings }: ExaminedStage): ChangeSeries {
  const key = 'spark.sql.execution.arrow.maxRecordsPerBatch';
  const counts = BATCH_ROWS.filter(
    (rows) => holdsInPython(stage, 'batch') && (rows < settings[key] || settings[key] <= 0),
  );
  return {
    ...series(...counts.map((rows) => setting(`batches of ${formatCount(rows)} rows`, { [key]: rows }))),
    finer: () => [],
  };
}

export function largeStrings({ platform: { spark } }: Subject, { stage, settings }: ExaminedStage): ChangeSeries {
  const key = 'spark.sql.execution.arrow.useLargeVarTypes';
  return series(
    spark >= 3.5 && holdsInPython(stage, 'group') && !settings[key] && setting("Arrow's large types", { [key]: true }),
  );
}

/** An RDD's worker then spills sooner. */
export function earlierPythonSpill({ stage, settings }: ExaminedStage): ChangeSeries {
  const key = 'spark.python.worker.memory';
  const sizes = [256, 128].filter((size) => holdsInPython(stage, 'partition') && size * MIB < settings[key]);
  return series(...sizes.map((size) => setting(`Python workers that spill from ${size}m`, { [key]: `${size}m` })));
}

/** Each group of a Python function becomes several, as with a date added to its key. */
export function finerGroups(subject: Subject, target: ExaminedStage): ChangeSeries {
  const inputs = branchesOf(target)
    .filter(({ tree }) => tree.operators?.some((entry) => traitsOf(entry).python?.unit === 'group'))
    .flatMap(({ tree, path }) =>
      tree.read.flatMap((entry, index) =>
        sourceKind(entry) === 'shuffle' ? { entry, path: `${path}.read.${index}.salt` } : [],
      ),
    );
  const factors = inputs.length > 0 ? [2, 4, 16, 64, 256, 1024] : [];
  const instructionFor = (factor: number): string => {
    const [{ entry }] = inputs;
    return `group ${inputText(subject, target, entry, 'the rows')} by ${keyText(asShuffle(entry)?.key_columns) ?? 'the key'} and by a further column that cuts each group into ${formatCount(factor)} even parts. That changes what the function sees, so it suits one whose groups can be cut up, as by date.`;
  };
  return amountSeries(1, factors, 1, (factor) =>
    codeChange(
      `a grouping key that is ${factor} times finer`,
      inCode(subject, target, instructionFor(factor)),
      Object.fromEntries(inputs.map(({ entry, path }) => [path, factor * (asShuffle(entry)?.salt ?? 1)])),
    ),
  );
}
