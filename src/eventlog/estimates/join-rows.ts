import { KEY_ESTIMATE } from '../../calibration/row-estimates.js';
import { picked } from '../../kernel/objects.js';
import { clamp, largest } from '../../kernel/statistics.js';
import type { JoinFacts, TreeNode } from '../tree/nodes.js';
import { columnNamesIn } from '../tree/plan-text.js';
import type { Estimator, RowEstimate } from './row-estimate.js';
import { selectivityOf } from './selectivity.js';

// L rows and R rows that are spread evenly over K keys give L × R / K matches. All that is to be found is K.

interface Side extends RowEstimate {
  /** An aggregate has left it one row for each of the join's keys. */
  isUnique: boolean;
}

function keyCountOf(node: TreeNode & JoinFacts, sides: Side[], estimator: Estimator): number {
  const sources = [node.leftKeys, node.rightKeys].flatMap(({ shown }, side) =>
    picked(shown, (key) => estimator.sourceOf(key, node.inputs[side])),
  );
  const isOneKey = node.leftKeys.shown.length === 1;
  const known = isOneKey ? picked(sources, (source) => estimator.keysOf(source)).at(0) : undefined;
  const unique = sides.filter(({ isUnique }) => isUnique);
  if (unique.length > 0)
    return largest(unique.map(({ rows, keptShare }) => clamp(known?.count ?? rows, rows, rows / keptShare)));
  const unfiltered = sides.map(({ rows, keptShare }) => rows / keptShare);
  // Several columns together tell most rows apart, on both sides.
  if (!isOneKey) return largest(sources.map(({ scan }) => estimator.tableRows(scan))) || largest(unfiltered);
  // The rows that are left of the key's own table all have different keys.
  const own = sources.find(({ table }) => table === known?.owner.table)?.scan;
  if (known) return largest([known.count, ...sides.map(({ scanned }) => (own && scanned.get(own)) ?? 0)]);
  // A table is joined with itself for the rows that share a key.
  const isSelfJoin = sources.length === 2 && sources[0].table === sources[1].table;
  const most = Math.min(...unfiltered) / (isSelfJoin ? KEY_ESTIMATE.rowsPerKey : 1);
  return Math.min(most, ...sources.map(({ scan }) => estimator.tableRows(scan)));
}

/** The `rows` of a join's rule. */
export function joinRows(node: TreeNode & JoinFacts, estimator: Estimator, counted: number | undefined): RowEstimate {
  const sides = [node.leftKeys, node.rightKeys].map(({ shown }, side): Side => {
    const input = estimator.of(node.inputs[side]);
    const names = shown.flatMap(columnNamesIn);
    return { ...input, isUnique: input.uniqueOn?.every((name) => names.includes(name)) ?? false };
  });
  const [left, right] = sides;
  const keys = node.leftKeys.shown.length > 0 ? Math.max(1, keyCountOf(node, sides, estimator) || 1) : 1;
  const matchesPerRow = (right.rows / keys) * selectivityOf(node.condition);
  const matched = left.rows * matchesPerRow;
  // Where the right side has no more rows than keys, those are its own. Otherwise it draws them.
  const matchedShare = right.rows / right.keptShare <= keys ? Math.min(1, matchesPerRow) : -Math.expm1(-matchesPerRow);
  // An outer join to a larger table may find many rows there, or just look one up.
  const outer = (keptRows: number): number => Math.sqrt(keptRows * Math.max(matched, keptRows));
  const rows =
    counted ??
    {
      inner: matched,
      cross: matched,
      left: outer(left.rows),
      right: outer(right.rows),
      full: Math.max(matched, left.rows, right.rows),
      semi: left.rows * (node.filtersLeft ? matchedShare : 1),
      anti: left.rows * Math.max(KEY_ESTIMATE.minUnmatchedShare, 1 - matchedShare),
    }[node.type ?? 'inner'];
  const leader = node.filtersLeft || left.rows / left.keptShare >= right.rows / right.keptShare ? left : right;
  const keepsLeader = node.filtersLeft || (leader === left ? right : left).isUnique;
  return {
    rows,
    keptShare: leader.keptShare * Math.min(1, rows / leader.rows || 1),
    scanned: new Map(node.filtersLeft ? left.scanned : [...left.scanned, ...right.scanned]),
    uniqueOn: keepsLeader ? leader.uniqueOn : undefined,
  };
}
