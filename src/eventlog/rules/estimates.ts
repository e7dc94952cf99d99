import { COLUMN_GUESS, PLANNER_ESTIMATE } from '../../calibration/import-plans.js';
import { FILES } from '../../calibration/memory.js';
import { clamp, largest, sum } from '../../kernel/statistics.js';
import { WORD_BYTES } from '../../operators/parts/binary-row.js';
import { OUTPUT_ROWS } from '../record/sql-metrics.js';
import { type Column, rowBytesOf } from '../tree/columns.js';
import type { NodeOf, ScanFacts, TreeNode } from '../tree/nodes.js';
import { listAfter, structFieldsOf } from '../tree/plan-text.js';
import type { QueryFacts, SizeEstimate } from '../tree/rule.js';

// Spark's planner knows the size of files. It shares that out among their columns by the default size of their types.

/** Spark's `defaultSize` of each type that does not take a word. */
const DEFAULT_SIZES: [RegExp, number][] = [
  [/^(tinyint|boolean)/, 1],
  [/^smallint/, 2],
  [/^(int\b|float|date)/, 4],
  [/^(string|char|varchar)/, 20],
  [/^binary/, 100],
  [/^decimal\((19|[23]\d)/, 16],
];

function defaultSize(type: string): number {
  if (type.startsWith('struct<')) return sum(structFieldsOf(type).map(([, fieldType]) => defaultSize(fieldType)));
  const nested = listAfter(type, '<');
  if (nested.length > 0) return sum(nested.map(defaultSize));
  return DEFAULT_SIZES.find(([pattern]) => pattern.test(type))?.[1] ?? WORD_BYTES;
}

function widthOf(columns: Column[]): number {
  return WORD_BYTES + sum(columns.map(({ type, variable }) => defaultSize(type || (variable ? 'string' : ''))));
}

/** A table's columns are numbered in a row, so gaps between those that a scan reads count others. */
export function unreadColumns({ output }: ScanFacts): number {
  const ids = output.shown.map((entry) => Number(/#(\d+)/.exec(entry)?.[1] ?? 0));
  const gaps = ids.length === 0 ? 0 : Math.max(...ids) - Math.min(...ids) + 1 - ids.length;
  return clamp(gaps, 0, COLUMN_GUESS.maxUnreadColumns);
}

/** The query's widest scan of the table shows most of it. */
export function scanEstimate(node: NodeOf<'scan'>, { rowSizes }: QueryFacts): SizeEstimate | undefined {
  const columns = rowSizes.columnsOf(node);
  const bytes = rowSizes.totalOf(node, 'size of files read');
  if (!columns || Number.isNaN(bytes)) return undefined;
  const widest = rowSizes.widestScanAt(node.scan.logged.location) ?? node;
  const known = rowSizes.columnsOf(widest) ?? columns;
  const storedRowBytes = bytes / rowSizes.totalOf(node, OUTPUT_ROWS);
  const unreadStoredBytes = storedRowBytes - (node.scan.isColumnar ? FILES.storedShare : 1) * rowBytesOf(known);
  const unreadBytes = largest(
    [
      unreadColumns(widest.scan ?? node.scan) * PLANNER_ESTIMATE.unreadColumnBytes,
      PLANNER_ESTIMATE.unreadStoredShare * unreadStoredBytes,
    ].filter(Number.isFinite),
  );
  const shareOf = (tableWidth: number): number => (bytes * widthOf(columns)) / tableWidth;
  return { likelyBytes: shareOf(widthOf(known) + unreadBytes), maxBytes: shareOf(widthOf(known)) };
}

/** The input's estimate, for so many rows of the node's width for each of its own. A filter does not lower it. */
export function scaledEstimate(node: TreeNode, query: QueryFacts, copies = 1): SizeEstimate | undefined {
  const input = node.inputs.length > 0 ? query.estimateOf(node.inputs[0]) : undefined;
  const [columns, inputColumns] = [query.rowSizes.columnsOf(node), query.rowSizes.inputOf(node)];
  const factor = copies * (columns && inputColumns ? widthOf(columns) / widthOf(inputColumns) : 1);
  return input && { likelyBytes: input.likelyBytes * factor, maxBytes: input.maxBytes * factor };
}

/** The sum of the inputs' estimates, if each has one. */
export function summedEstimate({ inputs }: TreeNode, query: QueryFacts): SizeEstimate | undefined {
  const parts = inputs.flatMap((input) => query.estimateOf(input) ?? []);
  if (parts.length === 0 || parts.length < inputs.length) return undefined;
  const total = (bound: keyof SizeEstimate): number => sum(parts.map((part) => part[bound]));
  return { likelyBytes: total('likelyBytes'), maxBytes: total('maxBytes') };
}
