import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { ROW_COST } from '../calibration/time.js';
import { count } from '../input/fields.js';
import { relaidBytes } from '../memory/object-layout.js';
import { Use } from '../memory/process-memory.js';
import { accumulate } from './parts/groups.js';
import { evenGrowth } from './parts/growth.js';
import { block, charge, defineOperator, derive, type PlanNode, scaleRows } from './parts/operator.js';

/** An ORDER BY with a LIMIT. Each task selects its best rows in a buffer of twice the limit, which Spark does not track. */
export const takeOrdered = defineOperator({
  schema: z.strictObject({ limit: count.describe('The rows that each task passes on.') }),
  inputs: 'one',
  label: () => 'top rows',
  grow(fields, [input]) {
    const keptAt = (factor: number): number => Math.max(1, Math.min(fields.limit, input.statedRows * factor));
    return { fields, output: evenGrowth(keptAt(input.rows) / keptAt(1), keptAt(1)) };
  },
  plan({ limit }, [input], context): PlanNode {
    const rows = Math.min(input.rows, limit * input.partitions);
    return derive(input, { rows, keys: Math.min(rows, input.keys) }, (task, stream) => {
      const kept = { firstRow: 0, rows: Math.min(stream.rows, 2 * limit) };
      const perRow = {
        bytes: stream.rowBytes + relaidBytes(OBJECTS.rowOverheadBytes, context.layout.objects),
        objects: 2,
      };
      charge(stream, ROW_COST.buffer, context);
      stream.phase.run(stream.rows, accumulate(task.hold(Use.buffers), kept, perRow, context));
      block(task, stream);
      if (stream.rows > limit) scaleRows(stream, limit / stream.rows);
    });
  },
});
