import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { ROW_COST } from '../calibration/time.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { accumulate, type Group, NO_SALT_FOR_LISTS, notableGroups } from './parts/groups.js';
import { charge, defineOperator, derive, type PlanContext, type PlanNode, type TaskContext } from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { inOrder, orderFields } from './sort.js';

function* holdEach(task: TaskContext, groups: Group[], rowBytes: number, context: PlanContext): Steps {
  const objects = task.hold(Use.keyValues);
  for (const group of groups) {
    yield* accumulate(objects, group, { bytes: rowBytes + OBJECTS.rddRowOverheadBytes, objects: 3 }, context);
    objects.release();
  }
}

/** A Dataset's mapGroups or flatMapGroups, with a function that keeps its key's rows as objects. */
export const mapGroups = defineOperator({
  schema: z.strictObject(orderFields),
  inputs: 'one',
  label: () => 'mapGroups',
  traits: ({ sorted }): Traits => ({
    groupsByKey: true,
    sorts: !sorted,
    spills: !sorted,
    gathersInput: 0,
    whyNoSalt: NO_SALT_FOR_LISTS,
  }),
  plan: (fields, [input], context): PlanNode =>
    derive(inOrder(input, fields, context), {}, (task, stream) => {
      charge(stream, ROW_COST.objectInsert, context);
      stream.phase.run(stream.rows, holdEach(task, notableGroups(stream, context), stream.rowBytes, context));
    }),
});
