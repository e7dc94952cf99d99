/**
 * Times `spillway audit` on 1,000 logs of 50 jobs: recorded runs, each repeated on 20 dates. They lie in a folder, and on a
 * stand-in for a History Server.
 * Usage: tsx bench/audit.ts, after `npm run build`. Needs the `zstd` and `zip` commands.
 */

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withServer } from './history-server.js';
import { inScratchFolder, LAUNCHER, type Measurement, measure, row, useCache } from './measure.js';
import { redatedLog } from './redated-log.js';

const RUNS = fileURLToPath(new URL('../accuracy/ordinary/runs', import.meta.url));
const [JOBS, NIGHTS] = [50, 20];
const [FEW_JOBS, MANY_NIGHTS] = [10, 500];

const BASELINE = `
  const { readdirSync, createReadStream } = require('node:fs');
  (async () => {
    for (const name of readdirSync(process.argv[1]))
      for await (const line of require('node:readline').createInterface({ input: createReadStream(process.argv[1] + '/' + name) }))
        JSON.parse(line);
  })();`;

const baseOf = (job: string): string => join(RUNS, job, 'base.zstd');

function writeNights(folder: string, jobs: string[], nights: number[]): void {
  mkdirSync(folder, { recursive: true });
  for (const job of jobs) {
    const log = execFileSync('zstd', ['-dc', baseOf(job)], { encoding: 'utf8', maxBuffer: 2 ** 30 });
    for (const night of nights)
      writeFileSync(join(folder, `${job}-${night}`), redatedLog(log, `${job}-${20260101 + night}`, night));
  }
}

inScratchFolder((folder) => {
  const jobs = readdirSync(RUNS)
    .filter((job) => existsSync(baseOf(job)))
    .slice(0, JOBS);
  const nights = (length: number): number[] => Array.from({ length }, (_, night) => night);
  const fewJobs = jobs.filter((_, index) => index % (JOBS / FEW_JOBS) === 0);
  const [all, few, many] = ['all', 'few', 'many'].map((name) => join(folder, name));
  writeNights(all, jobs, nights(NIGHTS));
  writeNights(few, fewJobs, nights(NIGHTS));
  writeNights(many, fewJobs, nights(MANY_NIGHTS));
  const audit = (logs: string, out: string, threads: number): Measurement & { csv: string } => ({
    ...measure(LAUNCHER, 'audit', logs, '--out', join(folder, out), '--jobs', String(threads)),
    csv: readFileSync(join(folder, out, 'audit.csv'), 'utf8'),
  });
  const parsed = measure('-e', BASELINE, all);
  const anew = (logs: string, out: string, threads: number): ReturnType<typeof audit> => {
    useCache(folder);
    return audit(logs, out, threads);
  };
  const [alone, first, second] = [anew(all, 'alone', 1), anew(all, 'out', 2), audit(all, 'out', 2)];
  if (first.csv !== second.csv || first.csv !== alone.csv || first.csv.trim().split('\n').length !== JOBS + 1)
    throw new Error(`The audits differ, or have not ${JOBS} jobs.`);
  const tenth = join(folder, 'tenth');
  writeNights(tenth, fewJobs.slice(0, JOBS / 10), nights(NIGHTS));
  const served = (logs: string): Measurement[] =>
    withServer(logs, (root) => [anew(root, 'served', 2), audit(root, 'served', 2)]);
  writeNights(all, jobs.slice(0, 1), [NIGHTS]);
  const withNewLog = audit(all, 'out', 2);
  const [[ofTenth], [ofServer, ofServerAgain]] = [tenth, all].map(served);
  console.table({
    'readline and JSON.parse': row(parsed, parsed.seconds, ''),
    '1,000 logs of 50 jobs': row(first, parsed.seconds, ''),
    'on one thread': row(alone, first.seconds, ''),
    'the same again': row(second, first.seconds, 'a small part of the first'),
    'with one new log': row(withNewLog, first.seconds, 'a small part of the first'),
    '100 logs of 5 jobs on a server': row(ofTenth, first.seconds, ''),
    '1,000 logs of 50 jobs on a server': row(ofServer, first.seconds, 'near 1'),
    'that server again': row(ofServerAgain, first.seconds, 'a small part of the first'),
    '200 logs of 10 jobs': row(anew(few, 'out', 2), first.seconds, 'the same memory'),
    '5,000 logs of 10 jobs': row(anew(many, 'out', 2), first.seconds, 'the same memory'),
  });
});
