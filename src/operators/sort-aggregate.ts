import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { yesOrNo } from '../input/fields.js';
import { combiningFields } from './hash-aggregate.js';
import { emitGroups, growGrouping, planGrouping } from './parts/groups.js';
import { charge, defineOperator, derive, type PlanNode } from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { inOrder, orderFields } from './sort.js';

/** All input rows pass through a sort, and then only one key's buffer is held. WindowGroupLimit works in the same way. */
export const sortAggregate = defineOperator({
  schema: z.strictObject({
    ...combiningFields,
    ...orderFields,
    group_limit: yesOrNo.optional().describe("It is a WindowGroupLimit, which changes only the stage's label."),
  }),
  inputs: 'one',
  label: ({ partial, group_limit: isLimit }) =>
    `${partial ? 'partial ' : ''}${isLimit ? 'top rows by key' : 'sort aggregate'}`,
  traits: ({ partial, groups, row_size, key, sorted }): Traits => ({
    groups,
    groupsByKey: !partial,
    sorts: !sorted,
    spills: !sorted,
    saltedFields: partial ? undefined : { row_size, key },
  }),
  grow: growGrouping,
  plan(fields, [input], context): PlanNode {
    const grouping = planGrouping(fields, input, context);
    const rowBytes = fields.row_size ?? input.rowBytes;
    return derive(inOrder(input, fields, context), { ...grouping.totals, rowBytes }, (_task, stream) => {
      charge(stream, ROW_COST.buffer, context);
      emitGroups(stream, grouping.groupsIn(stream), rowBytes);
    });
  },
});
