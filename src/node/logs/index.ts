import type { ImportOptions } from '../../eventlog/import.js';
import { InputError } from '../../input/input-error.js';
import { scenarioOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { Chunks } from './byte-reader.js';
import type { ReadLogOptions } from './read-log.js';

export { isEventLog, looksLikeEventLog } from './detect.js';

export interface EventLogOptions extends Omit<ImportOptions, 'gcPauses'>, Omit<ReadLogOptions, 'told'> {
  /** The GC logs of the run's executors, or folders of them. */
  gcLogs?: string[];
  /** Texts that say why it failed. */
  errorLogs?: string[];
}

export interface ImportedLog {
  /** The application's name, which the scenario may hide. */
  application: string;
  applicationId: string;
  scenario: Scenario;
}

/** The event log at a path or in a stream, as a scenario that is not yet fitted. */
export async function readEventLog(source: string | Chunks, options: EventLogOptions = {}): Promise<Scenario> {
  return (await importEventLog(source, options)).scenario;
}

export async function importEventLog(source: string | Chunks, options: EventLogOptions): Promise<ImportedLog> {
  // Loaded here, so that a command which only asks `isEventLog` does not pay for the decoders.
  const [{ readLog }, { importRun }] = await Promise.all([import('./read-log.js'), import('../../eventlog/import.js')]);
  const { gcLogs = [], errorLogs = [], keepNames } = options;
  const gcPauses = gcLogs.length > 0 ? await (await import('./gc-logs.js')).readGcLogs(gcLogs) : undefined;
  const told =
    errorLogs.length > 0 ? await (await import('../read-incident.js')).readToldFailure(errorLogs) : undefined;
  const app = await readLog(source, { ...options, told, readsStacks: keepNames === true });
  if (told?.applicationId && app.id && told.applicationId !== app.id)
    throw new InputError(
      `This is the log of ${told.applicationId}, and the event log is that of ${app.id}.`,
      'Give --error-log a text of the same run.',
      { file: errorLogs[0] },
    );
  return {
    application: app.name,
    applicationId: app.id,
    scenario: scenarioOf(importRun(app, { ...options, gcPauses })),
  };
}
