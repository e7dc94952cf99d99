import * as z from 'zod';
import { DATA } from '../calibration/data.js';
import { FILES } from '../calibration/memory.js';
import { RESOLUTION } from '../calibration/resolution.js';
import { ROW_COST, TIME } from '../calibration/time.js';
import { count, decimalNumber, name, size } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { capitalized, formatShare } from '../quantities/format.js';
import { columnBufferBytes, formatFields, rowGroupBytesOf } from './parts/file-format.js';
import { distinctKeys } from './parts/groups.js';
import { multiplied } from './parts/growth.js';
import { keyKind } from './parts/join.js';
import { charge, defineOperator, derive, type PlanNode, type Stream, type TaskContext } from './parts/operator.js';
import { fansOut, mergeBytes, tableFormatFields } from './parts/table-format.js';
import type { Traits } from './parts/traits.js';
import { sorted } from './sort.js';

const schema = z.strictObject({
  ...formatFields,
  table: name.optional().describe('A later scan of this table grows with what is written here.'),
  stored_size: size
    .optional()
    .describe(
      `The bytes of all its files. Default: ${formatShare(DATA.compression)} of its rows. In the Spark UI: "written output".`,
    ),
  partition_by: keyKind
    .optional()
    .describe('It first sorts by the columns of `partitionBy`: `long` for one number or date.'),
  files_per_task: decimalNumber(1, 1e6)
    .optional()
    .describe(
      'The files that each task writes. Default: 1. In the Spark UI: "number of written files", over the tasks.',
    ),
  files: count
    .optional()
    .describe(
      'The files of all tasks, where each value of `partitionBy` is in one task. In the Spark UI: "number of dynamic part".',
    ),
  ...tableFormatFields,
});
export type WriteFields = z.output<typeof schema>;

interface TaskFiles {
  /** How many are open at once, and the rows that each of those takes meanwhile. */
  open: number;
  rowsEach: number;
  /** Multiplies the heap of each. */
  sizeFactor: number;
}

/** A columnar file stays on the heap, compressed, until it has a whole row group or is closed. */
function* writeFiles(
  task: TaskContext,
  fields: WriteFields,
  files: TaskFiles,
  { rows, rowBytes }: Pick<Stream, 'rows' | 'rowBytes'>,
  storedRowBytes: number,
): Steps {
  const buffers = task.hold(Use.buffers);
  const rowGroupBytes = rowGroupBytesOf({ format: 'parquet', ...fields });
  task.useNetwork(rows * storedRowBytes);
  if (rowGroupBytes === undefined) return buffers.resize(files.open * FILES.textBytes);
  const groupRows = Math.min(files.rowsEach, rowGroupBytes / storedRowBytes);
  const bytesAt = (held: number): number =>
    FILES.writer.fixedBytes + columnBufferBytes(fields, held, rowBytes, FILES.writer) + held * storedRowBytes;
  const steps = files.open * groupRows * storedRowBytes > FILES.textBytes ? RESOLUTION.writerSteps : 1;
  for (let step = 1; step <= steps; step++) {
    const held = (groupRows * step) / steps;
    buffers.resize(files.open * files.sizeFactor * bytesAt(held));
    yield files.open * held;
  }
}

/** A clustered writer needs its rows in order of their partition. Hudi's upsert gets one file's rows in each task. */
function sortKeyOf(fields: WriteFields): WriteFields['partition_by'] {
  const isPartitioned = (fields.partition_values ?? 1) > 1 && !(fields.table_format === 'hudi' && fields.merge);
  return fansOut(fields) ? undefined : (fields.partition_by ?? (isPartitioned ? 'other' : undefined));
}

/** The files that a task writes its rows to: one for each partition of the table that it meets. */
function filesOf(fields: WriteFields, rows: number, allRows: number): number {
  const { files, files_per_task: filesPerTask, partition_values: values, distributed } = fields;
  const whole = files ?? (distributed || (fields.table_format === 'hudi' && fields.merge) ? values : undefined);
  if (whole !== undefined) return Math.min(rows, Math.max(1, (whole * rows) / allRows));
  return Math.min(
    rows,
    filesPerTask ?? Math.max(1, distinctKeys(rows / allRows, allRows, Math.min(allRows, values ?? 1))),
  );
}

export const write = defineOperator({
  schema,
  inputs: 'one',
  label: ({ table_format: format }) => (format ? `${capitalized(format)} write` : 'write'),
  settingsPrefix: 'spark.sql.maxConcurrentOutputFileWriters',
  traits: (fields): Traits => ({
    writesTable: fields.table,
    sorts: sortKeyOf(fields) !== undefined,
    spills: sortKeyOf(fields) !== undefined,
  }),
  grow: (fields, [input]) => ({ fields: multiplied(fields, { stored_size: input.bytes }), output: input }),
  plan(fields, [input], context): PlanNode {
    const { files, table_format: tableFormat, stored_size: storedBytes } = fields;
    const { open_files: openFactor = 1, writer_factor: sizeFactor = 1 } = context.unknownValues;
    const bytes = input.rows * input.rowBytes;
    const compression = storedBytes && bytes > 0 ? storedBytes / bytes : DATA.compression;
    const key = sortKeyOf(fields);
    const usualFiles = filesOf(fields, input.rows / input.partitions, input.rows) || 1;
    const usesSparkWriter = key !== undefined && (tableFormat ?? 'delta') === 'delta';
    const maxWriters = usesSparkWriter ? context.settings['spark.sql.maxConcurrentOutputFileWriters'] : 0;
    // Concurrent writers need no sort, until they are all taken. The rest of the rows is then sorted, in no metric.
    const fallsBack = maxWriters > 0 && usualFiles >= maxWriters;
    const sorts = key !== undefined && (maxWriters === 0 || fallsBack);
    const ordered = sorts ? sorted(input, 'sort before writing', key === 'long', context, !fallsBack) : input;
    const isFanOut = fansOut(fields);

    return derive(ordered, { filesPerTask: files === undefined ? usualFiles : undefined }, (task, stream) => {
      const { rows, rowBytes, phase } = stream;
      if (rows === 0) return;
      const count = Math.min(rows, filesOf(fields, rows, input.rows) * (isFanOut ? openFactor : 1));
      const besideBytes = fallsBack
        ? maxWriters * FILES.writer.fixedBytes
        : mergeBytes(fields, rows, rowBytes, context);
      if (besideBytes > 0) phase.run(1, holdBuffers(task, sizeFactor * besideBytes));
      const open = isFanOut || (maxWriters > 0 && !fallsBack) ? count : 1;
      charge(stream, ROW_COST.fileWrite, context);
      phase.cpuMs += count * TIME.writeFileMs * context.machineFactor;
      const own = { open, rowsEach: rows / count, sizeFactor };
      phase.run(rows, writeFiles(task, fields, own, { rows, rowBytes }, rowBytes * compression));
    });
  },
});

function* holdBuffers(task: TaskContext, bytes: number): Steps {
  task.hold(Use.buffers).resize(bytes);
  yield 1;
}
