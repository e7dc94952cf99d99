import { withoutBlanks } from '../../kernel/objects.js';
import type { SparkPlanNode } from '../record/application.js';
import { roundRowBytes } from '../rounding.js';
import { append, type Flow, reshape } from './flow.js';
import { exchangeId } from './fragments.js';
import { exactRowBytes, fixedRowBytes, keyRowBytes, listAfter } from './plan-text.js';
import { inputsOf, type OutputHints, outputRows, type SqlContext, shuffleUnder, unwrapped } from './sql-context.js';

/** A shuffled list is a binary field that holds a row that holds an array: three headers and two offsets. */
const LIST_OVERHEAD_BYTES = 32;

interface Aggregate {
  keys: string[];
  functions: string[];
  isPartial: boolean;
  /** Output rows, where measured. */
  rows?: number;
}

function aggregateOf(context: SqlContext, node: SparkPlanNode): Aggregate {
  const keys = listAfter(node.detail, node.detail.includes('keys=[') ? 'keys=[' : 'key=[');
  const functions = listAfter(node.detail, 'functions=[');
  const [child] = inputsOf(node);
  // A `distinct` has no function to mark it as partial, but the final one reads the shuffle.
  const isFinal =
    functions.length === 0
      ? shuffleUnder(child) !== undefined || unwrapped(child).name === node.name
      : !/^partial_/.test(functions.at(-1) ?? '');
  return { keys, functions, isPartial: !isFinal, rows: outputRows(context, node) };
}

function groupingOf(
  { keys, isPartial, rows }: Aggregate,
  input: Flow,
): { groups?: number; partial?: true; rows?: number } {
  const partial = isPartial || undefined;
  if (keys.length === 0) return { groups: 1, partial };
  const measured = rows === undefined ? undefined : Math.round(Math.min(rows, input.rows));
  // One group would mean that there is no key, and so no map.
  return isPartial || measured === 1 ? { partial, rows: measured } : { groups: measured };
}

/** The final aggregate's output counts the keys of the shuffle that it reads. */
function inputOf(
  context: SqlContext,
  node: SparkPlanNode,
  aggregate: Aggregate,
  likelyRowBytes: number | undefined,
): Flow {
  const keys = aggregate.isPartial || aggregate.keys.length === 0 ? undefined : aggregate.rows;
  return context.build(inputsOf(node)[0], { keys, likelyRowBytes });
}

export function hashAggregateFlow(context: SqlContext, node: SparkPlanNode, hints: OutputHints): Flow {
  const aggregate = aggregateOf(context, node);
  const { keys, functions, isPartial } = aggregate;
  const input = inputOf(context, node, aggregate, keys.length > 0 ? hints.rowBytes : undefined);
  const bufferBytes = fixedRowBytes(functions.length + functions.filter((call) => /^\w*avg\(/.test(call)).length) - 8;
  const keyBytes = exactRowBytes(keys, context.types);
  const partialBytes =
    hints.rowBytes ?? (keyBytes === undefined ? input.rowBytes : keyBytes + Math.max(0, bufferBytes));
  const rowBytes = isPartial ? partialBytes : input.rowBytes;
  const rows = Math.min(input.rows, aggregate.rows ?? (keys.length === 0 ? input.tasks : input.rows));
  const fields = withoutBlanks({ ...groupingOf(aggregate, input), row_size: roundRowBytes(rowBytes) });
  return reshape(append(input, { hash_aggregate: fields }, { rows, rowBytes }), { rowBytes: hints.rowBytes });
}

export function objectAggregateFlow(context: SqlContext, node: SparkPlanNode, hints: OutputHints): Flow {
  const aggregate = aggregateOf(context, node);
  const { keys, functions, isPartial } = aggregate;
  const lists = functions.filter((call) =>
    /^(partial_|merge_)?(collect_list|collect_set|array_agg|percentile|listagg)\(/.test(call),
  );
  if (lists.length === 0) {
    context.assume('An object aggregate keeps buffers of a fixed size, as a hash aggregate does.');
    return hashAggregateFlow(context, node, hints);
  }
  const keyBytes = keyRowBytes(keys, context.types);
  const keyDataBytes = keyBytes - fixedRowBytes(keys.length);
  // The shuffled bytes, less each list's overhead, are the values.
  const overheadBytes =
    fixedRowBytes(keys.length + functions.length) + keyDataBytes + LIST_OVERHEAD_BYTES * lists.length;
  const valueBytes = (listRows: number, listBytes: number, values: number): number =>
    Math.max(8, (listRows * (listBytes - overheadBytes)) / Math.max(1, values));
  const child = inputsOf(node)[0];
  const values = isPartial ? rowsInto(context, child) : undefined;
  const isMeasured = values && aggregate.rows && hints.rowBytes;
  const inputBytes = isMeasured ? keyBytes + valueBytes(aggregate.rows ?? 0, hints.rowBytes ?? 0, values) : undefined;
  const input = isPartial
    ? reshape(context.build(child, { likelyRowBytes: inputBytes }), { rowBytes: inputBytes })
    : inputOf(context, node, aggregate, undefined);
  const exchange = shuffleUnder(child)?.exchange;
  const valueSize = isPartial
    ? undefined
    : exchange && context.shuffles.byExchange.get(exchangeId(exchange))?.flow?.lists?.valueBytes;
  const rows = Math.min(input.rows, aggregate.rows ?? input.rows);
  const rowBytes = hints.rowBytes ?? (input.rows * input.rowBytes) / Math.max(1, rows);
  const fields = withoutBlanks({
    ...groupingOf(aggregate, input),
    key_size: keyBytes || undefined,
    value_size: valueSize && roundRowBytes(valueSize),
  });
  const valueShare = Math.min(1, (input.rows * (input.rowBytes - keyBytes)) / (rows * (rowBytes - keyBytes)));
  const collected =
    isPartial && isMeasured && valueShare > 0 ? { valueBytes: input.rowBytes - keyBytes, valueShare } : undefined;
  return append(input, { collect_list: fields }, { rows, rowBytes, lists: collected });
}

/** The output of the nearest node below that counts its rows. */
function rowsInto(context: SqlContext, node: SparkPlanNode): number | undefined {
  const inputs = inputsOf(node);
  return (
    outputRows(context, node) ?? (inputs.length === 1 && !shuffleUnder(node) ? rowsInto(context, inputs[0]) : undefined)
  );
}
