/**
 * Times `spillway explain` on large texts against reading them with `readline`.
 * Usage: tsx bench/explain.ts, after `npm run build`.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fastestOf, inScratchFolder, LAUNCHER, measure, row } from './measure.js';

const BYTES = 100 * 2 ** 20;
const ERROR = readFileSync(new URL('../test/fixtures/faults/errors/pasted.txt', import.meta.url), 'utf8');
const READ = `
  const input = require('node:fs').createReadStream(process.argv[1]);
  require('node:readline').createInterface({ input }).on('line', () => {});`;

/** What each text repeats before its error. A pattern that backtracks would show on the last two. */
const TEXTS = {
  "a driver's log":
    '24/03/01 02:00:00 INFO TaskSetManager: Finished task 7.0 in stage 3.0 (TID 411) in 5623 ms on worker-1 (executor 9) (8/200)\n',
  'one long word': 'A1',
  'blank lines': `${' '.repeat(7)}\n`,
};

inScratchFolder((folder) => {
  const file = join(folder, 'driver.log');
  const cases = Object.entries(TEXTS).flatMap(([name, unit]) =>
    [BYTES / 10, BYTES].map((bytes) => ({ name: `${name}, ${bytes / 2 ** 20} MB`, unit, bytes })),
  );
  const rows = cases.map(({ name, unit, bytes }) => {
    writeFileSync(file, `${unit.repeat(bytes / unit.length)}\n${ERROR}`);
    const baseline = fastestOf(2, () => measure('-e', READ, file));
    const run = fastestOf(2, () => measure(LAUNCHER, 'explain', file));
    return [name, row(run, baseline.seconds, 'flat memory')];
  });
  console.table(Object.fromEntries(rows));
});
