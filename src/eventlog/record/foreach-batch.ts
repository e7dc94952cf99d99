import { picked } from '../../kernel/objects.js';
import type { LoggedBatch, Query, SparkPlanNode } from './application.js';
import { planNodes } from './sql-events.js';

const isRddScan = ({ name }: SparkPlanNode): boolean => name.startsWith('Scan ExistingRDD');

function withScansOf(plan: SparkPlanNode, batch: SparkPlanNode): SparkPlanNode {
  return isRddScan(plan) ? batch : { ...plan, children: plan.children.map((child) => withScansOf(child, batch)) };
}

/**
 * foreachBatch hands its function the batch as an RDD, so the queries that run the stream's operators do not show them.
 * This puts the batch's own plan in the place of that RDD, where a query scans no other.
 */
export function joinPlansOf({ queryIds }: LoggedBatch, queries: Map<number, Query>): void {
  const [outer, ...inner] = picked([...new Set(queryIds)], (id) => queries.get(id));
  if (!outer || planNodes(outer.plan).some(isRddScan)) return;
  for (const query of inner) {
    const scans = planNodes(query.plan).filter(isRddScan);
    if (new Set(scans.map(({ detail }) => detail)).size === 1) query.plan = withScansOf(query.plan, outer.plan);
  }
}
