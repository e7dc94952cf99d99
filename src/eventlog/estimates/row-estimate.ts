import type { ColumnSource } from '../tree/columns.js';
import type { TreeNode } from '../tree/nodes.js';

/** The rows that leave a node of a plan: counted where its stage ran, and else worked out from those of its inputs. */
export interface RowEstimate {
  rows: number;
  /** The share that filters and joins have left of the rows that there would be without them. */
  keptShare: number;
  /** For each scan below, how many of its rows can still be among these. */
  scanned: ReadonlyMap<TreeNode, number>;
  /** The columns in which no two rows are alike, where an aggregate has seen to that. */
  uniqueOn?: string[];
  /** The distinct keys over all tasks, where it is an aggregate's output or still has one's rows. */
  groups?: number;
  /** The number is not one that was counted. */
  isGuessed?: boolean;
}

export interface Files {
  count: number;
  bytes: number;
}

/** What a rule can ask while it estimates a node's rows. */
export interface Estimator {
  of(node: TreeNode): RowEstimate;
  /** Where the column that an expression refers to comes from. */
  sourceOf(expression: string, node: TreeNode): ColumnSource | undefined;
  /** The files of a scan that may never have listed them. Another scan of the table then has to stand for it. */
  filesOf(scan: TreeNode): Files | undefined;
  /** The rows of a scan's table. */
  tableRows(scan: TreeNode): number;
  /** Where the query joins a column with another table's: how many values it has, and whose key it is. */
  keysOf(source: ColumnSource): { count: number; owner: ColumnSource } | undefined;
  /** The tasks that run the node and have rows. */
  tasksOf(node: TreeNode): number;
}

/** So many of the input's rows, each of which is still what it was. */
export function thinned(input: RowEstimate, rows: number): RowEstimate {
  const share = input.rows > 0 && rows > 0 ? Math.min(1, rows / input.rows) : 1;
  return { ...input, rows, keptShare: input.keptShare * share };
}
