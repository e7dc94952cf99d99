import { ROW_COST, TIME } from '../../calibration/time.js';
import type { Holding } from '../../memory/holding.js';
import { regionGapBytes } from '../../memory/layout.js';
import { Use } from '../../memory/process-memory.js';
import { MIB } from '../../quantities/units.js';
import { costMs, type PlanContext, type TaskContext } from './operator.js';
import type { Phase } from './phase.js';

/** The buffer that a reader copies each record into. */
const RECORD_BUFFER_BYTES = MIB;

export interface SpillFormat {
  consumer: string;
  /** Before compression. */
  rowBytes: number;
  compression: number;
  /** Sorting or serialising a row, beyond writing it. */
  extraNsPerRow: number;
  /** The share of rows that belong to heavy keys. */
  hotShare?: number;
}

/** The files that one consumer has spilled, and what it costs to write them and to merge them. */
export class SpillFiles {
  count = 0;
  rows = 0;
  private readonly diskBytesPerRow: number;
  private readonly pace: number;
  private readers: { count: number; heap: Holding; native: Holding } | undefined = undefined;

  constructor(
    private readonly task: TaskContext,
    private readonly context: PlanContext,
    private readonly format: SpillFormat,
  ) {
    this.diskBytesPerRow =
      format.rowBytes *
      (context.settings['spark.shuffle.spill.compress'] ? format.compression * context.diskSpillFactor : 1);
    this.pace =
      Math.max(TIME.minSpillFactor, context.machineFactor) * (1 - TIME.hotSpillSaving * (format.hotShare ?? 0));
  }

  /** Writes one file. Pass undefined for a spill that Spark reports in no metric. */
  write(rows: number, reportedMemoryBytes: number | undefined): number {
    const { consumer, rowBytes, extraNsPerRow } = this.format;
    const diskBytes = Math.round(rows * this.diskBytesPerRow);
    this.count++;
    this.rows += rows;
    return this.task.spill({
      consumer,
      reportedMemoryBytes: reportedMemoryBytes ?? 0,
      reportedDiskBytes: reportedMemoryBytes === undefined ? 0 : diskBytes,
      diskBytes,
      cpuMs:
        (TIME.spillFileMs + costMs(ROW_COST.spillWrite, rows, rowBytes) + (rows * extraNsPerRow) / 1e6) *
        this.pace *
        this.context.spillTimeFactor,
    });
  }

  /** Reads rows back, merging the files, during what is left of the phase. */
  read(phase: Phase, rows: number): void {
    const ms = this.startRead(rows);
    if (phase.progress < 1) phase.cpuMs += ms / (1 - phase.progress);
  }

  /** Reads all rows back before the task goes on. */
  readNow(): number {
    return this.task.work(this.startRead(this.rows));
  }

  /** A merge has every file open at once, each with buffers that Spark does not track. */
  openReaders(readersPerFile = 1): void {
    const { task, context } = this;
    const bufferBytes = context.settings['spark.unsafe.sorter.spill.reader.buffer.size'];
    const readsAhead = context.settings['spark.unsafe.sorter.spill.read.ahead.enabled'];
    const readerBytes = this.onHeap(RECORD_BUFFER_BYTES) + (readsAhead ? 2 * this.onHeap(bufferBytes) : 0);
    this.readers ??= { count: 0, heap: task.hold(Use.buffers), native: task.hold(Use.native) };
    this.readers.count = readersPerFile * this.count;
    this.readers.heap.resize(this.readers.count * readerBytes);
    this.readers.native.resize(this.readers.count * bufferBytes);
  }

  close(): void {
    if (this.readers) {
      const { count, heap, native } = this.readers;
      // Since SPARK-47146 a listener refers to each reader, and so to its record buffer, until the task ends.
      heap.resize(this.context.spark >= 3.4 ? count * this.onHeap(RECORD_BUFFER_BYTES) : 0);
      native.release();
      this.readers = undefined;
    }
    this.count = 0;
    this.rows = 0;
  }

  private onHeap(arrayBytes: number): number {
    return arrayBytes + regionGapBytes(arrayBytes, this.context.layout);
  }

  private startRead(rows: number): number {
    this.task.useDisk(rows * this.diskBytesPerRow);
    const mergeMs = (rows * Math.log2(this.count + 1) * TIME.compareNs) / 1e6;
    return (costMs(ROW_COST.spillRead, rows, this.format.rowBytes) + mergeMs) * this.pace;
  }
}
