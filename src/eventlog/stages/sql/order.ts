import type { SparkPlanNode } from '../../record/application.js';
import type { Flow } from '../flow.js';
import { inputsOf, type OutputHints, type SqlContext, unwrapped } from './context.js';
import { listAfter, sortKey } from './plan-text.js';

/** An input of a node that needs its rows in order, without the Sort that the node's operator stands for too. */
export function orderedInput(
  context: SqlContext,
  child: SparkPlanNode,
  hints: OutputHints,
): { input: Flow; order: { key: 'long' | 'other' } | { sorted: true } } {
  const below = unwrapped(child);
  const [unsorted] = below.name === 'Sort' ? inputsOf(below) : [];
  return {
    input: context.build(unsorted ?? below, hints),
    order: unsorted ? { key: sortKey(listAfter(below.detail, '['), context.types) } : { sorted: true },
  };
}
