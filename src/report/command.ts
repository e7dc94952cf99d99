import { shellWord } from '../analysis/findings/change.js';
import type { Overrides } from '../scenario/what-if/overrides.js';
import { flagLines, mergedOverrides } from './changes.js';

/** The `spillway run` that gives one of a page's scenarios. Its texts are quoted for a POSIX shell. */
export interface RunCommand {
  /** Absent where no file has the scenario, as when a program made it. */
  input?: string;
  /** What the scenario has beyond its input. A what-if goes on top of them. */
  overrides: Overrides;
  /** The flags that no what-if changes, each with its value. */
  flags: string[];
  /** Only the starting point of a run's page was simulated with them. */
  trials?: number;
}

export const NO_COMMAND: RunCommand = { overrides: {}, flags: [] };

export const INPUT_PLACEHOLDER = 'INPUT';

/** A path that starts with a dash would pass for a flag. */
export const pathWord = (path: string): string => shellWord(path.replace(/^-(?!$)/, './-'));

export function commandOfLog(log: string, history: string[], keepsNames: boolean): RunCommand {
  const flags = history.map((other) => `--history ${pathWord(other)}`);
  return { input: pathWord(log), overrides: {}, flags: keepsNames ? [...flags, '--keep-names'] : flags };
}

export function followedBy(command: RunCommand, overrides: Overrides): RunCommand {
  const trials = flagLines(overrides).length === 0 ? command.trials : undefined;
  return { ...command, overrides: mergedOverrides(command.overrides, overrides), trials };
}

/** The command with its input, and then each flag. A history may be long, so the changes come before it. */
export function commandParts({ input = INPUT_PLACEHOLDER, overrides, flags, trials }: RunCommand): string[] {
  return [`spillway run ${input}`, ...flagLines(overrides), ...(trials ? [`--trials ${trials}`] : []), ...flags];
}
