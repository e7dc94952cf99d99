import * as z from 'zod';
import { formatBytes, formatCount } from '../quantities/format.js';
import { parseBandwidth, parseCount, parseDuration, parseNumber, parseShare, parseSize } from '../quantities/units.js';
import { LIMITS } from './limits.js';

/** A scenario field that is written as people write it and comes out as a plain number. */
export type NumberField = z.ZodType<number, number | string>;

/** `title` is what editors and the reference call this kind of value. */
function quantity(
  title: string,
  parse: (value: unknown) => number | undefined,
  expected: string,
  objection: (value: number) => string | false,
): NumberField {
  const text = z.union([z.number(), z.string()], { error: `Write ${expected}.` });
  return text.register(z.globalRegistry, { title }).transform((written, context) => {
    const value = parse(written);
    const problem = value === undefined ? `Write ${expected}.` : objection(value);
    if (problem) context.addIssue({ code: 'custom', message: `"${written}" does not work here. ${problem}` });
    return value ?? 0;
  });
}

function between(min: number, max: number, format: (value: number) => string): (value: number) => string | false {
  return (value: number): string | false =>
    value < min ? `Write at least ${format(min)}.` : value > max && `The limit is ${format(max)}.`;
}

export function wholeNumber(min: number, max: number): NumberField {
  const range = between(min, max, formatCount);
  return quantity('integer', parseCount, 'a whole number such as 200', (value) =>
    Number.isInteger(value) ? range(value) : 'Write a whole number.',
  );
}

export function decimalNumber(min: number, max: number): NumberField {
  return quantity('number', parseNumber, 'a number such as 1.5', between(min, max, String));
}

const SIZE_EXAMPLE = 'a size such as 512m, 100g or 1.5 TB';
const percent = (share: number): string => `${formatCount(100 * share)}%`;

export const size = quantity('size', parseSize, SIZE_EXAMPLE, between(0, LIMITS.bytes, formatBytes));
export const rowSize = quantity('size', parseSize, SIZE_EXAMPLE, between(1, 2 ** 31, formatBytes));
export const bandwidth = quantity(
  'rate',
  parseBandwidth,
  'a rate such as 500 MB/s or 10 Gbps',
  between(1024, 2 ** 50, formatBytes),
);
export const duration = quantity(
  'time',
  parseDuration,
  'a time such as 2us, 500ms, 30s or 48min',
  between(0, 1e14, (ms) => `${ms} ms`),
);
export const count = quantity('count', parseCount, 'a count such as 20000000', between(0, LIMITS.rows, formatCount));
export const share = quantity(
  'share',
  parseShare,
  'a share such as 30% or 0.3',
  (value) => value > 1 && 'A share is at most 100%: write 30% or 0.3.',
);
/** A size, a share or a factor, whichever the quantity is. */
export const amount = quantity(
  'amount',
  (value) => parseShare(value) ?? parseSize(value),
  'a size such as 512m, a share such as 30%, or a factor such as 1.5',
  between(0, LIMITS.bytes, formatBytes),
);
/** A share that may pass 100%. */
export const ratio = quantity('share', parseShare, 'a share such as 30% or 2.5', between(0, 1e9, percent));
export const MAX_NAME_LENGTH = 200;
export const name = z
  .union([z.string().min(1).max(MAX_NAME_LENGTH), z.number()], {
    error: `Write a name of 1 to ${MAX_NAME_LENGTH} characters.`,
  })
  .register(z.globalRegistry, { title: 'name' })
  .transform(String);
export const yesOrNo = z
  .union([z.boolean(), z.stringbool()], { error: 'Write true or false.' })
  .register(z.globalRegistry, { title: 'boolean' });

/** One of a few words, in any case. */
export function choice<const T extends readonly [string, ...string[]]>(options: T): z.ZodType<T[number], unknown> {
  const spelling = (written: unknown): unknown =>
    options.find((option) => option.toLowerCase() === String(written).trim().toLowerCase()) ?? written;
  return z.preprocess(spelling, z.enum(options));
}

/** A day, or a day with a time. It comes out in ISO 8601, in UTC. */
export const moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: 'Write a day such as 2026-03-01, or a time such as 2026-03-01T02:30:00Z.',
  })
  .register(z.globalRegistry, { title: 'date' })
  .transform((written) => new Date(written).toISOString());
