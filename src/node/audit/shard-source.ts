import { stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { AuditSource, Skipped } from '../../analysis/audit/results.js';
import { InputError } from '../../input/input-error.js';
import { counted } from '../../quantities/format.js';
import { keyOf } from '../cache/cache.js';
import { isEventLog, leadingBytes } from '../logs/detect.js';
import { isUrl } from '../remote/address.js';
import type { ListedLog } from '../remote/list-logs.js';

const FINGERPRINT_LENGTH = 10;
/** A History Server's folder changes while its shards run. With less than this share in common, it is another folder. */
const MIN_SHARED_LOGS = 0.5;
const HINT = 'Audit one folder with the same options for every shard, and merge those results.';

/** The same in any copy of the folder. A rolling log goes by its name alone, which has its application's id. */
async function fingerprintOf({ path, name, stamp }: ListedLog): Promise<string> {
  const stats = stamp ? undefined : await stat(path);
  const content = stamp ?? (stats?.isFile() && [stats.size, (await leadingBytes(path)).toString('base64')]);
  return keyOf(name, content).slice(0, FINGERPRINT_LENGTH);
}

/** What all shards of one audit have in common. Other files do not count, as an earlier shard's results may be among them. */
export async function sourceOf(folder: string, listed: ListedLog[], keepNames: boolean): Promise<AuditSource> {
  const logs: string[] = [];
  // The History Server removes old logs at any time.
  for (const log of listed)
    if (log.stamp || (await isEventLog(log.path))) logs.push(await fingerprintOf(log).catch(() => 'gone'));
  return {
    folder: isUrl(folder) ? folder.replace(/\/$/, '') : join(folder, '.').replaceAll(sep, '/'),
    keep_names: keepNames,
    logs,
  };
}

/** How many logs only one of the two saw. Throws unless they are of one audit. */
function differenceOf(first: AuditSource | undefined, other: AuditSource | undefined, file: string): number {
  const refusal = (message: string): InputError => new InputError(message, HINT, { file });
  // An earlier release did not note the source.
  if (!first && !other) return 0;
  if (!first || !other) throw refusal('This shard and the first were written by different releases of Spillway.');
  if (first.keep_names !== other.keep_names) throw refusal('Only one of this shard and the first had --keep-names.');
  const seen = new Set(first.logs);
  const shared = other.logs.filter((fingerprint) => seen.has(fingerprint)).length;
  const most = Math.max(first.logs.length, other.logs.length);
  if (shared === most || (first.folder === other.folder && shared >= MIN_SHARED_LOGS * most)) return most - shared;
  throw refusal(
    first.folder === other.folder
      ? `This shard and the first found different logs in ${first.folder}.`
      : `This is a shard of ${other.folder}, and the first is one of ${first.folder}, which has other logs.`,
  );
}

/** Refuses shards of different audits. Where their folder changed a little between them, it returns a note of that. */
export function compareSources(sources: (AuditSource | undefined)[], paths: string[]): Skipped[] {
  const [first] = sources;
  const changed = Math.max(...sources.map((source, index) => differenceOf(first, source, paths[index])));
  if (!first || changed === 0) return [];
  const reason = `The shards saw this folder at different times, and ${counted(changed, 'log')} came, went or changed between them. What is new there may be missing here.`;
  return [{ file: first.folder, reason }];
}
