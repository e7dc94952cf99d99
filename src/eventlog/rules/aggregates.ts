import { NO_FAST_MAP } from '../../calibration/import-plans.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { FAST_MAP_KEYS } from '../../operators/hash-aggregate.js';
import { fixedRowBytes, WORD_BYTES } from '../../operators/parts/binary-row.js';
import type { OperatorFields } from '../../operators/table.js';
import { groupRows } from '../estimates/group-rows.js';
import { roundRowBytes } from '../rounding.js';
import { append, type Flow, reshape } from '../stages/flow.js';
import type { StageTasks } from '../stages/stage-facts.js';
import { likelyRows, metricOf } from '../tree/metrics.js';
import type { TreeNode } from '../tree/nodes.js';
import { columnNamesIn, entriesOf, type ShortenedList, shortenedList } from '../tree/plan-text.js';
import { derivedColumns, sameColumns } from '../tree/row-sizes.js';
import type { NodeRules, OutputHints, Walk } from '../tree/rule.js';
import {
  type AggregateFacts,
  type AggregateNode,
  aggregateColumns,
  aggregateRows,
  groupFields,
  groupingOf,
  inputHints,
  type LoggedGrouping,
  parseAggregate,
} from './grouping.js';
import { buildObjectAggregate, keepsLists } from './lists.js';
import { orderedInput } from './sorts.js';

declare module '../tree/nodes.js' {
  interface NodeKinds {
    hash_aggregate: AggregateFacts;
    sort_aggregate: AggregateFacts;
    object_aggregate: AggregateFacts;
    window_group_limit: { isPartial: boolean; keys: ShortenedList; limit: number };
  }
}

export const AGGREGATE_RULES = {
  hash_aggregate: {
    name: /^HashAggregate$/,
    inputs: 1,
    parse: parseAggregate,
    columns: derivedColumns(aggregateColumns),
    rows: aggregateRows,
    build: buildHashAggregate,
  },
  sort_aggregate: {
    name: /^SortAggregate$/,
    inputs: 1,
    parse: parseAggregate,
    columns: derivedColumns(aggregateColumns),
    rows: aggregateRows,
    build: (walk, node, hints) =>
      keepsLists(node)
        ? buildObjectAggregate(walk, node, hints)
        : buildSortedGroups(walk, node, groupingOf(walk.stage, node), hints),
  },
  object_aggregate: {
    name: /^ObjectHashAggregate$/,
    inputs: 1,
    parse: (logged) => ({ ...parseAggregate(logged), holdsRows: true }),
    columns: derivedColumns(aggregateColumns),
    rows: aggregateRows,
    build: buildObjectAggregate,
  },
  /** Keeps the first rows of each key, for a filter on a rank. Those level off with more data as groups do. */
  window_group_limit: {
    name: /^WindowGroupLimit$/,
    inputs: 1,
    parse: ({ detail }) => ({
      isPartial: detail.endsWith('Partial'),
      // Without a partition, the only list is that of the order.
      keys: shortenedList(detail.includes('], [') ? detail : '', '['),
      limit: Number(/(\d+), \w+$/.exec(detail)?.[1] ?? 1),
    }),
    columns: sameColumns,
    rows(node, estimator, counted) {
      const { rows, groups } = groupRows(node, node.isPartial, estimator, counted && counted / node.limit);
      const input = estimator.of(node.inputs[0]);
      return { ...input, rows: Math.min(input.rows, rows * node.limit), groups };
    },
    build(walk, node, hints) {
      const grouping = { hasKeys: true, isPartial: node.isPartial, rows: likelyRows(walk.stage, node) };
      return buildSortedGroups(walk, node, grouping, hints, { group_limit: true });
    },
  },
} satisfies NodeRules;

/** The operator's fields and output, where a group's buffer keeps its size. */
function fixedSizeGroups(
  stage: StageTasks,
  grouping: LoggedGrouping,
  input: Flow,
  partialRowBytes: number,
): { fields: OperatorFields<'hash_aggregate'>; output: Pick<Flow, 'rows' | 'rowBytes' | 'partial'> } {
  const rowBytes = grouping.isPartial ? partialRowBytes : input.rowBytes;
  const rows = Math.min(input.rows, grouping.rows ?? (grouping.hasKeys ? input.rows : input.tasks));
  const fields = withoutBlanks({ ...groupFields(grouping, input), row_size: roundRowBytes(rowBytes) });
  const isFullyMeasured = grouping.isPartial && stage.allTasksFactor === 1;
  const partial = isFullyMeasured ? { fields, inputRows: input.rows, tasks: stage.logged.succeeded } : undefined;
  return { fields, output: { rows, rowBytes, partial } };
}

/** A sum of decimals is too wide for the first-level map, unless Spark unscaled it. Few groups that take a page show the same. */
function lacksFastMap({ stage, query }: Walk, node: AggregateNode, rows = Infinity): boolean {
  const sumsDecimals = (call: string): boolean =>
    /^\w*_(sum|avg)\((?!UnscaledValue|cast\(.* as double)/.test(call) &&
    columnNamesIn(call).some((name) => query.types.isDecimal(name));
  if (node.functions.some(sumsDecimals)) return true;
  const peak = metricOf(stage, node, 'peak memory');
  if (!peak) return false;
  const hasFewGroups = rows / peak.tasks < NO_FAST_MAP.maxShareOfKeys * FAST_MAP_KEYS;
  return hasFewGroups && peak.total / peak.tasks > NO_FAST_MAP.minPeakBytes;
}

function buildHashAggregate(walk: Walk, node: AggregateNode, hints: OutputHints): Flow {
  const grouping = groupingOf(walk.stage, node);
  const keys = entriesOf(node.keys);
  const likelyRowBytes = grouping.hasKeys ? hints.rowBytes : undefined;
  const input = walk.build(node.inputs[0], { ...inputHints(walk, node, grouping), likelyRowBytes });
  // An average keeps a sum and a count. The buffer shares its null bits with the key.
  const bufferFields = node.functions.length + node.functions.filter((call) => /^\w*avg\(/.test(call)).length;
  const bufferBytes = Math.max(0, fixedRowBytes(bufferFields) - WORD_BYTES);
  const keyBytes = walk.query.types.exactRowBytes(keys);
  const partialRowBytes = hints.rowBytes ?? (keyBytes === undefined ? input.rowBytes : keyBytes + bufferBytes);
  const { fields, output } = fixedSizeGroups(walk.stage, grouping, input, partialRowBytes);
  // A spill is sorted on a prefix of the first column. A long there is taken for an ID, which leaves few ties.
  if (keys.length > 1 && !/#\d+L$/.test(keys[0])) fields.composite_key = true;
  if (grouping.isPartial && grouping.hasKeys && lacksFastMap(walk, node, grouping.rows)) fields.fast_map = false;
  return reshape(append(input, { hash_aggregate: fields }, output), { rowBytes: hints.rowBytes });
}

/** For a node that sorts its rows by key, and then holds one group at a time. */
function buildSortedGroups(
  walk: Walk,
  node: TreeNode,
  grouping: LoggedGrouping,
  hints: OutputHints,
  variant: Pick<OperatorFields<'sort_aggregate'>, 'group_limit'> = {},
): Flow {
  const below = { ...inputHints(walk, node, grouping), likelyRowBytes: hints.rowBytes };
  const { input, order } = orderedInput(walk, node.inputs[0], below);
  const { fields, output } = fixedSizeGroups(walk.stage, grouping, input, hints.rowBytes ?? input.rowBytes);
  // The fields stay one object, which the stage that reads a partial aggregate amends.
  const flow = append(input, { sort_aggregate: Object.assign(fields, order, variant) }, output);
  return reshape(flow, { rowBytes: hints.rowBytes });
}
