import type * as z from 'zod';
import { type RowCost, TIME } from '../../calibration/time.js';
import type { Settings } from '../../conf/settings.js';
import type { BlockManager } from '../../memory/block-manager.js';
import type { Holding } from '../../memory/holding.js';
import type { Layout } from '../../memory/layout.js';
import type { Use } from '../../memory/process-memory.js';
import type { PythonWorker } from '../../memory/python-workers.js';
import type { Steps, TaskMemory } from '../../memory/task-memory.js';
import type { Broadcast } from './broadcast-value.js';
import type { CachedDataset } from './cached-dataset.js';
import type { Grown, Growth, GrowthContext } from './growth.js';
import { Phase } from './phase.js';
import type { RowForm, Serializer } from './row-form.js';
import type { StateStore, StateStores } from './state-stores.js';
import type { Traits } from './traits.js';

/** The rows at one point of one task. Operators change it as it passes through them. */
export interface Stream {
  /** The phase in which these rows flow. */
  phase: Phase;
  rows: number;
  rowBytes: number;
  /** Stored bytes per byte of rows. */
  compression: number;
  /** Rows of each heavy key, largest first. They sort first too, as nulls, zeros and empty strings do. */
  hotRows: readonly number[];
  /** Distinct keys among the other rows. */
  keys: number;
  /** This task's share of the whole input's keys. */
  keyShare: number;
  /** The share of its partition that the task reads: below 1 after a skew split. */
  partitionShare: number;
}

/** The rows at one point of a stage, over all its tasks. */
export interface Totals {
  rows: number;
  rowBytes: number;
  keys: number;
  compression: number;
  form: RowForm;
  /** Whether each task holds a key at most once. */
  isCombined: boolean;
  /** Whether each map task sent its rows in the order of their keys, as an aggregate does that has spilled. */
  isInSortedRuns?: boolean;
  /** Their number follows from the stage's tasks, as a partial aggregate's does, whatever their reader states. */
  followsTasks?: boolean;
  /** The share of them that a shuffle's heavy keys have. */
  hotShare?: number;
  /** They were written to this many files by each task. */
  filesPerTask?: number;
}

/** A planned input or operator. */
export interface PlanNode extends Totals {
  partitions: number;
  /** Lays out one task's work up to this point. Nothing runs yet. */
  open(task: TaskContext, partition: number): Stream;
  /** The executor that holds this partition's cached input. */
  locate?: (partition: number) => number | undefined;
  /**
   * The bytes that a partition's task reads, where nothing else sets it apart. NaN for one with a heavy key of its own.
   * Such tasks may be skipped, so an operator whose tasks leave something behind, as a cache or a leak does, clears it.
   */
  bytesOf?: (partition: number) => number;
}

export interface Spill {
  consumer: string;
  /** What Spark adds to its two spill metrics. */
  reportedMemoryBytes: number;
  reportedDiskBytes: number;
  diskBytes: number;
  cpuMs: number;
}

/** What an operator can do in a running task. Methods that return a number return SUSPENDED, to be yielded. */
export interface TaskContext {
  readonly nowMs: number;
  readonly blocks: BlockManager;
  /** Where pages go: off the heap when that is enabled. */
  readonly pageMemory: TaskMemory;
  readonly heapMemory: TaskMemory;
  /** Queues a phase to which no more operators will be added. */
  close(phase: Phase): void;
  /** Memory that is given back when the task ends, at the latest. */
  hold(use: Use): Holding;
  /** The program, with a Python worker to itself until it ends. */
  inPython(program: (worker: PythonWorker) => Steps): Steps;
  atEnd(release: () => void): void;
  work(ms: number): number;
  spill(spill: Spill): number;
  /** Starts a transfer beside the current phase, which does not end before it. */
  useDisk(bytes: number): void;
  /** The same for a file that stays with the executor, as a shuffle's or a cached block's does. */
  writeLastingFile(bytes: number): void;
  useNetwork(bytes: number): void;
  /** Adds to Peak Execution Memory, which is the sum of the operators' own peaks. */
  reportPeak(bytes: number): void;
  /** Execution memory that the task needs at once and cannot spill. */
  reportUnspillable(bytes: number): void;
  reportInput(rows: number, bytes: number, largestKeyBytes: number): void;
  /** It computes a cached block again, because that is gone. */
  reportRecomputation(): void;
  /** A standard normal number that is this task's own. */
  normalDraw(): number;
  /** Another live executor, to hold a replica. */
  peer(): BlockManager | undefined;
}

type OperatorUnknowns = Partial<
  Record<
    | 'spill_file_factor'
    | 'python_data_factor'
    | 'object_size_factor'
    | 'held_partition_share'
    | 'held_group_share'
    | 'udtf_held_share'
    | 'open_files'
    | 'writer_factor'
    | 'broadcast_share'
    | 'state_factor'
    | 'state_growth'
    | 'rocksdb_factor',
    number
  >
>;

/** What an operator can ask while its stage is planned. */
export interface PlanContext {
  readonly settings: Settings;
  readonly layout: Layout;
  readonly spark: number;
  readonly serializer: Serializer;
  /** The one under which the sizes that the scenario states were measured. */
  readonly measuredSerializer: Serializer;
  readonly isPython: boolean;
  readonly diskSpillFactor: number;
  readonly spillTimeFactor: number;
  /** The unknowns that are constants of one operator, where they have a value. */
  readonly unknownValues: OperatorUnknowns;
  /** How well this stage's output compresses, where it writes a shuffle. */
  readonly writtenCompression: number | undefined;
  readonly cpuFactor: number;
  /** As much of `cpuFactor` as can be the machine. It applies to Spark's own work on files and blocks. */
  readonly machineFactor: number;
  /** What objects take on this heap, where the scenario states that a row of them takes so much. */
  statedHeapBytes(bytesPerRow: number): number;
  /** Lists a figure that was not given with the result. */
  assume(text: string): void;
  /** What a finished stage produced. */
  outputOf(stage: string): Totals;
  /** Has the driver build and send it before the stage starts. Stages that give the same name share one. */
  broadcast(name: string | undefined, create: () => Broadcast): Broadcast;
  /** Makes a dataset readable by later stages. */
  keep(name: string, create: () => CachedDataset): CachedDataset;
  /** The store of the stage's next stateful operator, which the stream's first batch creates. */
  stateStore(create: (all: StateStores) => StateStore): { store: StateStore; all: StateStores };
  /** The stage's output goes to the driver. With toPandas, each row takes so many bytes in its Python process. */
  collect(pandasRowBytes?: number): void;
}

export interface Operator<Parameters> {
  schema: z.ZodType<Parameters>;
  /** `two` and `many` must stand first in their list. */
  inputs: 'one' | 'two' | 'many';
  /** Whether it belongs to the RDD API, which has its own partition count and no adaptive execution. */
  isRdd?: boolean;
  /** The start of the Spark keys that only this operator reads. */
  settingsPrefix?: string;
  traits?(parameters: Parameters): Traits;
  /** What a stage's label calls it. Without one, it is left out of that. */
  label?(parameters: Parameters): string | undefined;
  /** Its fields at another size of the data. Without it they stay, and its output grows as its inputs do. */
  grow?(parameters: Parameters, inputs: Growth[], context: GrowthContext): Grown<Parameters>;
  plan(parameters: Parameters, inputs: PlanNode[], context: PlanContext): PlanNode;
}

export function defineOperator<Parameters>(operator: Operator<Parameters>): Operator<Parameters> {
  return operator;
}

export const NO_HOT_ROWS: readonly number[] = [];

/** A stream of rows that all have different keys. */
export function newStream(rows: number, totals: Totals): Stream {
  const { rowBytes, compression } = totals;
  const keyShare = totals.rows > 0 ? rows / totals.rows : 0;
  return {
    phase: new Phase(),
    rows,
    rowBytes,
    compression,
    hotRows: NO_HOT_ROWS,
    keys: rows,
    keyShare,
    partitionShare: 1,
  };
}

/** A node with the totals of `base`, but for `changes`. All nodes get the same fields, which keeps planning fast. */
export function planNode(base: Totals & Partial<PlanNode>, changes: Partial<PlanNode>): PlanNode {
  const node = {
    rows: base.rows,
    rowBytes: base.rowBytes,
    keys: base.keys,
    compression: base.compression,
    form: base.form,
    isCombined: base.isCombined,
    isInSortedRuns: base.isInSortedRuns,
    followsTasks: base.followsTasks,
    hotShare: base.hotShare,
    filesPerTask: base.filesPerTask,
    partitions: base.partitions,
    open: base.open,
    locate: base.locate,
    bytesOf: base.bytesOf,
  };
  return Object.assign(node, changes) as PlanNode;
}

/** A node that does something to each of its input's streams. */
export function derive(
  input: PlanNode,
  changes: Partial<PlanNode>,
  attach: (task: TaskContext, stream: Stream) => void,
): PlanNode {
  const node = planNode(input, changes);
  node.open = (task: TaskContext, partition: number): Stream => {
    const stream = input.open(task, partition);
    attach(task, stream);
    return stream;
  };
  return node;
}

export function costMs(cost: RowCost, rows: number, rowBytes: number): number {
  return (rows * (cost.perRowNs + cost.perByteNs * rowBytes)) / 1e6;
}

/** Charges one pass over the stream's rows to its phase. */
export function charge(stream: Stream, cost: RowCost, context: Pick<PlanContext, 'cpuFactor'>): void {
  stream.phase.cpuMs += costMs(cost, stream.rows, stream.rowBytes) * context.cpuFactor;
}

/** An operator's first page is as large for one row as for a million, so many small tasks pay for many pages. */
export function chargeFirstPage(stream: Stream, { layout, machineFactor }: PlanContext): void {
  if (stream.rows > 0 && layout.offHeapBytes === 0)
    stream.phase.cpuMs += layout.pageBytes * TIME.clearPageMsPerByte * machineFactor;
}

/** Ends the stream's phase at a blocking operator. Returns the phase in which that operator's output flows. */
export function block(task: TaskContext, stream: Stream): Phase {
  task.close(stream.phase);
  stream.phase = new Phase();
  return stream.phase;
}

export function tailRows(stream: Stream): number {
  let rows = stream.rows;
  for (const hot of stream.hotRows) rows -= hot;
  return Math.max(0, rows);
}

/** Multiplies every key's rows. */
export function scaleRows(stream: Stream, factor: number): void {
  if (factor === 1) return;
  stream.rows *= factor;
  if (stream.hotRows.length > 0) stream.hotRows = stream.hotRows.map((rows) => rows * factor);
  stream.keys = Math.min(stream.keys, tailRows(stream));
}
