import { access, realpath } from 'node:fs/promises';
import { parse, resolve } from 'node:path';
import type { OtherRuns } from '../analysis/fit-input.js';
import type { Conf } from '../conf/settings.js';
import { withJobConf } from '../definitions/adopt.js';
import { confSources } from '../definitions/conf-from.js';
import type { Definition } from '../definitions/parse.js';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import { withMaster } from '../model/setup/platform.js';
import { inheritance, mergeOnto } from '../scenario/merge.js';
import { isMap } from '../scenario/mistake.js';
import { isImported } from '../scenario/model-of.js';
import { expandRepeats } from '../scenario/repeats/expand.js';
import { JOB_FIELDS, type Scenario } from '../scenario/schema/schema.js';
import { validateScenario } from '../scenario/validate.js';
import { withChangesToLog } from '../scenario/what-if/edits.js';
import { leaveLocalMode } from '../scenario/what-if/local-mode.js';
import { readJobConf } from './conf-from.js';
import { explained, STANDARD_INPUT } from './files.js';
import { readHistory } from './read-history.js';
import { readSource } from './read-source.js';
import { referenceFollower } from './references.js';
import { addressOf, isUrl, logNameOf, OWN_SERVER, serverAddressOf } from './remote/address.js';

export interface ReadOptions {
  /** Takes one SQL execution from a log. */
  execution?: number;
  /** Keeps a log's hosts, user names, paths and query text. */
  keepNames?: boolean;
  /** Tables that a log has to read. A wrong name is refused with the list of those that it does. */
  tables?: string[];
  /** Other logs of the same job, or folders or servers of them, beside those that the scenario names. */
  history?: string[];
  /** Of a folder or a server in the history, only the runs since then are taken. */
  since?: Date;
  /** The URLs that a scenario may name, with all that lies under them. */
  allowUrls?: string[];
  /** The GC logs of the executors of a log's run, or folders of them. */
  gcLogs?: string[];
  /** That run's error message, or the logs of its driver or its executors, or folders of those. */
  errorLogs?: string[];
  /** While a log is read. A pipe has no total. */
  onProgress?(doneBytes: number, totalBytes: number | undefined): void;
  /** Only the settings are wanted, so there need be no stages. */
  settingsOnly?: boolean;
}

export interface StatedInput {
  /** What the files state, merged and checked. Nothing is fitted. */
  scenario: Scenario;
  /** What it extends. That one's measured figures belong to its own settings. */
  base: StatedInput | undefined;
  /** Whether the path is an event log, or extends one. */
  isFromLog: boolean;
  changesJob?: boolean;
  /** The files of its `conf_from`, or else of that of the file which it extends. */
  definitions: Definition[];
  history?: OtherRuns;
  /** It is an import that was edited, and that has no `imported` block to tell how. */
  hasUntrackedEdits?: boolean;
}

/** One file, with what it extends. */
interface StatedFile extends Omit<StatedInput, 'history'> {
  /** Of the recorded run, where there is one. */
  logPath: string;
  historyPaths: string[];
}

/** Reads a scenario file, or an event log by its path or URL, and the files that it names. `-` is standard input. */
export async function readInput(written: string, options: ReadOptions = {}): Promise<StatedInput> {
  const path = addressOf(written);
  const { logPath, historyPaths, ...input } = await read(path, options, []);
  const needsLog =
    (options.execution !== undefined && '--execution takes a query from') ||
    (options.gcLogs?.length && '--gc-log goes with') ||
    (options.errorLogs?.length && '--error-log goes with');
  if (needsLog && !input.isFromLog)
    throw new InputError(`${needsLog} an event log, and this is a scenario.`, 'Give it to `spillway import`.', {
      file: path,
    });
  const stem = path === STANDARD_INPUT ? 'stdin' : parse(logNameOf(isUrl(path) ? path : resolve(path))).name;
  const given = (options.history ?? []).map((one) => (one === OWN_SERVER ? serverOf(logPath) : addressOf(one)));
  const paths = options.settingsOnly ? [] : [...historyPaths, ...given];
  const { execution, keepNames, allowUrls } = options;
  const history =
    paths.length === 0
      ? undefined
      : await readHistory(input.scenario, paths, {
          // A folder or a server often has the log itself too.
          read: async (file) =>
            (file === path ? input : await read(file, { execution, keepNames, allowUrls }, [])).scenario,
          since: options.since,
          onProgress: (share) => options.onProgress?.(share, 1),
        });
  return {
    ...input,
    history: history && { ...history, name: logNameOf(logPath) },
    scenario: { ...input.scenario, name: input.scenario.name ?? stem.slice(0, 200) },
  };
}

/** `extending` holds the real paths of the files that lead here. */
async function read(path: string, options: ReadOptions, extending: string[]): Promise<StatedFile> {
  const source = await readSource(path, options);
  const alone = { base: undefined, definitions: [], logPath: path, historyPaths: [] };
  if ('imported' in source) return { ...alone, scenario: source.imported, isFromLog: true };
  // Stages merge by name, so each repeat has to be a stage by then.
  const { data, locate } = expandRepeats(source);
  if (!isMap(data)) return { ...alone, scenario: validateScenario(data, { locate }), isFromLog: false };

  const { extends: basePath, conf_from: confFrom, history, ...own } = data;
  const follow = referenceFollower(path, locate, options.allowUrls);
  const chain = [...extending, await realpath(path).catch(() => path)];
  const base = await follow('extends', basePath, (target) => readBase(target, options, chain));
  if (confFrom !== undefined && own.recorded !== undefined) {
    const hint = 'Leave this file as imported, and put conf_from into another that extends it.';
    throw new InputError(
      "The recorded run's own settings would hide those of conf_from.",
      hint,
      locate({ path: ['conf_from'] }),
    );
  }
  const jobs: Definition[] = [];
  for (const { file: written, part } of confSources(confFrom, locate))
    jobs.push((await follow('conf_from', written, (target) => readJobConf(target, part))) as Definition);
  // A file that amends the recording has all of it fitted again.
  const isFittedAnew = (own.recorded ?? own.fit) !== undefined;
  const merged = mergeOnto(withJobConf(inheritance(base?.scenario, isFittedAnew), jobs, own), own, locate);
  const mayLackStages = options.settingsOnly || extending.length > 0;
  const valid = validateScenario(merged.data, { locate: merged.locate, mayLackStages });
  const log = base && isImported(base.scenario) ? base.scenario : undefined;
  const scenario = log ? withChangesToLog(log, onOwnCluster(log, valid, own, jobs.length > 0), jobs.length > 0) : valid;
  const historyPaths = [...(base?.historyPaths ?? [])];
  for (const written of [history ?? []].flat())
    historyPaths.push((await follow('history', written, existing)) as string);
  return {
    scenario,
    base: isFittedAnew ? undefined : base,
    isFromLog: base?.isFromLog ?? false,
    changesJob: JOB_FIELDS.some((field) => field in own),
    definitions: jobs.length > 0 ? jobs : (base?.definitions ?? []),
    logPath: base?.logPath ?? path,
    historyPaths,
    hasUntrackedEdits: source.isEditedImport && own.imported === undefined,
  };
}

/** A file that extends a log moves it to the cluster that it names. Job definitions have replaced all settings already. */
function onOwnCluster(log: Scenario, scenario: Scenario, own: Record<string, unknown>, hasJobConf: boolean): Scenario {
  const conf = (isMap(own.conf) ? own.conf : {}) as Conf;
  const master = isMap(own.cluster) && own.cluster.manager ? undefined : conf['spark.master'];
  const setKeys = Object.keys(hasJobConf ? (scenario.conf ?? {}) : conf);
  return leaveLocalMode(log, withMaster(scenario, master ?? undefined), setKeys);
}

function serverOf(logPath: string): string {
  const server = serverAddressOf(logPath);
  if (server) return server.root;
  throw new InputError(
    '--history needs a value, as this log is not on a History Server.',
    'Name a log, a folder or a server.',
  );
}

async function existing(path: string): Promise<string> {
  if (isUrl(path)) return path;
  await access(path).catch((error: unknown) => {
    throw explained(error, 'read it', path);
  });
  return path;
}

async function readBase(path: string, options: ReadOptions, chain: string[]): Promise<StatedFile> {
  if (chain.includes(await realpath(path).catch(() => path))) {
    throw new InputError('These files extend one another in a circle.', 'Remove one `extends`.');
  }
  if (chain.length > LIMITS.extendsDepth) {
    throw new InputError(`The limit is ${LIMITS.extendsDepth} files that extend one another.`, 'Merge some of them.');
  }
  // The file that extends a log may add tables of its own.
  return read(path, { ...options, tables: undefined }, chain);
}
