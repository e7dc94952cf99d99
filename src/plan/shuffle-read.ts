import { DATA } from '../calibration/data.js';
import { ROW_COST, SERIALISING, TIME } from '../calibration/time.js';
import type { Holding } from '../memory/holding.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import type { Shuffle } from '../model/job/source.js';
import { distinctKeys } from '../operators/parts/groups.js';
import {
  charge,
  newStream,
  type PlanNode,
  planNode,
  type Stream,
  type TaskContext,
  type Totals,
} from '../operators/parts/operator.js';
import { inputTotals } from './input-sizes.js';
import { type KeyShape, keyShapeOf } from './key-shape.js';
import { PartitionedRows } from './partitioned-rows.js';
import type { StageContext } from './stage-context.js';
import type { JobStage } from './stage-graph.js';

/** What one task reads of a shuffle: some partitions, from some of the map tasks. */
export interface Slice {
  from: number;
  to: number;
  firstMap: number;
  endMap: number;
}

/** Blocks are asked for in requests of a fifth of what may be in flight. */
const REQUESTS_IN_FLIGHT = 5;
const NO_SKEW: KeyShape = { hotShares: [], isInferred: false };

/** A shuffle as its reader sees it. Its blocks are never stored: one is a map's share times a partition's size. */
export class ShuffleInput {
  readonly totals: Totals;
  /** How many map tasks wrote it. */
  readonly maps: number;
  readonly writer: JobStage | undefined;
  private readonly shape: KeyShape;
  private readonly spread: number;

  constructor(
    readonly entry: Shuffle,
    private readonly context: StageContext,
  ) {
    const { writer, copies } = context.linkOf(entry);
    const written = writer && context.run.outputOf(writer);
    const totals = inputTotals(entry, context, written && { rows: written.rows / copies, rowBytes: written.rowBytes });
    const rows = written?.followsTasks ? Math.round(written.rows) : totals.rows * copies;
    const form = context.formOf(entry);
    const areSameObjects =
      written !== undefined &&
      form !== 'binary' &&
      written.form !== 'binary' &&
      Math.abs(written.rowBytes - totals.rowBytes) < 1;
    this.writer = writer;
    this.spread = copies * (entry.salt ?? 1);
    this.shape = keyShapeOf(entry, totals.keys);
    this.maps = Math.max(
      1,
      written?.tasks ?? Math.min(DATA.maxMapTasks, Math.ceil((rows * totals.rowBytes) / DATA.mapTaskBytes)),
    );
    this.totals = {
      rows,
      rowBytes: totals.rowBytes,
      keys: Math.min(rows, totals.keys * this.spread),
      compression: context.settings['spark.shuffle.compress'] ? totals.compression : 1,
      form: areSameObjects ? written.form : form,
      isCombined: written?.isCombined ?? false,
      isInSortedRuns: written?.isInSortedRuns,
    };
    if (this.shape.isInferred) {
      context.assume(
        'An outsized partition is taken to be one hot key, the worst case. If it is many keys, set `many_keys: true` under `skew`.',
      );
    }
    context.countInput(this.totals);
    context.input.shuffleBytes += rows * this.storedRowBytes;
  }

  get storedRowBytes(): number {
    return this.totals.rowBytes * this.totals.compression;
  }

  /** With `byKey` false the rows are dealt out evenly, as by round robin or a local read after a broadcast. */
  place(partitions: number, byKey: boolean): PartitionedRows {
    const { rows, keys, isCombined } = this.totals;
    const isKeyed = byKey && this.entry.by !== 'round_robin';
    const placement = {
      rows,
      keys: isKeyed ? keys : rows,
      partitions,
      shape: isKeyed ? this.shape : NO_SKEW,
      spread: this.spread,
      maxRowsPerKey: isCombined ? this.maps : Infinity,
      isEven: !isKeyed || this.entry.by === 'range',
    };
    return new PartitionedRows(placement, this.context.draws('keys'));
  }

  /** One task for each slice, or for each partition where there are none. */
  toNode(placed: PartitionedRows, slices: Slice[] | undefined): PlanNode {
    const { context, maps, writer, storedRowBytes } = this;
    const hotShare = this.totals.rows > 0 ? 1 - placed.lightRows / this.totals.rows : 0;
    const totals = planNode(this.totals, { isCombined: false, hotShare });
    const isDealt = this.entry.by === 'round_robin';
    const sliceOf = (index: number): Slice =>
      slices?.[index] ?? { from: index, to: index + 1, firstMap: 0, endMap: maps };
    return planNode(totals, {
      partitions: slices?.length ?? placed.partitions,
      bytesOf(index: number): number {
        const { from, to, firstMap, endMap } = sliceOf(index);
        const isPlain = endMap - firstMap === maps && placed.heavyRowsIn(from, to).length === 0;
        return isPlain ? placed.lightRowsIn(from, to) * totals.rowBytes : NaN;
      },
      open(task: TaskContext, index: number): Stream {
        if (writer) context.run.requireOutput(writer);
        const { from, to, firstMap, endMap } = sliceOf(index);
        const partitionShare = (endMap - firstMap) / maps;
        const lightRows = placed.lightRowsIn(from, to);
        const heavyRows = placed.heavyRowsIn(from, to);
        let wholeRows = lightRows;
        for (const rows of heavyRows) wholeRows += rows;
        const rows =
          partitionShare === 1
            ? wholeRows
            : Math.round((wholeRows * endMap) / maps) - Math.round((wholeRows * firstMap) / maps);
        const stream = newStream(rows, totals);
        stream.partitionShare = partitionShare;
        stream.hotRows = partitionShare === 1 ? heavyRows : heavyRows.map((keyRows) => keyRows * partitionShare);
        stream.keyShare = placed.lightRows > 0 ? lightRows / placed.lightRows : 0;
        stream.keys = isDealt
          ? distinctKeys(stream.keyShare, totals.rows, totals.keys)
          : Math.min(lightRows * partitionShare, placed.lightKeys * stream.keyShare);
        task.reportInput(rows, rows * totals.rowBytes, heavyRows.length > 0 ? stream.hotRows[0] * totals.rowBytes : 0);
        const blocks = Math.min(endMap - firstMap, rows);
        charge(stream, ROW_COST.shuffleRead, context);
        if (totals.form !== 'binary') charge(stream, SERIALISING[context.serializer], context);
        stream.phase.cpuMs += blocks * TIME.shuffleBlockMs * context.machineFactor;
        if (rows > 0) stream.phase.run(1, fetch(task, context, rows * storedRowBytes, blocks));
        return stream;
      },
    });
  }
}

/** Remote blocks arrive in direct buffers, which nothing tracks. A very large request goes to disk instead. */
function* fetch(task: TaskContext, context: StageContext, storedBytes: number, blocks: number): Steps {
  const buffers = startFetch(task, context, storedBytes, blocks);
  if (!buffers) return;
  yield 1;
  buffers.release();
}

function startFetch(
  task: TaskContext,
  context: StageContext,
  storedBytes: number,
  blocks: number,
): Holding | undefined {
  const { run, layout, settings } = context;
  const remoteBytes = storedBytes * (1 - 1 / Math.max(1, run.executors));
  task.useDisk(storedBytes);
  if (remoteBytes === 0) return undefined;
  const inFlightBytes = settings['spark.reducer.maxSizeInFlight'];
  const blockBytes = storedBytes / blocks;
  const isToDisk = blockBytes > settings['spark.network.maxRemoteBlockSizeFetchToMem'];
  const requestBytes = Math.min(remoteBytes, Math.max(inFlightBytes / REQUESTS_IN_FLIGHT, isToDisk ? 0 : blockBytes));
  const wantedBytes = Math.min(remoteBytes, Math.max(inFlightBytes, requestBytes));
  // Newer versions put requests off while buffers are short, so a task gets by with room for one.
  const bytes =
    context.spark >= 3.2
      ? Math.max(requestBytes, Math.min(wantedBytes, layout.directLimitBytes / layout.taskSlots - 1))
      : wantedBytes;
  const { process } = task.blocks;
  if (Math.ceil(bytes) > process.directFreeBytes) throw process.directExhausted(bytes, 'fetch');
  const buffers = task.hold(Use.direct);
  buffers.resize(bytes);
  task.useNetwork(remoteBytes);
  return buffers;
}
