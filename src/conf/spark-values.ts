import { InputError } from '../input/input-error.js';
import { formatSparkSize } from '../quantities/format.js';
import { BYTES_PER_PREFIX, KIB, MIB, parseDuration, parseNumber, parseShare, parseSize } from '../quantities/units.js';

/** How Spark reads one kind of value. `parse` throws an InputError that gives the spelling that works. */
export interface ValueType<T> {
  kind: 'size' | 'time' | 'integer' | 'decimal' | 'boolean' | 'text';
  parse(text: string): T;
}

const LARGEST_LONG = 2 ** 63;
const LARGEST_INT = 2 ** 31 - 1;
const MS_PER_SUFFIX: Readonly<Record<string, number>> = {
  us: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  min: 6e4,
  h: 36e5,
  d: 864e5,
};

function refuse(text: string, reason: string, works: string): never {
  throw new InputError(`Spark refuses "${text}": ${reason}.`, `Write ${works}.`);
}

/** Bytes. A bare number counts in the key's own unit, and the result is rounded down to that unit. */
export function size(unitBytes: number, minBytes = 0): ValueType<number> {
  return {
    kind: 'size',
    parse(text: string): number {
      const match = /^(-?\d+)(?:([kmgtp])b?|(b))?$/.exec(text.trim().toLowerCase());
      if (!match) {
        const meant = parseNumber(text) === undefined ? parseSize(text) : Number(text) * unitBytes;
        const grain = meant !== undefined && meant > 100 * MIB ? MIB : Math.min(unitBytes, KIB);
        const nearest = Math.round((meant ?? Number.NaN) / grain) * grain;
        const works = nearest >= minBytes && nearest <= LARGEST_LONG ? formatSparkSize(nearest) : '512m or 4g';
        refuse(text, 'a size is a whole number directly followed by k, m, g or t', works);
      }
      const bytes = Number(match[1]) * (match[2] ? BYTES_PER_PREFIX[match[2]] : match[3] ? 1 : unitBytes);
      if (bytes > LARGEST_LONG) refuse(text, 'it is too large', 'a smaller size');
      if (bytes < minBytes) refuse(text, 'it is too small', `at least ${formatSparkSize(minBytes)}`);
      return Math.trunc(bytes / unitBytes) * unitBytes;
    },
  };
}

/** Spark reads a bare heap size as MiB in one place and as bytes in another, so it needs its suffix. */
export const heapSize: ValueType<number> = {
  kind: 'size',
  parse(text: string): number {
    if (/^\d+$/.test(text.trim())) {
      const number = Number(text);
      const meant = number >= MIB ? `${Math.floor(number / MIB)}m` : `${number}${number < 256 ? 'g' : 'm'}`;
      refuse(
        text,
        'at start-up it reads a number without a unit as bytes',
        number > 0 && number < LARGEST_LONG ? meant : '4g',
      );
    }
    return size(MIB, MIB).parse(text);
  },
};

/** Milliseconds, rounded toward zero to the key's own unit. */
export function time(unitMs: number): ValueType<number> {
  return {
    kind: 'time',
    parse(text: string): number {
      const match = /^(-?\d{1,19})(us|ms|s|m|min|h|d)?$/.exec(text.trim().toLowerCase());
      if (!match) {
        const meant = (parseNumber(text) === undefined ? parseDuration(text) : Number(text) * unitMs) ?? Infinity;
        const works =
          meant > LARGEST_LONG ? '120s' : meant % 1000 === 0 ? `${meant / 1000}s` : `${Math.round(meant)}ms`;
        refuse(text, 'a time is a whole number directly followed by ms, s, min, h or d', works);
      }
      return Math.trunc((Number(match[1]) * (match[2] ? MS_PER_SUFFIX[match[2]] : unitMs)) / unitMs) * unitMs;
    },
  };
}

export function integer(min: number, max: number = LARGEST_INT): ValueType<number> {
  return {
    kind: 'integer',
    parse(text: string): number {
      if (!/^[+-]?\d+$/.test(text.trim())) {
        const meant = Math.round(parseNumber(text.replace(/,(?=\d{3})/g, '')) ?? Number.NaN);
        refuse(text, 'it takes a whole number', meant >= min && meant <= max ? String(meant) : 'digits only');
      }
      const value = Number(text);
      if (value < min || value > max) refuse(text, 'it is out of range', `a number from ${min} to ${max}`);
      return value;
    },
  };
}

export function decimal(range: string, isInRange: (value: number) => boolean): ValueType<number> {
  return {
    kind: 'decimal',
    parse(text: string): number {
      if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim())) {
        const meant = parseShare(text.replace(',', '.')) ?? Number.NaN;
        refuse(text, 'it takes a decimal number', isInRange(meant) ? String(meant) : `a number ${range}`);
      }
      const value = Number(text);
      if (!Number.isFinite(value) || !isInRange(value)) refuse(text, 'it is out of range', `a number ${range}`);
      return value;
    },
  };
}

export const flag: ValueType<boolean> = {
  kind: 'boolean',
  parse(text: string): boolean {
    const word = text.trim().toLowerCase();
    if (word !== 'true' && word !== 'false') refuse(text, 'it takes a boolean', 'true or false');
    return word === 'true';
  },
};

export const words: ValueType<string> = { kind: 'text', parse: (text: string): string => text.trim() };

/** One of some words, in any case. */
export function oneOf<Word extends string>(choices: readonly Word[]): ValueType<Word> {
  return {
    kind: 'text',
    parse(text: string): Word {
      const word = choices.find((choice) => choice === text.trim().toLowerCase());
      if (word === undefined)
        throw new InputError(`"${text}" is not a value that it takes.`, `Write one of ${choices.join(', ')}.`);
      return word;
    },
  };
}
