import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const LAUNCHER = fileURLToPath(new URL('../bin/spillway.js', import.meta.url));
const REPORT_PEAK = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

// Each command is timed as a first one, unless a benchmark calls `useCache`.
process.env.SPILLWAY_CACHE_SIZE = '0';

/** Later commands share an empty cache in this folder. */
export function useCache(folder: string): void {
  process.env.XDG_CACHE_HOME = mkdtempSync(join(folder, 'cache-'));
  delete process.env.SPILLWAY_CACHE_SIZE;
}

export interface Measurement {
  seconds: number;
  peakMb?: number;
}

/** Runs Node with these arguments, from its start to its exit. */
export function measure(...args: string[]): Measurement {
  return measureUntil(0, ...args);
}

/** The same for a command that has to end with this exit status, or one of these. */
export function measureUntil(status: number | number[], ...args: string[]): Measurement {
  const startMs = performance.now();
  const run = spawnSync(process.execPath, ['--import', REPORT_PEAK, ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
  if (![status].flat().includes(run.status as number)) throw new Error(run.stderr.toString());
  const peakKb = Number(run.stderr.toString().trim().split('\n').at(-1));
  return { seconds: (performance.now() - startMs) / 1000, peakMb: Math.round(peakKb / 1024) };
}

const PARSE = `
  const input = require('node:fs').createReadStream(process.argv[1]);
  require('node:readline').createInterface({ input }).on('line', (line) => JSON.parse(line));`;

/** The least that any reader of a plain log does. */
export function measureParse(log: string): Measurement {
  return measure('-e', PARSE, log);
}

/** `measure` without asking for its memory, which would load Node's module loader into a bare `node -e 0`. */
export function measureTime(...args: string[]): Measurement {
  const startMs = performance.now();
  execFileSync(process.execPath, args, { stdio: 'ignore' });
  return { seconds: (performance.now() - startMs) / 1000 };
}

/** The fastest of several runs, which is the one that other work disturbed least. */
export function fastestOf(count: number, run: () => Measurement): Measurement {
  return Array.from({ length: count }, run).reduce((best, next) => (next.seconds < best.seconds ? next : best));
}

export function inScratchFolder(work: (folder: string) => void): void {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
  try {
    work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** JSON is YAML too. */
export function writeScenario(folder: string, scenario: object): string {
  const file = join(folder, 'scenario.yaml');
  writeFileSync(file, JSON.stringify(scenario));
  return file;
}

export function row(run: Measurement, baselineSeconds: number, target: string): object {
  return {
    seconds: Number(run.seconds.toFixed(2)),
    'peak MB': run.peakMb ?? '',
    ratio: Number((run.seconds / baselineSeconds).toFixed(2)),
    target,
  };
}
