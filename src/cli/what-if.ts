import { formatBytes, formatCount } from '../conf/format.js';
import { InputError } from '../conf/input-error.js';
import { LIMITS } from '../conf/limits.js';
import { parseCount, parseShare } from '../conf/units.js';
import { readConf } from '../node/conf-from.js';
import { type Input, type LoadOptions, loadInput } from '../node/load-input.js';
import { whyNoEffect } from '../scenario/no-effect.js';
import type { Overrides } from '../scenario/overrides.js';
import type { Scenario } from '../scenario/schema.js';
import { readYaml } from '../scenario/yaml-source.js';
import type { LogFlags, OverrideFlags } from './flags.js';
import { warn, withProgress } from './terminal.js';

/** Splits `KEY=VALUE` at its first `=`. */
export function assignment(flag: string, text: string, example: string): [key: string, value: string] {
  const equals = text.indexOf('=');
  if (equals < 1)
    throw new InputError(
      `--${flag} ${text} has no ${equals < 0 ? 'value' : 'key'}.`,
      `Write it as in --${flag} ${example}.`,
    );
  return [text.slice(0, equals).trim(), text.slice(equals + 1).trim()];
}

export function wholeNumberFlag(
  flag: string,
  text: string | undefined,
  least: number,
  most: number = Number.MAX_SAFE_INTEGER,
): number | undefined {
  if (text === undefined) return undefined;
  const value = parseCount(text) ?? Number.NaN;
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError(
    `--${flag} cannot be ${text}.`,
    value > most ? `The limit is ${formatCount(most)}.` : `Write a whole number from ${least} up.`,
  );
}

export function trialsFlag(text: string | undefined): number | undefined {
  return wholeNumberFlag('trials', text, 1, LIMITS.trials);
}

/** `2`, `2x` or `200%`. */
export function factorFlag(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const factor = parseShare(text.replace(/x$/i, ''));
  if (!factor) throw new InputError(`--${flag} cannot be ${text}.`, 'Write a factor above 0, such as 2 or 0.5.');
  return factor;
}

/** The value of `--set PATH=VALUE`, which is written as in a scenario file. */
export function fieldValue(path: string, text: string): unknown {
  if (text === '') throw new InputError(`--set ${path} has no value.`, `To remove the field, write ${path}=null.`);
  // A bound is never YAML, which would take > for the start of a block of text.
  return /^[>!]/.test(text) ? text : readYaml(text, `--set ${path}`).data;
}

export async function overridesFrom(flags: OverrideFlags): Promise<Overrides> {
  const file = flags['properties-file'];
  const settings = (flags.conf ?? []).map((text) => assignment('conf', text, 'spark.executor.memory=8g'));
  const fields = (flags.set ?? []).map((text) => assignment('set', text, 'stages.join.read.0.salt=16'));
  for (const [path] of fields) {
    if (path.startsWith('spark.'))
      throw new InputError(`${path} is a Spark setting, not a field.`, 'Give it with --conf.');
  }
  return {
    conf: { ...(file !== undefined && (await readConf(file))), ...Object.fromEntries(settings) },
    set: Object.fromEntries(fields.map(([path, text]) => [path, fieldValue(path, text)])),
    scale: factorFlag('scale', flags.scale),
    seed: wholeNumberFlag('seed', flags.seed, 0),
  };
}

/** `loadInput`, with the log flags and a progress bar. */
export async function inputFrom(path: string, flags: LogFlags, options: LoadOptions = {}): Promise<Input> {
  const execution = wholeNumberFlag('execution', flags.execution, 0);
  const input = await withProgress('Reading', (show) =>
    loadInput(path, {
      ...options,
      execution,
      keepNames: flags['keep-names'],
      onProgress: (doneBytes, totalBytes) => show(totalBytes ? doneBytes / totalBytes : formatBytes(doneBytes)),
    }),
  );
  if (execution !== undefined && !input.isFromLog) {
    throw new InputError(
      '--execution takes a query from an event log, and this is a scenario.',
      'Give it to `spillway import`.',
      { file: path },
    );
  }
  return input;
}

/** Says which of these Spark keys cannot change the result. `scenario` has the overrides applied. */
export function warnOfNoEffect(scenario: Scenario, keys: Iterable<string>): void {
  for (const key of new Set(keys)) {
    const reason = whyNoEffect(scenario, key);
    if (reason) warn(`${key} has no effect here, because ${reason}.`);
  }
}

/** The keys given with `--conf`. Those of a properties file are many, and are listed among the assumptions. */
export function confKeys(flags: OverrideFlags): string[] {
  return (flags.conf ?? []).map((text) => text.split('=')[0].trim());
}
