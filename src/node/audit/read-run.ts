import { access, constants } from 'node:fs/promises';
import { stableJobName } from '../../analysis/audit/job-name.js';
import { failedRunOf, type LoggedRun, loggedRunOf } from '../../analysis/audit/logged-run.js';
import { isInShard, type Shard } from '../../analysis/sweep/shard.js';
import { importRun } from '../../eventlog/import.js';
import type { Application } from '../../eventlog/record/application.js';
import { scenarioOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { isEventLog } from '../logs/detect.js';
import { readLog } from '../logs/read-log.js';
import { isUrl } from '../remote/address.js';
import { RemoteError } from '../remote/remote-error.js';
import { AuditCache } from './cache.js';
import { reasonOf } from './reason.js';

/** One file of the folder, and where what is learnt of it goes. */
export interface LogRequest {
  path: string;
  /** Within the folder, and so the same on the machine of each shard. */
  name: string;
  /** Its name, where a server's list has it. */
  application: string | undefined;
  key: string;
  cache: string;
  keepNames: boolean;
  shard: Shard | undefined;
}

/** Nothing is set for a file that is no log, where another shard says so. */
export interface Reading {
  run?: LoggedRun;
  reason?: string;
  /** It begins as a log, and another shard reads the rest. */
  isOfOtherShard?: true;
  /** It could not be fetched this time. */
  isLost?: boolean;
}

/** Ends the reading of a log at its first lines. */
class OtherShard extends Error {}

function readingOf(app: Application, keepNames: boolean): [Reading, Scenario?] {
  try {
    const scenario = scenarioOf(importRun(app, { keepNames }));
    return [{ run: loggedRunOf(app.name, scenario) }, scenario];
  } catch (error) {
    const run = failedRunOf(app);
    if (!run) throw error;
    return [{ run }];
  }
}

/** All runs of a job have one name, so a shard takes whole names. A file that shows none goes by its own. */
async function readWithScenario({
  path,
  name,
  application,
  keepNames,
  shard,
}: LogRequest): Promise<[Reading, Scenario?]> {
  let owner = application === undefined ? name : stableJobName(application);
  const onName = (logged: string): void => {
    owner = stableJobName(application ?? logged);
    if (!isInShard(owner, shard)) throw new OtherShard();
  };
  try {
    const app = await readLog(path, { onName, readsStacks: keepNames, takesEarlyFailure: true });
    onName(app.name);
    return readingOf(app, keepNames);
  } catch (error) {
    if (error instanceof OtherShard) return [{ isOfOtherShard: true }];
    // An audit without most of its logs would pass for one in which those jobs are fine.
    if (error instanceof RemoteError && error.affectsAllLogs) throw error;
    // Every shard that fails to fetch it says so, as none can tell whose log it is.
    if (error instanceof RemoteError) return [{ reason: reasonOf(error), isLost: true }];
    return [isInShard(owner, shard) ? { reason: reasonOf(error) } : {}];
  }
}

/**
 * Reads a log, and keeps what it learnt. A file that is skipped is tried again, as the cause may have been mended, unless
 * that would take another download.
 */
export async function readRun(request: LogRequest): Promise<Reading> {
  const { path, name, key, shard } = request;
  if (!(await isEventLog(path)) && (await isReadable(path)))
    return isInShard(name, shard) ? { reason: 'This is not a Spark event log.' } : {};
  const [reading, scenario] = await readWithScenario(request);
  const cache = new AuditCache(request.cache);
  if (scenario) cache.write(key, 'log', scenario);
  if (!reading.reason || (isUrl(path) && !reading.isLost)) cache.write(key, 'run', reading);
  return reading;
}

function isReadable(path: string): Promise<boolean> {
  return access(path, constants.R_OK).then(
    () => true,
    () => false,
  );
}

/** From the cache, or else from the log again. */
export async function loggedScenarioOf(request: LogRequest): Promise<Scenario> {
  const known = new AuditCache(request.cache).read<Scenario>(request.key, 'log');
  return known ?? scenarioOf(importRun(await readLog(request.path, { readsStacks: request.keepNames }), request));
}
