import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { InputError } from '../../input/input-error.js';
import type { Chunks } from './byte-reader.js';

/** One stored file of a log. */
export interface LogFile {
  /** With `/` between folders. */
  name: string;
  /** Unknown for a pipe. */
  bytes?: number;
  /** What it takes up in its archive. */
  packedBytes?: number;
  open(): Chunks | Promise<Chunks>;
}

export function diskFile(path: string, name: string, bytes?: number): LogFile {
  return { name, bytes, open: () => createReadStream(path, { highWaterMark: 2 ** 20 }) };
}

/** The files of one application attempt, in the order in which they were written. */
export interface AppAttempt {
  files: LogFile[];
  gaps: string[];
  /** Says that it is one of several. */
  note?: string;
}

export const COMPACTED = 'The History Server compacted this log: jobs that had finished by then are missing.';
const ROLLING_PART = /^events_(\d+)_/;
const DATABRICKS_PART = /^eventlog(-\d{4}-\d\d-\d\d--\d\d-\d\d[^.]*)?(\.gz)?$/;

/** Whether the file is a part of a log that is stored as a folder. Only names give such parts their order. */
export function isLogPart(name: string): boolean {
  // A scenario may be named after a part.
  return (ROLLING_PART.test(name) || DATABRICKS_PART.test(name)) && !/\.ya?ml$/.test(name);
}

/** Orders the parts of a rolling or Databricks folder. */
export function folderAttempt(files: LogFile[]): AppAttempt {
  const baseName = (file: LogFile): string => posix.basename(file.name);
  const rolling = files.filter((file) => ROLLING_PART.test(baseName(file)));
  if (rolling.length === 0) {
    // The newest Databricks part has no date.
    const date = (file: LogFile): string => DATABRICKS_PART.exec(baseName(file))?.[1] ?? 'newest';
    const parts = new Map(files.filter((file) => isLogPart(baseName(file))).map((file) => [date(file), file]));
    return { files: [...parts.keys()].sort().map((key) => parts.get(key) as LogFile), gaps: [] };
  }
  const number = (file: LogFile): number => Number(ROLLING_PART.exec(baseName(file))?.[1]);
  const isCompacted = (file: LogFile): boolean => file.name.endsWith('.compact');
  rolling.sort((a, b) => number(a) - number(b) || Number(isCompacted(a)) - Number(isCompacted(b)));
  // A part that was unpacked beside its original is read once.
  const current = rolling
    .slice(Math.max(0, rolling.findLastIndex(isCompacted)))
    .filter((file, index, parts) => index === 0 || number(file) !== number(parts[index - 1]));
  const gaps = current.flatMap((file, index) => {
    if (isCompacted(file)) return COMPACTED;
    const [from, to] = [index === 0 ? 1 : number(current[index - 1]) + 1, number(file) - 1];
    if (from > to) return [];
    return `The rolling log lacks ${from === to ? `part ${from}` : `parts ${from} to ${to}`}.`;
  });
  return { files: current, gaps };
}

/** What holds a log among other files. */
export interface Bundle {
  kind: 'zip' | 'tar' | 'folder';
  file: string;
}

/** The attempts in the files of a bundle, last first. Each is a file, or a folder of parts. */
export function bundleAttempts(files: LogFile[], { kind, file: bundle }: Bundle): AppAttempt[] {
  const groups = new Map<string, LogFile[]>();
  for (const file of files) {
    const name = posix.basename(file.name);
    const key = isLogPart(name) ? posix.dirname(file.name) : file.name;
    const group = groups.get(key) ?? [];
    group.push(file);
    groups.set(key, group);
  }
  const id = (name: string): string => posix.basename(name).replace(/^eventlog_v2_/, '');
  const names = [...groups.keys()].sort((a, b) => id(b).localeCompare(id(a), 'en', { numeric: true }));
  // Only YARN has attempts. Its id itself ends in two numbers, and an attempt adds one more.
  const applicationId = (name: string): string =>
    /application_\d+_\d+/.exec(name)?.[0] ?? name.replace(/\.(gz|bz2|zstd|lz4|lzf|snappy)$/, '');
  const applications = new Set(names.map(applicationId));
  if (applications.size === 0) {
    const hint =
      kind === 'folder'
        ? 'Name a scenario file or a log. `check` and `sweep` take a folder of scenarios.'
        : 'Name another file.';
    throw new InputError(`The ${kind} holds no Spark event log.`, hint, { file: bundle });
  }
  if (applications.size > 1) {
    const hint = `${kind === 'folder' ? 'Name' : 'Unpack it, and name'} the one to read, such as ${names[0]}. \`spillway audit\` takes a folder of many.`;
    throw new InputError(`The ${kind} holds ${applications.size} different logs.`, hint, { file: bundle });
  }
  return names.map((name, index) => {
    const group = groups.get(name) as LogFile[];
    const attempt: AppAttempt = isLogPart(posix.basename(group[0].name))
      ? folderAttempt(group)
      : { files: group, gaps: [] };
    if (names.length > 1) {
      attempt.note = `Only attempt ${names.length - index} of the ${names.length} in the ${kind} was read. To read another, ${kind === 'folder' ? '' : 'unpack it and '}name that one.`;
    }
    return attempt;
  });
}
