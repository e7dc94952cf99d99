/**
 * Times the import of a stream's log, at a tenth of its batches and at all, against reading it with `readline` and
 * `JSON.parse`. Then times questions about a day and about a year of it.
 * Usage: tsx bench/streams.ts [BATCHES], after `npm run build`. Needs the `zstd` command, and 110 KB of disk for each batch.
 */
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { fastestOf, inScratchFolder, LAUNCHER, measure, measureParse, row } from './measure.js';
import { streamLog } from './stream-log.js';

const BATCHES = Number(process.argv[2] ?? 50_000);
/** The state then fills the heap in about ten days. */
const NEW_ROWS = 20;

inScratchFolder((folder) => {
  const [short, long, scenario] = ['short', 'long', 'long.yaml'].map((name) => join(folder, name));
  for (const text of streamLog(BATCHES / 10, NEW_ROWS)) appendFileSync(short, text);
  for (const text of streamLog(BATCHES, NEW_ROWS)) appendFileSync(long, text);
  const parse = measureParse(long);
  const [ofShort, ofLong] = [short, long].map((log) => measure(LAUNCHER, 'import', log, '-o', `${log}.yaml`));
  const ask = (time: string, ...flags: string[]): ReturnType<typeof measure> =>
    fastestOf(2, () => measure(LAUNCHER, 'run', scenario, '--json', '--run-for', time, ...flags));
  const day = ask('1d', '--no-remedies');
  console.table({
    'readline and JSON.parse': row(parse, parse.seconds, ''),
    'import, a tenth of the batches': row(ofShort, parse.seconds, ''),
    'import, all batches': row(ofLong, parse.seconds, 'ten times the time of a tenth, and its memory'),
    'run for a day': row(day, day.seconds, ''),
    'run for a year': row(ask('365d', '--no-remedies'), day.seconds, '2 of a day'),
    'the same with remedies': row(ask('365d'), day.seconds, ''),
  });
});
