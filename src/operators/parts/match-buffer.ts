import { OBJECTS } from '../../conf/calibration.js';
import { Use } from '../../memory/process-memory.js';
import type { Steps } from '../../memory/task-memory.js';
import { accumulate, type Group, notableGroups } from './groups.js';
import type { PlanContext, Stream, TaskContext } from './operator.js';
import { Sorter, sqlSorterShape } from './sorter.js';

export interface BufferThresholds {
  /** Up to this many rows of a key are plain copies on the heap, which Spark does not track. */
  inMemoryRows: number;
  spillRows: number;
}

/** Holds each key's rows in turn, as a window and the buffered side of a merge join do. */
export function bufferEachKey(
  task: TaskContext,
  stream: Stream,
  name: string,
  thresholds: BufferThresholds,
  context: PlanContext,
): void {
  const groups = notableGroups(stream, context);
  if (groups.length === 0) return;
  const { rowBytes, compression } = stream;
  const shape = { ...sqlSorterShape(name, false, context), initialSlots: 1024, mostRows: thresholds.spillRows };

  function* bufferAll(): Steps {
    const copies = task.hold(Use.keyValues);
    const perRow = { bytes: rowBytes + OBJECTS.rowOverheadBytes, objects: 2 };
    const pages = new Sorter(task, context, shape, rowBytes, compression);
    for (const group of groups) {
      const onHeap: Group = { firstRow: group.firstRow, rows: Math.min(group.rows, thresholds.inMemoryRows) };
      yield* accumulate(copies, onHeap, perRow, context);
      copies.release();
      if (group.rows <= thresholds.inMemoryRows) continue;
      yield* pages.insert(group.rows, group.firstRow);
      if (pages.hasSpilled) {
        pages.files.openReaders();
        yield pages.files.readNow();
      }
      pages.close();
    }
  }
  stream.phase.run(stream.rows, bufferAll());
}
