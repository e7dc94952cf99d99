import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import type { PlanNode } from './parts/operator.js';
import { charge, defineOperator, derive } from './parts/operator.js';
import { formOfType, rowTypeFields } from './parts/row-type.js';
import type { Traits } from './parts/traits.js';

/** A DataFrame's or a Dataset's `.rdd`. */
export const toRdd = defineOperator({
  schema: z.strictObject(rowTypeFields),
  inputs: 'one',
  isRdd: true,
  traits: (): Traits => ({ endsSql: true }),
  plan: (fields, [input], context): PlanNode =>
    derive(input, { form: formOfType(fields, input, context), isCombined: false }, (_task, stream) =>
      charge(stream, ROW_COST.emit, context),
    ),
});
