import { asShuffle, type Tree, volumeOf } from '../../model/job/source.js';
import { holdsInPython, shuffleJoinOf } from '../../model/job/tree.js';
import { MAX_HIDDEN_GROUP_SHARE, MAX_HIDDEN_KEY_SHARE } from '../../model/unknowns/kinds/keys.js';
import { traitsOf } from '../../operators/table.js';
import type { StageCaveats } from '../caveats.js';
import { roundShare } from '../rounding.js';
import type { Shuffles } from './shuffles.js';

/** Coalesced partitions hide a hot key. That matters in an input of which an operator holds one key's rows. */
export function leaveHiddenKeysOpen(caveats: StageCaveats, shuffles: Shuffles, tree: Tree): void {
  for (const entry of tree.read) if (entry.read) leaveHiddenKeysOpen(caveats, shuffles, entry);
  const { pagesKeys, gathersInput = pagesKeys ? 0 : -1, python } = traitsOf(tree.operators?.[0]);
  for (const input of python?.unit === 'group' ? tree.read.keys() : [gathersInput])
    leaveKeyOpen(caveats, shuffles, tree, input);
}

function leaveKeyOpen(caveats: StageCaveats, shuffles: Shuffles, tree: Tree, input: number): void {
  const join = shuffleJoinOf(tree);
  const { stage, rows, skew } = (tree.read[input] && asShuffle(tree.read[input])) ?? {};
  const hiddenShare = shuffles.writtenBy(stage)?.hiddenKeyShare;
  if (!hiddenShare || !rows || skew?.hot_keys) return;
  // Each further row of a key on the buffered side adds at least one row to the join's output.
  const streamedRows = join && volumeOf(tree.read[1 - input]).rows;
  const repeatedShare = join?.rows === undefined || streamedRows === undefined ? 1 : (join.rows - streamedRows) / rows;
  const getsGroups = holdsInPython(tree, 'group') || traitsOf(tree.operators?.[0]).mayHold === 'group';
  const maxShare = getsGroups ? MAX_HIDDEN_GROUP_SHARE : MAX_HIDDEN_KEY_SHARE;
  const max = roundShare(Math.min(maxShare, hiddenShare, repeatedShare));
  if (max > 0) caveats.leaveOpen({ name: 'hot_key_share', input: stage, max });
}
