import { UNSEEN_STATE } from '../../model/unmodelled.js';
import { STATE_ROWS } from '../record/sql-metrics.js';
import { append, combine, type Flow, reshape } from '../stages/flow.js';
import { likelyRows } from '../tree/metrics.js';
import type { TreeNode } from '../tree/nodes.js';
import { listAfter, stepOn } from '../tree/plan-text.js';
import { sameColumns } from '../tree/row-sizes.js';
import { type NodeRules, noFacts, type OutputHints, type Walk } from '../tree/rule.js';
import { buildPassThrough } from './rows.js';

declare module '../tree/nodes.js' {
  interface NodeKinds {
    state: NoFacts;
    state_join: NoFacts;
    state_function: NoFacts;
    state_restore: NoFacts;
  }
}

/** The state's figures come from the progress events. One query of a stream alone does not show them. */
function withState(walk: Walk, node: TreeNode, inputs: Flow[], { rowBytes }: OutputHints): Flow {
  const fields = walk.stage.states.get(node.metricIds[STATE_ROWS]);
  if (!fields) walk.stage.caveats.cannotModel(UNSEEN_STATE);
  const operator = fields ? { state: fields } : { transform: {} };
  const flow = inputs.length > 1 ? combine(inputs, operator) : append(inputs[0], operator);
  // Spark lists the count of these nodes' rows twice and updates one, and a window closes only in some batches.
  return reshape(flow, { rows: likelyRows(walk.stage, node) || undefined, rowBytes });
}

/** The nodes that read and write a stream's state. */
export const STATE_RULES = {
  state: {
    name: /^((SessionWindow)?StateStoreSave|StreamingDeduplicate(WithinWatermark)?|StreamingGlobalLimit)$/,
    inputs: 1,
    parse: ({ detail }) => ({ step: stepOn('state', listAfter(detail.split('state info')[0], '[')) }),
    columns: sameColumns,
    build: (walk, node, hints) => withState(walk, node, [walk.build(node.inputs[0], { rowBytes: hints.rowBytes })], {}),
  },
  state_join: {
    name: /^StreamingSymmetricHashJoin$/,
    inputs: 2,
    parse: ({ detail }) => ({ step: stepOn('join', listAfter(detail, '[')) }),
    build: (walk, node, hints) =>
      withState(
        walk,
        node,
        node.inputs.map((input) => walk.build(input, {})),
        hints,
      ),
  },
  /** A second input is the initial state, which only the first batch reads. */
  state_function: {
    name: /^(FlatMapGroupsWithState|TransformWithState(Exec)?)$/,
    inputs: 'some',
    parse: () => ({ callsFunction: true, step: stepOn('function', []) }),
    build: (walk, node, hints) => withState(walk, node, [walk.build(node.inputs[0], {})], hints),
  },
  /** These hold one key's rows at most. The node that saves the state stands for the copy that they read. */
  state_restore: {
    name: /^((SessionWindow)?StateStoreRestore|MergingSessions|StreamingLocalLimit)$/,
    inputs: 1,
    parse: noFacts,
    columns: sameColumns,
    build: buildPassThrough,
  },
} satisfies NodeRules;
