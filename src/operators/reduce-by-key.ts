import * as z from 'zod';
import { merged } from '../kernel/objects.js';
import { combiningFields } from './hash-aggregate.js';
import { emitGroups, growGrouping, planGrouping } from './parts/groups.js';
import { ObjectCollection } from './parts/object-collection.js';
import { defineOperator, derive, type PlanNode } from './parts/operator.js';
import { heapPerRow, keptForm, remadeForm } from './parts/row-form.js';
import type { Traits } from './parts/traits.js';

export const reduceByKey = defineOperator({
  schema: z.strictObject({ ...combiningFields, heap_per_row: heapPerRow }),
  inputs: 'one',
  label: ({ partial }) => (partial ? 'partial reduceByKey' : 'reduceByKey'),
  isRdd: true,
  traits: ({ partial, groups, row_size }): Traits => ({
    groups,
    spills: true,
    collectsObjects: true,
    saltedFields: partial ? undefined : { row_size },
  }),
  grow: growGrouping,
  plan(fields, [input], context): PlanNode {
    const grouping = planGrouping(fields, input, context);
    const rowBytes = fields.row_size ?? input.rowBytes;
    const form = fields.row_size === undefined ? input.form : remadeForm(input, context);
    const entryBytes = keptForm({ form }, fields.heap_per_row, context).heapBytes(rowBytes);
    return derive(input, merged(grouping.totals, { rowBytes, form }), (task, stream) => {
      const entries = grouping.groupsIn(stream);
      new ObjectCollection(
        task,
        context,
        {
          name: 'map of reduced values',
          entries,
          entryBytes,
          exponent: fields.group_exponent,
          unseenEntries: 0,
          estimateError: 0,
        },
        stream,
      );
      emitGroups(stream, entries, rowBytes);
    });
  },
});
