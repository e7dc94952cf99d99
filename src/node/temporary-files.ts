import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { digest } from '../kernel/draws.js';

// A temporary file's name says which process writes it, and on which machine, as a folder may be shared.
const TEMPORARY = /^\.spillway-(?<pid>\d+)-[\w-]+(?:@(?<host>\w+))?\.tmp$/;

export function temporaryPathIn(folder: string): string {
  return join(folder, `.spillway-${process.pid}-${randomUUID()}@${digest(hostname())}.tmp`);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function isLeftover(folder: string, name: string): boolean {
  const { pid, host } = TEMPORARY.exec(name)?.groups ?? {};
  if (pid === undefined || (host !== undefined && host !== digest(hostname()))) return false;
  if (Number(pid) !== process.pid) return !isRunning(Number(pid));
  // In a container, each run may get the same process id.
  return statSync(join(folder, name)).mtimeMs < performance.timeOrigin;
}

/** Removes the temporary files of processes that were killed. */
export function removeLeftovers(folder: string): void {
  try {
    for (const name of readdirSync(folder))
      if (isLeftover(folder, name)) rmSync(join(folder, name), { force: true, recursive: true });
  } catch {
    // Those of another user may not be removed, which is no reason to withhold a result.
  }
}
