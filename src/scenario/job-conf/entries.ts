import { type Conf, checkSetting, isModelled } from '../../conf/settings.js';
import { InputError, type SourcePosition } from '../../input/input-error.js';

/** One setting, where a job's configuration states it. */
export interface Entry {
  key: string;
  value: string;
  /** Without the line itself where that may hold a secret. */
  position: SourcePosition;
  /** How to mend a typo that is particular to the format. */
  typo?: string;
}

/** A job's configuration, in rising order of precedence. */
export interface JobConf {
  entries: Entry[];
  /** A `--properties-file`, whose settings come under the entries. */
  propertiesFile?: Omit<Entry, 'key'>;
  /** Keys that the platform derives from the machine type, so that leaving them out does not mean Spark's default. */
  decidedElsewhere?: string[];
}

const VARIABLE = /\$\{[^}]*\}?|\$\([^)]*\)?|\$[\w@*]+|\{\{[^}]*\}*/;
/** Of the Java options, only these bear on the model: a whole option, the collector, and the direct limit. */
const OPTION_THAT_MATTERS = /^(\$|\{\{|-XX:(\+Use(?=[${])|MaxDirectMemorySize=|[+-]?[${]))/;

export function variableIn(text: string): string | undefined {
  return VARIABLE.exec(text)?.[0];
}

export function unresolved(variable: string, what: string, hint: string, position: SourcePosition): InputError {
  return new InputError(`${what} depends on ${variable}, which has no value here.`, hint, position);
}

function check({ key, value, position, typo }: Entry): void {
  const parts = key.endsWith('JavaOptions')
    ? value.split(/[\s"']+/).filter((option) => OPTION_THAT_MATTERS.test(option))
    : [value];
  const variable = isModelled(key) && variableIn(parts.join(' '));
  if (variable)
    throw unresolved(
      variable,
      key,
      "Fill it in before the check, or give the setting under the scenario's `conf`.",
      position,
    );
  try {
    checkSetting(key, value);
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message, typo ?? error.hint, position) : error;
  }
}

/** The last entry of each key wins. One in `overridden` may hold a variable, as something else will set it. */
export function confOf(entries: Entry[], overridden: readonly string[] = []): Conf {
  const latest = new Map(entries.map((entry) => [entry.key, entry]));
  for (const key of overridden) if (variableIn(latest.get(key)?.value ?? '')) latest.delete(key);
  for (const entry of latest.values()) check(entry);
  return Object.fromEntries([...latest].map(([key, { value }]) => [key, value]));
}
