import { DRIVER, HEAP, NATIVE, OBJECTS } from '../calibration/memory.js';
import { PYTHON_FORMATS } from '../calibration/python.js';
import { ROW_COST, TIME } from '../calibration/time.js';
import { optionsOf, readJavaOptions } from '../conf/java-options.js';
import type { Settings } from '../conf/settings.js';
import { estimateOver } from '../memory/explanations.js';
import { Failure } from '../memory/failure.js';
import { heapShapeOf } from '../memory/heap-shape.js';
import { driverLimitBytes, type Platform } from '../memory/layout.js';
import { usableHeapBytes } from '../memory/process-memory.js';
import { heapGrowth } from '../memory/resident-memory.js';
import type { Broadcast, BroadcastSizes } from '../operators/parts/broadcast-value.js';
import { costMs } from '../operators/parts/operator.js';
import { formatBytes, formatCount } from '../quantities/format.js';
import { blockSizesBytes } from './map-statuses.js';
import type { StageRun } from './stage-run.js';
import type { Attempt } from './task.js';

const MAX_TABLE_ROWS = { long: 512_000_000, other: 357_913_941 };
const HEAP_MESSAGE = 'java.lang.OutOfMemoryError: Java heap space (in the driver)';

/** The driver's heap and limits. Its methods throw the Failure that ends the job. */
export class Driver {
  readonly heapLimitBytes: number;
  readonly resultLimitBytes: number;
  /** Undefined where it does not run in a container. */
  readonly limitBytes: number | undefined;
  peakHeapBytes = DRIVER.idleBytes;
  peakResultBytes = 0;
  /** Of its JVM and its Python process. */
  peakResidentBytes = 0;
  /** Resident memory once garbage has filled the whole heap, as it does in time. It leaves out the rows of toPandas. */
  readonly wholeHeapResidentBytes: number;
  hasLoadedPandas = false;
  private readonly idlePythonBytes: number;
  private readonly maxHeapBytes: number;
  private readonly heapBytes: number;
  private readonly spark: number;
  private liveBytes = DRIVER.idleBytes;
  private launchFreeAtMs = 0;
  private readonly resultBytes = new Map<StageRun, number>();
  private readonly sent = new Set<Broadcast>();

  /** `factor` corrects the heap that it needs beyond an idle driver's. */
  constructor(
    settings: Settings,
    platform: Platform,
    private readonly factor = 1,
  ) {
    this.spark = platform.spark;
    this.limitBytes = driverLimitBytes(settings, platform);
    const options = readJavaOptions(optionsOf(settings, 'driver'));
    const { collector = platform.java < 9 ? 'parallel' : 'g1' } = options;
    this.maxHeapBytes = settings['spark.driver.memory'];
    this.heapBytes = heapShapeOf(this.maxHeapBytes, collector, options).heapBytes;
    this.idlePythonBytes = platform.isPython ? PYTHON_FORMATS.rows.libraryBytes : 0;
    this.wholeHeapResidentBytes =
      NATIVE.jvmBytes +
      HEAP.touchedShare * this.heapBytes * (1 + NATIVE.collectorShare[collector]) +
      this.idlePythonBytes;
    this.heapLimitBytes = usableHeapBytes({ heapBytes: this.heapBytes, collector });
    this.resultLimitBytes =
      settings['spark.driver.maxResultSize'] > 0 ? settings['spark.driver.maxResultSize'] : Infinity;
  }

  /** With the usual overhead, only the rows of toPandas can take the driver past its container. */
  get mayPassContainer(): boolean {
    return this.hasLoadedPandas || this.wholeHeapResidentBytes > (this.limitBytes ?? Infinity);
  }

  /** Tasks are launched one after another. Returns how long this one waits. */
  queueLaunch(nowMs: number): number {
    this.launchFreeAtMs = Math.max(nowMs, this.launchFreeAtMs) + TIME.driverLaunchMs;
    return this.launchFreeAtMs - nowMs;
  }

  /** Builds the stage's broadcasts and its bookkeeping. Returns the time that takes. */
  prepare(stage: StageRun): number {
    let buildMs = 0;
    for (const broadcast of stage.plan.broadcasts) {
      if (this.sent.has(broadcast)) continue;
      const { sizes } = broadcast;
      if (sizes.isCollected) this.checkResults(sizes.storedBytes);
      if (sizes.tableKey) this.checkRows(sizes.rows, MAX_TABLE_ROWS[sizes.tableKey]);
      const message = sizes.tableKey
        ? 'Not enough memory to build and broadcast the table to all worker nodes'
        : HEAP_MESSAGE;
      this.require(sizes.buildBytes, () => `to build a broadcast of ${formatBytes(sizes.bytes)}`, message);
      if (sizes.tableKey) this.checkTableSize(sizes.bytes, stage.plan.settings['spark.sql.maxBroadcastTableSize']);
      this.liveBytes += keptBytes(sizes);
      this.sent.add(broadcast);
      const rowCost = sizes.tableKey === 'other' ? ROW_COST.tableBuild : ROW_COST.longTableBuild;
      // Each is built in a thread of its own.
      buildMs = Math.max(buildMs, costMs(rowCost, sizes.rows, 0) + costMs(ROW_COST.blockCopy, 1, 2 * sizes.bytes));
    }
    const { tasks, files } = stage.plan;
    const bytes = bookkeepingBytes(stage) + stage.mapStatuses.bytes;
    const purpose = (): string =>
      `to keep track of ${formatCount(tasks)} tasks${files > 0 ? ` and ${formatCount(files)} files` : ''}`;
    this.require(bytes, purpose, HEAP_MESSAGE);
    this.liveBytes += bytes;
    return buildMs;
  }

  /** Every task's result counts toward the limit. From Spark 3.1 a map task's does not. */
  receive({ stage, metrics }: Attempt): void {
    const { plan, stats } = stage;
    if (plan.shuffle && !plan.result && this.spark >= 3.1) return;
    const bytes = plan.result ? metrics.outputBytes * plan.root.compression : 0;
    const heldBytes = this.resultBytes.get(stage) ?? 0;
    this.checkResults(heldBytes + bytes + stats.tasks * reportBytes(stage), stats.tasks);
    if (bytes === 0) return;
    const isKept = this.keepsResults(stage);
    this.require(bytes, () => "for a task's result", HEAP_MESSAGE, isKept ? heldBytes : 0);
    this.resultBytes.set(stage, heldBytes + bytes);
    if (isKept) this.liveBytes += bytes;
  }

  /** From Spark 2.4, Arrow's batches go on to Python as each task ends. */
  private keepsResults({ plan }: StageRun): boolean {
    return (
      this.spark < 2.4 ||
      plan.pandasRowBytes === undefined ||
      !plan.settings['spark.sql.execution.arrow.pyspark.enabled']
    );
  }

  finish(stage: StageRun): void {
    const { outputRows, outputBytes } = stage.stats;
    const { result, pandasRowBytes } = stage.plan;
    if (pandasRowBytes !== undefined) {
      // Arrow's batches pass through as they came.
      if (!stage.plan.settings['spark.sql.execution.arrow.pyspark.enabled'])
        this.require(
          outputBytes + outputRows * OBJECTS.rowOverheadBytes,
          () => `to unpack ${formatCount(outputRows)} rows`,
          HEAP_MESSAGE,
        );
      this.loadInPython(outputRows, pandasRowBytes);
    } else if (result === 'rows') {
      const { form } = stage.plan.root;
      this.require(
        form === 'binary'
          ? DRIVER.rowGrowth * outputBytes + outputRows * DRIVER.rowBytes
          : outputRows * form.heapBytes(outputBytes / (outputRows || 1)),
        () => `to turn the results into ${formatCount(outputRows)} rows`,
        HEAP_MESSAGE,
      );
    }
    const keptResultBytes = this.keepsResults(stage) ? (this.resultBytes.get(stage) ?? 0) : 0;
    this.liveBytes -= bookkeepingBytes(stage) + keptResultBytes;
    this.resultBytes.delete(stage);
  }

  forgetShuffle(stage: StageRun): void {
    this.liveBytes -= stage.mapStatuses.bytes;
  }

  forgetBroadcast(broadcast: Broadcast): void {
    if (this.sent.delete(broadcast)) this.liveBytes -= keptBytes(broadcast.sizes);
  }

  private require(usualBytes: number, purpose: () => string, sparkMessage: string, resultBytes = 0): void {
    const liveBytes = DRIVER.idleBytes + this.factor * (this.liveBytes - DRIVER.idleBytes);
    const bytes = this.factor * usualBytes;
    this.peakHeapBytes = Math.max(this.peakHeapBytes, liveBytes + bytes);
    if (liveBytes + bytes <= this.heapLimitBytes) {
      this.checkContainer(this.idlePythonBytes);
      return;
    }
    const roomBytes = Math.max(0, this.heapLimitBytes - liveBytes);
    const remark = resultBytes > 0 ? ` Earlier results took ${formatBytes(this.factor * resultBytes)}.` : '';
    const explanation = `The driver needed ${estimateOver(bytes, roomBytes)} ${purpose()}, and its ${formatBytes(this.maxHeapBytes)} heap had room for ${formatBytes(roomBytes)}.${remark}`;
    throw new Failure('driver_oom', 'job', explanation, sparkMessage, bytes);
  }

  private loadInPython(rows: number, rowBytes: number): void {
    this.hasLoadedPandas = true;
    this.checkContainer(PYTHON_FORMATS.pandas.libraryBytes + this.factor * rows * rowBytes, rows);
  }

  private checkContainer(pythonBytes: number, pandasRows?: number): void {
    const jvmBytes = NATIVE.jvmBytes + Math.min(this.heapBytes, heapGrowth(this.heapBytes, this.peakHeapBytes));
    this.peakResidentBytes = Math.max(this.peakResidentBytes, jvmBytes + pythonBytes);
    if (this.limitBytes === undefined || jvmBytes + pythonBytes <= this.limitBytes) return;
    const roomBytes = Math.max(0, this.limitBytes - jvmBytes);
    const [room, jvm, limit] = [roomBytes, jvmBytes, this.limitBytes].map(formatBytes);
    const explanation =
      pandasRows === undefined
        ? `The driver grew to ${estimateOver(jvmBytes + pythonBytes, this.limitBytes)}, past its container of ${limit}. Its JVM took ${jvm}.`
        : `The driver's Python process needed ${estimateOver(pythonBytes, roomBytes)} for the ${formatCount(pandasRows)} rows of toPandas, and its ${limit} container had room for ${room}. The driver's JVM took ${jvm}.`;
    throw new Failure(
      'driver_oom',
      'job',
      explanation,
      "The driver's container was killed (exit code 137)",
      pythonBytes,
    );
  }

  private checkResults(bytes: number, tasks?: number): void {
    this.peakResultBytes = Math.max(this.peakResultBytes, bytes);
    if (bytes <= this.resultLimitBytes) return;
    const subject = tasks === undefined ? 'The rows to broadcast' : `The results of ${formatCount(tasks)} tasks`;
    const [total, limit] = [bytes, this.resultLimitBytes].map(formatBytes);
    const message = `Total size of serialized results (${total}) is bigger than spark.driver.maxResultSize (${limit})`;
    throw new Failure(
      'result_too_large',
      'job',
      `${subject} came to ${estimateOver(bytes, this.resultLimitBytes)}, and spark.driver.maxResultSize allows ${limit}.`,
      message,
      bytes,
    );
  }

  private checkRows(rows: number, maxRows: number): void {
    if (rows < maxRows) return;
    const explanation = `The table to broadcast had about ${formatCount(rows)} rows, and Spark broadcasts only tables of fewer than ${formatCount(maxRows)}.`;
    throw new Failure(
      'broadcast_too_large',
      'job',
      explanation,
      `Cannot broadcast the table over ${maxRows} rows: ${Math.round(rows)} rows`,
    );
  }

  private checkTableSize(bytes: number, maxBytes: number): void {
    if (bytes < maxBytes) return;
    const [size, limit] = [bytes, maxBytes].map(formatBytes);
    const explanation = `The table to broadcast took about ${size} as a hash table, and Spark broadcasts only tables under ${limit}.`;
    throw new Failure(
      'broadcast_too_large',
      'job',
      explanation,
      `Cannot broadcast the table that is larger than ${limit}: ${size}`,
      bytes,
    );
  }
}

/** Of a SQL broadcast the driver stores only the pieces, and those go to disk when its storage is full. */
function keptBytes({ tableKey, storedBytes, bytes }: BroadcastSizes): number {
  return tableKey ? 0 : storedBytes + bytes;
}

function bookkeepingBytes({ plan }: StageRun): number {
  return plan.tasks * DRIVER.taskBytes + plan.files * DRIVER.fileBytes;
}

/** What a task sends beside any rows: its metrics, and a map task's status. */
function reportBytes({ definition: { stage }, plan }: StageRun): number {
  return (
    stage.result_size ?? DRIVER.taskResultBytes + blockSizesBytes(plan) + (stage.unknownValues?.result_per_task ?? 0)
  );
}
