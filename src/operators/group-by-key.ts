import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { rowSize } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { groupingFields } from './hash-aggregate.js';
import { zipInputs } from './parts/combine.js';
import { accumulate, emitGroups, growLists, NO_SALT_FOR_LISTS, notableGroups, planGrouping } from './parts/groups.js';
import { ObjectCollection } from './parts/object-collection.js';
import { defineOperator, derive, type PlanNode, tailRows } from './parts/operator.js';
import type { Traits } from './parts/traits.js';

/** A map with more keys has an array of over 400 slots, which Spark's size estimate only samples. */
const MAX_MEASURED_KEYS = 90;

export const heapPerEntry = rowSize
  .optional()
  .describe('Heap that one entry takes as objects. Default: its row and 44 bytes.');

export const groupByKey = defineOperator({
  schema: z.strictObject({ groups: groupingFields.groups, heap_per_row: heapPerEntry }),
  inputs: 'many',
  label: () => 'groupByKey',
  isRdd: true,
  traits: ({ groups }): Traits => ({
    groups,
    spills: true,
    gathersInput: 0,
    whyNoSalt: NO_SALT_FOR_LISTS,
    reducedForm: { name: 'reduce_by_key', groups },
  }),
  grow: growLists,
  plan(fields, inputs, context): PlanNode {
    const input = zipInputs(inputs);
    const grouping = planGrouping(fields, input, context);
    const rowBytes = (input.rows * input.rowBytes) / Math.max(1, grouping.totals.keys) || input.rowBytes;
    return derive(input, { rows: grouping.totals.keys, keys: grouping.totals.keys, rowBytes }, (task, stream) => {
      const groups = grouping.groupsIn(stream);
      const { rows } = stream;
      const entryBytes = fields.heap_per_row ?? stream.rowBytes + OBJECTS.rddRowOverheadBytes;
      stream.keys = Math.max(1, groups - stream.hotRows.length);
      const entries = groups > MAX_MEASURED_KEYS ? tailRows(stream) : rows;
      const map = new ObjectCollection(
        task,
        context,
        {
          name: 'map of groups',
          entries,
          entryBytes,
          unseenEntries: rows - entries,
          estimateError: OBJECTS.groupEstimateError,
        },
        stream,
      );
      const notable = notableGroups(stream, context);

      // The map spills, but on the way out all values of a key come together again.
      function* gatherSpilled(): Steps {
        const spilledShare = map.files.rows / rows;
        if (spilledShare === 0) return;
        const values = task.hold(Use.keyValues);
        for (const group of notable) {
          yield* accumulate(values, group, { bytes: entryBytes * spilledShare, objects: 2 * spilledShare }, context);
          values.release();
        }
      }
      if (notable.length > 0) stream.phase.run(rows, gatherSpilled());
      emitGroups(stream, groups, groups > 0 ? (rows * stream.rowBytes) / groups : stream.rowBytes);
    });
  },
});
