import { picked } from '../../kernel/objects.js';
import { largest } from '../../kernel/statistics.js';
import type { Rdd, SparkPlanNode } from '../record/application.js';
import { RDD_COLLECTION_RULES } from '../rules/rdd-collections.js';
import { NODE_RULES, takesInputs } from '../rules/table.js';
import type { StageOutputs } from '../stages/outputs.js';
import type { StageFacts } from '../stages/stage-facts.js';
import { partitionCallOf } from '../stages/user-code.js';
import type { Lineage } from '../tree/lineage.js';
import type { NodeKind, NodeKinds, RddFacts, TreeNode } from '../tree/nodes.js';
import { parseWrite } from './write.js';

/** A limit on recursion: lineage past this depth is left out, as if it were read from a source. */
const MAX_LINEAGE = 500;

/** How each rule is matched, in the order in which they are tried. */
const MATCHERS = (Object.keys(NODE_RULES) as NodeKind[])
  .map((kind) => {
    const { name, matchesRdd, inputs, isFallback = false } = NODE_RULES[kind];
    return { kind, name, matchesRdd, inputs, isFallback };
  })
  .sort((a, b) => Number(a.isFallback) - Number(b.isFallback));
const PLAN_MATCHERS = MATCHERS.filter(({ name }) => name);
const RDD_MATCHERS = MATCHERS.filter(({ matchesRdd }) => matchesRdd);

/** A plan's node keeps the kind that its name has, however many inputs a vendor or a damaged log gives it. */
export function planNodeKind(name: string, inputCount: number): NodeKind {
  const rule = PLAN_MATCHERS.find((own) => own.name?.test(name) && (!own.isFallback || takesInputs(own, inputCount)));
  return rule?.kind ?? 'other';
}

export function rddNodeKind(facts: RddFacts, inputCount: number): NodeKind {
  return (
    RDD_MATCHERS.find((rule) => rule.matchesRdd?.(facts) && takesInputs(rule, inputCount))?.kind ?? 'rdd_transform'
  );
}

/** A query's plan as typed nodes. */
export function parsePlan(logged: SparkPlanNode): TreeNode {
  const { name, metricIds } = logged;
  const children = logged.children.map(parsePlan);
  const inputs = children.filter((child) => child.kind !== 'subquery');
  const kind = planNodeKind(name, inputs.length);
  const node = { kind, name, metricIds, inputs, children, write: parseWrite(logged) };
  return Object.assign(node, NODE_RULES[kind].parse?.(logged)) as TreeNode;
}

/** A node that is not from a plan, and so has no metrics of its own. */
export function makeNode<Kind extends NodeKind>(kind: Kind, facts: NodeKinds[Kind], inputs: TreeNode[] = []): TreeNode {
  const node = { kind: kind as NodeKind, name: '', metricIds: {}, inputs, children: inputs };
  return Object.assign(node, facts as object) as TreeNode;
}

/** The RDDs that a stage computes, from `top` down, as typed nodes. What they read is noted in `lineage`. */
export function parseRdds(
  top: Rdd,
  stage: StageFacts,
  { caches, shuffles }: StageOutputs,
  lineage: Lineage,
  plan: TreeNode | undefined,
): TreeNode {
  const visited = new Set<Rdd>();
  const parse = (rdd: Rdd, depth: number): TreeNode => {
    const flow = caches.read(stage, rdd);
    if (flow) return makeNode('rdd_cache_read', { flow });
    // RDDs form a graph, and one that two others read is described under the first of them.
    if (visited.has(rdd) || depth > MAX_LINEAGE) return makeNode('rdd_source', { rdd, isLineageCut: true });
    visited.add(rdd);
    const computed = rdd.parentIds.length > 0 ? withParents(rdd, depth) : asSource(rdd);
    return rdd.level ? makeNode('rdd_persist', { rdd }, [computed]) : computed;
  };
  const asSource = (rdd: Rdd): TreeNode => {
    lineage.addSource(rdd);
    return makeNode('rdd_source', { rdd, isLineageCut: false });
  };
  // A parent that is not in the stage lies behind a shuffle.
  const withParents = (rdd: Rdd, depth: number): TreeNode => {
    const parents = picked(rdd.parentIds, (id) => stage.rddById.get(id));
    if (rdd.type === 'sql_execution' && parents.length === 1 && !stage.isSql && !stage.isPython)
      return makeNode('rdd_of_sql', { isPlanned: plan !== undefined }, [plan ?? parse(parents[0], depth + 1)]);
    const writers = rdd.parentIds.filter((id) => !stage.rddById.has(id)).map((id) => shuffles.between(id, rdd.id));
    const mapTasks = largest(writers.map((written) => written?.tasks ?? 0)) || undefined;
    const shuffled = writers.map((written) => {
      lineage.addShuffle(written);
      return makeNode('rdd_shuffle', { rdd, written, hasOnlyShuffles: parents.length === 0, mapTasks });
    });
    const inputs = parents.map((parent) => parse(parent, depth + 1)).concat(shuffled);
    const partitionCall = stage.isPython ? undefined : partitionCallOf(rdd);
    const facts = { rdd, readsShuffle: shuffled.length > 0, partitionCall };
    const kind = rddNodeKind(facts, inputs.length);
    if (kind in RDD_COLLECTION_RULES) lineage.collectionCount++;
    // An RDD that is joined or zipped with something made of it brings no further source, and no further tasks.
    const own = parents.every(({ partitions }) => partitions === rdd.partitions)
      ? inputs.filter((input) => !isCut(input))
      : inputs;
    return makeNode(kind, facts, own.length > 0 ? own : inputs);
  };
  return parse(top, 0);
}

function isCut(node: TreeNode): boolean {
  return node.kind === 'rdd_source' ? node.isLineageCut : node.inputs.length === 1 && isCut(node.inputs[0]);
}
