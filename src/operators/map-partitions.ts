import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { choice, share } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import { accumulate } from './parts/groups.js';
import { heldRowFields, planHeldRow } from './parts/held-rows.js';
import type { PlanNode } from './parts/operator.js';
import { charge, defineOperator, derive } from './parts/operator.js';
import type { Traits } from './parts/traits.js';

export const PARTITION_CALLS = ['mapPartitions', 'foreachPartition', 'zipPartitions', 'glom'] as const;
export type PartitionCall = (typeof PARTITION_CALLS)[number];

/** A function of the job's that gets a whole partition, and keeps what it holds until the task ends. */
export const mapPartitions = defineOperator({
  schema: z.strictObject({
    held_share: share.optional().describe('The share of its partition that the function holds. Default: an unknown.'),
    ...heldRowFields,
    call: choice(PARTITION_CALLS).optional().describe("The call, for the stage's label. Default: `mapPartitions`."),
  }),
  inputs: 'one',
  label: ({ call = 'mapPartitions' }) => `user code in ${call}`,
  traits: ({ held_share: heldShare }): Traits => ({ mayHold: heldShare === undefined ? 'partition' : undefined }),
  plan(fields, [input], context): PlanNode {
    const heldShare = fields.held_share ?? context.unknownValues.held_partition_share ?? 0;
    const heldRowOf = planHeldRow(fields, heldShare, input, context);
    return derive(input, {}, (task, stream) => {
      const { rows, rowBytes } = stream;
      charge(stream, ROW_COST.emit, context);
      if (heldShare > 0)
        stream.phase.run(
          rows,
          accumulate(task.hold(Use.userObjects), { firstRow: 0, rows }, heldRowOf(rowBytes), context),
        );
    });
  },
});
