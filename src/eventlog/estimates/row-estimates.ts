import { KEY_ESTIMATE, STORED_ROW, UNLISTED_TABLE_ROWS } from '../../calibration/row-estimates.js';
import { unreadColumns } from '../rules/estimates.js';
import { ruleOf, takesInputs } from '../rules/table.js';
import { isFixedWidth } from '../tree/column-types.js';
import type { ColumnSource } from '../tree/columns.js';
import type { TreeNode } from '../tree/nodes.js';
import { columnNamesIn } from '../tree/plan-text.js';
import type { RowSizes } from '../tree/row-sizes.js';
import type { Counts } from './counts.js';
import type { Estimator, Files, RowEstimate } from './row-estimate.js';

const DAY_COLUMN = /(^|_)(date|day)(_|$)|[a-z](Date|Day)/;

const columnKey = ({ table, name }: ColumnSource): string => `${table} ${name}`;

/** Estimates the rows at each node of a query that failed, as an optimiser would, from what was counted where it ran. */
export class RowEstimates implements Estimator {
  private readonly estimates = new Map<TreeNode, RowEstimate>();
  private readonly broadcastScans = new Set<TreeNode>();
  private joinedColumns: Map<string, ColumnSource[]> | undefined;

  /** `nodes` are all those of the plan, parents first. `slots` are the tasks that can run at once. */
  constructor(
    private readonly nodes: TreeNode[],
    private readonly rowSizes: RowSizes,
    private readonly counts: Counts,
    private readonly slots: number,
  ) {
    for (const node of nodes) {
      if (node.kind !== 'broadcast' && (node.kind === 'shuffle' || !this.broadcastScans.has(node))) continue;
      for (const input of node.inputs) this.broadcastScans.add(input);
    }
  }

  of(node: TreeNode): RowEstimate {
    const known = this.estimates.get(node) ?? this.estimated(node);
    this.estimates.set(node, known);
    return known;
  }

  private estimated(node: TreeNode): RowEstimate {
    const counted = this.counts.rowsOf(node);
    if (node.inputs.length === 0) {
      const rows = this.tableRows(node);
      return { rows, keptShare: 1, scanned: new Map([[node, rows]]), isGuessed: counted === undefined };
    }
    const rule = ruleOf(node);
    const input = this.of(node.inputs[0]);
    const estimate = (takesInputs(rule, node.inputs.length) && rule.rows?.(node, this, counted)) || input;
    const { scanned, ...rest } = estimate;
    const rows = counted ?? estimate.rows;
    const isNarrowed = rows < input.rows;
    return {
      ...rest,
      rows,
      isGuessed: counted === undefined && (estimate !== input || input.isGuessed),
      scanned: isNarrowed ? new Map([...scanned].map(([scan, kept]) => [scan, Math.min(kept, rows)])) : scanned,
    };
  }

  sourceOf(expression: string, node: TreeNode): ColumnSource | undefined {
    const [name] = columnNamesIn(expression);
    return this.rowSizes.columnsOf(node)?.find((column) => column.name === name)?.source;
  }

  filesOf(scan: TreeNode): Files | undefined {
    return this.counts.filesOf(scan);
  }

  tableRows(node: TreeNode): number {
    const counted = this.counts.rowsOf(node) ?? this.counts.tableRowsOf(node);
    if (counted !== undefined) return counted;
    const files = this.filesOf(node);
    const { scan } = this.rowSizes.widestScanAt(node.scan?.logged.location ?? '') ?? node;
    const least = this.counts.leastRowsOf(node);
    if (!files || !scan) return least || UNLISTED_TABLE_ROWS[this.broadcastScans.has(node) ? 'broadcast' : 'shuffled'];
    const strings = scan.schema.filter(([, type]) => !isFixedWidth(type)).length;
    const columns = Math.max(1, scan.schema.length + unreadColumns(scan));
    const rowBytes = STORED_ROW.bytesPerRootColumn * Math.sqrt(columns) + STORED_ROW.bytesPerString * strings;
    return Math.max(least, Math.round(files.bytes / rowBytes / (scan.isColumnar ? 1 : STORED_ROW.textFactor)));
  }

  /** Columns that are joined share their values. The smallest of their tables has a row for each. */
  keysOf(source: ColumnSource): ReturnType<Estimator['keysOf']> {
    this.joinedColumns ??= this.joined();
    const columns = this.joinedColumns.get(columnKey(source)) ?? [];
    if (columns.every(({ table }) => table === source.table)) return undefined;
    const [owner] = columns.toSorted((a, b) => this.tableRows(a.scan) - this.tableRows(b.scan));
    const most = columns.some(({ name }) => DAY_COLUMN.test(name)) ? KEY_ESTIMATE.days : Infinity;
    return { count: Math.min(this.tableRows(owner.scan), most), owner };
  }

  /** For each column that is a join's key, all those that it is compared with, directly or not. */
  private joined(): Map<string, ColumnSource[]> {
    const classes = new Map<string, ColumnSource[]>();
    for (const node of this.nodes) {
      // One of several keys need not identify a row of either table.
      if (!('leftKeys' in node) || node.inputs.length !== 2 || node.leftKeys.shown.length !== 1) continue;
      const pair = [node.leftKeys, node.rightKeys].flatMap(
        ({ shown: [key = ''] }, side) => this.sourceOf(key, node.inputs[side]) ?? [],
      );
      const all = [...new Set(pair.flatMap((source) => classes.get(columnKey(source)) ?? source))];
      for (const source of all) classes.set(columnKey(source), all);
    }
    return classes;
  }

  tasksOf(node: TreeNode): number {
    return this.counts.tasksOf(node) ?? this.slots;
  }
}
