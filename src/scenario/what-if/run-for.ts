import { LIMITS } from '../../input/limits.js';
import { parseDuration, parseNumber } from '../../quantities/units.js';

export const RUN_FOR_HINT = 'Write a time from 1s to 100 years, with its unit, such as 12h or 30d.';

export const isRunFor = (ms: number): boolean => ms >= 1000 && ms <= LIMITS.streamMs;

/** How long a stream goes on, as a scenario would state it. Undefined where the text is no such time. */
export function parseRunFor(text: string): string | undefined {
  // A bare number would be milliseconds.
  const isValid = parseNumber(text) === undefined && isRunFor(parseDuration(text) ?? 0);
  return isValid ? text.replaceAll(' ', '').toLowerCase() : undefined;
}
