import { significant } from '../kernel/statistics.js';
import { KIB } from '../quantities/units.js';

/** Measured causes are rounded, so that the file reads well; four digits change no prediction. */

/** To four digits of the largest unit that fits. */
export function roundBytes(bytes: number): number {
  let unit = 1;
  while (unit * KIB <= bytes) unit *= KIB;
  return unit === 1 ? Math.round(bytes) : significant(bytes / unit) * unit;
}

/** To five digits, as a percentage reads back. */
export function roundShare(share: number): number {
  return significant(100 * share, 5) / 100;
}

export function roundRowBytes(bytes: number): number {
  return Math.min(2 ** 31, Math.max(1, significant(bytes, 5)));
}
