import * as z from 'zod';
import { choice, count, decimalNumber, name, rowSize, share, size, wholeNumber, yesOrNo } from '../../input/fields.js';
import { LIMITS } from '../../input/limits.js';
import { formatFields } from '../../operators/parts/file-format.js';
import { keyColumns, keyIds } from '../../operators/parts/join.js';
import { OPERATORS, type OperatorEntry } from '../../operators/table.js';

/** Lets a list of one be written as its only entry. */
export function listOf<T extends z.ZodType>(entry: T, min = 0, max = Infinity): z.ZodType<z.output<T>[], unknown> {
  const list = z.array(entry).min(min, { error: 'This list is empty. Give it an entry.' });
  const bounded = max === Infinity ? list : list.max(max, { error: `The limit is ${max} entries.` });
  return z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), bounded);
}

export const taskCount = wholeNumber(1, LIMITS.tasks);

const skewSchema = z.strictObject({
  hot_keys: listOf(share, 0, LIMITS.hotKeys).optional().describe("Each heavy key's share of the rows."),
  zipf: decimalNumber(0, 10).optional().describe("The exponent of a Zipf distribution over the input's keys."),
  quantiles: listOf(size, 2, 1001)
    .optional()
    .describe("Evenly spaced quantiles of the tasks' sizes, from the least to the most."),
  partitions: listOf(z.strictObject({ count: taskCount, size }), 1, 10_000)
    .optional()
    .describe("The tasks' sizes, as seen."),
  tasks: taskCount.optional().describe('The partition count at which `quantiles` or `at` were seen.'),
  at: listOf(wholeNumber(0, LIMITS.tasks), 0, LIMITS.hotKeys)
    .optional()
    .describe('The partitions in which the heavy keys were seen, largest first.'),
  many_keys: yesOrNo
    .optional()
    .describe('Read an outsized partition as many keys that happen to meet, not as one hot key.'),
});

const operatorSchemas = Object.fromEntries(
  Object.entries(OPERATORS).map(([key, { schema }]) => [
    key,
    z.preprocess((fields) => fields ?? {}, schema).exactOptional(),
  ]),
);

/** `sort` is short for `sort: {}`. */
export const operatorSchema = z.preprocess(
  (entry) => (typeof entry === 'string' ? { [entry]: {} } : entry),
  z.strictObject(operatorSchemas).refine((entry) => Object.keys(entry).length === 1, {
    error: 'An entry of `operators` holds one operator. Start each with its own "- ", and indent its fields under it.',
    when: ({ issues }) => issues.length === 0,
  }),
) as z.ZodType<OperatorEntry, unknown>;

const inputFields = {
  name: name.optional().describe('What `--set` can call this entry.'),
  table: name
    .optional()
    .describe("What `--scale TABLE=F` can call its data. Default: its `name`, or its stage's if that reads no other."),
  stage: name.optional().describe("Read that stage's output through a shuffle."),
  cache: name.optional().describe('Read what a `cache` operator kept.'),
  files: wholeNumber(1, LIMITS.files).optional().describe("Scan this many equal files, split by Spark's rules."),
  static: yesOrNo
    .optional()
    .describe('In a stream: a table that each batch reads whole, and not the input that arrives.'),
  splittable: yesOrNo.optional().describe('false for files that are read whole, such as gzip text.'),
  packed: yesOrNo.optional().describe('false where small files are not packed together, as with `sc.textFile`.'),
  ...formatFields,
  split_factor: decimalNumber(1e-6, 1e6)
    .optional()
    .describe("Files of unequal size give this many times the tasks that Spark's rule gives for equal ones."),
  written_by: name.optional().describe('The stage that wrote the files. Their number then follows its tasks.'),
  splits: taskCount
    .optional()
    .describe('Scan a source that is cut into this many tasks whatever the settings. It grows with the data.'),
  by: choice(['hash', 'range', 'round_robin', 'single'])
    .optional()
    .describe('How the shuffle places rows. Default: hash.'),
  key_columns: keyColumns.describe('The columns that it is shuffled by. Only messages use them.'),
  key_ids: keyIds,
  rebalance: yesOrNo.optional().describe('Adaptive execution splits its large partitions, as for a REBALANCE hint.'),
  for_write: choice(['delta', 'iceberg'])
    .optional()
    .describe('The table format that asks for this shuffle, and sizes its tasks.'),
  local_read: yesOrNo
    .optional()
    .describe('Tasks read map outputs as they lie, because adaptive execution made its join a broadcast.'),
  estimated_size: size
    .optional()
    .describe("Of a join's input: what Spark's planner takes its size to be, which EXPLAIN COST shows."),
  partitions: taskCount.optional().describe("Pins this input's partition count."),
  coalesce: taskCount.optional().describe('Merges its partitions into this many, without a shuffle.'),
  size: size.optional().describe('Bytes as rows in memory: "data size" in the SQL tab.'),
  stored_size: size.optional().describe("Compressed bytes, as a stage's page shows them."),
  rows: count.optional(),
  row_size: rowSize.optional(),
  guessed: yesOrNo
    .optional()
    .describe('The run failed before it had counted these rows, so `row_count_factor` applies.'),
  keys: count.optional().describe('Distinct keys. Default: one for each row.'),
  skew: skewSchema.optional(),
  salt: wholeNumber(1, LIMITS.salt)
    .optional()
    .describe('Spreads each key over this many; the other side of a join is copied as often.'),
};

/** One input of a stage: a source of rows, or a subtree with `read` and `operators` of its own. */
export type ReadEntry = z.output<z.ZodObject<typeof inputFields>> & { read?: ReadEntry[]; operators?: OperatorEntry[] };

export const readSchema: z.ZodType<ReadEntry[], unknown> = listOf(
  z.strictObject({
    ...inputFields,
    read: z.lazy(() => readSchema).optional(),
    operators: listOf(operatorSchema).optional(),
  }),
  1,
);

/** The value of a Spark setting, as a file states it. */
export const plainValue = z.union([z.string(), z.number(), z.boolean()], { error: 'Write one plain value here.' });
