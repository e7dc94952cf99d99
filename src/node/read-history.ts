import type { OtherRuns } from '../analysis/fit-input.js';
import { hasPlan, isSameJob, matchedShare } from '../fit/history/match.js';
import { isNameless } from '../fit/history/naming.js';
import { InputError } from '../input/input-error.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { applicationHash, hashOf } from '../model/job/name-hashes.js';
import type { RecordedRun } from '../model/model.js';
import { formatShare } from '../quantities/format.js';
import { isImported, jobOf, recordedRunOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { STANDARD_INPUT } from './files.js';
import { logsIn } from './find-inputs.js';
import { logNameOf } from './remote/address.js';
import type { ListedLog } from './remote/list-logs.js';
import { RemoteError } from './remote/remote-error.js';
import { hasEndedBefore, noRuns } from './since.js';

export interface HistoryReader {
  /** A log, or an imported one. */
  read(path: string): Promise<Scenario>;
  since?: Date;
  onProgress?(share: number): void;
}

type ReadHistory = Omit<OtherRuns, 'name'>;

const NO_PLAN = 'This imported file lacks the query plan, which a history needs to match its runs.';
const IMPORT_AGAIN = 'Give the event log itself, or import it again.';

/** A copy of a log counts once, as does the run itself in its folder. */
const identityOf = ({ recorded }: Scenario): string =>
  JSON.stringify([recorded?.started, recorded?.duration_ms, recorded?.task_run_ms, recorded?.tasks]);

function refuseOtherJob(own: RecordedRun, other: Scenario, file: string): void {
  if (!isImported(other))
    throw new InputError('This is a scenario, and a history takes only recorded runs.', 'Name an event log.', { file });
  if (!hasPlan(jobOf(other))) throw new InputError(NO_PLAN, IMPORT_AGAIN, { file });
  const run = recordedRunOf(other);
  if (isSameJob(own, run)) return;
  throw new InputError(
    `This is a run of another job: the two have ${formatShare(matchedShare(own, run))} of their plan in common.`,
    'A history takes only runs of the same job. Leave this one out.',
    { file },
  );
}

/** A file without names knows its job only by the outline of its plan, which two jobs may share. */
function refuseTwoJobs({ logs }: ReadHistory): void {
  const named = logs.filter(({ scenario }) => !isNameless(jobOf(scenario)));
  const other = named.find(({ scenario }) => !isSameJob(recordedRunOf(named[0].scenario), recordedRunOf(scenario)));
  if (!other) return;
  throw new InputError(
    `${named[0].name} and ${other.name} are runs of two jobs, and an imported file without names cannot tell which is its own.`,
    'Start from the event log itself, import it with --keep-names, or give only runs of this job.',
  );
}

/** A server lists its applications' names, so only those of this job are downloaded. */
function namedAlike({ recorded }: Scenario, listed: ListedLog[], file: string): ListedLog[] {
  if (listed[0].application === undefined) return listed;
  if (recorded?.application === undefined)
    throw new InputError(
      'An imported file without names cannot tell which applications on a server are runs of its job.',
      'Start from the event log itself, or import it with --keep-names.',
      { file },
    );
  const own = hashOf(recorded.application);
  const alike = listed.filter(({ application = '' }) => applicationHash(application) === own);
  if (alike.length > 0) return alike;
  throw new InputError(
    "No application on this server has the job's name.",
    'Give the address of each run to --history.',
    { file },
  );
}

/** The other runs of the job that `own` records. A folder may hold those of other jobs too, but no file that is named may be one. */
export async function readHistory(
  own: Scenario,
  paths: string[],
  { read, since, onProgress }: HistoryReader,
): Promise<ReadHistory> {
  if (!isImported(own))
    throw new InputError(
      'A history needs a recorded run to go with, and this scenario has none.',
      'Start from an event log, or from a file that extends one.',
    );
  if (!hasPlan(jobOf(own))) throw new InputError(NO_PLAN, IMPORT_AGAIN);
  if (paths.includes(STANDARD_INPUT))
    throw new InputError('A history cannot come from standard input.', 'Name a file or a folder.');
  const files: { file: string; folder?: string }[] = [];
  for (const path of paths) {
    const listed = await logsIn(path, since);
    if (listed?.length === 0) throw noRuns(path, since);
    if (!listed) files.push({ file: path });
    else for (const log of namedAlike(own, listed, path)) files.push({ file: log.path, folder: path });
  }
  refuseOver(LIMITS.historyLogs, files.length, 'logs in a history', 'Take only the latest runs, as with --since 30d.');
  const ownRun = recordedRunOf(own);
  const seen = new Set([identityOf(own)]);
  const unused = new Set(files.flatMap(({ folder }) => folder ?? []));
  const history: ReadHistory = { logs: [], skipped: [] };
  for (const [index, { file, folder }] of files.entries()) {
    try {
      const scenario = await read(file);
      refuseOtherJob(ownRun, scenario, file);
      unused.delete(folder ?? '');
      const isTooOld = folder !== undefined && hasEndedBefore(scenario.recorded, since);
      if (!isTooOld && !seen.has(identityOf(scenario))) {
        history.logs.push({ name: logNameOf(file), scenario });
        seen.add(identityOf(scenario));
      }
    } catch (error) {
      // A run that the network lost may be the one that failed. Only one that has been removed is no loss.
      const isLost = error instanceof RemoteError && !error.isGone;
      if (!(error instanceof InputError) || folder === undefined || isLost) throw error;
      history.skipped.push(`${file} is left out of the history. ${error.message}`);
    }
    onProgress?.((index + 1) / files.length);
  }
  for (const file of unused)
    throw new InputError('No log in this folder is a run of this job.', history.skipped[0], { file });
  if (isNameless(ownRun.job)) refuseTwoJobs(history);
  return history;
}
