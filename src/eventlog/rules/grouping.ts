import { COLUMN_GUESS } from '../../calibration/import-plans.js';
import type { GroupingFields } from '../../operators/parts/groups.js';
import { groupRows } from '../estimates/group-rows.js';
import type { Estimator, RowEstimate } from '../estimates/row-estimate.js';
import type { SparkPlanNode } from '../record/application.js';
import { OUTPUT_ROWS } from '../record/sql-metrics.js';
import type { Flow } from '../stages/flow.js';
import type { StageTasks } from '../stages/stage-facts.js';
import { type Column, type ColumnScope, fixedColumn, variableColumn } from '../tree/columns.js';
import { likelyRows } from '../tree/metrics.js';
import { type NodeTraits, shuffleUnder, type TreeNode, unwrapped } from '../tree/nodes.js';
import { columnNamesIn, entriesOf, listAfter, type ShortenedList, shortenedList, stepOn } from '../tree/plan-text.js';
import type { OutputHints, Walk } from '../tree/rule.js';
import { rowsByTask } from './key-counts.js';

// What all kinds of aggregate have in common.

export interface AggregateFacts {
  keys: ShortenedList;
  /** As they are called, such as `partial_sum(price#3)`. */
  functions: string[];
}

export type AggregateNode = TreeNode & AggregateFacts;

/** How a node groups its rows. */
export interface LoggedGrouping {
  hasKeys: boolean;
  /** It runs before the shuffle, and so sees only its own task's rows of a key. */
  isPartial: boolean;
  /** Its output, where that is counted or estimated. */
  rows?: number;
  /** Of a partial one whose output is estimated: the groups over all tasks. */
  groups?: number;
}

/** Their buffer and their result are one of their argument's values. */
const PICKS_VALUE = /^(first|last|min|max|min_by|max_by|any_value)$/;
const HAS_TWO_FIELDS = /^(first|last|min_by|max_by|any_value|avg)$/;
const KEEPS_OBJECTS = /^(collect_\w+|array_agg|percentile\w*|approx_percentile|median|mode|listagg)$/;

export function functionName(call: string): string {
  return /^(?:partial_|merge_|finalmerge_)?(\w*)/.exec(call)?.[1] ?? '';
}

export function parseAggregate({ detail }: SparkPlanNode): AggregateFacts & NodeTraits {
  // A SortAggregate spells it in the singular.
  const keys = shortenedList(detail, detail.includes('keys=[') ? 'keys=[' : 'key=[');
  const functions = listAfter(detail, 'functions=[');
  return { keys, functions, step: stepOn('group', entriesOf(keys)), outputsGroups: true };
}

/** Spark sums short decimals as longs, which it shows by unscaling them. */
function sumsDecimals(call: string, { columns }: ColumnScope): boolean {
  const names = /UnscaledValue|as double/.test(call) ? [] : columnNamesIn(call);
  return columns.some(({ name, type }) => type.startsWith('decimal') && names.includes(name));
}

/** Undefined where a buffer is an object, whose size says nothing of the columns that went into it. */
export function aggregateColumns({ keys, functions }: AggregateNode, input: ColumnScope): Column[] | undefined {
  if (functions.some((call) => KEEPS_OBJECTS.test(functionName(call)))) return undefined;
  const results = functions.flatMap((call) => {
    const name = functionName(call);
    const isBuffer = /^(partial|merge)_/.test(call);
    const [variable] = PICKS_VALUE.test(name) ? input.variablesIn(listAfter(call, '(')[0] ?? '') : [];
    const value =
      isBuffer && name === 'sum'
        ? variableColumn('', COLUMN_GUESS[sumsDecimals(call, input) ? 'decimalSumBytes' : 'sumBufferBytes'])
        : { ...fixedColumn(''), variable };
    return isBuffer && HAS_TWO_FIELDS.test(name) ? [value, fixedColumn('')] : [value];
  });
  return [...input.select(keys), ...results];
}

function isPartialAggregate(node: AggregateNode): boolean {
  const [input] = node.inputs;
  const lastCall = node.functions.at(-1);
  // A `distinct` has no function to mark it as partial, but the final one reads the shuffle.
  return lastCall
    ? lastCall.startsWith('partial_')
    : shuffleUnder(input) === undefined && unwrapped(input).kind !== node.kind;
}

export function aggregateRows(node: AggregateNode, estimator: Estimator, counted: number | undefined): RowEstimate {
  return groupRows(node, isPartialAggregate(node), estimator, counted);
}

export function groupingOf(stage: StageTasks, node: AggregateNode): LoggedGrouping {
  return {
    hasKeys: node.keys.shown.length > 0,
    isPartial: isPartialAggregate(node),
    rows: likelyRows(stage, node),
    groups: stage.estimates?.of(node).groups,
  };
}

export function groupFields({ hasKeys, isPartial, rows, groups }: LoggedGrouping, input: Flow): GroupingFields {
  const partial = isPartial || undefined;
  if (!hasKeys) return { groups: 1, partial };
  if (groups !== undefined) return { partial, groups: Math.max(2, Math.round(groups)), group_exponent: 0 };
  const measured = rows === undefined ? undefined : Math.round(Math.min(rows, input.rows));
  // One group would mean that there is no key, and so no map.
  return isPartial || measured === 1 ? { partial, rows: measured } : { groups: measured };
}

/** The final aggregate's output counts the keys of the shuffle that it reads. */
export function inputHints(walk: Walk, node: TreeNode, { hasKeys, isPartial, rows }: LoggedGrouping): OutputHints {
  return isPartial || !hasKeys ? {} : { groups: rows, keyCounts: rowsByTask(walk, node, OUTPUT_ROWS) };
}
