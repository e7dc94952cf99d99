import { digest } from '../../kernel/draws.js';
import type { SparkPlanNode } from '../record/application.js';
import { QUERY_STAGE } from '../record/plan-names.js';

/** Nodes that Spark adds when it starts a part of a plan, and that do not change what the part computes. */
const ADDED = /^(WholeStageCodegen|InputAdapter|ColumnarToRow|ReusedExchange|AQEShuffleRead|\w+QueryStage)/;

/** What a node does, without the ids that differ between two uses of one table. A scan's line is cut short anywhere. */
function workOf({ name, detail, location, readSchema }: SparkPlanNode): string {
  const text = location ? `${location} ${readSchema} ${/PartitionFilters: \[.{0,60}/.exec(detail)?.[0]}` : detail;
  return `${name} ${text.replace(/#\d+L?|\[(plan_)?id=#?\d+\]|, (true|false)\]/g, '').replace(/\], Pushed.*/, '')}`;
}

/**
 * Adaptive execution finds an exchange that it can reuse only when it comes to start it. So the plan of a query that
 * failed still has copies of one exchange. This gives them all the place of one, and prefers one that was started.
 */
export function withReusedExchanges(plan: SparkPlanNode): SparkPlanNode {
  const keys = new Map<SparkPlanNode, string>();
  const firsts = new Map<string, SparkPlanNode>();
  const started = new Set<SparkPlanNode>();
  const keyOf = (node: SparkPlanNode): string => {
    if (QUERY_STAGE.test(node.name) && node.children.length > 0) started.add(node.children[0]);
    const below = node.children.map(keyOf);
    if (ADDED.test(node.name) && below.length === 1) return below[0];
    const key = digest(`${workOf(node)}(${below.join()})`);
    if (!node.name.endsWith('Exchange')) return key;
    const first = firsts.get(key);
    if (!first || (started.has(node) && !started.has(first))) firsts.set(key, node);
    keys.set(node, key);
    return key;
  };
  keyOf(plan);
  const reused = (node: SparkPlanNode): SparkPlanNode => {
    const { metricIds, children } = (!started.has(node) && firsts.get(keys.get(node) ?? '')) || node;
    return { ...node, metricIds, children: children.map(reused) };
  };
  return reused(plan);
}
