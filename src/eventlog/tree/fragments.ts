import { grouped } from '../../kernel/objects.js';
import type { LoggedStage, Rdd } from '../record/application.js';
import { READ_METRICS } from '../record/sql-metrics.js';
import { exchangeId, isKind, type NodeOf, type TreeNode } from './nodes.js';

/** The part of a query's plan that one stage runs. */
export interface Fragment {
  /** What takes the stage's output: an exchange or a subquery. The top of the plan has none. */
  sink?: TreeNode;
  root: TreeNode;
  /** Without the exchanges that it reads. */
  nodes: TreeNode[];
  inputs: TreeNode[];
}

/** The shuffles that it reads or writes. */
export function shufflesOf({ inputs, sink }: Fragment): NodeOf<'shuffle'>[] {
  return [...inputs, ...(sink ? [sink] : [])].filter(isKind('shuffle'));
}

/** A query's plans, cut where stages end. */
export class Fragments {
  /** Those that others read come first. */
  readonly all: Fragment[] = [];
  private readonly byMetric: Map<number, { fragment: Fragment }[]>;
  private readonly seenExchanges = new Set<number>();

  constructor(plans: TreeNode[]) {
    for (const plan of plans) this.cut(plan, undefined);
    const uses = this.all.flatMap((fragment) => metricIdsOf(fragment).map((id) => ({ id, fragment })));
    this.byMetric = grouped(uses, ({ id }) => id);
  }

  /** The one whose metrics the stage's tasks updated. With no finished task, the scopes of its RDDs have to tell. */
  ofStage(stage: LoggedStage, rdds: Rdd[], taken: ReadonlySet<Fragment>): Fragment | undefined {
    const votes = new Map<Fragment, number>();
    for (const id of stage.metrics.keys()) {
      for (const { fragment } of this.byMetric.get(id) ?? []) votes.set(fragment, (votes.get(fragment) ?? 0) + 1);
    }
    // Tasks that had no rows update no metric.
    if (stage.succeeded.length === 0 || (stage.isCutShort && votes.size === 0)) {
      const scopes = new Set(rdds.map(({ scope }) => scope.trim()));
      const readsShuffle = rdds.some(({ type }) => type === 'shuffled_rows');
      for (const fragment of this.all.filter((candidate) => !taken.has(candidate))) {
        const shared = [...fragment.nodes, ...fragment.inputs].filter(({ name }) => scopes.has(name)).length;
        if (shared > 0 && (readsShuffle || !fragment.inputs.some(isKind('shuffle')))) votes.set(fragment, shared);
      }
    }
    return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0];
  }

  private cut(root: TreeNode, sink: TreeNode | undefined): void {
    const fragment: Fragment = { sink, root, nodes: [], inputs: [] };
    const visit = (node: TreeNode): void => {
      const isExchange = node.kind === 'shuffle' || node.kind === 'broadcast';
      if (!isExchange && node.kind !== 'subquery') {
        fragment.nodes.push(node);
        node.children.forEach(visit);
        return;
      }
      if (isExchange) fragment.inputs.push(node);
      if (node.children.length === 0 || this.seenExchanges.has(exchangeId(node))) return;
      if (exchangeId(node) >= 0) this.seenExchanges.add(exchangeId(node));
      this.cut(node.children[0], node);
    };
    visit(root);
    this.all.push(fragment);
  }
}

/** The metrics that a fragment's tasks update. Of an exchange's, the reading side has some and the writing side the rest. */
function metricIdsOf({ nodes, inputs, sink }: Fragment): number[] {
  const idsOf = (node: TreeNode, isRead: boolean): number[] =>
    Object.entries(node.metricIds).flatMap(([name, id]) => (READ_METRICS.includes(name) === isRead ? id : []));
  const written = [...nodes, ...(sink ? [sink] : [])].flatMap((node) => idsOf(node, false));
  return [...new Set([...written, ...inputs.flatMap((node) => idsOf(node, true))])];
}
