import type { Shard } from '../analysis/sweep/shard.js';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import { readConf } from '../node/conf-from.js';
import { type Input, type LoadOptions, loadInput } from '../node/load-input.js';
import { formatBytes, formatCount } from '../quantities/format.js';
import { parseCount, parseShare } from '../quantities/units.js';
import { type Axis, parseAxis } from '../scenario/axes.js';
import type { Overrides } from '../scenario/overrides.js';
import type { Scenario } from '../scenario/schema.js';
import { readYaml } from '../scenario/yaml-source.js';
import type { LogFlags, OverrideFlags } from './flags.js';
import { NoEffect } from './no-effect.js';
import { withProgress } from './terminal.js';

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
  min: number,
  max: number = Number.MAX_SAFE_INTEGER,
): number | undefined {
  if (text === undefined) return undefined;
  const value = parseCount(text) ?? Number.NaN;
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new InputError(
    `--${flag} cannot be ${text}.`,
    value > max ? `The limit is ${formatCount(max)}.` : `Write a whole number from ${min} up.`,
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

export function axesFrom(vary: string[] = []): Axis[] {
  const axes = vary.map((text) => {
    const [key, list] = assignment('vary', text, 'spark.sql.shuffle.partitions=200,400,800');
    return parseAxis(key, [list]);
  });
  const twice = axes.find(({ key }, index) => axes.findIndex((other) => other.key === key) < index);
  if (twice) throw new InputError(`--vary names ${twice.key} twice.`, 'Put its values into one list, with commas.');
  return axes;
}

export function shardFlag(text: string | undefined): Shard | undefined {
  if (text === undefined) return undefined;
  const [index, count] = /^\s*(\d{1,6})\s*\/\s*(\d{1,6})\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard cannot be ${text}.`, 'Write I/N, such as 2/4. I runs from 1 to N.');
}

export function jobsFlag(text: string | undefined): number | undefined {
  return wholeNumberFlag('jobs', text, 1, LIMITS.threads);
}

export function logOptionsFrom(flags: LogFlags): Pick<LoadOptions, 'execution' | 'keepNames'> {
  return { execution: wholeNumberFlag('execution', flags.execution, 0), keepNames: flags['keep-names'] };
}

/** `loadInput`, with the log flags and a progress bar. */
export async function inputFrom(path: string, flags: LogFlags, options: LoadOptions = {}): Promise<Input> {
  return withProgress('Reading', (show) =>
    loadInput(path, {
      ...options,
      ...logOptionsFrom(flags),
      onProgress: (doneBytes, totalBytes) => show(totalBytes ? doneBytes / totalBytes : formatBytes(doneBytes)),
    }),
  );
}

/** Says which of these Spark keys cannot change the result. `scenario` has the overrides applied. */
export function warnOfNoEffect(scenario: Scenario, keys: Iterable<string>): void {
  const noEffect = new NoEffect([...keys]);
  noEffect.consider(scenario, []);
  noEffect.warn();
}

/** The keys given with `--conf`. Those of a properties file are many, and are listed among the assumptions. */
export function confKeys(flags: OverrideFlags): string[] {
  return (flags.conf ?? []).map((text) => text.split('=')[0].trim());
}
