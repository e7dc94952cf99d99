import * as z from 'zod';
import { PYTHON, PYTHON_FORMATS, PYTHON_FUNCTION, type PythonFormat } from '../calibration/python.js';
import { choice, decimalNumber, duration, ratio, rowSize, size } from '../input/fields.js';
import { Failure } from '../memory/failure.js';
import type { Holding } from '../memory/holding.js';
import { Use } from '../memory/process-memory.js';
import type { PythonWorker } from '../memory/python-workers.js';
import type { Steps } from '../memory/task-memory.js';
import { formatBytes } from '../quantities/format.js';
import { combiningFields } from './hash-aggregate.js';
import { zipInputs } from './parts/combine.js';
import { type Group, notableGroups, planGrouping } from './parts/groups.js';
import { combinedGrowth, multiplied } from './parts/growth.js';
import {
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  type Stream,
  type TaskContext,
} from './parts/operator.js';
import { bytesInPython, type PythonRow, pythonRow, stringFields } from './parts/python-data.js';
import type { PythonUnit, Traits } from './parts/traits.js';
import { inOrder, orderFields } from './sort.js';

const MAX_VECTOR_BYTES = 2 ** 31;
const { rows: objects, arrow, pandas } = PYTHON_FORMATS;

/** By PySpark's names: the form in which a function gets its rows, how many it gets at once, and its label. */
const FUNCTIONS = {
  udf: [objects, 'row', 'Python UDF'],
  udtf: [objects, 'row', 'Python table function'],
  pandas_udf: [pandas, 'batch', 'pandas UDF'],
  mapInPandas: [pandas, 'batch', 'mapInPandas'],
  mapInArrow: [arrow, 'batch', 'mapInArrow'],
  applyInPandas: [pandas, 'group', 'applyInPandas'],
  applyInArrow: [arrow, 'group', 'applyInArrow'],
  grouped_agg: [pandas, 'group', 'pandas aggregate'],
  rdd: [objects, 'row', 'Python function'],
  rdd_shuffle: [objects, 'partition', 'Python shuffle'],
} satisfies Record<string, [PythonFormat, PythonUnit, string]>;
export type PythonFunction = keyof typeof FUNCTIONS;

const schema = z
  .strictObject({
    function: choice(Object.keys(FUNCTIONS) as [PythonFunction, ...PythonFunction[]]).describe(
      "The kind of function. `pandas_udf` is a scalar one, `grouped_agg` one in `agg` or over a window, and `rdd_shuffle` an RDD's grouping or sort.",
    ),
    row_size: rowSize.optional().describe('The bytes of the columns that it is given. Default: its whole input row.'),
    ...stringFields,
    returned: ratio.optional().describe('The bytes that it returns, as a share of those that it gets. Default: 100%.'),
    data_factor: decimalNumber(0.01, 1000)
      .optional()
      .describe("Multiplies the worker's data, for the copies that the function makes. Default: an unknown."),
    memory_per_task: size
      .optional()
      .describe('What the function keeps whatever its rows, such as a model. Default: an unknown.'),
    time_per_row: duration.optional().describe('The processor time for each row.'),
    groups: combiningFields.groups.describe(
      'The distinct keys, where an `rdd_shuffle` combines values. Default: one for each row.',
    ),
    group_exponent: combiningFields.group_exponent,
    ...orderFields,
  })
  .refine((fields) => fields.groups === undefined || fields.function === 'rdd_shuffle', {
    error: 'Only an rdd_shuffle takes `groups`. For another function, give `keys` on its input.',
  });

/** The rows that are in the worker at once, from `firstRow` on, and those of the time before. */
interface Load extends Group {
  earlierRows: number;
}

function batchRows({ bytes }: PythonRow, { settings, spark }: PlanContext): number {
  const maxRows = settings['spark.sql.execution.arrow.maxRecordsPerBatch'];
  const maxBytes = spark >= 4 ? settings['spark.sql.execution.arrow.maxBytesPerBatch'] : Infinity;
  return Math.min(maxRows > 0 ? maxRows : Infinity, maxBytes / bytes);
}

function loadsOf(unit: PythonUnit, stream: Stream, row: PythonRow, context: PlanContext): Load[] {
  const groups = unit === 'group' ? notableGroups(stream, context) : [];
  if (groups.length === 0) {
    const most = unit === 'batch' ? batchRows(row, context) : unit === 'partition' ? Infinity : 1;
    const rows = Math.min(stream.rows, most);
    return [{ firstRow: 0, rows, earlierRows: Math.min(rows, stream.rows - rows) }];
  }
  // Groups come in no order of size, so the one before is taken to be of the mean size of the others.
  const others = stream.hotRows.length + stream.keys - 1;
  return groups.map((group) => ({ ...group, earlierRows: (stream.rows - group.rows) / Math.max(1, others) }));
}

/** The JVM keeps each whole row until its result comes back. It does so in pages, which spill past the task's share. */
function queueBytes({ rows, earlierRows }: Load, { rowBytes }: Stream, { layout }: PlanContext): number {
  return Math.min(
    layout.taskMinBytes,
    Math.ceil(((rows + earlierRows) * rowBytes) / layout.pageBytes) * layout.pageBytes,
  );
}

/** Before Spark 4.1 the JVM builds a whole group in Arrow's vectors. What is returned comes back whole in any version. */
function fillVectors(vectors: Holding, row: PythonRow, rows: number, returned: number, context: PlanContext): void {
  const sentRows = context.spark >= 4.1 ? Math.min(rows, batchRows(row, context)) : rows;
  const [sentBytes, stringBytes] = [row.bytes, row.stringBytes].map((bytes) => sentRows * bytes);
  if (stringBytes >= MAX_VECTOR_BYTES && !context.settings['spark.sql.execution.arrow.useLargeVarTypes']) {
    const explanation = `had about ${formatBytes(stringBytes)} of strings to send to Python at once, and an Arrow column must stay under 2 GiB.`;
    throw new Failure(
      'direct_oom',
      'task',
      explanation,
      'OversizedAllocationException: Memory required for vector is more than max allowed',
      stringBytes,
    );
  }
  vectors.resize(PYTHON.vectorSlack * sentBytes + PYTHON.vectorCopies * stringBytes);
  vectors.resize(PYTHON.vectorSlack * sentBytes + returned * rows * row.bytes);
}

/** What one task hands to its worker. */
interface TaskInput {
  rows: number;
  loads: ReturnType<typeof loadsOf>;
  combinedRows: number | undefined;
  queuedBytes: number;
}

export const python = defineOperator({
  schema,
  inputs: 'many',
  label: (fields) => FUNCTIONS[fields.function][2],
  settingsPrefix: 'spark.sql.execution.arrow.max',
  traits(fields): Traits {
    const [, unit] = FUNCTIONS[fields.function];
    const isGrouped = unit === 'group';
    return {
      runsUserCode: true,
      groups: fields.groups,
      python: { unit, dataFactor: fields.data_factor, perTaskBytes: fields.memory_per_task },
      groupsByKey: isGrouped,
      sorts: isGrouped && !fields.sorted,
      spills: isGrouped && !fields.sorted,
    };
  },
  grow(fields, inputs, context) {
    const input = combinedGrowth(inputs);
    const { groups, group_exponent: exponent = 0 } = fields;
    // All rows bring new keys at least as fast as one task's rows do.
    const factor = groups ? Math.max(context.keysAfter(groups, input) / groups, input.rows ** exponent) : 1;
    return { fields: multiplied(fields, { groups: factor }), output: input };
  },
  plan(fields, inputs, context): PlanNode {
    const [format, unit] = FUNCTIONS[fields.function];
    const input = zipInputs(unit === 'group' ? inputs.map((one) => inOrder(one, fields, context)) : inputs);
    const row = pythonRow(fields, fields.row_size ?? input.rowBytes);
    const factor =
      fields.data_factor ?? context.unknownValues.python_data_factor ?? PYTHON_FUNCTION.dataFactor.likeliest;
    const loadedRowBytes = factor * bytesInPython(row, format);
    // An RDD's worker spills once its whole process has passed the setting.
    const spillBytes = Math.max(0, context.settings['spark.python.worker.memory'] - format.libraryBytes);
    const { groups, group_exponent } = fields;
    const grouping =
      groups === undefined ? undefined : planGrouping({ groups, group_exponent, partial: true }, input, context);
    const keptShare = fields.function === 'udtf' ? (context.unknownValues.udtf_held_share ?? 0) : 0;
    const maxDataBytes = unit === 'partition' ? spillBytes : Infinity;

    function* work(
      task: TaskContext,
      worker: PythonWorker,
      { rows, loads, combinedRows, queuedBytes }: TaskInput,
    ): Steps {
      const vectors = task.hold(Use.direct);
      const queue = task.hold(Use.buffers);
      queue.resize(queuedBytes);
      worker.functionBytes += fields.memory_per_task ?? format.functionBytes;
      worker.load(format, 0);
      for (const load of loads) {
        yield load.firstRow;
        if (format !== objects) fillVectors(vectors, row, load.rows, fields.returned ?? 1, context);
        const heldRows = combinedRows ?? load.rows + format.overlapShare * load.earlierRows + keptShare * rows;
        worker.load(format, Math.min(maxDataBytes, heldRows * loadedRowBytes));
      }
      yield rows;
      vectors.release();
      queue.release();
    }

    return derive(input, {}, (task, stream) => {
      const { rows, phase } = stream;
      const loads = loadsOf(unit, stream, row, context);
      const combinedRows = grouping?.groupsIn(stream);
      const queuedBytes = fields.function === 'pandas_udf' ? queueBytes(loads[0], stream, context) : 0;

      phase.cpuMs += rows * (fields.time_per_row ?? 0);
      // Only a grouped function's task looks whether it has rows before it asks for a worker.
      if (rows > 0 || unit !== 'group')
        phase.run(
          rows,
          task.inPython((worker) => work(task, worker, { rows, loads, combinedRows, queuedBytes })),
        );
    });
  },
});
