import { OUTPUT_ROWS } from '../record/sql-metrics.js';
import { leastScannedRows } from '../stages/scans.js';
import type { StageFacts } from '../stages/stage-facts.js';
import type { Fragment } from '../tree/fragments.js';
import { listedFilesOf, metricOf } from '../tree/metrics.js';
import type { TreeNode } from '../tree/nodes.js';

import type { Files } from './row-estimate.js';

/** The rows that an application's stages have counted so far. Nodes go by the id of their count, which all copies share. */
export class Counts {
  private readonly counted = new Map<number, { rows: number; tasks: number }>();
  private readonly leastRows = new Map<number, number>();
  /** By the location of a table. */
  private readonly rowsPerByte = new Map<string, number>();
  private readonly files = new Map<string, Files>();

  constructor(readonly driverMetrics: ReadonlyMap<number, number>) {}

  /** Notes the files of each scan that has listed its own. Spark does that before a stage has any task. */
  addFiles(nodes: TreeNode[]): void {
    for (const node of nodes) {
      const files = listedFilesOf(this, node);
      if (files && node.scan?.logged.location) this.files.set(node.scan.logged.location, files);
    }
  }

  add(stage: StageFacts, { nodes }: Fragment): void {
    const scans = nodes.filter(({ inputs }) => inputs.length === 0);
    if (stage.logged.succeeded.length === 0) {
      if (scans.length === 1) this.leastRows.set(scans[0].metricIds[OUTPUT_ROWS], leastScannedRows(stage));
      return;
    }
    for (const node of nodes) {
      const metric = metricOf(stage, node, OUTPUT_ROWS);
      if (!metric) continue;
      const [rows, tasks] = [metric.total, metric.tasks].map((count) => count * stage.allTasksFactor);
      this.counted.set(node.metricIds[OUTPUT_ROWS], { rows, tasks: Math.max(1, Math.min(stage.tasks, tasks)) });
      const [location, files] = [node.scan?.logged.location, listedFilesOf(this, node)];
      // A filter on the files' statistics skips rows, so the scan that has the most is nearest to the table.
      if (location && files && !stage.isDetached)
        this.rowsPerByte.set(location, Math.max(rows / files.bytes, this.rowsPerByte.get(location) ?? 0));
    }
  }

  rowsOf(node: TreeNode): number | undefined {
    return this.counted.get(node.metricIds[OUTPUT_ROWS])?.rows;
  }

  tasksOf(node: TreeNode): number | undefined {
    return this.counted.get(node.metricIds[OUTPUT_ROWS])?.tasks;
  }

  /** What a scan's failed tasks had read when they died. */
  leastRowsOf(scan: TreeNode): number {
    return this.leastRows.get(scan.metricIds[OUTPUT_ROWS]) ?? 0;
  }

  /** The rows of a scan, by another scan of its table. */
  tableRowsOf(scan: TreeNode): number | undefined {
    const [rowsPerByte, files] = [this.rowsPerByte.get(scan.scan?.logged.location ?? ''), this.filesOf(scan)];
    return rowsPerByte && files && Math.round(rowsPerByte * files.bytes);
  }

  filesOf(scan: TreeNode): Files | undefined {
    return listedFilesOf(this, scan) ?? this.files.get(scan.scan?.logged.location ?? '');
  }
}
