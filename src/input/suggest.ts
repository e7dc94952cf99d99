import { distance } from 'fastest-levenshtein';

/** The candidate that the word is most likely a misspelling of, if any is near enough. */
export function suggest(
  word: string,
  candidates: Iterable<string>,
  maxEdits: number = Math.max(2, Math.floor(word.length / 3)),
): string | undefined {
  let best: string | undefined;
  let bestEdits = maxEdits + 1;
  for (const candidate of candidates) {
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestEdits) [best, bestEdits] = [candidate, edits];
  }
  return best;
}
