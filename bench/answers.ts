/**
 * Times `run`, `check` and `tune` on a log against reading it with `readline` and `JSON.parse`.
 * Usage: tsx bench/answers.ts LOG, after `npm run build`. The log must be plain text.
 */
import { fastestOf, inScratchFolder, LAUNCHER, type Measurement, measure, measureParse, row } from './measure.js';

const [log] = process.argv.slice(2);
if (!log) throw new Error('Give the path of an event log.');

inScratchFolder((folder) => {
  const time = (count: number, ...args: string[]): Measurement => fastestOf(count, () => measure(LAUNCHER, ...args));
  const parse = fastestOf(5, () => measureParse(log));
  console.table({
    'readline and JSON.parse': row(parse, parse.seconds, ''),
    import: row(time(3, 'import', log), parse.seconds, ''),
    'run --json': row(time(3, 'run', log, '--json'), parse.seconds, '6'),
    'run, with its files': row(time(3, 'run', log, '--out', folder), parse.seconds, '6'),
    "check --expect 'headroom >= 2'": row(time(3, 'check', log, '--expect', 'headroom >= 2'), parse.seconds, '8'),
    'tune --json': row(time(1, 'tune', log, '--json'), parse.seconds, '20'),
  });
});
