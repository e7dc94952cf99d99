import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { PYTHON_FORMATS } from '../calibration/python.js';
import { RESOLUTION } from '../calibration/resolution.js';
import { duration, rowSize, size, yesOrNo } from '../input/fields.js';
import { type ProcessMemory, Use } from '../memory/process-memory.js';
import type { PythonWorker } from '../memory/python-workers.js';
import type { Steps } from '../memory/task-memory.js';
import { accumulate, type Group } from './parts/groups.js';
import {
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  type Stream,
  type TaskContext,
  tailRows,
} from './parts/operator.js';
import type { Traits } from './parts/traits.js';

const schema = z.strictObject({
  time_per_row: duration.optional().describe('The processor time for each row.'),
  heap_per_task: size.optional().describe('Heap that each task keeps until it ends.'),
  heap_per_row: size.optional().describe('Heap that each row adds, kept until the task ends.'),
  heap_per_executor: size.optional().describe('Heap that an executor keeps from its first such task on.'),
  object_size: rowSize.optional().describe(`The mean size of those objects. Default: ${OBJECTS.userObjectBytes}.`),
  direct_per_task: size.optional().describe('Direct buffers of each running task.'),
  native_per_task: size.optional().describe('Native memory of each running task.'),
  native_per_executor: size.optional().describe('Native memory that an executor keeps.'),
  native_leak_per_task: size.optional().describe('Native memory that each task leaves behind for good.'),
  python_per_task: size.optional().describe("Memory of each running task's Python worker, beyond a bare one."),
  python_per_row: size.optional().describe("Python memory for each row of the task's largest group."),
  inferred: yesOrNo.optional().describe('Its figures were worked out from a failure, so larger ones are tried too.'),
});
type UserCodeFields = z.output<typeof schema>;

/** The operator's fields with all its memory so many times as large. */
export function withMoreMemory(fields: UserCodeFields, factor: number): UserCodeFields {
  const grown = Object.entries(fields).filter(([field]) => /^(heap|direct|native|python)_/.test(field));
  return { ...fields, ...Object.fromEntries(grown.map(([field, bytes]) => [field, Number(bytes) * factor])) };
}

function* runPython(worker: PythonWorker, group: Group, rows: number, fields: UserCodeFields): Steps {
  const groupBytes = group.rows * (fields.python_per_row ?? 0);
  const steps = groupBytes > 0 ? RESOLUTION.pythonSteps : 1;
  worker.functionBytes += fields.python_per_task ?? 0;
  for (let step = 1; step <= steps; step++) {
    worker.load(PYTHON_FORMATS.rows, (groupBytes * step) / steps);
    yield (group.rows * step) / steps;
  }
  yield rows;
}

function largestGroup(stream: Stream): Group {
  return { firstRow: 0, rows: Math.max(stream.hotRows[0] ?? 0, tailRows(stream) / Math.max(1, stream.keys)) };
}

/** `started` has the executors on which the code has run before. */
function* runInJvm(
  task: TaskContext,
  rows: number,
  fields: z.output<typeof schema>,
  started: WeakSet<ProcessMemory>,
  context: PlanContext,
): Steps {
  const objectBytes = fields.object_size ?? OBJECTS.userObjectBytes;
  const { process } = task.blocks;
  if (!started.has(process)) {
    started.add(process);
    const heapBytes = Math.ceil(fields.heap_per_executor ?? 0);
    process.allocate(Use.userObjects, heapBytes, Math.ceil(heapBytes / objectBytes));
    process.allocate(Use.native, Math.ceil(fields.native_per_executor ?? 0), 0);
  }
  process.allocate(Use.native, Math.ceil(fields.native_leak_per_task ?? 0), 0);
  if (fields.native_per_task) task.hold(Use.native).resize(fields.native_per_task);
  if (fields.direct_per_task) task.hold(Use.direct).resize(fields.direct_per_task);
  if (fields.heap_per_task) task.hold(Use.userObjects).resize(fields.heap_per_task, fields.heap_per_task / objectBytes);
  if (!fields.heap_per_row) return;
  const perRow = { bytes: fields.heap_per_row, objects: fields.heap_per_row / objectBytes };
  yield* accumulate(task.hold(Use.userObjects), { firstRow: 0, rows }, perRow, context);
}

export const userCode = defineOperator({
  schema,
  inputs: 'one',
  // A file reader takes direct buffers too, so those alone do not show code of the job's own.
  label: (fields) => (Object.keys(fields).every((field) => field === 'direct_per_task') ? undefined : 'user code'),
  traits: (fields): Traits => ({
    runsUserCode: true,
    isInferred: fields.inferred,
  }),
  plan(fields, [input], context): PlanNode {
    const usesPython = context.isPython || fields.python_per_task !== undefined || fields.python_per_row !== undefined;
    const started = new WeakSet<ProcessMemory>();

    // After a leak no task is like the one before it.
    return derive(input, fields.native_leak_per_task ? { bytesOf: undefined } : {}, (task, stream) => {
      stream.phase.cpuMs += stream.rows * (fields.time_per_row ?? 0);
      stream.phase.run(stream.rows, runInJvm(task, stream.rows, fields, started, context));
      if (!usesPython) return;
      const [group, { rows }] = [largestGroup(stream), stream];
      stream.phase.run(
        rows,
        task.inPython((worker) => runPython(worker, group, rows, fields)),
      );
    });
  },
});
