import type { Files } from '../estimates/row-estimate.js';
import type { StageMetric } from '../record/application.js';
import { OUTPUT_ROWS } from '../record/sql-metrics.js';
import type { StageFacts, StageTasks } from '../stages/stage-facts.js';
import type { TreeNode } from './nodes.js';

export function metricOf({ logged }: StageTasks, node: TreeNode, name: string): StageMetric | undefined {
  return logged.metrics.get(node.metricIds[name]);
}

export function driverMetricOf(
  { driverMetrics }: Pick<StageFacts, 'driverMetrics'>,
  node: TreeNode,
  name: string,
): number | undefined {
  return driverMetrics.get(node.metricIds[name]);
}

/** The files that a scan has listed, if it has. */
export function listedFilesOf(stage: Pick<StageFacts, 'driverMetrics'>, scan: TreeNode): Files | undefined {
  const [count, bytes] = ['number of files read', 'size of files read'].map((name) =>
    driverMetricOf(stage, scan, name),
  );
  return count && bytes ? { count, bytes } : undefined;
}

/** Over all tasks, those that never finished included. Spark logs no update for a count that stays at zero. */
export function outputRows(stage: StageTasks, node: TreeNode): number | undefined {
  if (node.metricIds[OUTPUT_ROWS] === undefined || stage.logged.succeeded.length === 0) return undefined;
  return (metricOf(stage, node, OUTPUT_ROWS)?.total ?? 0) * stage.allTasksFactor;
}

/** The same, or an estimate where no task has counted them. */
export function likelyRows(stage: StageTasks, node: TreeNode): number | undefined {
  return stage.estimates ? Math.round(stage.estimates.of(node).rows) : outputRows(stage, node);
}

function hasUpdates({ logged }: StageTasks, node: TreeNode): boolean {
  return Object.values(node.metricIds).some((id) => logged.metrics.has(id));
}

/** Whether the stage's tasks updated any metric of the node or its inputs. */
export function ran(stage: StageTasks, node: TreeNode): boolean {
  if (node.kind === 'broadcast') return false;
  if (node.kind === 'shuffle') return metricOf(stage, node, 'records read') !== undefined;
  return hasUpdates(stage, node) || node.inputs.some((input) => ran(stage, input));
}

/** Leaves out the top of a tree where the stage did not run it, as when it only filled a cache. */
export function topThatRan(stage: StageTasks, root: TreeNode): TreeNode {
  let top = root;
  for (let node = root; node.kind !== 'shuffle' && !hasUpdates(stage, node); ) {
    const [below, ...others] = node.inputs.filter((input) => ran(stage, input));
    if (!below || others.length > 0 || node.kind === 'union') break;
    if (node.kind === 'cache_scan') return node;
    if (node.metricIds['peak memory'] !== undefined || node.metricIds.duration !== undefined) top = below;
    node = below;
  }
  return top;
}
