// Watches a running application through /proc: its executor's resident memory, and what else the machine does.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';

const POLL_MS = 500;
const TICKS_PER_SECOND = 100;

export interface Watched {
  /** The most resident memory of the executor with its Python workers. */
  peakResidentBytes: number;
  /** The processors that other programs kept busy, on average. */
  otherCores: number;
  executorPids: number[];
}

interface Process {
  pid: number;
  parent: number;
  ticks: number;
}

/** A process may end at any moment, and then has no text. */
function procText(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

function listProcesses(): Process[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => {
      const fields = procText(`${name}/stat`).split(') ').at(-1)?.split(' ').map(Number) ?? [];
      return { pid: Number(name), parent: fields[1], ticks: fields[11] + fields[12] || 0 };
    });
}

function descendants(root: number, all: Process[]): Process[] {
  return all.filter(({ parent }) => parent === root).flatMap((child) => [child, ...descendants(child.pid, all)]);
}

function residentBytes(pid: number): number {
  return 1024 * Number(/VmRSS:\s*(\d+)/.exec(procText(`${pid}/status`))?.[1] ?? 0);
}

function isExecutor({ pid }: Process): boolean {
  return (
    procText(`${pid}/comm`).trim() === 'java' && procText(`${pid}/cmdline`).includes('CoarseGrainedExecutorBackend')
  );
}

/** A helper that the JVM is just forking shows the JVM's memory a second time, so only Python counts below it. */
function executorTree(application: Process[]): number[] {
  const executor = application.find(isExecutor);
  if (!executor) return [];
  const workers = descendants(executor.pid, application).filter(({ pid }) =>
    procText(`${pid}/comm`).includes('python'),
  );
  return [executor, ...workers].map(({ pid }) => pid);
}

function busyTicks(): number {
  const [user, nice, system] = procText('stat').split(/\s+/).slice(1).map(Number);
  return user + nice + system;
}

/**
 * Kills an executor that passes `limitBytes`, as YARN's monitor does. Each line of `tracePath` gets the time, and the
 * resident bytes of the JVM and of each Python process. Call what it returns when the driver has ended.
 */
export function watch(driver: number, tracePath: string, limitBytes = Number.POSITIVE_INFINITY): () => Watched {
  const [startedMs, startTicks] = [Date.now(), busyTicks()];
  const ticksByPid = new Map<number, number>();
  const watched: Watched = { peakResidentBytes: 0, otherCores: 0, executorPids: [] };
  const timer = setInterval(() => {
    const all = listProcesses();
    const application = [...all.filter(({ pid }) => pid === driver), ...descendants(driver, all)];
    for (const { pid, ticks } of application) ticksByPid.set(pid, Math.max(ticks, ticksByPid.get(pid) ?? 0));
    const ownTicks = [...ticksByPid.values()].reduce((sum, ticks) => sum + ticks, 0);
    watched.otherCores = (busyTicks() - startTicks - ownTicks) / TICKS_PER_SECOND / ((Date.now() - startedMs) / 1000);
    watched.executorPids = [
      ...new Set([...watched.executorPids, ...application.filter(isExecutor).map(({ pid }) => pid)]),
    ];
    const tree = executorTree(application);
    const sizes = tree.map(residentBytes);
    const resident = sizes.reduce((sum, bytes) => sum + bytes, 0);
    appendFileSync(tracePath, `${[Date.now() - startedMs, ...sizes]}\n`);
    watched.peakResidentBytes = Math.max(watched.peakResidentBytes, resident);
    if (resident > limitBytes) spawnSync('kill', ['-9', ...tree.map(String)]);
  }, POLL_MS);
  return () => {
    clearInterval(timer);
    return watched;
  };
}
