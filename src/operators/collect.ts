import * as z from 'zod';
import { PYTHON, PYTHON_FORMATS } from '../calibration/python.js';
import { ROW_COST } from '../calibration/time.js';
import { size, yesOrNo } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { accumulate } from './parts/groups.js';
import { multiplied } from './parts/growth.js';
import { charge, defineOperator, derive, type PlanContext, type PlanNode, type TaskContext } from './parts/operator.js';
import { bytesInPython, pythonRow, stringFields } from './parts/python-data.js';
import type { Traits } from './parts/traits.js';

/** A task builds its whole result on the heap, compressed, and serialises it once more to send it. */
function* buildResult(task: TaskContext, rows: number, storedRowBytes: number, context: PlanContext): Steps {
  yield* accumulate(task.hold(Use.buffers), { firstRow: 0, rows }, { bytes: 2 * storedRowBytes, objects: 0 }, context);
  task.useNetwork(rows * storedRowBytes);
}

/** Also the end of a stage whose output is broadcast. */
export function sentToDriver(input: PlanNode, compression: number, context: PlanContext): PlanNode {
  return derive(input, { compression }, (task, stream) => {
    charge(stream, ROW_COST.shuffleWrite, context);
    stream.phase.run(stream.rows, buildResult(task, stream.rows, stream.rowBytes * compression, context));
  });
}

const schema = z.strictObject({
  stored_size: size.optional().describe('The sum of the tasks\' "Result Size" in the event log. Default: worked out.'),
  to_pandas: yesOrNo.optional().describe("It is `toPandas`, which also holds the rows in the driver's Python process."),
  ...stringFields,
});

export const collect = defineOperator({
  schema,
  inputs: 'one',
  label: ({ to_pandas: toPandas }) => (toPandas ? 'toPandas' : 'collect'),
  settingsPrefix: 'spark.sql.execution.arrow.pyspark.',
  traits: ({ to_pandas: toPandas }): Traits => ({ collects: true, toPandas }),
  grow: (fields, [input]) => ({ fields: multiplied(fields, { stored_size: input.bytes }), output: input }),
  plan(fields, [input], context): PlanNode {
    const { stored_size: storedBytes, to_pandas: toPandas } = fields;
    const bytes = input.rows * input.rowBytes;
    const usesArrow = toPandas && context.settings['spark.sql.execution.arrow.pyspark.enabled'];
    const row = pythonRow(fields, input.rowBytes);
    const pandasRowBytes = usesArrow
      ? bytesInPython(row, PYTHON_FORMATS.pandas)
      : PYTHON.toPandasCopies * bytesInPython(row, PYTHON_FORMATS.rows);
    context.collect(toPandas ? pandasRowBytes : undefined);
    // Neither an RDD's results nor Arrow's batches are compressed.
    if (usesArrow) return sentToDriver(input, 1, context);
    const usual = input.form === 'binary' ? input.compression : 1;
    return sentToDriver(input, storedBytes === undefined || bytes === 0 ? usual : storedBytes / bytes, context);
  },
});
