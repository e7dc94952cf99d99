import { OBJECTS } from '../../../calibration/memory.js';
import { withoutBlanks } from '../../../kernel/objects.js';
import type { SparkPlanNode } from '../../record/application.js';
import { roundRowBytes } from '../../rounding.js';
import { append, type Flow, reshape } from '../flow.js';
import { type Aggregate, aggregateOf, groupingOf, inputHints } from './aggregates.js';
import { functionName } from './columns.js';
import { inputsOf, type OutputHints, outputRows, type SqlContext, shuffleUnder, unwrapped } from './context.js';
import { exchangeId } from './fragments.js';
import { fixedRowBytes, keyRowBytes, sortKey } from './plan-text.js';

/** A shuffled list is a binary field that holds a row that holds an array: three headers and two offsets. */
const LIST_OVERHEAD_BYTES = 32;
/** A struct in a list has an offset and a null word, which its fields did not have in the row. */
const STRUCT_OVERHEAD_BYTES = 16;
const KEEPS_ALL = /^(collect_list|collect_set|array_agg|percentile(_cont|_disc)?|median|mode|listagg)$/;
/** An approximate percentile compresses its values at every 50,000th, so it has this many on average. */
const SKETCH_VALUES = 25_000;
const MIN_VALUE_BYTES = 8;

const countOf = ({ functions }: Aggregate, pattern: RegExp): number =>
  functions.filter((call) => pattern.test(functionName(call))).length;

/** Whether any of its buffers grows with a key's rows. */
export function keepsLists(context: SqlContext, node: SparkPlanNode): boolean {
  return countOf(aggregateOf(context, node), KEEPS_ALL) > 0;
}

/** An aggregate whose buffers are objects on the heap. Its operator stands for a Sort in front of it too. */
export function objectAggregateFlow(context: SqlContext, node: SparkPlanNode, hints: OutputHints): Flow {
  const aggregate = aggregateOf(context, node);
  const { keys, isPartial } = aggregate;
  const [lists, sketches] = [
    countOf(aggregate, KEEPS_ALL),
    countOf(aggregate, /^(percentile_approx|approx_percentile)$/),
  ];
  if (lists + sketches === 0)
    context.assume("An ObjectHashAggregate's buffer for a key is taken to be as large as one row.");
  const [below] = inputsOf(node);
  const [child = below] = unwrapped(below).name === 'Sort' ? inputsOf(unwrapped(below)) : [];
  const keyBytes = context.rowSizes.keyBytes(keys, child) ?? keyRowBytes(keys, context.types);
  const collectedBytes =
    isPartial && lists > 0 ? collectedPerRow(context, child, aggregate, hints.rowBytes) : undefined;
  const isSketching = isPartial && sketches > 0;
  const sets = countOf(aggregate, /^collect_set$/);
  const structs = aggregate.functions.filter((call) => /^\w+\((named_)?struct\(/.test(call)).length;
  const likelyRowBytes = collectedBytes && keyBytes + collectedBytes - structs * STRUCT_OVERHEAD_BYTES;
  const built = context.build(child, { ...inputHints(context, node, aggregate), likelyRowBytes });
  // A list holds its values much as a row does, so it shows their size where no exchange does.
  const isPlainList = countOf(aggregate, /^(collect_list|array_agg)$/) === lists + sketches;
  const input = isPlainList && !context.rowSizes.measured(child) ? reshape(built, { rowBytes: likelyRowBytes }) : built;
  const exchange = isPartial ? undefined : shuffleUnder(child)?.exchange;
  const valueBytes = exchange && context.shuffles.byExchange.get(exchangeId(exchange))?.flow?.lists?.valueBytes;
  const rows = Math.min(input.rows, aggregate.rows ?? input.rows);
  const rowBytes = hints.rowBytes ?? (lists > 0 ? (input.rows * input.rowBytes) / Math.max(1, rows) : input.rowBytes);
  const fields = withoutBlanks({
    ...groupingOf(aggregate, input),
    row_size: lists > 0 ? undefined : roundRowBytes(rowBytes),
    key: sortKey(keys, context.types) === 'long' ? ('long' as const) : undefined,
    key_size: keyBytes || undefined,
    value_size: valueBytes && roundRowBytes(valueBytes),
    collected_size: collectedBytes
      ? roundRowBytes(collectedBytes)
      : isSketching
        ? sketches * MIN_VALUE_BYTES
        : undefined,
    heap_per_value:
      lists + sets > 1 ? lists * OBJECTS.listValueOverheadBytes + sets * OBJECTS.setEntryBytes : undefined,
    max_values: lists > 0 ? undefined : isSketching ? SKETCH_VALUES : 1,
  });
  const valueShare = Math.min(1, (input.rows * (collectedBytes ?? 0)) / (rows * (rowBytes - keyBytes)));
  const collected = collectedBytes && valueShare > 0 ? { valueBytes: collectedBytes, valueShare } : undefined;
  return append(input, { collect_list: fields }, { rows, rowBytes, lists: collected, partial: undefined });
}

/** The shuffled bytes, less each list's overhead, are the values. */
function collectedPerRow(
  context: SqlContext,
  child: SparkPlanNode,
  aggregate: Aggregate,
  shuffledRowBytes: number | undefined,
): number | undefined {
  const { keys, functions, rows } = aggregate;
  const inputRows = rowsInto(context, child);
  if (!inputRows || !rows || !shuffledRowBytes) return undefined;
  const keyDataBytes = keyRowBytes(keys, context.types) - fixedRowBytes(keys.length);
  const overheadBytes =
    fixedRowBytes(keys.length + functions.length) + keyDataBytes + LIST_OVERHEAD_BYTES * countOf(aggregate, KEEPS_ALL);
  return Math.max(MIN_VALUE_BYTES, (rows * (shuffledRowBytes - overheadBytes)) / inputRows);
}

/** The output of the nearest node below that counts its rows. */
function rowsInto(context: SqlContext, node: SparkPlanNode): number | undefined {
  const inputs = inputsOf(node);
  return (
    outputRows(context, node) ?? (inputs.length === 1 && !shuffleUnder(node) ? rowsInto(context, inputs[0]) : undefined)
  );
}
