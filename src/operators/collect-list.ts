import * as z from 'zod';
import { OBJECTS } from '../calibration/memory.js';
import { ROW_COST } from '../calibration/time.js';
import { count, rowSize, size } from '../input/fields.js';
import { estimateOver } from '../memory/explanations.js';
import { Failure } from '../memory/failure.js';
import { relaidBytes } from '../memory/object-layout.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { groupingFields } from './hash-aggregate.js';
import {
  accumulate,
  emitGroups,
  type Group,
  growGrouping,
  growLists,
  NO_SALT_FOR_LISTS,
  notableGroups,
  planGrouping,
} from './parts/groups.js';
import { keyKind, NUMBER_KEY_BYTES } from './parts/join.js';
import {
  charge,
  defineOperator,
  derive,
  type PlanContext,
  type PlanNode,
  type Stream,
  type TaskContext,
} from './parts/operator.js';
import type { Phase } from './parts/phase.js';
import { Sorter, sqlSorterShape } from './parts/sorter.js';
import type { Traits } from './parts/traits.js';
import { chargeSorting } from './sort.js';

const MAX_ROW_BYTES = 2 ** 31 - 16;

const schema = z.strictObject({
  ...groupingFields,
  key: keyKind.optional().describe('It is `long` where it groups by one number. Default: `other`.'),
  key_size: rowSize.optional().describe(`The bytes of the grouping key as a row. Default: ${NUMBER_KEY_BYTES}.`),
  value_size: rowSize
    .optional()
    .describe('The bytes of one value, where input rows hold lists already. Default: a row less its key.'),
  collected_size: rowSize
    .optional()
    .describe("The bytes that a row adds to its key's lists. Default: a row less its key."),
  heap_per_value: size
    .optional()
    .describe(
      `The heap of each value beyond its bytes. A set needs more than a list. Default: ${OBJECTS.listValueOverheadBytes}.`,
    ),
  max_values: count
    .optional()
    .describe('The most values that it keeps of a key, as `percentile_approx` does. Default: all.'),
});
type CollectListFields = z.output<typeof schema>;

/** What the lists of one input row take. */
interface ListCost {
  valueBytes: number;
  holdsLists: boolean;
  heap: { bytes: number; objects: number };
}

function listCost(rowBytes: number, keyBytes: number, fields: CollectListFields, context: PlanContext): ListCost {
  const valueBytes = fields.collected_size ?? Math.max(8, rowBytes - keyBytes);
  const values = Math.max(1, valueBytes / (fields.value_size ?? valueBytes));
  const overheadBytes = fields.heap_per_value ?? OBJECTS.listValueOverheadBytes;
  return {
    valueBytes,
    holdsLists: fields.value_size !== undefined,
    heap: {
      bytes: valueBytes + values * relaidBytes(overheadBytes, context.layout.objects),
      objects: (2 * values * overheadBytes) / OBJECTS.listValueOverheadBytes,
    },
  };
}

/** Builds each key's list on the heap, where Spark does not track it, and copies it into a result row. */
function* gather(
  task: TaskContext,
  groups: (Group & { longestRows: number })[],
  cost: ListCost,
  sorter: Sorter | undefined,
  context: PlanContext,
): Steps {
  const list = task.hold(Use.keyValues);
  const copies = task.hold(Use.keyValues);
  for (const group of groups) {
    const rowBytes = group.longestRows * cost.valueBytes;
    const copyBytes = Math.min(rowBytes, MAX_ROW_BYTES);
    yield* accumulate(list, group, cost.heap, context, copyBytes * OBJECTS.listCopies);
    // Spilling a row that is a long list gains nothing: its reader needs a buffer as large.
    const rereadShare =
      cost.holdsLists && sorter?.hasSpilled ? sorter.files.rows / (sorter.files.rows + sorter.rows) : 0;
    copies.resize(copyBytes * (OBJECTS.listCopies + rereadShare));
    if (rowBytes > MAX_ROW_BYTES) {
      const explanation = `collected a list of ${estimateOver(rowBytes, MAX_ROW_BYTES)} for one key, and Spark limits a row to 2 GiB, however large the heap.`;
      throw new Failure(
        'heap_oom',
        'task',
        explanation,
        'Cannot grow BufferHolder: the size after growing exceeds size limitation 2147483632',
        rowBytes,
      );
    }
    list.release();
    copies.release();
  }
}

function* holdFirstLists(sorter: Sorter, keys: number, outputOf: () => Phase): Steps {
  yield* sorter.insert(keys, -keys);
  sorter.startReading(outputOf(), false);
}

/** Past a number of keys, the first lists go into one sorter and all further rows into a second. */
function sortByKey(
  task: TaskContext,
  stream: Stream,
  firstKeys: number,
  keyBytes: number,
  usesRadix: boolean,
  context: PlanContext,
): Sorter {
  const shape = {
    ...sqlSorterShape('sorter of collect_list', usesRadix, context),
    initialSlots: 8192,
    reportsPeak: false,
  };
  const [firstLists, rest] = [0, 1].map(
    () => new Sorter(task, context, shape, stream.rowBytes + keyBytes + 4, stream.compression),
  );
  stream.phase.run(
    1,
    holdFirstLists(firstLists, firstKeys, () => output),
  );
  charge(stream, ROW_COST.buffer, context);
  chargeSorting(stream, usesRadix, context);
  rest.sort(stream);
  const output = stream.phase;
  output.run(1, firstLists.drain());
  return rest;
}

/** Spark's ObjectHashAggregate, which runs collect_list, collect_set, the percentiles and other functions with objects as buffers. */
export const collectList = defineOperator({
  schema,
  inputs: 'one',
  label: ({ partial }) => (partial ? 'partial object aggregate' : 'object aggregate'),
  settingsPrefix: 'spark.sql.objectHashAggregate.',
  traits: ({ partial, groups, max_values: maxValues }): Traits => ({
    groups,
    groupsByKey: !partial,
    spills: true,
    gathersInput: maxValues === undefined ? 0 : undefined,
    whyNoSalt: NO_SALT_FOR_LISTS,
    reducedForm: partial ? undefined : { name: 'hash_aggregate', groups },
  }),
  grow: (fields, inputs, context) =>
    (fields.max_values === undefined ? growLists : growGrouping)(fields, inputs, context),
  plan(fields, [input], context): PlanNode {
    const grouping = planGrouping(fields, input, context);
    const keyBytes = fields.key_size ?? NUMBER_KEY_BYTES;
    const hashedKeys = context.settings['spark.sql.objectHashAggregate.sortBased.fallbackThreshold'];
    const resultBytes = ({ rows, rowBytes }: Pick<Stream, 'rows' | 'rowBytes'>, groups: number): number =>
      fields.row_size ??
      keyBytes + (rows * listCost(rowBytes, keyBytes, fields, context).valueBytes) / Math.max(1, groups);
    const totals = { ...grouping.totals, rowBytes: resultBytes(input, grouping.totals.rows), isCombined: false };
    const { max_values: maxValues = Infinity } = fields;
    return derive(input, totals, (task, stream) => {
      const groups = grouping.groupsIn(stream);
      const cost = listCost(stream.rowBytes, keyBytes, fields, context);
      stream.keys = Math.max(1, groups - stream.hotRows.length);
      const lists = notableGroups(stream, context).map((list) => ({ ...list, rows: Math.min(list.rows, maxValues) }));
      const sorter =
        groups > hashedKeys ? sortByKey(task, stream, hashedKeys, keyBytes, fields.key === 'long', context) : undefined;
      charge(stream, ROW_COST.objectInsert, context);
      const { rows, phase } = stream;
      // With few keys the hash map holds every list at once.
      const batches = sorter
        ? lists.map((list) => ({ ...list, longestRows: list.rows }))
        : [{ firstRow: 0, rows: Math.min(rows, groups * maxValues), longestRows: lists[0]?.rows ?? 0 }];
      if (batches.length > 0) phase.run(rows, gather(task, batches, cost, sorter, context));
      emitGroups(stream, groups, resultBytes(stream, groups));
    });
  },
});
