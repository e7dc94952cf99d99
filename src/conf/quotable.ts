import { javaOptions } from './java-options.js';
import { isModelled } from './settings.js';
import { SETTINGS } from './settings-table.js';

/** Stands for a value that may be a secret. */
export const HIDDEN = '(hidden)';

/** Whether a setting's value may be shown. Java options, and settings that we do not know, may hold secrets. */
export function isPrintable(key: string): boolean {
  return isModelled(key) && SETTINGS[key].type !== javaOptions;
}

/** Where the first key ends whose value may be a secret. */
function secretKeyEnd(line: string): number | undefined {
  for (const { 0: key, index } of line.matchAll(/\bspark\.\w[\w.-]*/g))
    if (!isPrintable(key) && !/^spark\.(apache|jar$)/.test(key)) return index + key.length;
  return undefined;
}

/** A line for an error message. It ends at the first key whose value may be a secret, as CI logs are widely read. */
export function quotable(line: string): string {
  const end = secretKeyEnd(line) ?? line.length;
  return end < line.length ? `${line.slice(0, end)} …` : line;
}

const STARTS_WITH_KEY = /^\s*(- +)?(spark\.|["']?\w[\w.-]*["']?:(\s|$))/;

/** Whether a YAML line may carry on a secret value from above. It goes by looks, as the file may not parse. */
export function continuesSecret(lineAt: (line: number) => string, line: number): boolean {
  let indent = lineAt(line).search(/\S/);
  // A line with no key belongs to the last key, however it is indented.
  let hasKey = STARTS_WITH_KEY.test(lineAt(line));
  for (let above = line - 1; above > 0 && (indent > 0 || !hasKey); above--) {
    const text = lineAt(above);
    if (/^\s*(#|$)/.test(text)) continue;
    if (hasKey && text.search(/\S/) >= indent) continue;
    if (secretKeyEnd(text) !== undefined) return true;
    indent = text.search(/\S/);
    hasKey ||= STARTS_WITH_KEY.test(text);
  }
  return false;
}
