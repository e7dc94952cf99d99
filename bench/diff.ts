/**
 * Times `spillway diff` against `run` on the later log, for a real pair of runs and for jobs of many stages.
 * Usage: tsx bench/diff.ts [STAGES], after `npm run build`.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fastestOf, inScratchFolder, LAUNCHER, measure, row } from './measure.js';
import { unionLog } from './union-log.js';

const STAGES = Number(process.argv[2] ?? 2000);
const recording = (run: string): string =>
  fileURLToPath(new URL(`../accuracy/ordinary/runs/${run}.zstd`, import.meta.url));

inScratchFolder((folder) => {
  const union = (count: number): string => {
    const log = join(folder, `union-${count}`);
    writeFileSync(log, `${unionLog('shuffles', count).join('\n')}\n`);
    return log;
  };
  const pairs = {
    'a star join, and three times its facts': [recording('star/base'), recording('star/facts3')],
    [`${STAGES / 10} stages, a tenth of them new`]: [union(0.09 * STAGES), union(STAGES / 10)],
    [`${STAGES} stages, a tenth of them new`]: [union(0.9 * STAGES), union(STAGES)],
  };
  const rows = Object.entries(pairs).map(([name, [before, after]]) => {
    const run = fastestOf(2, () => measure(LAUNCHER, 'run', after, '--json'));
    const diff = fastestOf(2, () => measure(LAUNCHER, 'diff', before, after, '--out', join(folder, 'out')));
    return [name, row(diff, run.seconds, 'near 2 of run')];
  });
  console.table(Object.fromEntries(rows));
});
