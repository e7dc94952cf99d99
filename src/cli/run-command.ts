import { resolveTables } from '../model/job/tables.js';
import { OWN_SERVER } from '../node/remote/address.js';
import { mergedOverrides } from '../report/changes.js';
import { pathWord, type RunCommand } from '../report/command.js';
import { stagesOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { publicOverrides } from '../scenario/secrets.js';
import { type Overrides, statedKeys } from '../scenario/what-if/overrides.js';
import { sinceFlag } from './flag-values.js';
import { LOG_FLAGS, type LogFlags, type OverrideFlags } from './flags.js';

const KEPT_FLAGS = ['properties-file', 'full', ...(Object.keys(LOG_FLAGS) as (keyof typeof LOG_FLAGS)[])] as const;

/** A page is passed around, and the home folder has its owner's name. */
function wordOf(text: string): string {
  const home = process.env.HOME;
  return home && text.startsWith(`${home}/`) ? `~/${pathWord(text.slice(home.length + 1))}` : pathWord(text);
}

function keptFlags(flags: LogFlags & OverrideFlags, { fit, full }: Scenario): string[] {
  // 30d would take other runs on another day.
  const since = fit?.history && sinceFlag(flags.since)?.toISOString();
  const given = { ...flags, since, full: full && flags.full };
  return KEPT_FLAGS.flatMap((name) =>
    [given[name] || []]
      .flat()
      .map((value) => (value === true || value === OWN_SERVER ? `--${name}` : `--${name} ${wordOf(value)}`)),
  );
}

function without({ conf = {}, set = {}, ...numbers }: Overrides, keys: string[]): Overrides {
  const rest = <T>(values: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(values).filter(([key]) => !keys.includes(key)));
  return { ...numbers, conf: rest(conf), set: rest(set) };
}

/**
 * The command that gives `scenario`, which is the input at `path` with any `variant`, and then the `overrides` of `flags`.
 * Each URL among them has lost its secrets already.
 */
export function runCommandOf(
  path: string | undefined,
  flags: LogFlags & OverrideFlags,
  scenario: Scenario,
  overrides: Overrides,
  variant: Overrides = {},
): RunCommand {
  // --properties-file gives its own keys again. It wins over a variant, but would lose to a variant's key as a --conf.
  const typed = without(overrides, overrides.of_definition ?? []);
  const { table_scale: tables, ...merged } = mergedOverrides(without(variant, statedKeys(overrides)), typed);
  return {
    input: path && wordOf(path),
    overrides: publicOverrides({ ...merged, table_scale: tables && resolveTables(stagesOf(scenario), tables) }),
    flags: keptFlags(flags, scenario),
  };
}
