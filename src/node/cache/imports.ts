import type { ImportOptions } from '../../eventlog/import.js';
import { tableHashesOf } from '../../model/job/name-hashes.js';
import { findTable, tablesOf } from '../../model/job/tables.js';
import { stagesOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { type EventLogOptions, type ImportedLog, importEventLog, readEventLog } from '../logs/index.js';
import { type Cache, keyOf } from './cache.js';
import { digestOf, edgesOf, filesOfLog, type LocalLogFile, stampOf } from './log-files.js';
import { openCache } from './open.js';

/** A file that was changed so lately could change again within one tick of its file system's clock. */
const UNSETTLED_MS = 2000;

export interface CachedImport extends ImportedLog {
  /** Stands for the log's content. */
  digest: string;
  /** The log was parsed just now. */
  isNew?: boolean;
}

interface Entry extends CachedImport {
  /** Files with this stamp have that content, and need not be read to tell. */
  stamp?: string;
}

export interface ImportRequest extends Pick<ImportOptions, 'keepNames' | 'execution'> {
  path: string;
  /** For a log by URL: what its listing says of it. */
  stamp?: unknown;
}

function orNone<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    // Reading the log says what is wrong.
    return undefined;
  }
}

const settledStampOf = (files: LocalLogFile[]): string | undefined =>
  files.every(({ stamp: [, , changedMs] }) => changedMs < Date.now() - UNSETTLED_MS) ? stampOf(files) : undefined;

/** What `read` makes of a log, unless the cache has that for a log with the same content. */
export async function cachedImport(
  cache: Cache | undefined,
  { path, stamp: listed, keepNames = false, execution }: ImportRequest,
  read: () => Promise<ImportedLog>,
): Promise<CachedImport> {
  const files = listed === undefined && cache ? (orNone(() => filesOfLog(path)) ?? []) : [];
  const place = listed === undefined ? files.length > 0 && orNone(() => edgesOf(files)) : keyOf(path, listed);
  // A digest that no other log has keeps what is learnt of this one out of later runs.
  const alone = { digest: keyOf(path, Math.random()), isNew: true };
  if (!cache || !place) return { ...(await read()), ...alone };

  const key = keyOf('import', place, keepNames, execution);
  const [known, stamp] = [cache.read<Entry>(key), settledStampOf(files)];
  if (known && stamp && known.stamp === stamp) return known;

  const reading = new AbortController();
  const hashing = listed === undefined ? digestOf(files, reading.signal).catch(() => undefined) : place;
  try {
    const isKnown = known !== undefined && known.digest === (await hashing);
    const { application, applicationId, scenario } = isKnown ? known : await read();
    const imported = { application, applicationId, scenario };
    const digest = await hashing;
    const hasChanged = files.length > 0 && orNone(() => stampOf(filesOfLog(path))) !== stampOf(files);
    if (!digest || hasChanged) return { ...imported, ...alone };
    if (stamp || !isKnown) cache.write(key, { ...imported, digest, stamp } satisfies Entry);
    return { ...imported, digest, isNew: !isKnown };
  } finally {
    reading.abort();
  }
}

/** `readEventLog`, through the user's cache. What other files add to a log is not cached. */
export async function loadEventLog(path: string, options: EventLogOptions = {}): Promise<Scenario> {
  const { keepNames, execution, tables = [], gcLogs = [], errorLogs = [] } = options;
  const cache = gcLogs.length + errorLogs.length === 0 ? openCache() : undefined;
  const request = { path, keepNames, execution };
  const { scenario, isNew } = await cachedImport(cache, request, () => importEventLog(path, options));
  const isRead = (table: string): boolean =>
    findTable(table, [...tablesOf(stagesOf(scenario)).keys()], tableHashesOf(scenario.stages)) !== undefined;
  // Only the log has the names of its tables, with which a wrong one is refused.
  return isNew || tables.every(isRead) ? scenario : readEventLog(path, options);
}
