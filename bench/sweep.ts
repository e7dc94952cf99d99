/**
 * Times a sweep of 1,000 points on two threads against one, and takes the peak memory of 100,000 points against 1,000.
 * Usage: tsx bench/sweep.ts, after `npm run build`.
 */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const LAUNCHER = fileURLToPath(new URL('../bin/spillway.js', import.meta.url));
const JOIN = fileURLToPath(new URL('../scenarios/skewed-join.yaml', import.meta.url));
const TINY = 'conf: { spark.sql.shuffle.partitions: 4 }\nstages: [{ read: { size: 256m }, operators: [sort] }]';
const REPORT_PEAK = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

const folder = mkdtempSync(join(tmpdir(), 'spillway-bench-'));

function measure(input: string, jobs: number, ...vary: string[]): { seconds: number; peakMb: number; csv: string } {
  const args = ['sweep', input, '--jobs', String(jobs), '--out', folder, ...vary.flatMap((axis) => ['--vary', axis])];
  const startMs = performance.now();
  const run = spawnSync(process.execPath, ['--import', REPORT_PEAK, LAUNCHER, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const seconds = (performance.now() - startMs) / 1000;
  if (run.status !== 0) throw new Error(run.stderr.toString());
  const peakKb = Number(run.stderr.toString().trim().split('\n').at(-1));
  return { seconds, peakMb: Math.round(peakKb / 1024), csv: readFileSync(join(folder, 'sweep.csv'), 'utf8') };
}

try {
  const grid = ['spark.executor.memory=13g..32g', 'spark.sql.shuffle.partitions=100..5000:100'];
  const [one, two] = [1, 2].map((jobs) => measure(JOIN, jobs, ...grid));
  if (one.csv !== two.csv) throw new Error('The rows differ between one thread and two.');
  const tiny = join(folder, 'tiny.yaml');
  writeFileSync(tiny, TINY);
  const [few, many] = [10, 1000].map((seeds) => measure(tiny, 2, `seed=1..${seeds}`, 'spark.executor.memory=1g..100g'));
  const row = ({ seconds, peakMb }: typeof one, ratio: number, target: string): object => ({
    seconds: Number(seconds.toFixed(2)),
    'peak MB': peakMb,
    ratio: Number(ratio.toFixed(2)),
    target,
  });
  console.table({
    '1,000 joins, one thread': row(one, 1, ''),
    '1,000 joins, two threads': row(two, one.seconds / two.seconds, '1.7 times as fast'),
    '1,000 small sorts': row(few, 1, ''),
    '100,000 small sorts': row(many, many.peakMb / few.peakMb, 'flat memory'),
  });
} finally {
  rmSync(folder, { recursive: true });
}
