import { BUILT_TABLE } from '../../calibration/import-plans.js';
import { sum } from '../../kernel/statistics.js';
import type { StageFacts } from '../stages/stage-facts.js';
import type { Fragment } from './fragments.js';
import { driverMetricOf, metricOf } from './metrics.js';
import { isKind, type TreeNode } from './nodes.js';

/** Facts about a stage's whole part of a plan. They are worked out once, and not for each branch of a union. */
export interface StageShape {
  /** The shuffles that it reads. */
  shuffles: TreeNode[];
  /** Whether each task reads the same partition of every input. */
  isAligned: boolean;
  /** Whether it reads one scan and no shuffle. */
  hasOneScan: boolean;
  /** Whether any node's memory follows the size of its rows. */
  holdsRows: boolean;
  /** The partition counts of the RDDs that have no parent, from the least, each once. */
  leafPartitionCounts: number[];
  /** Those of each scan, where all such RDDs are scans of files. Spark makes them from left to right. */
  scanPartitions: Map<TreeNode, number>;
  /** The share of its broadcast tables' capacity that they really take. */
  builtShare: number;
}

export function stageShapeOf(stage: StageFacts, fragment: Fragment | undefined): StageShape {
  const { nodes = [], inputs = [] } = fragment ?? {};
  const shuffles = inputs.filter(isKind('shuffle'));
  const leaves = stage.rdds.filter((rdd) => rdd.parentIds.length === 0);
  const scans = nodes.filter(isKind('scan'));
  const areScans = scans.length === leaves.length && leaves.every(({ type }) => type === 'file_scan');
  const inOrder = areScans ? leaves.toSorted((a, b) => a.id - b.id) : [];
  return {
    scanPartitions: new Map(inOrder.map(({ partitions }, index) => [scans[index], partitions])),
    shuffles,
    isAligned: !nodes.some((node) => node.regroupsPartitions),
    hasOneScan: shuffles.length === 0 && nodes.every((node) => node.inputs.length <= 1 || node.broadcastsInput),
    holdsRows: nodes.some((node) => node.holdsRows),
    leafPartitionCounts: [...new Set(leaves.map((leaf) => leaf.partitions))].sort((a, b) => a - b),
    builtShare: builtShareOf(stage, nodes, inputs.filter(isKind('broadcast'))),
  };
}

/** The driver reports a table's capacity, while each task adds its real size to Peak Execution Memory. */
function builtShareOf(stage: StageFacts, nodes: TreeNode[], broadcasts: TreeNode[]): number {
  const { succeeded } = stage.logged;
  const operatorBytes = sum(nodes.map((node) => metricOf(stage, node, 'peak memory')?.total ?? 0));
  const capacity = sum(broadcasts.map((exchange) => driverMetricOf(stage, exchange, 'data size') ?? 0));
  const share = (succeeded.sum('peakExecutionBytes') - operatorBytes) / succeeded.length / capacity;
  return share > BUILT_TABLE.minShareOfCapacity && share < 1 ? share : 1;
}
