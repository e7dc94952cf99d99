import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { runWarm } from './warm-command.js';

export const BIN = resolve('bin/spillway.js');
export const LOG = resolve('accuracy/runs/sort/p2.zstd');
export const SORT = `
conf: { spark.executor.memory: 1g, spark.executor.cores: 2, spark.sql.shuffle.partitions: 4, spark.sql.adaptive.enabled: false }
stages: [{ name: sort, read: { size: 4g }, operators: [sort] }]
`;

const PROGRESS_LINE = /^(Reading|Fitting|Simulating|Searching|Checking|Auditing)[\w ]*\.\.\..*\n/gm;
/** Whether a command shows progress depends on how busy the machine is. */
const apart = (text) => ({ stderr: text.replace(PROGRESS_LINE, ''), progress: text.match(PROGRESS_LINE) ?? [] });

/** A folder with these files, which goes when the test ends. With `env`, each command has a process of its own, and they share a cache. */
export function workspace(files = {}, env = undefined) {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-test-'));
  const cacheHome = `${folder}-cache`;
  const ending = new AbortController();
  onTestFinished(() => {
    ending.abort();
    for (const own of [folder, cacheHome]) rmSync(own, { recursive: true, force: true });
  });
  const path = (name) => join(folder, name);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  }
  function start(command, args, input = '') {
    const child = spawn(command, args, { cwd: folder, env: env && { XDG_CACHE_HOME: cacheHome, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin.on('error', () => {}).end(input);
    const done = new Promise((finish) =>
      child.on('close', (status, signal) => finish({ ...output, ...apart(output.stderr), status, signal })),
    );
    return Object.assign(done, { child });
  }
  /** In a process of its own: for signals, pipes, Node's warnings, and what separate runs do to one another. */
  const launch = (args, input) => start(process.execPath, [BIN, ...args], input);
  /** In the process that the tests share, with its clock set to the date `today`. */
  async function spillwayOn(today, args) {
    const result = await runWarm(args, folder, ending.signal, today);
    return { ...result, ...apart(result.stderr) };
  }
  /** In the process that the tests share. That has no standard input, and may be too quick to start a thread. */
  async function spillway(args, input) {
    if (env || input !== undefined || args.includes('-') || args.includes('--jobs')) return launch(args, input);
    return spillwayOn(undefined, args);
  }
  return {
    path,
    /** The files of the cache's entries. */
    cached: () =>
      readdirSync(join(cacheHome, 'spillway/spillway-entries'))
        .filter((name) => name !== 'tally')
        .sort()
        .map((name) => join(cacheHome, 'spillway/spillway-entries', name)),
    start,
    launch,
    spillway,
    spillwayOn,
    json: async (args, input) => JSON.parse((await spillway([...args, '--json'], input)).stdout),
    read: (name) => readFileSync(path(name), 'utf8'),
    list: (name = '.') => readdirSync(path(name)).sort(),
  };
}
