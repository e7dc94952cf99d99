import { jobSetupOf } from '../definitions/adopt.js';
import { withGaps } from '../definitions/adopt-gaps.js';
import type { Definition } from '../definitions/parse.js';
import { InputError } from '../input/input-error.js';
import { readJobConf } from '../node/conf-from.js';
import { isImported } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { type Axis, parseAxis } from '../scenario/what-if/axes.js';
import { applyOverrides, type Overrides, statedKeys } from '../scenario/what-if/overrides.js';
import { withUnmodelled } from '../scenario/what-if/unmodelled-changes.js';
import { readYaml } from '../scenario/yaml-source.js';
import { runForFlag, scaleFlags, wholeNumberFlag } from './flag-values.js';
import type { OverrideFlags } from './flags.js';
import { warn } from './terminal.js';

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

/** The value of `--set PATH=VALUE`, which is written as in a scenario file. */
export function fieldValue(path: string, text: string): unknown {
  if (text === '') throw new InputError(`--set ${path} has no value.`, `To remove the field, write ${path}=null.`);
  // A bound is never YAML, which would take > for the start of a block of text.
  return /^[>!]/.test(text) ? text : readYaml(text, `--set ${path}`).data;
}

export interface WhatIf {
  overrides: Overrides;
  /** That of --properties-file. */
  definitions: Definition[];
  /**
   * The input, with a note of what --properties-file leaves unread, or changes that the model cannot follow. It throws
   * where that file hides something that neither states.
   */
  reviewed(input: Scenario): Scenario;
  /** That, with the overrides. */
  applyTo(input: Scenario): Scenario;
}

export async function whatIfFrom(flags: OverrideFlags): Promise<WhatIf> {
  const file = flags['properties-file'];
  const settings = (flags.conf ?? []).map((text) => assignment('conf', text, 'spark.executor.memory=8g'));
  const fields = (flags.set ?? []).map((text) => assignment('set', text, 'stages.join.read.0.salt=16'));
  for (const [path] of fields) {
    if (path.startsWith('spark.'))
      throw new InputError(`${path} is a Spark setting, not a field.`, 'Give it with --conf.');
  }
  const conf = Object.fromEntries(settings);
  const set = {
    ...Object.fromEntries(fields.map(([path, text]) => [path, fieldValue(path, text)])),
    ...runForFlag(flags['run-for']),
  };
  const definitions = file === undefined ? [] : [await readJobConf(file)];
  const job = file === undefined ? undefined : jobSetupOf(definitions, Object.keys(conf));
  const { 'cluster.manager': manager, ...jobFields } = job?.fields ?? {};
  const stated = statedKeys({ conf, set });
  const jobSet = { ...(manager && !('spark.master' in conf) && { 'cluster.manager': manager }), ...jobFields };
  const overrides = {
    conf: { ...job?.conf, ...conf },
    set: { ...jobSet, ...set },
    of_definition: Object.keys({ ...job?.conf, ...jobSet }).filter((key) => !stated.includes(key)),
    ...scaleFlags(flags.scale),
    seed: wholeNumberFlag('seed', flags.seed, 0),
    full: flags.full,
  };
  const noted = new Set<string>();
  const isNodeGiven = Object.keys(set).some((path) => /^cluster\.node(\.type)?$/.test(path));
  const reviewed = (input: Scenario): Scenario => {
    if (!job) return input;
    const scenario = applyOverrides(input, overrides);
    for (const note of job.review(scenario)) {
      if (!noted.has(note)) warn(note);
      noted.add(note);
    }
    // What a scenario states and the file does not is the user's own word on it.
    const ofInput = Object.keys(isImported(input) ? {} : (input.conf ?? {})).filter((key) => !(key in job.conf));
    const open = withGaps(input, job.gaps, scenario, [...stated, ...ofInput]);
    return isNodeGiven ? open : withUnmodelled(open, job.unmodelled(scenario));
  };
  return { overrides, definitions, reviewed, applyTo: (input) => applyOverrides(reviewed(input), overrides) };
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
