import { javaOptions } from './java-options.js';
import { isModelled } from './settings.js';
import { SETTINGS } from './settings-table.js';

/** Whether a setting's value may be shown. Java options, and settings that we do not know, may hold secrets. */
export function isPrintable(key: string): boolean {
  return isModelled(key) && SETTINGS[key].type !== javaOptions;
}

/** A line for an error message. It ends at the first key whose value may be a secret, as CI logs are widely read. */
export function quotable(line: string): string {
  for (const { 0: key, index } of line.matchAll(/\bspark\.\w[\w.-]*/g)) {
    const end = index + key.length;
    if (!isPrintable(key) && !/^spark\.(apache|jar$)/.test(key) && end < line.length) return `${line.slice(0, end)} …`;
  }
  return line;
}
