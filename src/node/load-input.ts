import { createReadStream } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { parse, resolve } from 'node:path';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import { confSources, withJobConf } from '../scenario/job-conf/adopt.js';
import type { JobConf } from '../scenario/job-conf/entries.js';
import { mergeOnto } from '../scenario/merge.js';
import { isMap, type Locator } from '../scenario/mistake.js';
import type { Scenario } from '../scenario/schema.js';
import { validateScenario } from '../scenario/validate.js';
import { readYaml } from '../scenario/yaml-source.js';
import { besideFile, readJobConf } from './conf-from.js';
import { explained, readText } from './files.js';
import { ByteReader, type Chunks } from './logs/byte-reader.js';
import { HEAD_BYTES, isEventLog, looksLikeEventLog } from './logs/detect.js';
import { readEventLog } from './logs/index.js';

export interface LoadOptions {
  /** Takes one SQL execution from a log. */
  execution?: number;
  /** Keeps a log's hosts, user names, paths and query text. */
  keepNames?: boolean;
  /** While a log is read. A pipe has no total. */
  onProgress?(doneBytes: number, totalBytes: number | undefined): void;
  /** Only the settings are wanted: nothing is fitted, and there need be no stages. */
  settingsOnly?: boolean;
}

export interface Input {
  /** Checked and fitted. Overrides go on top of this. */
  scenario: Scenario;
  /** The scenario under the settings that its recorded or observed figures belong to, where it has any. */
  asRecorded: Scenario | undefined;
  /** Whether the path is an event log, or extends one. */
  isFromLog: boolean;
}

export const STANDARD_INPUT = '-';

/** Reads a scenario file or an event log, known by its content. `-` is standard input. */
export async function loadInput(path: string, options: LoadOptions = {}): Promise<Input> {
  const input = await load(path, options, []);
  if (options.execution !== undefined && !input.isFromLog) {
    throw new InputError(
      '--execution takes a query from an event log, and this is a scenario.',
      'Give it to `spillway import`.',
      { file: path },
    );
  }
  const stem = path === STANDARD_INPUT ? 'stdin' : parse(resolve(path)).name;
  return { ...input, scenario: { ...input.scenario, name: input.scenario.name ?? stem.slice(0, 200) } };
}

/** `extending` holds the real paths of the files that lead here. */
async function load(path: string, options: LoadOptions, extending: string[]): Promise<Input> {
  if (path !== STANDARD_INPUT && (await isEventLog(path))) return loadLog(path, options);
  const file = path === STANDARD_INPUT ? 'standard input' : path;
  const bytes = new ByteReader(path === STANDARD_INPUT ? process.stdin : createReadStream(path));
  const head = await bytes.peek(HEAD_BYTES).catch((error: unknown) => {
    throw explained(
      error,
      'read it',
      file,
      'Name a scenario file or a Spark event log. `spillway init` lists examples.',
    );
  });
  if (looksLikeEventLog(head)) return loadLog(bytes.rest(), options);
  const { data, locate } = readYaml(await readText(file, bytes.rest()), file);
  const mayLackStages = options.settingsOnly || extending.length > 0;
  if (!isMap(data)) return fitted(validateScenario(data, { locate }), options, false);

  const { extends: basePath, conf_from: confFrom, ...own } = data;
  const follow = referenceFollower(path, locate);
  const chain = [...extending, await realpath(path).catch(() => path)];
  const base = await follow('extends', basePath, (target) => loadBase(target, options, chain));
  if (confFrom !== undefined && own.recorded !== undefined) {
    const hint = 'Leave this file as imported, and put conf_from into another that extends it.';
    throw new InputError(
      "The recorded run's own settings would hide those of conf_from.",
      hint,
      locate({ path: ['conf_from'] }),
    );
  }
  const jobs: JobConf[] = [];
  for (const { file: written, part } of confSources(confFrom, locate))
    jobs.push((await follow('conf_from', written, (target) => readJobConf(target, part))) as JobConf);
  const merged = mergeOnto(withJobConf(inheritance(base?.scenario), jobs, own.conf), own, locate);
  const input = await fitted(
    validateScenario(merged.data, { locate: merged.locate, mayLackStages }),
    options,
    base?.isFromLog ?? false,
  );
  return {
    ...input,
    asRecorded: own.recorded === undefined ? (base?.asRecorded ?? input.asRecorded) : input.asRecorded,
  };
}

/** A base is fitted already. Its observed figures belong to its own settings, and must not be fitted to again. */
function inheritance(base: Scenario = { stages: [] }): Scenario {
  const { name: _name, description: _description, stages, ...shared } = base;
  return { ...shared, stages: stages.map(({ observed: _observed, ...stage }) => stage) };
}

async function loadBase(path: string, options: LoadOptions, chain: string[]): Promise<Input> {
  if (chain.includes(await realpath(path).catch(() => path))) {
    throw new InputError('These files extend one another in a circle.', 'Remove one `extends`.');
  }
  if (chain.length > LIMITS.extendsDepth) {
    throw new InputError(`The limit is ${LIMITS.extendsDepth} files that extend one another.`, 'Merge some of them.');
  }
  return load(path, options, chain);
}

/** Reads the file that a field names, relative to `path`. A fault that has no line of its own is shown at the field. */
function referenceFollower(path: string, locate: Locator) {
  return async <T>(field: string, written: unknown, read: (target: string) => Promise<T>): Promise<T | undefined> => {
    if (written === undefined) return undefined;
    const position = locate({ path: [field] });
    if (typeof written !== 'string' || written === STANDARD_INPUT || written.includes('\0')) {
      throw new InputError(`${field} takes the path of one file.`, 'It is relative to this file.', position);
    }
    try {
      return await read(besideFile(path, written));
    } catch (error) {
      if (!(error instanceof InputError) || error.position?.line !== undefined) throw error;
      throw new InputError(
        error.position ? `${error.position.file}: ${error.message}` : error.message,
        error.hint,
        position,
      );
    }
  };
}

async function loadLog(source: string | Chunks, options: LoadOptions): Promise<Input> {
  if (typeof source === 'string') return fitted(await readEventLog(source, options), options, true);
  const [{ readLog }, { importScenario }] = await Promise.all([
    import('./logs/read-log.js'),
    import('../eventlog/import.js'),
  ]);
  return fitted(importScenario(await readLog(source, options), options), options, true);
}

async function fitted(given: Scenario, { settingsOnly }: LoadOptions, isFromLog: boolean): Promise<Input> {
  const isMeasured = given.recorded !== undefined || given.stages.some(({ observed }) => observed);
  if (settingsOnly || !isMeasured) return { scenario: given, asRecorded: undefined, isFromLog };
  const { fitScenario } = await import('../analysis/fit.js');
  const scenario = fitScenario(given);
  return { scenario, asRecorded: scenario, isFromLog };
}
