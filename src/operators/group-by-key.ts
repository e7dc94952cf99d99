import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { decimalNumber, yesOrNo } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { groupingFields } from './hash-aggregate.js';
import { zipInputs } from './parts/combine.js';
import {
  accumulate,
  emitGroups,
  type Group,
  growLists,
  NO_SALT_FOR_LISTS,
  notableGroups,
  planGrouping,
} from './parts/groups.js';
import { combinedGrowth } from './parts/growth.js';
import { ObjectCollection } from './parts/object-collection.js';
import {
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  type TaskContext,
  tailRows,
} from './parts/operator.js';
import type { ObjectForm } from './parts/row-form.js';
import { heapPerRow, keptForm, remadeForm } from './parts/row-form.js';
import type { Traits } from './parts/traits.js';

/** A map with more keys has an array of over 400 slots, which Spark's size estimate only samples. */
const MAX_MEASURED_KEYS = 90;

const NO_SALT_FOR_JOIN =
  "An RDD's join holds all of a key's rows from both sides. Broadcast the smaller side, or join as DataFrames.";

/** The map spills, but on the way out all values of a key come together again. */
function* gatherSpilled(
  task: TaskContext,
  map: ObjectCollection,
  notable: Group[],
  rows: number,
  entryBytes: number,
  context: PlanContext,
): Steps {
  const spilledShare = map.files.rows / rows;
  if (spilledShare === 0) return;
  const values = task.hold(Use.keyValues);
  for (const group of notable) {
    yield* accumulate(values, group, { bytes: entryBytes * spilledShare, objects: 2 * spilledShare }, context);
    values.release();
  }
}

export const groupByKey = defineOperator({
  schema: z.strictObject({
    groups: groupingFields.groups,
    heap_per_row: heapPerRow,
    estimate_spread: decimalNumber(0, 4)
      .optional()
      .describe(
        `The standard deviation of the logarithm of Spark's estimate of its map. Default: ${OBJECTS.groupEstimateError}.`,
      ),
    sees_hot_keys: yesOrNo
      .optional()
      .describe(
        `That estimate takes in the hot keys' values. Default: with up to ${MAX_MEASURED_KEYS} keys in a task.`,
      ),
    join: yesOrNo.optional().describe("It is an RDD's join, which puts the rows out one by one again."),
  }),
  inputs: 'many',
  label: ({ join }) => (join ? 'RDD join' : 'groupByKey'),
  isRdd: true,
  traits: ({ groups, join }): Traits => ({
    groups,
    spills: true,
    collectsObjects: true,
    gathersInput: 0,
    whyNoSalt: join ? NO_SALT_FOR_JOIN : NO_SALT_FOR_LISTS,
    reducedForm: join ? undefined : { name: 'reduce_by_key', groups },
  }),
  grow(fields, inputs, context) {
    const grown = growLists(fields, inputs, context);
    return fields.join ? { ...grown, output: combinedGrowth(inputs) } : grown;
  },
  plan(fields, inputs, context): PlanNode {
    const input = zipInputs(inputs);
    const grouping = planGrouping(fields, input, context);
    const rowBytes = (input.rows * input.rowBytes) / Math.max(1, grouping.totals.keys) || input.rowBytes;
    const form = keptForm(input, fields.heap_per_row, context);
    const valuesIn = (listBytes: number): number => listBytes / input.rowBytes;
    const listForm: ObjectForm = {
      heapBytes: (listBytes) => valuesIn(listBytes) * form.heapBytes(input.rowBytes),
      serialisedBytes: (listBytes, serializer) =>
        valuesIn(listBytes) * form.serialisedBytes(input.rowBytes, serializer),
      objects: (listBytes) => valuesIn(listBytes) * form.objects(input.rowBytes),
    };
    const { keys } = grouping.totals;
    const totals = fields.join
      ? { keys, form: remadeForm(input, context) }
      : { rows: keys, keys, rowBytes, form: listForm };
    return derive(input, totals, (task, stream) => {
      const groups = grouping.groupsIn(stream);
      const { rows } = stream;
      const entryBytes = form.heapBytes(stream.rowBytes);
      stream.keys = Math.max(1, groups - stream.hotRows.length);
      const entries = (fields.sees_hot_keys ?? groups <= MAX_MEASURED_KEYS) ? rows : tailRows(stream);
      const map = new ObjectCollection(
        task,
        context,
        {
          name: 'map of groups',
          entries,
          entryBytes,
          unseenEntries: rows - entries,
          estimateError: fields.estimate_spread ?? OBJECTS.groupEstimateError,
        },
        stream,
      );
      const notable = notableGroups(stream, context);

      if (notable.length > 0) stream.phase.run(rows, gatherSpilled(task, map, notable, rows, entryBytes, context));
      if (!fields.join) emitGroups(stream, groups, groups > 0 ? (rows * stream.rowBytes) / groups : stream.rowBytes);
    });
  },
});
