import type { ImportOptions } from '../../eventlog/import.js';
import type { Scenario } from '../../scenario/schema.js';
import type { ReadLogOptions } from './read-log.js';

export { isEventLog, looksLikeEventLog } from './detect.js';

/** The event log at `path`, or on standard input for `-`, as a scenario that is not yet fitted. */
export async function readEventLog(path: string, options: ImportOptions & ReadLogOptions = {}): Promise<Scenario> {
  // Loaded here, so that a command which only asks `isEventLog` does not pay for the decoders.
  const [{ readLog }, { importScenario }] = await Promise.all([
    import('./read-log.js'),
    import('../../eventlog/import.js'),
  ]);
  return importScenario(await readLog(path === '-' ? process.stdin : path, options), options);
}
