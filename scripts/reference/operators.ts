import * as z from 'zod';
import { FIELD_TYPES } from '../../src/operators/parts/row-type.js';
import { OPERATORS, type OperatorName } from '../../src/operators/table.js';
import { code, codeList, type Meanings, paragraphs, type Slots } from './markdown.js';
import { SchemaTables } from './schema-tables.js';

/** What each stands for in Spark, and what it holds. */
const ABOUT: Meanings<OperatorName> = {
  sort: 'A Sort or `sortByKey`. It spills.',
  window: "A Window. It sorts, and then buffers one key's rows. Both spill.",
  hash_aggregate: 'A HashAggregate. It grows with the groups, and spills.',
  sort_aggregate: 'A SortAggregate or WindowGroupLimit. It sorts all its input, and spills.',
  sort_merge_join:
    "A SortMergeJoin. It sorts both inputs. One key's rows of the last, or in a right join the first, stay on the heap.",
  shuffled_hash_join: 'A ShuffledHashJoin. It builds a table of its last input, which cannot spill.',
  broadcast_join:
    'A BroadcastHashJoin or BroadcastNestedLoopJoin. Its table is on the driver, and once on each executor.',
  cartesian_product:
    "A CartesianProduct, with a task for each pair of partitions. It buffers the last input's, and spills.",
  broadcast: 'A variable of `sc.broadcast`. It is on the driver, and once on each executor.',
  union: "A Union. It has its inputs' partitions one after another, and holds nothing.",
  collect_list: "An ObjectHashAggregate, as for lists, sets and percentiles. One key's list is on the heap.",
  map_groups: "A MapGroups or CoGroup. It sorts each input, and one key's rows may be on the heap as objects.",
  map_partitions: 'A `mapPartitions` or `foreachPartition`. The whole partition may be on the heap as objects.',
  to_rdd: 'A DeserializeToObject, as for `.rdd`. Rows are objects from here on.',
  take_ordered: 'A TakeOrderedAndProject. Twice its limit of rows are on the heap.',
  group_by_key: "An RDD's `groupByKey`, `cogroup` or `join`. One key's values are on the heap.",
  reduce_by_key: "An RDD's `reduceByKey`. It grows with the groups, and spills.",
  cache: 'An InMemoryRelation, or `persist`. It takes storage memory.',
  state:
    "A [stream's](scenario.md#stream) state, which outlives the task. Its figures are for all partitions together, as under `stateOperators` in a progress event.",
  transform: 'A Filter, Project, Generate or Expand. It holds nothing.',
  python:
    'A Python function, whose worker holds a batch or a whole group outside the JVM. A grouped one sorts first, and with two inputs is a cogroup. For one over a window, put `window` before it and say `sorted: true`.',
  user_code:
    "Memory of the job's own code, which Spark does not count. Take it from a heap dump, or from the executors' peak memory.",
  write:
    'A write of files, by default Parquet. Each open file holds a row group on the heap. For a MERGE, put a `full` `sort_merge_join` of the changes with all rows of the touched files before it.',
  collect: 'A `collect` or `toPandas`, which sends the output to the driver. It comes last.',
};

const INPUTS = { one: '', two: ' It takes two inputs.', many: ' It may take several inputs.' };

export function operators(): Slots {
  const entries = Object.entries(OPERATORS);
  const tables = new SchemaTables(z.object(Object.fromEntries(entries.map(([name, { schema }]) => [name, schema]))));
  tables.refer('to_rdd.fields', '[fields](#fields-of-a-row)');
  const sections = entries.map(([name, { inputs }]) =>
    paragraphs(
      `## ${name}`,
      ABOUT[name as OperatorName] + INPUTS[inputs],
      tables.tableAt(name, `[${code(name)}](#${name})`),
    ),
  );
  return { operators: paragraphs(...sections), fieldTypes: codeList(FIELD_TYPES) };
}
