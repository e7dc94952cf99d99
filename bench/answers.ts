/**
 * Times `run`, `check` and `tune` on a log against reading it with `readline` and `JSON.parse`.
 * Usage: tsx bench/answers.ts LOG, after `npm run build`. The log must be plain text.
 */
import {
  fastestOf,
  inScratchFolder,
  LAUNCHER,
  type Measurement,
  measureParse,
  measureUntil,
  row,
  useCache,
} from './measure.js';

const [log] = process.argv.slice(2);
if (!log) throw new Error('Give the path of an event log.');

/** A check may fail or be unsure, and `tune` may find nothing. */
const ANSWERS = [0, 1, 3];

inScratchFolder((folder) => {
  const parse = fastestOf(5, () => measureParse(log));
  const time = (args: string[]): Measurement => measureUntil(ANSWERS, LAUNCHER, args[0], log, ...args.slice(1));
  const first = (target: string, ...args: string[]): object => {
    const run = (): Measurement => {
      useCache(folder);
      return time(args);
    };
    return row(fastestOf(2, run), parse.seconds, target);
  };
  const later = (target: string, ...args: string[]): object =>
    row(
      fastestOf(3, () => time(args)),
      parse.seconds,
      target,
    );
  const check = ['check', '--expect', 'headroom >= 2'];
  console.table({
    'readline and JSON.parse': row(parse, parse.seconds, ''),
    import: first('', 'import'),
    'run --json': first('7', 'run', '--json'),
    "check --expect 'headroom >= 2'": first('9', ...check),
    'tune --json': first('25', 'tune', '--json'),
    'import, from the cache': later('', 'import'),
    'run --json, from the cache': later('', 'run', '--json'),
    'a what-if: half the memory fraction': later('2.5', 'run', '--json', '--conf', 'spark.memory.fraction=0.3'),
    'a what-if: twice the data': later('2.5', 'run', '--json', '--scale', '2'),
    'check, from the cache': later('', ...check),
  });
});
