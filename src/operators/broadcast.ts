import * as z from 'zod';
import { DATA } from '../calibration/data.js';
import { OBJECTS } from '../calibration/memory.js';
import { count, yesOrNo } from '../input/fields.js';
import { instanceBytes } from '../memory/object-layout.js';
import { Broadcast, broadcastFields, broadcastSource } from './parts/broadcast-value.js';
import { multiplied } from './parts/growth.js';
import { defineOperator, derive, type PlanNode } from './parts/operator.js';
import { keptForm } from './parts/row-form.js';
import { formOfType, rowTypeFields } from './parts/row-type.js';
import type { Traits } from './parts/traits.js';

export const broadcast = defineOperator({
  schema: z
    .strictObject({
      ...broadcastFields,
      rows: count.optional().describe('Its entries, or 1 for a single array. Default: from its size.'),
      ...rowTypeFields,
      guessed: yesOrNo
        .optional()
        .describe('A log shows only that these rows were collected, so `broadcast_share` applies.'),
    })
    .refine((fields) => fields.size !== undefined || fields.from !== undefined, {
      error: 'A broadcast needs its value. Give `size`, or `from: STAGE`.',
    }),
  inputs: 'one',
  label: ({ guessed }) => (guessed ? undefined : 'broadcast variable'),
  traits: ({ name, from, guessed }): Traits => ({ broadcast: { name, from, isGuessed: guessed, isJoin: false } }),
  grow(fields, [input], context) {
    const value = context.growthOf(fields);
    return { fields: multiplied(fields, { rows: value.rows, size: value.bytes }), output: input };
  },
  plan(fields, [input], context): PlanNode {
    const defaults = { rowBytes: OBJECTS.perMapEntry * OBJECTS.userObjectBytes, compression: DATA.compression };
    const { rows: allRows, rowBytes, compression } = broadcastSource(fields, fields.rows, defaults, context);
    if (fields.rows === undefined && fields.from === undefined) {
      context.assume(`A broadcast variable is taken to consist of objects of ${OBJECTS.userObjectBytes} bytes.`);
    }
    const rows = allRows * (fields.guessed ? (context.unknownValues.broadcast_share ?? 1) : 1);
    const collected = fields.from === undefined ? ({ form: 'binary' } as const) : context.outputOf(fields.from);
    const form = keptForm({ form: formOfType(fields, collected, context) }, undefined, context);
    // Rows whose size is not stated are taken to be kept in a hashed map, with a node for each.
    const nodeBytes = instanceBytes(context.layout.objects, 4, 3);
    const bytes =
      rows * (fields.size === undefined ? form.heapBytes(rowBytes) + nodeBytes : context.statedHeapBytes(rowBytes));
    const storedBytes = rows * rowBytes * compression;
    const objects = rows * (fields.size === undefined ? form.objects(rowBytes) + 1 : OBJECTS.perMapEntry);
    const sizes = {
      rows,
      bytes,
      objects,
      storedBytes,
      buildBytes: bytes + storedBytes,
      tableKey: undefined,
      isCollected: false,
    };
    const value = context.broadcast(fields.name ?? fields.from, () => new Broadcast(sizes));
    return derive(input, {}, (task, stream) => stream.phase.run(1, value.use(task)));
  },
});
