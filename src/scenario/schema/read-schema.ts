import * as z from 'zod';
import { DATA } from '../../calibration/data.js';
import { choice, count, decimalNumber, name, rowSize, share, size, wholeNumber, yesOrNo } from '../../input/fields.js';
import { LIMITS } from '../../input/limits.js';
import { formatFields } from '../../operators/parts/file-format.js';
import { keyColumns, keyIds } from '../../operators/parts/join.js';
import { OPERATORS, type OperatorEntry } from '../../operators/table.js';
import { formatShare } from '../../quantities/format.js';

/** Lets a list of one be written as its only entry. */
export function listOf<T extends z.ZodType>(entry: T, min = 0, max = Infinity): z.ZodType<z.output<T>[], unknown> {
  const list = z.array(entry).min(min, { error: 'This list is empty. Give it an entry.' });
  const bounded = max === Infinity ? list : list.max(max, { error: `The limit is ${max} entries.` });
  return z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), bounded);
}

export const taskCount = wholeNumber(1, LIMITS.tasks);

const skewSchema = z.strictObject({
  hot_keys: listOf(share, 0, LIMITS.hotKeys)
    .optional()
    .describe("Each heavy key's share of the rows, as `df.groupBy(key).count()` shows it."),
  zipf: decimalNumber(0, 10).optional().describe("The exponent of a Zipf distribution over the input's keys."),
  quantiles: listOf(size, 2, 1001)
    .optional()
    .describe(
      'Evenly spaced task sizes, from the least to the most. In the Spark UI: Summary Metrics, Shuffle Read Size.',
    ),
  partitions: listOf(
    z.strictObject({ count: taskCount.describe('The tasks in this group.'), size: size.describe('The size of each.') }),
    1,
    10_000,
  )
    .optional()
    .describe('The task sizes in groups. In the Spark UI: Tasks, sorted by size.'),
  tasks: taskCount
    .optional()
    .describe(
      'The partition count at which `quantiles` or `at` were seen. In the Spark UI: the heading of Summary Metrics.',
    ),
  at: listOf(wholeNumber(0, LIMITS.tasks), 0, LIMITS.hotKeys)
    .optional()
    .describe('The partitions of the hot keys, largest first. Default: by their hash. In the Spark UI: Tasks, Index.'),
  many_keys: yesOrNo.optional().describe('An outsized partition is many keys that met by chance, and not one hot key.'),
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
  name: name.optional().describe('What a path calls this entry. Default: its `stage` or `cache`.'),
  table: name
    .optional()
    .describe("What `--scale TABLE=F` calls its data. Default: its `name`, or its stage's if that reads no other."),
  stage: name.optional().describe("Reads that stage's output through a shuffle."),
  cache: name.optional().describe('Reads what a `cache` operator kept. In the Spark UI: Storage.'),
  files: wholeNumber(1, LIMITS.files)
    .optional()
    .describe('Scans this many equal files, split by Spark\'s rules. In the Spark UI: SQL, "number of files read".'),
  static: yesOrNo.optional().describe('In a stream, each batch reads all of it.'),
  splittable: yesOrNo
    .optional()
    .describe('It is false for files that are read whole, such as gzip text. Default: true.'),
  packed: yesOrNo
    .optional()
    .describe('It is false where small files are not packed together, as with `sc.textFile`. Default: true.'),
  ...formatFields,
  split_factor: decimalNumber(1e-6, 1e6)
    .optional()
    .describe('Files of unequal size give this many times the tasks of equal ones. Default: 1.'),
  written_by: name.optional().describe('The stage that wrote the files. Their number follows its tasks.'),
  splits: taskCount
    .optional()
    .describe('Scans a source with this many tasks, whatever the settings. In the Spark UI: Stages, Tasks.'),
  by: choice(['hash', 'range', 'round_robin', 'single'])
    .optional()
    .describe("How the shuffle places rows. Default: `hash`. In the Spark UI: SQL, the Exchange's partitioning."),
  key_columns: keyColumns.describe('The columns that it is shuffled by, for messages.'),
  key_ids: keyIds,
  rebalance: yesOrNo
    .optional()
    .describe('Adaptive execution splits its large partitions. In the Spark UI: SQL, `REBALANCE_PARTITIONS`.'),
  for_write: choice(['delta', 'iceberg'])
    .optional()
    .describe('The table format that asks for this shuffle, and sizes its tasks.'),
  local_read: yesOrNo
    .optional()
    .describe(
      'Adaptive execution made its join a broadcast, so tasks read map outputs in place. In the Spark UI: SQL, AQEShuffleRead local.',
    ),
  estimated_size: size
    .optional()
    .describe("A join input's `sizeInBytes` in `EXPLAIN COST`. With it, the join is planned again."),
  partitions: taskCount.optional().describe("Pins this input's partition count."),
  coalesce: taskCount
    .optional()
    .describe('Merges its partitions, or what a subtree puts out, into this many without a shuffle.'),
  size: size
    .optional()
    .describe(
      'The bytes as rows in memory. Default: from `stored_size`, `rows` or the feeding stage. In the Spark UI: SQL, "data size" of the Exchange.',
    ),
  stored_size: size
    .optional()
    .describe(
      `The compressed bytes. Default: ${formatShare(DATA.compression)} of \`size\`. In the Spark UI: Shuffle Read Size, or Input Size.`,
    ),
  rows: count
    .optional()
    .describe(
      'The number of rows. Default: `size` over `row_size`. In the Spark UI: the Records of the shuffle or the input.',
    ),
  row_size: rowSize
    .optional()
    .describe(
      `A row's bytes: 8 for each column and each 64 columns, and strings padded to 8. Default: ${DATA.rowBytes}, or the feeding stage's. In the Spark UI: "data size" over "shuffle records written".`,
    ),
  guessed: yesOrNo.optional().describe('A failed run had not counted these rows, so `row_count_factor` applies.'),
  keys: count
    .optional()
    .describe(
      'The distinct keys. Default: one for each row. In the Spark UI: "number of output rows" of a final aggregate.',
    ),
  skew: skewSchema.optional().describe('How unevenly the rows are spread. Default: even.'),
  salt: wholeNumber(1, LIMITS.salt)
    .optional()
    .describe("Spreads each key over this many. A join's other side is copied as often. Default: 1."),
};

/** One input of a stage: a source of rows, or a subtree with `read` and `operators` of its own. */
export type ReadEntry = z.output<z.ZodObject<typeof inputFields>> & { read?: ReadEntry[]; operators?: OperatorEntry[] };

export const readSchema: z.ZodType<ReadEntry[], unknown> = listOf(
  z.strictObject({
    ...inputFields,
    read: z
      .lazy(() => readSchema)
      .optional()
      .describe('The inputs of a subtree, for a stage with several joins or unions.'),
    operators: listOf(operatorSchema).optional().describe('What that subtree does with them.'),
  }),
  1,
);

/** The value of a Spark setting, as a file states it. */
export const plainValue = z.union([z.string(), z.number(), z.boolean()], { error: 'Write one plain value here.' });
