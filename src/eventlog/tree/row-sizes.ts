import { COLUMN_GUESS, COLUMN_SOLVER } from '../../calibration/import-plans.js';
import { picked } from '../../kernel/objects.js';
import { sum } from '../../kernel/statistics.js';
import { fixedRowBytes } from '../../operators/parts/binary-row.js';
import { type Column, ColumnScope, rowBytesOf, variableBytesOf, variablePartsOf } from './columns.js';
import { isKind, type TreeNode } from './nodes.js';
import type { ShortenedList } from './plan-text.js';

/** A variable part never shrinks to nothing, from where no factor could bring it back. */
const MIN_VARIABLE_BYTES = 1e-3;

/**
 * The columns and the size of rows at each node of a query. Only an exchange measures its rows, but they consist of the
 * same columns as the rows before and after it. So each variable column gets the size with which all exchanges add up.
 */
export class RowSizes {
  /** By the location of their files. */
  private readonly widestScans: Map<string, TreeNode>;
  private readonly columns = new Map<TreeNode, Column[] | undefined>();

  /** `totals` are the SQL metrics by accumulator id. */
  constructor(
    nodes: TreeNode[],
    private readonly totals: ReadonlyMap<number, number>,
    private readonly deriveColumns: (node: TreeNode, rowSizes: RowSizes) => Column[] | undefined,
  ) {
    const scans = picked(nodes, (node) => (node.scan?.logged.location ? { node, ...node.scan.logged } : undefined));
    scans.sort((a, b) => a.readSchema.length - b.readSchema.length);
    this.widestScans = new Map(scans.map(({ location, node }) => [location, node]));
    this.solve(nodes.filter(isKind('shuffle')));
  }

  /** As far as the plan's text shows them. */
  columnsOf(node: TreeNode): Column[] | undefined {
    if (!this.columns.has(node)) {
      // All that lies under an exchange gets its first guess before any size is solved for.
      for (const input of node.inputs) this.columnsOf(input);
      this.columns.set(node, this.deriveColumns(node, this));
    }
    return this.columns.get(node);
  }

  /** The columns of a node's first input. */
  inputOf(node: TreeNode): Column[] | undefined {
    return node.inputs.length > 0 ? this.columnsOf(node.inputs[0]) : undefined;
  }

  /** Those that a list of expressions makes of the node's columns. */
  select(list: ShortenedList, node: TreeNode): Column[] | undefined {
    const columns = this.columnsOf(node);
    return columns && new ColumnScope(columns).select(list);
  }

  /** Where all the node's columns are of fixed width or were measured. */
  measured(node: TreeNode): number | undefined {
    const isMeasured = this.columnsOf(node)?.every(({ variable }) => variable?.isMeasured ?? true);
    return isMeasured ? this.estimated(node) : undefined;
  }

  estimated(node: TreeNode): number | undefined {
    const columns = this.columnsOf(node);
    return (columns && rowBytesOf(columns)) || undefined;
  }

  /** A key as a row of its own. A string that was not measured is taken to be short. */
  keyBytes(keys: string[], input: TreeNode): number | undefined {
    const columns = this.select({ shown: keys, more: 0 }, input);
    if (!columns) return undefined;
    const parts = variablePartsOf(columns).map((part) => (part.isMeasured ? part.bytes : COLUMN_GUESS.shortTextBytes));
    return Math.round(fixedRowBytes(columns.length) + sum(parts));
  }

  /** NaN where the log does not have it. */
  totalOf(node: TreeNode, metric: string): number {
    return this.totals.get(node.metricIds[metric]) ?? Number.NaN;
  }

  /** The query's scan that reads most columns of the files there. */
  widestScanAt(location: string): TreeNode | undefined {
    return this.widestScans.get(location);
  }

  /** Scales the variable parts of each exchange to its measured size, in turn, until they settle. */
  private solve(exchanges: TreeNode[]): void {
    const equations = exchanges.flatMap((exchange) => {
      const columns = this.columnsOf(exchange);
      const rowBytes = this.totalOf(exchange, 'data size') / this.totalOf(exchange, 'shuffle records written');
      if (!columns || !Number.isFinite(rowBytes)) return [];
      const parts = new Set(variablePartsOf(columns));
      return { columns, parts, rowBytes, variableBytes: rowBytes - fixedRowBytes(columns.length) };
    });
    for (let round = 0; round < COLUMN_SOLVER.rounds; round++) {
      for (const { columns, parts, variableBytes } of equations) {
        const factor = Math.max(MIN_VARIABLE_BYTES, variableBytes) / variableBytesOf(columns);
        for (const part of parts) part.bytes *= factor;
      }
    }
    for (const { columns, parts, rowBytes, variableBytes } of equations) {
      if (Math.abs(variableBytesOf(columns) - variableBytes) > COLUMN_SOLVER.maxErrorShare * rowBytes) continue;
      for (const part of parts) part.isMeasured = true;
    }
  }
}

/** The `columns` of a rule whose node keeps those of its input. */
export function sameColumns(node: TreeNode, rowSizes: RowSizes): Column[] | undefined {
  return rowSizes.inputOf(node);
}

/** The `columns` of a rule whose node computes them from those of its input. */
export function derivedColumns<Node extends TreeNode>(
  derive: (node: Node, input: ColumnScope) => Column[] | undefined,
): (node: Node, rowSizes: RowSizes) => Column[] | undefined {
  return (node, rowSizes) => {
    const columns = rowSizes.inputOf(node);
    return columns && derive(node, new ColumnScope(columns));
  };
}
