import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LIMITS, refuseOver } from '../../input/limits.js';
import { byText, grouped } from '../../kernel/objects.js';
import { largest } from '../../kernel/statistics.js';
import { HEAD_BYTES, looksLikeEventLog } from '../logs/detect.js';
import { isLogPart } from '../logs/layout.js';
import { logNameOf, type ServerAddress, type StoreAddress, serverAddressOf, storeAddressOf } from './address.js';
import { HistoryServer } from './history-server.js';
import { RemoteError } from './remote-error.js';
import { StoredFiles } from './stored-files.js';

/** What may be a log, as a listing shows it. */
export interface ListedLog {
  path: string;
  /** Within the folder, and so the same on every machine. */
  name: string;
  /** Changes when the log does. A log on disk has none, as its own file tells. */
  stamp?: unknown;
  /** The application's name, where the listing has it. */
  application?: string;
}

async function onServer(
  url: string,
  address: ServerAddress,
  since: Date | undefined,
): Promise<ListedLog[] | undefined> {
  if (address.application !== undefined) {
    try {
      await new HistoryServer(address.root, url).application(address);
      return undefined;
    } catch (error) {
      // A proxy's path may itself have a /history/ in it.
      if (!(error instanceof RemoteError && error.trouble === 'no_server')) throw error;
    }
  }
  const applications = await new HistoryServer(url, url).applications(since);
  refuseOver(
    LIMITS.auditFiles,
    applications.length,
    'applications on the server',
    'Ask for fewer, as with --since 30d.',
  );
  const logs = applications.flatMap(({ id, name: application, attempts }) =>
    attempts
      .filter(
        ({ completed, endTime, lastUpdated }) =>
          !since || !completed || (endTime > 0 ? endTime : lastUpdated) >= +since,
      )
      .map(({ attemptId, ...stamp }) => {
        const path = [
          url,
          'history',
          encodeURIComponent(id),
          ...(/^\d+$/.test(attemptId ?? '') ? [attemptId] : []),
        ].join('/');
        return { path, name: logNameOf(path), stamp, application };
      }),
  );
  return logs.sort((a, b) => byText(a.name, b.name));
}

async function inStore(url: string, address: StoreAddress, since: Date | undefined): Promise<ListedLog[] | undefined> {
  const stored = await StoredFiles.at(url, address);
  const logs = grouped(await stored.list(), (file) => {
    const name = stored.nameOf(file);
    return isLogPart(posix.basename(name)) ? posix.dirname(name) : name;
  });
  if (logs.has('') || logs.has('.')) return undefined;
  return [...logs]
    .filter(([, files]) => !(since && largest(files.map(({ modifiedMs }) => modifiedMs)) < +since))
    .map(([name, files]) => ({
      path: `${url.replace(/\/$/, '')}/${name}`,
      name,
      stamp: files.map(({ key, bytes, version }) => [posix.basename(key), bytes, version]),
    }));
}

/**
 * The logs on a server or in a store's folder, less those that are surely older than `since`. Undefined where the URL
 * is one log.
 */
export function listLogs(url: string, since?: Date): Promise<ListedLog[] | undefined> {
  const server = serverAddressOf(url);
  return server ? onServer(url, server, since) : inStore(url, storeAddressOf(url) as StoreAddress, since);
}

/** Whether what a listing showed is a log, by its first bytes. A server lists nothing else. */
export async function isListedLog(url: string): Promise<boolean> {
  const address = storeAddressOf(url);
  if (!address) return true;
  const stored = await StoredFiles.at(url, address);
  const [file] = await stored.list();
  const isRolling = stored.nameOf(file) !== '';
  return isRolling || looksLikeEventLog(await buffer(stored.read(file, 0, Math.min(file.bytes, HEAD_BYTES))));
}
