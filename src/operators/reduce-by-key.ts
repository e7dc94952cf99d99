import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { merged } from '../kernel/objects.js';
import { heapPerEntry } from './group-by-key.js';
import { groupingFields } from './hash-aggregate.js';
import { emitGroups, growGrouping, planGrouping } from './parts/groups.js';
import { ObjectCollection } from './parts/object-collection.js';
import { defineOperator, derive, type PlanNode } from './parts/operator.js';
import type { Traits } from './parts/traits.js';

export const reduceByKey = defineOperator({
  schema: z.strictObject({ ...groupingFields, heap_per_row: heapPerEntry }),
  inputs: 'one',
  label: ({ partial }) => (partial ? 'partial reduceByKey' : 'reduceByKey'),
  isRdd: true,
  traits: ({ partial, groups, row_size }): Traits => ({
    groups,
    spills: true,
    saltedFields: partial ? undefined : { row_size },
  }),
  grow: growGrouping,
  plan(fields, [input], context): PlanNode {
    const grouping = planGrouping(fields, input, context);
    const rowBytes = fields.row_size ?? input.rowBytes;
    const entryBytes = fields.heap_per_row ?? rowBytes + OBJECTS.rddRowOverheadBytes;
    return derive(input, merged(grouping.totals, { rowBytes }), (task, stream) => {
      const entries = grouping.groupsIn(stream);
      new ObjectCollection(
        task,
        context,
        { name: 'map of reduced values', entries, entryBytes, unseenEntries: 0, estimateError: 0 },
        stream,
      );
      emitGroups(stream, entries, rowBytes);
    });
  },
});
