import { geometricMean } from '../../kernel/bisection.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { clamp, largest, sum } from '../../kernel/statistics.js';
import { hasTrait, sourcesOf } from '../../model/job/tree.js';
import { serializerOf } from '../../operators/parts/row-form.js';
import type { OperatorFields } from '../../operators/table.js';
import { combinesInPlace } from '../record/rdd-kind.js';
import { roundRowBytes } from '../rounding.js';
import type { ObjectCollections } from '../stages/collections.js';
import type { Flow } from '../stages/flow.js';
import { append, combine, reshape } from '../stages/flow.js';
import type { StageFacts } from '../stages/stage-facts.js';
import type { NodeOf } from '../tree/nodes.js';
import type { NodeRules, OutputHints, Walk } from '../tree/rule.js';

declare module '../tree/nodes.js' {
  interface NodeKinds {
    rdd_reduce: RddFacts;
    rdd_group: RddFacts;
    rdd_sort: RddFacts;
  }
}

/** The RDDs that keep their rows in a map or a sort. */
export const RDD_COLLECTION_RULES = {
  rdd_reduce: {
    matchesRdd: ({ rdd, readsShuffle }) => rdd.call === 'reduce' && (readsShuffle || combinesInPlace(rdd)),
    inputs: 1,
    build: buildReduce,
  },
  rdd_group: {
    matchesRdd: ({ rdd, readsShuffle }) =>
      rdd.type === 'cogrouped' ||
      rdd.type === 'subtracted' ||
      (rdd.call === 'group' && (readsShuffle || combinesInPlace(rdd))),
    inputs: 'some',
    build: buildGroup,
  },
  rdd_sort: {
    matchesRdd: ({ rdd, readsShuffle }) => readsShuffle && (rdd.call === 'sort' || rdd.call === 'sort_partitions'),
    inputs: 1,
    build: (walk, { inputs: [input] }, { cachedRows }) =>
      append(asEntries(walk.collections, walk.build(input, { cachedRows }), 'rowsRead'), { sort: {} }),
  },
} satisfies NodeRules;

/** For a collection that keeps the rows as they are, and so has no field for their size. */
function asEntries(collections: ObjectCollections, flow: Flow, counter: 'rowsRead' | 'shuffleWriteRows'): Flow {
  const fields = {};
  collections.add({ fields, entries: flow.rows, entryBytes: collections.objectBytesOf(flow), counter });
  return append(flow, { transform: fields });
}

/**
 * No metric counts the keys. They are at least those that one map task saw, and their entries are as large as they were
 * there. So the peaks count them, or bound them where the stage has other collections too.
 */
function buildReduce(walk: Walk, node: NodeOf<'rdd_reduce'>, { cachedRows }: OutputHints): Flow {
  const { collections, lineage, stage } = walk;
  const [below] = node.inputs;
  const written = below.kind === 'rdd_shuffle' ? below.written : undefined;
  const keysOf = (rows: number, entryBytes: number): number => {
    const fewest = written ? rows / written.tasks : 1;
    const isAlone = lineage.collectionCount === 1 && !stage.combinesOutput;
    const likely = isAlone || !written ? rows : geometricMean(fewest, rows);
    const counted = cachedRows && cachedRows <= rows ? cachedRows : collections.heldBytes / entryBytes || rows;
    return Math.max(1, Math.round(clamp(counted, fewest, cachedRows ? rows : likely)));
  };
  const entryBytesOf = (rows: Pick<Flow, 'objectBytes' | 'rowBytes'>): number =>
    written?.flow?.operators.at(-1)?.reduce_by_key?.heap_per_row ?? collections.objectBytesOf(rows);
  const shuffledKeys = written && keysOf(written.rows, entryBytesOf(written));
  const input = walk.build(below, { groups: shuffledKeys });
  const entryBytes = entryBytesOf(input);
  const groups = shuffledKeys ?? keysOf(input.rows, entryBytes);
  const fields: OperatorFields<'reduce_by_key'> = { groups };
  collections.add({ fields, entries: groups, entryBytes, counter: 'rowsRead' });
  const rows = Math.min(input.rows, groups);
  return append(input, { reduce_by_key: fields }, { rows, objectBytes: undefined });
}

function buildGroup(walk: Walk, { rdd, inputs: below }: NodeOf<'rdd_group'>, { cachedRows }: OutputHints): Flow {
  const { collections } = walk;
  const inputs = below.map((input) => walk.build(input, {}));
  const rows = sum(inputs.map((input) => input.rows));
  const join = rdd.call === 'join' || undefined;
  const groups = !join && cachedRows && cachedRows < rows ? Math.round(cachedRows) : undefined;
  const fields: OperatorFields<'group_by_key'> = withoutBlanks({ join, groups });
  const entryBytes = sum(inputs.map((input) => input.rows * collections.objectBytesOf(input))) / rows || 1;
  collections.add({ fields, entries: rows, entryBytes, holdsLists: true, counter: 'rowsRead' });
  const flow =
    inputs.length > 1 ? combine(inputs, { group_by_key: fields }) : append(inputs[0], { group_by_key: fields });
  const lists = groups ?? (join ? rows : Math.min(rows, largest(sourcesOf(flow).map(({ keys }) => keys ?? rows))));
  return {
    ...flow,
    rows: lists,
    rowBytes: (flow.rowBytes * rows) / lists || flow.rowBytes,
    objectBytes: undefined,
    isTyped: false,
  };
}

/** Adds the collection in which an RDD's shuffle writer keeps its rows, where it has one. `written` are those rows. */
export function withWriterCollection(
  stage: StageFacts,
  collections: ObjectCollections,
  input: Flow,
  written: Pick<Flow, 'rows' | 'rowBytes'>,
): Flow {
  const { succeeded } = stage.logged;
  if (!stage.combinesOutput) {
    const sorts = (stage.readerPartitions ?? 0) > stage.settings['spark.shuffle.sort.bypassMergeThreshold'];
    if (!sorts || hasTrait(input, 'python')) return input;
    if (serializerOf(stage.settings) === 'java')
      return asEntries(collections, reshape(input, written), 'shuffleWriteRows');
    // Under Kryo the writer sorts bytes in pages, which have their part in the peak too.
    collections.add({ fields: {}, entries: written.rows, entryBytes: written.rowBytes, counter: 'shuffleWriteRows' });
    return input;
  }
  const fields: OperatorFields<'reduce_by_key'> = {
    partial: true,
    rows: Math.round(written.rows),
    row_size: roundRowBytes(written.rowBytes),
  };
  const entryBytes = collections.objectBytesOf(written);
  collections.add({ fields, entries: written.rows, entryBytes, counter: 'shuffleWriteRows' });
  const flow = append(reshape(input, { rows: Math.max(written.rows, input.rows) }), { reduce_by_key: fields });
  if (stage.allTasksFactor !== 1) return flow;
  const mayMultiplyRows =
    stage.rdds.some(({ call }) => call === 'flat_map' || call === 'join') || hasTrait(flow, 'mayHold');
  const raiseInput = (keep: number): void => void flow.operators.splice(-1, 0, { transform: { keep } });
  flow.partial = {
    fields,
    inputRows: flow.rows,
    tasks: succeeded,
    raiseInput: mayMultiplyRows ? raiseInput : undefined,
  };
  return flow;
}
