import { OBJECTS } from '../../calibration/memory.js';
import { relaidBytes } from '../../memory/object-layout.js';
import { Use } from '../../memory/process-memory.js';
import type { Steps } from '../../memory/task-memory.js';
import { accumulate, type Group, notableGroups } from './groups.js';
import type { PlanContext, Stream, TaskContext } from './operator.js';
import { Sorter, sqlSorterShape } from './sorter.js';

export interface KeyBuffer {
  name: string;
  /** Up to this many rows of a key are plain copies on the heap, which Spark does not track. */
  inMemoryRows: number;
  spillRows: number;
  readersPerFile: number;
}

/**
 * Holds each key's rows in turn, as a window and the buffered side of a merge join do.
 * A join's generated code also queues all the output of one streamed row, of `queuedRowBytes` each, before it hands any on.
 */
export function bufferEachKey(
  task: TaskContext,
  stream: Stream,
  buffer: KeyBuffer,
  context: PlanContext,
  queuedRowBytes?: number,
): void {
  const groups = notableGroups(stream, context);
  const { rows, rowBytes, compression, phase } = stream;
  if (groups.length > 0)
    phase.run(rows, bufferAll(task, groups, { rowBytes, compression, phase }, buffer, context, queuedRowBytes));
}

function* bufferAll(
  task: TaskContext,
  groups: Group[],
  { rowBytes, compression, phase }: Pick<Stream, 'rowBytes' | 'compression' | 'phase'>,
  { name, inMemoryRows, spillRows, readersPerFile }: KeyBuffer,
  context: PlanContext,
  queuedRowBytes: number | undefined,
): Steps {
  const shape = { ...sqlSorterShape(name, false, context), initialSlots: 1024, maxRows: spillRows };
  const copies = task.hold(Use.keyValues);
  const queue = task.hold(Use.keyValues);
  const perRow = { bytes: rowBytes + relaidBytes(OBJECTS.rowOverheadBytes, context.layout.objects), objects: 2 };
  const pages = new Sorter(task, context, shape, rowBytes, compression);
  for (const group of groups) {
    const onHeap: Group = { firstRow: group.firstRow, rows: Math.min(group.rows, inMemoryRows) };
    const queuedBytes =
      queuedRowBytes === undefined
        ? 0
        : group.rows * (queuedRowBytes + relaidBytes(OBJECTS.queuedRowOverheadBytes, context.layout.objects));
    yield* accumulate(copies, onHeap, perRow, context, group.rows > inMemoryRows || phase.isFused ? 0 : queuedBytes);
    if (group.rows > inMemoryRows) {
      copies.release();
      // No row goes on before the last has come, so the pages are there before any later operator asks for memory.
      yield* pages.insert(group.rows, group.firstRow - group.rows);
    }
    if (pages.hasSpilled) {
      pages.files.openReaders(readersPerFile);
      yield pages.files.readNow();
    }
    yield group.firstRow + group.rows;
    if (queuedRowBytes !== undefined && !phase.isFused) queue.resize(queuedBytes, 3 * group.rows);
    queue.release();
    copies.release();
    pages.close();
  }
}
