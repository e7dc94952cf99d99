import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { rowSize } from '../input/fields.js';
import { multiplied, rowSizeFactor } from './parts/growth.js';
import { bufferEachKey } from './parts/match-buffer.js';
import { charge, defineOperator, derive, type PlanNode } from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { inOrder, orderFields } from './sort.js';

export const window = defineOperator({
  schema: z.strictObject({
    ...orderFields,
    row_size: rowSize.optional().describe('The bytes of an output row. Default: as its input.'),
  }),
  inputs: 'one',
  label: () => 'window',
  settingsPrefix: 'spark.sql.windowExec.',
  traits: (): Traits => ({
    groupsByKey: true,
    sorts: true,
    spills: true,
    pagesKeys: true,
    whyNoSalt: 'A window cannot be salted. It needs a finer PARTITION BY, or a separate query for the hot key.',
  }),
  grow: (fields, [input]) => ({ fields: multiplied(fields, { row_size: rowSizeFactor(input) }), output: input }),
  plan(fields, [input], context): PlanNode {
    const buffer = {
      name: 'window buffer',
      // One iterator gives the rows that it puts out, and another the frame.
      readersPerFile: 2 * (context.unknownValues.spill_file_factor ?? 1),
      inMemoryRows: context.settings['spark.sql.windowExec.buffer.in.memory.threshold'],
      spillRows: context.settings['spark.sql.windowExec.buffer.spill.threshold'],
    };
    const ordered = inOrder(input, fields, context);
    return derive(ordered, { rowBytes: fields.row_size ?? input.rowBytes }, (task, stream) => {
      charge(stream, ROW_COST.buffer, context);
      bufferEachKey(task, stream, buffer, context);
      stream.rowBytes = fields.row_size ?? stream.rowBytes;
    });
  },
});
