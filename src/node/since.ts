import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../input/input-error.js';
import { largest } from '../kernel/statistics.js';
import { loadEventLog } from './cache/imports.js';
import { isEventLog } from './logs/index.js';
import { isUrl } from './remote/address.js';

/** A run counts by its end, so that one which is still going is never left out. One without a date counts too. */
export function hasEndedBefore(
  run: { started?: string | null; duration_ms?: number } | undefined,
  since: Date | undefined,
): boolean {
  return Date.parse(run?.started ?? '') + (run?.duration_ms ?? 0) < Number(since);
}

/** A log is written until its run ends, so an older file need not be read. A newer one may be a copy of an old run. */
export async function isOlderFile(path: string, since: Date | undefined): Promise<boolean> {
  if (!since) return false;
  try {
    const parts = (await stat(path)).isDirectory() ? (await readdir(path)).map((name) => join(path, name)) : [path];
    return largest(await Promise.all(parts.map(async (part) => (await stat(part)).mtimeMs))) < +since;
  } catch {
    // Reading it says what is wrong.
    return false;
  }
}

/** False for a scenario, which has no date, and for a log that cannot be read, so that its fault is reported. */
export async function isLogBefore(path: string, since: Date | undefined): Promise<boolean> {
  if (!since || !(isUrl(path) || (await isEventLog(path)))) return false;
  return (
    (await isOlderFile(path, since)) ||
    hasEndedBefore((await loadEventLog(path).catch(() => undefined))?.recorded, since)
  );
}

export function noRuns(file: string, since: Date | undefined): InputError {
  return since
    ? new InputError(
        `This has no run since ${since.toISOString().slice(0, 16).replace('T', ' ')} UTC.`,
        'Give --since a longer time.',
        { file },
      )
    : new InputError(
        'This History Server lists no application.',
        'Check that it reads the folder of spark.eventLog.dir.',
        { file },
      );
}
