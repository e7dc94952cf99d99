import { readdir } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { InputError } from '../input/input-error.js';
import type { LeftOut } from '../output/left-out-text.js';
import { ENTRIES_FOLDER } from './cache/open.js';
import { explained, isFolder } from './files.js';
import { isYaml, type SortedEntries, sortEntries } from './folder-jobs.js';
import { isEventLog } from './logs/detect.js';
import { isLogPart } from './logs/layout.js';
import { isUrl, logNameOf } from './remote/address.js';
import type { ListedLog } from './remote/list-logs.js';
import { isLogBefore, isOlderFile, noRuns } from './since.js';

export interface Found {
  path: string;
  /** Its path within the folder that was named, which is the same wherever that is checked out. */
  job: string;
}

export interface Search {
  found: Found[];
  /** The other files in the folders that could be jobs. */
  leftOut: LeftOut[];
}

interface WalkOptions {
  onUnreadable?(folder: string, error: unknown): void;
  /** Takes hidden files and folders too. */
  withHidden?: boolean;
}

const NEVER_ENTERED = ['.git', 'node_modules', ENTRIES_FOLDER];

/** The inputs, with each folder's jobs in its place. Their order is the same on every machine. */
export async function searchInputs(operands: string[], since?: Date): Promise<Search> {
  const found = new Map<string, Found>();
  const leftOut = new Map<string, LeftOut>();
  for (const operand of operands) {
    const jobOf = (path: string): string => (path === operand ? logNameOf(path) : nameWithin(operand, path));
    const { jobs, reasons } = await jobsOf(operand, since);
    for (const path of jobs) if (!found.has(resolve(path))) found.set(resolve(path), { path, job: jobOf(path) });
    for (const [file, reason] of reasons) leftOut.set(resolve(file), { file, job: jobOf(file), reason });
  }
  return {
    found: [...found.values()],
    leftOut: [...leftOut].flatMap(([path, one]) => (found.has(path) ? [] : one)),
  };
}

async function jobsOf(operand: string, since: Date | undefined): Promise<SortedEntries> {
  const listed = isUrl(operand) ? await logsIn(operand, since) : undefined;
  if (!listed && !(await isFolder(operand))) return { jobs: [operand], reasons: [] };
  const { jobs: all, reasons } = await (listed ? jobsAmong(listed, operand) : jobsIn(operand));
  const jobs: string[] = [];
  for (const path of all) if (path === operand || !(await isLogBefore(path, since))) jobs.push(path);
  if (jobs.length === 0) throw noRuns(operand, since);
  return { jobs, reasons };
}

async function jobsAmong(listed: ListedLog[], url: string): Promise<SortedEntries> {
  const { isListedLog } = await import('./remote/list-logs.js');
  const sorted: SortedEntries = { jobs: [], reasons: [] };
  for (const { path } of listed) {
    if (await isListedLog(path)) sorted.jobs.push(path);
    else sorted.reasons.push([path, 'It is not an event log, and only those are read from a URL.']);
  }
  if (sorted.jobs.length > 0 || listed.length === 0) return sorted;
  throw new InputError('This folder holds no event log.', sorted.reasons[0].join(': '), { file: url });
}

async function jobsIn(folder: string): Promise<SortedEntries> {
  const isHidden = (path: string): boolean => /(^|[\\/])\./.test(relative(folder, path));
  const onUnreadable = (path: string, error: unknown): void => {
    if (!isHidden(path)) throw error;
  };
  const sorted = await sortEntries(await entriesUnder(folder, { onUnreadable, withHidden: true }), isHidden);
  if (sorted.jobs.length > 0) return sorted;
  const hint = sorted.reasons[0]?.join(': ') ?? 'Scenarios end in .yaml, .yml or .json.';
  throw new InputError('This folder holds no scenario and no event log.', hint, { file: folder });
}

async function logsAmong(paths: string[]): Promise<string[]> {
  const logs: string[] = [];
  for (const path of paths) if (await isEventLog(path)) logs.push(path);
  return logs;
}

/**
 * The event logs on a server, or in a folder and in those below it, less those that are surely older than `since`.
 * Undefined where the path is one log, or no folder.
 */
export async function logsIn(path: string, since?: Date): Promise<ListedLog[] | undefined> {
  if (isUrl(path)) return (await import('./remote/list-logs.js')).listLogs(path, since);
  if (!(await isFolder(path)) || (await isEventLog(path))) return undefined;
  const logs = await logsAmong(await entriesUnder(path));
  if (logs.length === 0)
    throw new InputError(
      'This folder holds no event log.',
      'Name the folder that spark.eventLog.dir points to, or a copy of it.',
      { file: path },
    );
  return listedFiles(path, logs, since);
}

export function nameWithin(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, '/');
}

export async function listedFiles(folder: string, paths: string[], since: Date | undefined): Promise<ListedLog[]> {
  const listed: ListedLog[] = [];
  for (const path of paths)
    if (!(await isOlderFile(path, since))) listed.push({ path, name: nameWithin(folder, path) });
  return listed;
}

/** Files and rolling logs, less those that are hidden. Links to folders are not followed. */
export async function entriesUnder(folder: string, options: WalkOptions = {}): Promise<string[]> {
  const { onUnreadable, withHidden } = options;
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    if (!onUnreadable) throw explained(error, 'read it', folder);
    onUnreadable(folder, explained(error, 'read it', folder));
    return [];
  });
  const isLog = !entries.some(({ name }) => isYaml(name)) && (await isEventLog(folder));
  const paths = isLog ? [folder] : [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const { name } = entry;
    if (NEVER_ENTERED.includes(name) || (name.startsWith('.') && !withHidden)) continue;
    // What lies beside the parts of a log may be another job.
    if (isLog && (isLogPart(name) || name.startsWith('appstatus_'))) continue;
    const path = join(folder, name);
    for (const found of entry.isDirectory() ? await entriesUnder(path, options) : [path]) paths.push(found);
  }
  return paths;
}
