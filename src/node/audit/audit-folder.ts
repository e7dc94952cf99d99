import { resolve, sep } from 'node:path';
import { groupRuns } from '../../analysis/audit/grouping.js';
import { historyRunsOf, mainRunOf } from '../../analysis/audit/history-runs.js';
import type { LogGroup } from '../../analysis/audit/job-ids.js';
import { stableJobName } from '../../analysis/audit/job-name.js';
import type { LoggedRun } from '../../analysis/audit/logged-run.js';
import { type AuditedJob, auditOf, type Skipped } from '../../analysis/audit/results.js';
import { isInShard, type Shard } from '../../analysis/sweep/shard.js';
import { mapInOrder, toArray } from '../../assess/in-order.js';
import type { Shape } from '../../fit/history/match.js';
import { InputError } from '../../input/input-error.js';
import { LIMITS, refuseOver } from '../../input/limits.js';
import { auditedJob } from '../../output/audited-job.js';
import { type Cache, keyOf } from '../cache/cache.js';
import { filesOfLog, stampOf } from '../cache/log-files.js';
import { openCache } from '../cache/open.js';
import { explained } from '../files.js';
import { entriesUnder, listedFiles, logsIn, nameWithin } from '../find-inputs.js';
import { isUrl, logNameOf } from '../remote/address.js';
import type { ListedLog } from '../remote/list-logs.js';
import { hasEndedBefore, noRuns } from '../since.js';
import type { Workers } from '../workers.js';
import type { PackedAudit } from './audit-files.js';
import type { ModelledJob } from './model-job.js';
import type { LogRequest, Reading } from './read-run.js';
import { noLogs, reasonOf } from './reason.js';
import { sourceOf } from './shard-source.js';

/** So many requests wait for each thread, so that one slow log or job holds up no other. */
const UNDER_WAY_PER_THREAD = 32;

export interface AuditOptions {
  workers: Workers;
  /** A folder for the cache, in place of the user's own. */
  cache?: string;
  /** A folder of results, which may lie within the audited one. */
  out?: string;
  keepNames?: boolean;
  since?: Date;
  shard?: Shard;
  onProgress?(step: 'logs' | 'jobs', done: number, total: number): void;
}

export interface FolderAudit extends PackedAudit {
  /** How many logs were not known from an earlier audit. */
  readCount: number;
}

interface FoundRun extends LoggedRun {
  file: string;
  log: LogRequest;
  digest: string | undefined;
}

/**
 * One audit of one folder, in two passes on the threads. The first makes each log a small `LoggedRun`, which are grouped
 * into jobs, and the second fits each job's model. Whole scenarios stay on disk, and only the threads hold any.
 */
class FolderAuditor {
  readonly skipped: Skipped[] = [];
  readonly packedModels = new Map<string, string>();
  readCount = 0;
  olderCount = 0;
  otherShardsHaveLogs = false;
  private readonly cache: Cache | undefined;

  constructor(
    private readonly folder: string,
    private readonly options: AuditOptions,
  ) {
    this.cache = openCache(options.cache);
  }

  async readRuns(logs: ListedLog[]): Promise<FoundRun[]> {
    const runs = new Map<string, FoundRun>();
    const shapes = new Map<string, Shape>();
    for await (const { path, log, run, digest, reason, isOfOtherShard } of this.each('logs', logs, (one) =>
      this.read(one),
    )) {
      if (isOfOtherShard) this.otherShardsHaveLogs = true;
      if (hasEndedBefore(run, this.options.since)) {
        this.olderCount++;
        continue;
      }
      const original = run && runs.get(run.identity);
      if (reason) this.skipped.push({ file: path, reason });
      else if (original) this.skipped.push({ file: path, reason: `This is a copy of ${original.log.path}.` });
      else if (run && log) {
        // A job's runs mostly have one shape, which is then held once.
        const key = keyOf(run.shape);
        const shape = shapes.get(key) ?? run.shape;
        shapes.set(key, shape);
        runs.set(run.identity, { ...run, shape, file: path, log, digest });
      }
    }
    return [...runs.values()];
  }

  auditJobs(groups: LogGroup<FoundRun>[]): Promise<AuditedJob[]> {
    return toArray(this.each('jobs', groups, (group) => this.audited(group)));
  }

  private each<Item, Result>(
    step: 'logs' | 'jobs',
    items: Item[],
    work: (item: Item) => Promise<Result>,
  ): AsyncGenerator<Result> {
    const { workers, onProgress } = this.options;
    let done = 0;
    return mapInOrder(items, UNDER_WAY_PER_THREAD * workers.jobs, (item) =>
      work(item).finally(() => onProgress?.(step, ++done, items.length)),
    );
  }

  async listed(): Promise<ListedLog[]> {
    const { out, cache, shard, since } = this.options;
    if (isUrl(this.folder)) {
      const logs = await logsIn(this.folder, since);
      if (logs?.length === 0) throw noRuns(this.folder, since);
      if (logs) return logs;
      throw new InputError(
        'This is one log, and not a folder or a server of them.',
        'Name what lies above it. `spillway tune` takes a single log.',
        { file: this.folder },
      );
    }
    const own = [out, cache].flatMap((folder) =>
      folder && resolve(folder) !== resolve(this.folder) ? resolve(folder) + sep : [],
    );
    const skip = (file: string, error: unknown): void => {
      if (file === this.folder) throw error;
      if (isInShard(nameWithin(this.folder, file), shard)) this.skipped.push({ file, reason: reasonOf(error) });
    };
    const paths = (await entriesUnder(this.folder, { onUnreadable: skip })).filter(
      (path) => !own.some((one) => resolve(path).startsWith(one)),
    );
    refuseOver(LIMITS.auditFiles, paths.length, 'files in the folder', 'Audit the folders below it one by one.');
    const logs = await listedFiles(this.folder, paths, since);
    this.olderCount = paths.length - logs.length;
    return logs;
  }

  private async read({
    path,
    name,
    stamp,
    application,
  }: ListedLog): Promise<Reading & { path: string; log?: LogRequest }> {
    const { workers, keepNames = false, shard } = this.options;
    if (application !== undefined && !isInShard(stableJobName(application), shard))
      return { path, isOfOtherShard: true };
    let key: string;
    try {
      key = keyOf(
        'run',
        isUrl(path) ? path : resolve(path),
        name,
        stamp ?? stampOf(filesOfLog(path)),
        keepNames,
        shard,
      );
    } catch (error) {
      // The History Server removes old logs at any time.
      return isInShard(name, shard) ? { path, reason: reasonOf(explained(error, 'read it', path)) } : { path };
    }
    const log = { path, name, application, stamp, cache: this.options.cache, keepNames, shard };
    const known = this.cache?.read<Reading>(key);
    const { isNew, ...reading } = known ?? (await workers.readRun(log));
    if (isNew) this.readCount++;
    // A file that was skipped is tried again, as the cause may have been mended, unless that would take another download.
    if (!known && (!reading.reason || (isUrl(path) && !reading.isLost))) this.cache?.write(key, reading);
    return { ...reading, path, log };
  }

  private async audited(group: LogGroup<FoundRun>): Promise<AuditedJob> {
    const { name, runs } = group;
    const { workers, keepNames = false } = this.options;
    const main = mainRunOf(runs);
    const history = historyRunsOf(runs, main);
    const key = keyOf(
      'job',
      name,
      keepNames,
      ...[main, ...history].map(({ file, digest }) => [logNameOf(file), digest]),
    );
    const known = this.cache?.read<ModelledJob>(key);
    const job = known ?? (await workers.modelJob({ name, main: main.log, history: history.map(({ log }) => log) }));
    if (!known && job.packedModel) this.cache?.write(key, job);
    this.packedModels.set(name, job.packedModel);
    return auditedJob(group, { main, history }, job.outlook);
  }
}

/** Every job on a server, or in a folder of event logs and in those below it. */
export async function auditFolder(folder: string, options: AuditOptions): Promise<FolderAudit> {
  const auditor = new FolderAuditor(folder, options);
  const { skipped, packedModels } = auditor;
  const { shard, keepNames = false } = options;
  const logs = await auditor.listed();
  const source = shard && (await sourceOf(folder, logs, keepNames));
  const runs = await auditor.readRuns(logs);
  if (runs.length === 0 && !auditor.otherShardsHaveLogs)
    throw auditor.olderCount > 0 ? noRuns(folder, options.since) : noLogs(skipped, folder);
  const jobs = await auditor.auditJobs(groupRuns(runs));
  return {
    audit: { ...auditOf(jobs, skipped, keepNames), ...(shard && { shard, source }) },
    packedModelOf: (name) => packedModels.get(name) ?? '',
    readCount: auditor.readCount,
  };
}
