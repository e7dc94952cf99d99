// A doc shows a command's output as excerpts: runs of whole lines, with a line of `...` wherever lines are left out.
const GAP = '...';

const wordsOf = (lines: string[]) => lines.join(' ').split(/\s+/).filter(Boolean);

/** From 0 to 1: the share of their words that two runs of lines have in common. */
function likeness(shown: string[], printed: string[]) {
  const [wanted, unused] = [wordsOf(shown), wordsOf(printed)];
  const total = wanted.length + unused.length;
  const shared = wanted.filter((word) => unused.includes(word) && unused.splice(unused.indexOf(word), 1));
  return (2 * shared.length) / total;
}

/** Where the excerpt stands among the lines from `from` on, or else the run of lines that is most like it. */
function locate(excerpt: string[], lines: string[], from: number) {
  const exact = lines.findIndex((_, start) => start >= from && excerpt.every((line, i) => line === lines[start + i]));
  if (exact >= 0) return { start: exact, end: exact + excerpt.length };
  let best = { start: from, end: from, likeness: 0 };
  for (let start = from; start < lines.length; start++) {
    if (lines[start] === '') continue;
    for (let end = start + 1; end <= lines.length; end++) {
      const candidate = { start, end, likeness: likeness(excerpt, lines.slice(start, end)) };
      if (candidate.likeness > best.likeness) best = candidate;
    }
  }
  return best;
}

/** The excerpts as they should read for this output. That is `shown` itself if it is true to the output. */
export function refreshed(shown: string, output: string) {
  const lines = output.trimEnd().split('\n');
  const excerpts = shown.split(/^\.\.\.\n/m).filter(Boolean);
  if (!shown.split('\n').includes(GAP)) return `${lines.join('\n')}\n`;
  const kept: string[] = [];
  let next = 0;
  const skipTo = (line: number) => {
    if (line > next) kept.push(GAP);
  };
  for (const excerpt of excerpts) {
    const { start, end } = locate(excerpt.trimEnd().split('\n'), lines, next);
    skipTo(start);
    kept.push(...lines.slice(start, end));
    next = end;
  }
  skipTo(lines.length);
  return `${kept.join('\n')}\n`;
}
