import { COLLECTED } from '../../calibration/import-plans.js';
import { OBJECTS } from '../../calibration/memory.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { fixedRowBytes } from '../../operators/parts/binary-row.js';
import { roundRowBytes } from '../rounding.js';
import { append, type Flow, reshape } from '../stages/flow.js';
import type { StageTasks } from '../stages/stage-facts.js';
import { outputRows } from '../tree/metrics.js';
import { exchangeId, shuffleUnder, type TreeNode, underSort } from '../tree/nodes.js';
import { entriesOf } from '../tree/plan-text.js';
import type { OutputHints, Walk } from '../tree/rule.js';
import { type AggregateNode, functionName, groupFields, groupingOf, inputHints } from './grouping.js';

const KEEPS_ALL = /^(collect_list|collect_set|array_agg|percentile(_cont|_disc)?|median|mode|listagg)$/;

const countCalls = ({ functions }: AggregateNode, pattern: RegExp): number =>
  functions.filter((call) => pattern.test(functionName(call))).length;

/** Whether any of its buffers grows with a key's rows. */
export function keepsLists(node: AggregateNode): boolean {
  return countCalls(node, KEEPS_ALL) > 0;
}

/** An aggregate whose buffers are objects on the heap. Its operator models a Sort in front of it as well. */
export function buildObjectAggregate(walk: Walk, node: AggregateNode, hints: OutputHints): Flow {
  const { stage } = walk;
  const { rowSizes, types } = walk.query;
  const grouping = groupingOf(stage, node);
  const { isPartial } = grouping;
  const keys = entriesOf(node.keys);
  const lists = countCalls(node, KEEPS_ALL);
  const sets = countCalls(node, /^collect_set$/);
  const sketches = countCalls(node, /^(percentile_approx|approx_percentile)$/);
  if (lists + sketches === 0)
    stage.caveats.assume("An ObjectHashAggregate's buffer for a key is taken to be as large as one row.");
  const { unsorted } = underSort(node.inputs[0]);
  const keyBytes = rowSizes.keyBytes(keys, unsorted) ?? types.keyRowBytes(keys);
  const collectedBytes = isPartial && lists > 0 ? collectedPerRow(walk, node, unsorted, hints.rowBytes) : undefined;
  const isSketching = isPartial && sketches > 0;
  const structs = node.functions.filter((call) => /^\w+\((named_)?struct\(/.test(call)).length;
  const likelyRowBytes = collectedBytes && keyBytes + collectedBytes - structs * COLLECTED.structOverheadBytes;
  const built = walk.build(unsorted, { ...inputHints(walk, node, grouping), likelyRowBytes });
  // A list holds its values much as a row does, so it shows their size where no exchange does.
  const isPlainList = countCalls(node, /^(collect_list|array_agg)$/) === lists + sketches;
  const input = isPlainList && !rowSizes.measured(unsorted) ? reshape(built, { rowBytes: likelyRowBytes }) : built;
  const exchange = isPartial ? undefined : shuffleUnder(unsorted)?.exchange;
  const valueBytes = exchange && walk.earlier.shuffles.byExchange.get(exchangeId(exchange))?.flow?.lists?.valueBytes;
  const rows = Math.min(input.rows, grouping.rows ?? input.rows);
  const rowBytes = hints.rowBytes ?? (lists > 0 ? (input.rows * input.rowBytes) / Math.max(1, rows) : input.rowBytes);
  const sketchedBytes = isSketching ? sketches * COLLECTED.minValueBytes : undefined;
  const fields = withoutBlanks({
    // Its output does not follow its tasks, so an estimate is stated as a count is.
    ...groupFields({ ...grouping, groups: undefined }, input),
    row_size: lists > 0 ? undefined : roundRowBytes(rowBytes),
    key: types.sortKey(keys) === 'long' ? ('long' as const) : undefined,
    key_size: keyBytes || undefined,
    value_size: valueBytes && roundRowBytes(valueBytes),
    collected_size: collectedBytes ? roundRowBytes(collectedBytes) : sketchedBytes,
    heap_per_value:
      lists + sets > 1 ? lists * OBJECTS.listValueOverheadBytes + sets * OBJECTS.setEntryBytes : undefined,
    max_values: lists > 0 ? undefined : isSketching ? COLLECTED.sketchValues : 1,
  });
  const valueShare = Math.min(1, (input.rows * (collectedBytes ?? 0)) / (rows * (rowBytes - keyBytes)));
  const collected = collectedBytes && valueShare > 0 ? { valueBytes: collectedBytes, valueShare } : undefined;
  return append(input, { collect_list: fields }, { rows, rowBytes, lists: collected, partial: undefined });
}

/** The shuffled bytes, less each list's overhead, are the values. */
function collectedPerRow(
  { stage, query }: Walk,
  node: AggregateNode,
  input: TreeNode,
  shuffledRowBytes: number | undefined,
): number | undefined {
  const [rows, inputRows] = [outputRows(stage, node), nearestRowCount(stage, input)];
  if (!inputRows || !rows || !shuffledRowBytes) return undefined;
  const keys = entriesOf(node.keys);
  const keyDataBytes = query.types.keyRowBytes(keys) - fixedRowBytes(keys.length);
  const listBytes = COLLECTED.listOverheadBytes * countCalls(node, KEEPS_ALL);
  const overheadBytes = fixedRowBytes(keys.length + node.functions.length) + keyDataBytes + listBytes;
  return Math.max(COLLECTED.minValueBytes, (rows * (shuffledRowBytes - overheadBytes)) / inputRows);
}

/** The output of the node, or of the nearest one below that counts its rows. */
function nearestRowCount(stage: StageTasks, node: TreeNode): number | undefined {
  const rows = outputRows(stage, node);
  return rows ?? (node.inputs.length === 1 && !shuffleUnder(node) ? nearestRowCount(stage, node.inputs[0]) : undefined);
}
