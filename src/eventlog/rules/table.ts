import type { NodeKind, NodeOf } from '../tree/nodes.js';
import type { NodeRule } from '../tree/rule.js';
import { AGGREGATE_RULES } from './aggregates.js';
import { CARTESIAN_RULES } from './cartesian.js';
import { EXCHANGE_RULES } from './exchanges.js';
import { JOIN_RULES } from './joins.js';
import { OBJECT_RULES } from './objects.js';
import { PYTHON_RULES } from './python.js';
import { RDD_COLLECTION_RULES } from './rdd-collections.js';
import { RDD_SOURCE_RULES } from './rdd-sources.js';
import { RDD_RULES } from './rdds.js';
import { ROW_RULES } from './rows.js';
import { SORT_RULES } from './sorts.js';
import { SOURCE_RULES } from './sources.js';
import { STATE_RULES } from './state.js';
import { TABLE_WRITE_RULES } from './table-writes.js';
import { UNMODELLED_RULES } from './unmodelled.js';

/** The rule for each kind of node. A new one goes into the file of its family, and needs no line here. */
export const NODE_RULES: { [Kind in NodeKind]: NodeRule<Kind> } = {
  ...SOURCE_RULES,
  ...EXCHANGE_RULES,
  ...ROW_RULES,
  ...SORT_RULES,
  ...AGGREGATE_RULES,
  ...JOIN_RULES,
  ...CARTESIAN_RULES,
  ...TABLE_WRITE_RULES,
  ...PYTHON_RULES,
  ...OBJECT_RULES,
  ...STATE_RULES,
  ...RDD_SOURCE_RULES,
  ...RDD_RULES,
  ...RDD_COLLECTION_RULES,
  ...UNMODELLED_RULES,
};

export function ruleOf<Kind extends NodeKind>(node: NodeOf<Kind>): NodeRule<Kind> {
  return NODE_RULES[node.kind];
}

export function takesInputs({ inputs }: Pick<NodeRule<NodeKind>, 'inputs'>, count: number): boolean {
  return inputs === count || inputs === 'any' || (inputs === 'some' && count > 0);
}
