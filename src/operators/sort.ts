import * as z from 'zod';
import { ROW_COST, TIME } from '../calibration/time.js';
import { yesOrNo } from '../input/fields.js';
import { merged } from '../kernel/objects.js';
import { keyKind } from './parts/join.js';
import { ObjectCollection } from './parts/object-collection.js';
import {
  charge,
  chargeFirstPage,
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  type Stream,
  tailRows,
} from './parts/operator.js';
import { keptForm } from './parts/row-form.js';
import { Sorter, sqlSorterShape } from './parts/sorter.js';
import type { Traits } from './parts/traits.js';

/** Rows with equal keys are in order already. */
export function chargeSorting(stream: Stream, usesRadix: boolean, context: PlanContext): void {
  const nsPerRow = usesRadix ? TIME.radixSortNs : TIME.compareNs * Math.log2(stream.rows + 1);
  stream.phase.cpuMs += (tailRows(stream) * nsPerRow * context.cpuFactor) / 1e6;
}

/** SQL's Sort, which windows, merge joins and round-robin shuffles have in front of them too. Only one in the plan reports its peak. */
export function sorted(
  input: PlanNode,
  name: string,
  usesRadix: boolean,
  context: PlanContext,
  reportsPeak = true,
): PlanNode {
  const shape = merged(sqlSorterShape(name, usesRadix, context), { reportsPeak });
  return derive(input, {}, (task, stream) => {
    const sorter = new Sorter(task, context, shape, stream.rowBytes, stream.compression);
    charge(stream, ROW_COST.buffer, context);
    chargeFirstPage(stream, context);
    stream.phase.isFused = true;
    sorter.sort(stream);
    chargeSorting(stream, usesRadix, context);
    charge(stream, ROW_COST.emit, context);
  });
}

/** Of an operator that needs each key's rows one after another. */
export const orderFields = {
  key: keyKind
    .optional()
    .describe('It is `long` where it sorts by one number, which allows a radix sort. Default: `other`.'),
  sorted: yesOrNo.optional().describe('Its input is in order already, so no sort comes first.'),
};

export function inOrder(input: PlanNode, fields: { key?: string; sorted?: boolean }, context: PlanContext): PlanNode {
  return fields.sorted ? input : sorted(input, 'sort', fields.key === 'long', context);
}

/** ExternalSorter, for `sortByKey` and the general shuffle writer. */
export function sortedAsObjects(input: PlanNode, name: string, context: PlanContext): PlanNode {
  const form = keptForm(input, undefined, context);
  return derive(input, {}, (task, stream) => {
    const entryBytes = form.heapBytes(stream.rowBytes);
    chargeSorting(stream, false, context);
    new ObjectCollection(
      task,
      context,
      { name, entries: stream.rows, entryBytes, unseenEntries: 0, estimateError: 0 },
      stream,
    );
  });
}

export const sort = defineOperator({
  schema: z.strictObject({
    key: orderFields.key,
    guessed: yesOrNo
      .optional()
      .describe('It stands for an operator that a log does not name, so `tune` does not let it spill.'),
  }),
  inputs: 'one',
  label: ({ guessed }) => (guessed ? 'unnamed operator' : 'sort'),
  traits: ({ guessed }): Traits => ({
    isGuessed: guessed,
    sorts: true,
    spills: true,
    whyNoSalt: 'Rows with the same key stay in one task. Where the order allows, add a second column to the key.',
  }),
  plan: ({ key }, [input], context): PlanNode =>
    input.form === 'binary' ? sorted(input, 'sort', key === 'long', context) : sortedAsObjects(input, 'sort', context),
});
