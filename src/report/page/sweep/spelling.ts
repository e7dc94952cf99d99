/** People type a value in many ways: 3g, 3 GB and 3072m, or 1200, 1,200 and 1.2k. */
import { GIB, MIB, parseCount, parseDuration, parseNumber, parseShare, parseSize } from '../../../quantities/units.js';

export interface Spelling {
  text: string;
  /** Set where it is a number with no unit. */
  number: number | undefined;
  /** All that it may stand for. */
  amounts: number[];
}

/** A size with no unit may be in any of these. */
const BARE_UNITS = [1, MIB, GIB];

export function spellingOf(typed: string): Spelling {
  const text = typed
    .toLowerCase()
    .replace(/\s/g, '')
    // A comma before three digits groups them, unless the number starts with 0. Any other stands for a decimal point.
    .replace(/(?<!^0),(?=\d{3}(?!\d))/g, '')
    .replace(/(?<=\d),(?=\d)/, '.')
    .replace(/(?<=\d)[x×]$/, '');
  const number = parseNumber(text);
  const amounts =
    number === undefined
      ? [parseSize, parseCount, parseShare, parseDuration].flatMap((parse) => parse(text) ?? [])
      : BARE_UNITS.map((unit) => number * unit);
  return { text, number, amounts };
}

/** Decimal fractions are not exact, so 1.1k is not quite 1100. */
const areEqual = (a: number, b: number): boolean => Math.abs(a - b) <= 1e-12 * Math.abs(a);

export function isSameValue(a: Spelling, b: Spelling): boolean {
  if (a.number !== undefined && b.number !== undefined) return a.number === b.number;
  return a.text === b.text || a.amounts.some((amount) => b.amounts.some((other) => areEqual(amount, other)));
}
