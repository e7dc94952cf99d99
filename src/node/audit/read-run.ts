import { access, constants } from 'node:fs/promises';
import { stableJobName } from '../../analysis/audit/job-name.js';
import { failedRunOf, type LoggedRun, loggedRunOf } from '../../analysis/audit/logged-run.js';
import { isInShard, type Shard } from '../../analysis/sweep/shard.js';
import { importRun } from '../../eventlog/import.js';
import type { Application } from '../../eventlog/record/application.js';
import { scenarioOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { cachedImport } from '../cache/imports.js';
import { openCache } from '../cache/open.js';
import { isEventLog } from '../logs/detect.js';
import { type ImportedLog, importEventLog } from '../logs/index.js';
import { readLog } from '../logs/read-log.js';
import { RemoteError } from '../remote/remote-error.js';
import { reasonOf } from './reason.js';

/** One file of the folder. */
export interface LogRequest {
  path: string;
  /** Within the folder, and so the same on the machine of each shard. */
  name: string;
  /** Its name, where a server's list has it. */
  application: string | undefined;
  /** For a log by URL: what its listing says of it. */
  stamp: unknown;
  /** The cache's folder, unless that is the user's own. */
  cache: string | undefined;
  keepNames: boolean;
  shard: Shard | undefined;
}

/** Nothing is set for a file that is no log, where another shard says so. */
export interface Reading {
  run?: LoggedRun;
  /** Stands for the content of that run's log. */
  digest?: string;
  /** The log was parsed just now. */
  isNew?: boolean;
  reason?: string;
  /** It begins as a log, and another shard reads the rest. */
  isOfOtherShard?: true;
  /** It could not be fetched this time. */
  isLost?: boolean;
}

/** Ends the reading of a log at its first lines. */
class OtherShard extends Error {}

/** All runs of a job have one name, so a shard takes whole names. A file that shows none goes by its own. */
async function readOwn(request: LogRequest): Promise<Reading> {
  const { path, name, application, keepNames, shard } = request;
  let owner = application === undefined ? name : stableJobName(application);
  let app: Application | undefined;
  const onName = (logged: string): void => {
    owner = stableJobName(application ?? logged);
    if (!isInShard(owner, shard)) throw new OtherShard();
  };
  const read = async (): Promise<ImportedLog> => {
    app = await readLog(path, { onName, readsStacks: keepNames, takesEarlyFailure: true });
    onName(app.name);
    return { application: app.name, applicationId: app.id, scenario: scenarioOf(importRun(app, { keepNames })) };
  };
  const cache = openCache(request.cache);
  try {
    const imported = await cachedImport(cache, request, read);
    onName(imported.application);
    return {
      run: loggedRunOf(imported.application, imported.applicationId, imported.scenario),
      digest: imported.digest,
      isNew: imported.isNew,
    };
  } catch (error) {
    if (error instanceof OtherShard) return { isOfOtherShard: true };
    const failed = app && failedRunOf(app);
    if (failed) return { run: failed, digest: failed.identity, isNew: true };
    // An audit without most of its logs would pass for one in which those jobs are fine.
    if (error instanceof RemoteError && error.affectsAllLogs) throw error;
    // Every shard that fails to fetch it says so, as none can tell whose log it is.
    if (error instanceof RemoteError) return { reason: reasonOf(error), isLost: true };
    return isInShard(owner, shard) ? { reason: reasonOf(error) } : {};
  }
}

export async function readRun(request: LogRequest): Promise<Reading> {
  const { path, name, shard } = request;
  if (!(await isEventLog(path)) && (await isReadable(path)))
    return isInShard(name, shard) ? { reason: 'This is not a Spark event log.' } : {};
  return readOwn(request);
}

function isReadable(path: string): Promise<boolean> {
  return access(path, constants.R_OK).then(
    () => true,
    () => false,
  );
}

/** From the cache, or else from the log again. */
export async function loggedScenarioOf(request: LogRequest): Promise<Scenario> {
  const { path, keepNames, cache } = request;
  return (await cachedImport(openCache(cache), request, () => importEventLog(path, { keepNames }))).scenario;
}
