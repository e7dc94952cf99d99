/**
 * Times a union against one with a tenth of its branches, as a log and as a scenario.
 * Usage: tsx bench/union.ts [BRANCHES], after `npm run build`.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inScratchFolder, LAUNCHER, measure, row, writeScenario } from './measure.js';
import { unionLog } from './union-log.js';

const BRANCHES = Number(process.argv[2] ?? 20_000);

inScratchFolder((folder) => {
  const importing = (kind: 'scans' | 'shuffles', count: number): string[] => {
    const log = join(folder, 'log');
    writeFileSync(log, `${unionLog(kind, count).join('\n')}\n`);
    return ['import', log];
  };
  const running = (count: number): string[] => {
    const names = Array.from({ length: count }, (_, index) => `map-${index}`);
    const stages = [
      ...names.map((name) => ({ name, read: { splits: 1, size: '10m' } })),
      { read: names.map((stage) => ({ stage })), operators: ['union'] },
    ];
    return ['run', writeScenario(folder, { conf: { 'spark.sql.shuffle.partitions': 2 }, stages }), '--json'];
  };
  const rows = (name: string, command: (count: number) => string[]): Record<string, object> => {
    const counts = [Math.ceil(BRANCHES / 10), BRANCHES];
    const [few, many] = counts.map((count) => measure(LAUNCHER, ...command(count)));
    const [ofFew, ofMany] = counts.map((count) => `${name}, ${count.toLocaleString('en')} branches`);
    return { [ofFew]: row(few, few.seconds, ''), [ofMany]: row(many, few.seconds, 'at most 12') };
  };
  console.table({
    ...rows('import of scans', (count) => importing('scans', count)),
    ...rows('import of shuffles', (count) => importing('shuffles', count)),
    ...rows('run of a scenario', running),
  });
});
