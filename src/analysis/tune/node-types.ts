import type { Runner } from '../../assess/runner.js';
import { InputError } from '../../input/input-error.js';
import { LIMITS, refuseOver } from '../../input/limits.js';
import { nodePriceOf } from '../../model/setup/price.js';
import type { Setup } from '../../model/setup/setup.js';
import { formatShare } from '../../quantities/format.js';
import { type Evaluation, Evaluator } from './evaluator.js';
import { packingSteps } from './packing.js';
import { chargedCost, meetsGoal, Search } from './search.js';
import type { Choice, SearchSpace } from './search-space.js';

/** How the search ended on one type of node. */
export interface NodeTypeResult {
  evaluator: Evaluator;
  best: Evaluation;
}

/** The types of node that have a price, other than today's. */
function otherTypesOf(setup: Setup): string[] {
  const { node_price: prices, node } = setup.cluster ?? {};
  if (typeof prices !== 'object') return [];
  if (nodePriceOf(setup) === undefined)
    throw new InputError(
      "To choose among types, tune needs the price of today's node too.",
      node?.type
        ? `Add ${node.type} to cluster.node_price.`
        : 'Give its type as cluster.node, and add that to cluster.node_price.',
    );
  const types = Object.keys(prices).filter((type) => type !== node?.type);
  refuseOver(LIMITS.nodeTypes, types.length, 'types of node to choose among', 'Give the prices of fewer.');
  return types.sort();
}

/**
 * Where the search starts on another type of node: today's total cores, on executors of today's size if a node holds
 * one.
 */
function startingChoice(space: SearchSpace): Choice | undefined {
  const start = space.with(space.today, { executors: Math.ceil(space.basis.cores / space.today.cores) });
  return [start, ...packingSteps(space).map((step) => step(start))].find((choice) => space.allows(choice));
}

const isAnswer = ({ best }: NodeTypeResult): boolean => meetsGoal(best);

function scoreOf({ evaluator: { space }, best }: NodeTypeResult): number {
  const changes = space.movedBy(best.choice).filter((name) => name !== 'executors');
  return chargedCost(best.cost, changes.length + Number(space.basis.nodeType !== undefined));
}

/** Searches on today's node and on each other type that has a price. The best comes first, or else today's. */
export async function searchNodeTypes(today: Evaluator, runner: Runner): Promise<NodeTypeResult[]> {
  const types = otherTypesOf(today.space.scenario);
  const own = { evaluator: today, best: await new Search(today).run() };
  const others: NodeTypeResult[] = [];
  for (const type of types) {
    const evaluator = new Evaluator(today.space.on(type), today.goal, today.today, runner);
    const start = startingChoice(evaluator.space);
    if (start) others.push({ evaluator, best: await new Search(evaluator).run(start) });
  }
  const all = [own, ...others];
  const answers = all.filter(isAnswer).sort((a, b) => scoreOf(a) - scoreOf(b));
  return [...answers, ...all.filter((one) => !isAnswer(one))];
}

/** How the other priced types compare with the first result. Undefined where there are none, or no answer. */
export function comparisonText(setup: Setup, [chosen, ...others]: NodeTypeResult[]): string | undefined {
  const { node_price: prices, node } = setup.cluster ?? {};
  const typeOf = ({ evaluator }: NodeTypeResult): string | undefined => evaluator.space.basis.nodeType ?? node?.type;
  const clauses = Object.keys(typeof prices === 'object' ? prices : {})
    .filter((type) => type !== typeOf(chosen))
    .map((type) => {
      const other = others.find((one) => typeOf(one) === type);
      const name = type === node?.type ? `today's ${type}` : type;
      if (!other) return `${name} holds no executor of a size that is known to be enough`;
      if (!isAnswer(other)) return `on ${name} no safe settings were found`;
      const share = other.best.cost / chosen.best.cost - 1;
      return share < 0
        ? `${name} saves a further ${formatShare(-share)}, which is too little for its changes`
        : `${name} costs at least ${formatShare(share)} more`;
    });
  return clauses.length > 0 && isAnswer(chosen) ? `Of the other priced types, ${clauses.join('; ')}.` : undefined;
}
