import { SELECTIVITY } from '../../calibration/row-estimates.js';

/** The operands of `operator` outside all brackets, or the whole text where it has none there. */
function operandsOf(text: string, operator: string): string[] {
  const operands: string[] = [];
  let from = 0;
  for (let at = 0, depth = 0; at < text.length; at++) {
    depth += Number(text[at] === '(') - Number(text[at] === ')');
    if (depth > 0 || !text.startsWith(operator, at)) continue;
    operands.push(text.slice(from, at));
    from = at + operator.length;
  }
  return [...operands, text.slice(from)];
}

/** Spark puts every operation in brackets. */
function unbracketed(text: string): string {
  return text.startsWith('(') && text.endsWith(')') && operandsOf(text, ' ').length === 1 ? text.slice(1, -1) : text;
}

/** A limit on recursion, for a condition that a program has generated. */
const MAX_DEPTH = 50;

/** The share of rows that a condition keeps, from its text in a plan. */
export function selectivityOf(condition: string, depth = 0): number {
  if (depth > MAX_DEPTH) return SELECTIVITY.other;
  const text = unbracketed(condition.trim());
  const sharesOf = (operator: string): number[] | undefined => {
    const operands = operandsOf(text, operator);
    return operands.length > 1 ? operands.map((operand) => selectivityOf(operand, depth + 1)) : undefined;
  };
  const either = sharesOf(' OR ');
  if (either) return 1 - either.reduce((none, share) => none * (1 - share), 1);
  // Conditions are seldom independent, so each further one counts for less.
  const both = sharesOf(' AND ')?.sort((a, b) => a - b);
  if (both) return both.reduce((all, share, rank) => all * share ** (0.5 ** rank), 1);
  if (text.startsWith('NOT ')) return 1 - selectivityOf(text.slice(4), depth + 1);
  // The planner adds these by itself. What they drop is counted at the join that they are for.
  if (/^(isnotnull\(|might_contain\(|dynamicpruning|true$|$)/.test(text)) return 1;
  const compares = (...operators: string[]): boolean => operators.some((one) => operandsOf(text, one).length > 1);
  if (compares(' = ', ' <=> ') || text.startsWith('isnull(')) return SELECTIVITY.equality;
  return compares(' < ', ' <= ', ' > ', ' >= ') ? SELECTIVITY.range : SELECTIVITY.other;
}
