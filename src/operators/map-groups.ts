import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { share } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { zipInputs } from './parts/combine.js';
import { accumulate, type Group, NO_SALT_FOR_LISTS, notableGroups } from './parts/groups.js';
import { heldRowFields, planHeldRow } from './parts/held-rows.js';
import { charge, defineOperator, derive, type PlanContext, type PlanNode, type TaskContext } from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { inOrder, orderFields } from './sort.js';

function* holdEach(
  task: TaskContext,
  groups: Group[],
  perRow: { bytes: number; objects: number },
  context: PlanContext,
): Steps {
  const objects = task.hold(Use.keyValues);
  for (const group of groups) {
    yield* accumulate(objects, group, perRow, context);
    objects.release();
  }
}

/** A Dataset's mapGroups, flatMapGroups or cogroup, whose function gets one key's rows at a time. */
export const mapGroups = defineOperator({
  schema: z.strictObject({
    ...orderFields,
    held_share: share.optional().describe("The share of a key's rows that the function holds. Default: all."),
    ...heldRowFields,
  }),
  inputs: 'many',
  label: () => 'user code in mapGroups',
  traits: ({ sorted, held_share: heldShare }): Traits => ({
    groupsByKey: true,
    sorts: !sorted,
    spills: !sorted,
    gathersInput: heldShare === 0 ? undefined : 0,
    mayHold: heldShare === undefined ? 'group' : undefined,
    whyNoSalt: NO_SALT_FOR_LISTS,
  }),
  plan(fields, inputs, context): PlanNode {
    const input = zipInputs(inputs.map((side) => inOrder(side, fields, context)));
    const heldShare = fields.held_share ?? context.unknownValues.held_group_share ?? 1;
    const heldRowOf = planHeldRow(fields, heldShare, input, context);
    return derive(input, {}, (task, stream) => {
      charge(stream, ROW_COST.objectInsert, context);
      if (heldShare > 0)
        stream.phase.run(
          stream.rows,
          holdEach(task, notableGroups(stream, context), heldRowOf(stream.rowBytes), context),
        );
    });
  },
});
