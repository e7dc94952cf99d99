import { OBJECTS } from '../../calibration/memory.js';
import { ROW_COST, SERIALISING } from '../../calibration/time.js';
import type { Holding } from '../../memory/holding.js';
import { Use } from '../../memory/process-memory.js';
import { Consumer, type Steps } from '../../memory/task-memory.js';
import { MIB } from '../../quantities/units.js';
import { distinctKeys, rowsPerStep, shareForKeys } from './groups.js';
import { block, charge, type PlanContext, type Stream, type TaskContext } from './operator.js';
import type { Phase } from './phase.js';
import { SpillFiles } from './spill-files.js';

/** A collection may grow this far without asking. */
const FREE_BYTES = 5 * MIB;
/** It compares its size with its limit only this often. */
const CHECK_ROWS = 32;

export interface CollectionShape {
  name: string;
  /** Entries that the whole input makes: its rows, or its groups where values are combined. */
  entries: number;
  entryBytes: number;
  /** How clustered the keys are, as for `distinctKeys`. */
  exponent?: number;
  /** Entries of heavy keys. Spark samples large arrays to estimate a size, so it overlooks these. */
  unseenEntries: number;
  /** How far the largest estimate strays from the size, as a standard deviation. */
  estimateError: number;
}

/**
 * Java objects with an estimated size, as RDD operations keep them: Spark's ExternalAppendOnlyMap and ExternalSorter.
 * It asks to double its limit whenever it reaches it, and spills when it cannot. It never fails for want of a grant.
 */
export class ObjectCollection extends Consumer {
  readonly files: SpillFiles;
  private heldEntries = 0;
  private readingIn: Phase | undefined = undefined;
  private readonly seen: Holding;
  private readonly unseen: Holding;

  /** Fills from the stream, which then stands for the collection's output. */
  constructor(
    private readonly task: TaskContext,
    private readonly context: PlanContext,
    private readonly shape: CollectionShape,
    stream: Stream,
  ) {
    super(shape.name, task.heapMemory);
    const { rowBytes, compression, rows } = stream;
    const extraNsPerRow = ROW_COST.mapSort.perRowNs + 2 * SERIALISING[context.serializer].perRowNs;
    this.files = new SpillFiles(task, context, { consumer: shape.name, rowBytes, compression, extraNsPerRow });
    this.seen = task.hold(Use.execution);
    this.unseen = task.hold(Use.keyValues);
    charge(stream, ROW_COST.objectInsert, context);
    stream.phase.run(rows, this.fill(rows));
    const output = block(task, stream);
    output.run(1, this.drain(output));
  }

  override spill(trigger: Consumer): Steps | undefined {
    return trigger !== this && this.readingIn ? this.spillUnread(this.readingIn) : undefined;
  }

  private *fill(rows: number): Steps {
    const { entries, entryBytes, exponent, unseenEntries } = this.shape;
    const seenRows = rows - unseenEntries;
    const stepRows = rowsPerStep((entryBytes * (entries + unseenEntries)) / rows, this.context);
    let peakBytes = 0;
    for (let start = 0, row = 0; row < rows; ) {
      const limitBytes = FREE_BYTES + this.heldBytes;
      const limitRow = start + rows * shareForKeys(limitBytes / entryBytes, seenRows, entries, exponent) + CHECK_ROWS;
      row = Math.min(rows, row + stepRows, Math.max(limitRow, row + CHECK_ROWS));
      const share = (row - start) / rows;
      const seenEntries = distinctKeys(share, seenRows, entries, exponent);
      this.seen.resize(seenEntries * entryBytes, seenEntries * OBJECTS.perMapEntry);
      // Nothing can make it spill before it reaches its limit.
      const finalBytes = ((Math.min(rows, limitRow) - start) / rows) * unseenEntries * entryBytes;
      this.unseen.resize(share * unseenEntries * entryBytes, share * unseenEntries * OBJECTS.perMapEntry, finalBytes);
      this.heldEntries = seenEntries + share * unseenEntries;
      yield row;
      const { bytes } = this.seen;
      peakBytes = Math.max(peakBytes, bytes);
      if (bytes < limitBytes || row - start < CHECK_ROWS) continue;
      yield* this.memory.acquire(this, 2 * bytes - limitBytes);
      if (bytes < FREE_BYTES + this.heldBytes) continue;
      yield this.files.write(this.heldEntries, bytes);
      this.clear();
      start = row;
    }
    const { estimateError } = this.shape;
    this.task.reportPeak(Math.round(peakBytes * Math.exp(estimateError && estimateError * this.task.normalDraw())));
  }

  private *drain(phase: Phase): Steps {
    this.readingIn = phase;
    if (this.files.count > 0) this.files.read(phase, this.files.rows);
    yield 1;
    this.readingIn = undefined;
    this.clear();
  }

  private *spillUnread(phase: Phase): Steps {
    const unread = this.heldEntries * (1 - phase.progress);
    // The task has copied the collection's spill to its metrics already.
    yield this.files.write(unread, undefined);
    this.clear();
    this.files.read(phase, unread);
  }

  private clear(): void {
    this.heldEntries = 0;
    this.seen.release();
    this.unseen.release();
    if (this.heldBytes > 0) this.memory.release(this, this.heldBytes);
  }
}
