import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { ratio, rowSize } from '../input/fields.js';
import { zipInputs } from './parts/combine.js';
import { combinedGrowth, multiplied, rowSizeFactor } from './parts/growth.js';
import { charge, defineOperator, derive, type PlanNode, scaleRows } from './parts/operator.js';
import { heapPerRow, remadeForm, withStatedHeap } from './parts/row-form.js';

export const transform = defineOperator({
  schema: z.strictObject({
    keep: ratio
      .optional()
      .describe(
        'The share of rows that remains. It may pass 100%. Default: 100%. In the Spark UI: "number of output rows".',
      ),
    row_size: rowSize.optional().describe('The bytes of an output row. Default: as its input.'),
    heap_per_row: heapPerRow,
  }),
  inputs: 'many',
  grow(fields, inputs) {
    const input = combinedGrowth(inputs);
    const output = { ...input, statedRows: input.statedRows * (fields.keep ?? 1) };
    return { fields: multiplied(fields, { row_size: rowSizeFactor(input) }), output };
  },
  plan({ keep = 1, row_size: rowBytes, heap_per_row: heapBytes }, inputs, context): PlanNode {
    const input = zipInputs(inputs);
    const rows = input.rows * keep;
    const form = rowBytes === undefined ? input.form : remadeForm(input, context);
    const totals = {
      form: form === 'binary' ? form : withStatedHeap(form, heapBytes, context),
      rows,
      keys: Math.min(rows, input.keys),
      rowBytes: rowBytes ?? input.rowBytes,
      isCombined: input.isCombined && keep <= 1,
    };
    return derive(input, totals, (_task, stream) => {
      scaleRows(stream, keep);
      stream.rowBytes = rowBytes ?? stream.rowBytes;
      charge(stream, ROW_COST.emit, context);
    });
  },
});
