import { LIMITS } from '../../input/limits.js';
import { choicesHint } from '../../input/suggest.js';
import { sum } from '../../kernel/statistics.js';
import { type Skew, type SourceKind, sourceKind } from '../../model/job/source.js';
import { traitsOf, unpack } from '../../operators/table.js';
import { formatBytes, formatShare } from '../../quantities/format.js';
import type { Mistake, Path } from '../mistake.js';
import type { ReadEntry } from '../schema/read-schema.js';
import type { StageEntry } from '../schema/schema.js';

/** What a scenario's stages can refer to. */
export interface Names {
  stage: ReadonlySet<string>;
  cache: ReadonlySet<string>;
}

type TreeEntry = Pick<StageEntry, 'read' | 'operators'>;

const DATA_FIELDS = [
  'size',
  'stored_size',
  'rows',
  'row_size',
  'guessed',
  'keys',
  'skew',
  'partitions',
  'coalesce',
  'name',
  'table',
];
const FILE_FIELDS = ['splittable', 'packed', 'row_group_size', 'split_factor', 'written_by'] as const;
const KINDS: Readonly<Record<SourceKind, { called: string; fields: readonly string[] }>> = {
  subtree: {
    called: 'an entry with a `read` of its own',
    fields: ['read', 'operators', 'partitions', 'coalesce', 'name', 'estimated_size'],
  },
  cache: { called: 'a read of a cache', fields: ['cache', 'keys', 'skew', 'partitions', 'coalesce', 'name'] },
  scan: {
    called: 'a scan',
    fields: ['files', 'splits', 'static', 'format', 'columns', ...FILE_FIELDS, ...DATA_FIELDS],
  },
  shuffle: {
    called: 'a shuffle',
    fields: [
      'stage',
      'by',
      'key_columns',
      'key_ids',
      'salt',
      'rebalance',
      'for_write',
      'local_read',
      'estimated_size',
      ...DATA_FIELDS,
    ],
  },
};
const SOURCES = ['read', 'cache', 'files', 'splits', 'stage'] as const;
/** Figures copied from the Spark UI are rounded. */
const SIZE_TOLERANCE = 0.05;
const ROUNDING = 1e-9;

export function* unknownName(
  kind: keyof Names,
  name: string | undefined,
  path: Path,
  names: Names,
): Generator<Mistake> {
  if (name === undefined || names[kind].has(name)) return;
  yield { path, message: `No ${kind} is named ${name}.`, hint: choicesHint(name, [...names[kind]]) };
}

export function* treeMistakes(tree: TreeEntry, path: Path, names: Names, depth = 0): Generator<Mistake> {
  if (depth > LIMITS.treeDepth) {
    yield { path, message: `\`read\` nests deeper than the limit of ${LIMITS.treeDepth}.`, hint: 'Split the stage.' };
    return;
  }
  for (const [index, entry] of tree.read.entries()) {
    const at = [...path, 'read', index];
    yield* entryMistakes(entry, at, names);
    if (entry.read) yield* treeMistakes(entry as TreeEntry, at, names, depth + 1);
  }
  yield* operatorMistakes(tree, path, names, depth === 0);
}

function* operatorMistakes(
  { read, operators = [] }: TreeEntry,
  path: Path,
  names: Names,
  isRoot: boolean,
): Generator<Mistake> {
  if (read.length > 1 && (operators.length === 0 || unpack(operators[0]).operator.inputs === 'one')) {
    yield {
      path: operators.length === 0 ? [...path, 'read'] : [...path, 'operators', 0],
      message: `Nothing combines these ${read.length} inputs.`,
      hint: 'Start `operators` with sort_merge_join, shuffled_hash_join or union.',
    };
  }
  for (const [index, entry] of operators.entries()) {
    const { name, operator } = unpack(entry);
    const at = [...path, 'operators', index];
    if (operator.inputs === 'two' && index > 0) {
      const hint = 'Put what comes before it into a `read` entry of the form { read, operators }.';
      yield { path: at, message: `${name} takes two inputs, so it must come first.`, hint };
    } else if (operator.inputs === 'two' && read.length !== 2) {
      const hint = 'List two entries under `read`. An entry may itself be { read, operators }.';
      yield { path: at, message: `${name} takes two inputs, and has ${read.length}.`, hint };
    }
    if (traitsOf(entry).collects && !(isRoot && index === operators.length - 1)) {
      yield { path: at, message: `Nothing can follow ${name}.`, hint: "Make it the stage's last operator." };
    }
    yield* unknownName('stage', traitsOf(entry).broadcast?.from, [...at, name, 'from'], names);
  }
}

function* entryMistakes(entry: ReadEntry, path: Path, names: Names): Generator<Mistake> {
  const onField = (field: string, message: string, hint: string): Mistake => ({
    path: [...path, field],
    message,
    hint,
    isKey: true,
  });
  const [source, second] = SOURCES.filter((field) => entry[field] !== undefined);
  if (second) {
    yield onField(
      second,
      `An input has one source, and this has both ${source} and ${second}.`,
      'Remove one, or make two entries.',
    );
    return;
  }
  const kind = sourceKind(entry);
  for (const [field, value] of Object.entries(entry)) {
    if (value === undefined || KINDS[kind].fields.includes(field)) continue;
    const hint =
      field === 'operators'
        ? 'Indent it as far as `read`, so that it belongs to the stage.'
        : `Remove it. This entry takes: ${KINDS[kind].fields.join(', ')}.`;
    yield onField(field, `${field} has no effect on ${KINDS[kind].called}.`, hint);
  }
  for (const field of FILE_FIELDS) {
    if (entry[field] === undefined || entry.splits === undefined) continue;
    yield onField(field, `${field} has no effect without files.`, 'Remove it, or give `files` for `splits`.');
  }
  if (entry.table !== undefined && entry.stage !== undefined)
    yield onField(
      'table',
      'table has no effect on the output of another stage.',
      'Name the table where that stage reads it.',
    );
  yield* unknownName('stage', entry.stage, [...path, 'stage'], names);
  yield* unknownName('stage', entry.written_by, [...path, 'written_by'], names);
  yield* unknownName('cache', entry.cache, [...path, 'cache'], names);

  const { size, stored_size: storedSize, rows, row_size: rowSize } = entry;
  const hasOwnData = kind === 'scan' || (kind === 'shuffle' && entry.stage === undefined);
  if (hasOwnData && (size ?? storedSize ?? rows) === undefined) {
    yield { path, message: 'This input does not say how much data it holds.', hint: 'Give size, stored_size or rows.' };
  }
  if (
    size !== undefined &&
    rows !== undefined &&
    rowSize !== undefined &&
    Math.abs(rows * rowSize - size) > SIZE_TOLERANCE * size
  ) {
    const message = `rows times row_size is ${formatBytes(rows * rowSize)}, but size is ${formatBytes(size)}.`;
    yield onField('size', message, 'Give only two of the three.');
  }
  if (entry.skew) yield* skewMistakes(entry.skew, entry, [...path, 'skew']);
}

function* skewMistakes(skew: Skew, entry: ReadEntry, path: Path): Generator<Mistake> {
  const { hot_keys: hotKeys = [], zipf, quantiles, partitions, tasks, at } = skew;
  const given = Object.keys(skew).filter((field) => skew[field as keyof Skew] !== undefined);
  const notForCache = entry.cache !== undefined && given.find((field) => field !== 'hot_keys' && field !== 'zipf');
  const besideZipf = zipf !== undefined && given.find((field) => field !== 'zipf');
  const hotShare = sum(hotKeys);
  const rules: [isBroken: unknown, field: unknown, message: string, hint: string][] = [
    [
      notForCache,
      notForCache,
      `${notForCache} has no effect on a read of a cache.`,
      'Describe the partitions where the cache is filled.',
    ],
    [
      besideZipf,
      besideZipf,
      `zipf describes all keys, so it cannot be combined with ${besideZipf}.`,
      'Remove one of them.',
    ],
    [
      zipf !== undefined && entry.keys === undefined,
      'zipf',
      'zipf needs the number of distinct keys.',
      'Add `keys` beside `skew`.',
    ],
    [
      hotShare > 1 + ROUNDING,
      'hot_keys',
      `The hot keys hold ${formatShare(hotShare)} of the rows.`,
      'Their shares may add up to 100% at most.',
    ],
    [hotKeys.length > (entry.keys ?? Infinity), 'hot_keys', 'There are more hot keys than keys.', 'Raise `keys`.'],
    [quantiles && partitions, 'partitions', 'quantiles and partitions describe the same thing.', 'Remove one of them.'],
    [
      quantiles?.some((size, index) => size < quantiles[index - 1]),
      'quantiles',
      'quantiles must be in ascending order.',
      'List them from the least to the most, as the Spark UI does.',
    ],
    [
      quantiles && !tasks,
      'quantiles',
      'quantiles need the number of tasks that they were seen over.',
      'Add `tasks` beside them.',
    ],
    [at && !tasks, 'at', '`at` needs the partition count at which it was seen.', 'Add `tasks` beside it.'],
    [
      at && at.length > hotKeys.length,
      'at',
      '`at` lists more partitions than there are hot keys.',
      'Give a share in `hot_keys` for each.',
    ],
    [
      tasks && at?.some((partition) => partition >= tasks),
      'at',
      `\`at\` names a partition past the last of ${tasks}.`,
      'Partitions count from 0.',
    ],
    [
      tasks && !quantiles && !at,
      'tasks',
      'tasks has no effect without `quantiles` or `at`.',
      "Remove it. A stage's `partitions` pins its task count.",
    ],
    [
      skew.many_keys !== undefined && !quantiles && !partitions,
      'many_keys',
      'many_keys has no effect without observed partitions.',
      'Remove it, or give quantiles or partitions.',
    ],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) yield { path: [...path, String(broken[1])], message: broken[2], hint: broken[3], isKey: true };
}
