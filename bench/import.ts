/**
 * Times `spillway import` on a large log against reading it with `readline` and `JSON.parse`,
 * and against importing it with each task's end parsed as JSON.
 * Usage: tsx bench/import.ts [MEGABYTES], after `npm run build`. Needs the `zstd` command.
 */
import { execFileSync } from 'node:child_process';
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fastestOf, inScratchFolder, LAUNCHER, type Measurement, measure, measureParse, row } from './measure.js';

const SAMPLE = fileURLToPath(new URL('../test/logs/codecs/sort-p2.zstd', import.meta.url));
const TASK_COPIES = 200;
const LINES_PER_FRAME = 100;
const TASK_END = '{"Event":"SparkListenerTaskEnd",';
const ID_KEYS = /^(ID|accumulatorId|executionId|spark\.sql\.execution\.id|(Stage|Job|RDD|Parent) IDs?)$/;
const TIME_KEYS = /^(time|(Launch|Finish|Submission|Completion) Time)$/;

/** The event as a later query would log it, with its task as one of many whose figures differ. */
function copyOf(event: unknown, query: number, copy: number): string {
  const shift = (id: unknown): unknown =>
    typeof id === 'string' ? `${Number(id) + query * 1000}` : Number(id) + query * 1000;
  return JSON.stringify(event, (key, value) => {
    if (ID_KEYS.test(key)) return Array.isArray(value) ? value.map(shift) : shift(value);
    if (TIME_KEYS.test(key)) return value > 0 ? value + query * 20_000 : value;
    if (key === 'Number of Tasks' || key === 'Number of Partitions') return value * TASK_COPIES;
    if (key === 'Index' || key === 'Partition ID') return value * TASK_COPIES + copy;
    const varies = typeof value === 'number' && value > 1000 && copy > 0;
    return varies ? value + ((copy * 7919 + query * 104_729 + value) % Math.ceil(value / 50)) : value;
  });
}

/** Repeats the sample's query until the log has the size, as plain text and as zstd in many frames. */
function writeLogs(plain: string, spaced: string, zstd: string, bytes: number): void {
  const lines = execFileSync('zstd', ['-dc', SAMPLE], { encoding: 'utf8' }).trim().split('\n');
  const first = lines.findIndex((line) => line.includes('SQLExecutionStart'));
  const events = lines.slice(first, -1).map((line) => JSON.parse(line));
  const append = (batch: string[]): void => {
    for (let start = 0; start < batch.length; start += LINES_PER_FRAME) {
      const input = `${batch.slice(start, start + LINES_PER_FRAME).join('\n')}\n`;
      appendFileSync(plain, input);
      // The scanner takes only Spark's own spelling, so one space leaves the line to JSON.parse.
      appendFileSync(spaced, input.replaceAll(TASK_END, `${TASK_END} `));
      appendFileSync(zstd, execFileSync('zstd', ['-1', '--no-check'], { input }));
    }
  };
  append(lines.slice(0, first));
  for (let query = 0; statSync(plain).size < bytes; query++) {
    const copies = (event: { Event: string }): number => (/Task(Start|End)/.test(event.Event) ? TASK_COPIES : 1);
    append(events.flatMap((event) => Array.from({ length: copies(event) }, (_, copy) => copyOf(event, query, copy))));
  }
  append(lines.slice(-1));
}

inScratchFolder((folder) => {
  const [plainLog, spacedLog, zstdLog] = ['plain', 'spaced', 'zstd'].map((name) => join(folder, name));
  writeLogs(plainLog, spacedLog, zstdLog, Number(process.argv[2] ?? 1024) * 2 ** 20);
  const time = (...args: string[]): Measurement => fastestOf(2, () => measure(...args));
  const baseline = fastestOf(2, () => measureParse(plainLog));
  const plain = time(LAUNCHER, 'import', plainLog);
  console.table({
    'readline and JSON.parse': row(baseline, baseline.seconds, ''),
    'import, plain': row(plain, baseline.seconds, '0.7 of the baseline, 500 MB'),
    'import, without the scanner': row(time(LAUNCHER, 'import', spacedLog), plain.seconds, 'at least 1.3 of plain'),
    'import, zstd': row(time(LAUNCHER, 'import', zstdLog), plain.seconds, '1.5 of plain'),
  });
});
