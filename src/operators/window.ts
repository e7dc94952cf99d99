import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { rowSize, yesOrNo } from '../input/fields.js';
import { keyKind } from './parts/join.js';
import { bufferEachKey } from './parts/match-buffer.js';
import { charge, defineOperator, derive, type PlanNode } from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { sorted } from './sort.js';

export const window = defineOperator({
  schema: z.strictObject({
    key: keyKind.optional().describe('long where it sorts by one number, else other. Default: other.'),
    sorted: yesOrNo.optional().describe('Its input is in order already, so no sort comes first.'),
    row_size: rowSize.optional().describe('Bytes of an output row. Default: as its input.'),
  }),
  inputs: 'one',
  settingsPrefix: 'spark.sql.windowExec.',
  traits: (): Traits => ({
    groupsByKey: true,
    sorts: true,
    spills: true,
    whyNoSalt: 'A window cannot be salted. It needs a finer PARTITION BY, or the hot key handled apart.',
  }),
  plan(fields, [input], context): PlanNode {
    const thresholds = {
      inMemoryRows: context.settings['spark.sql.windowExec.buffer.in.memory.threshold'],
      spillRows: context.settings['spark.sql.windowExec.buffer.spill.threshold'],
    };
    const ordered = fields.sorted ? input : sorted(input, 'sort', fields.key === 'long', context);
    return derive(ordered, { rowBytes: fields.row_size ?? input.rowBytes }, (task, stream) => {
      charge(stream, ROW_COST.buffer, context);
      bufferEachKey(task, stream, 'window buffer', thresholds, context);
      stream.rowBytes = fields.row_size ?? stream.rowBytes;
    });
  },
});
