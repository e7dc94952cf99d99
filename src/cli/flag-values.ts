import type { Shard } from '../analysis/sweep/shard.js';
import { InputError } from '../input/input-error.js';
import { LIMITS } from '../input/limits.js';
import type { Scaling } from '../model/job/job.js';
import { RUN_FOR } from '../model/job/streaming.js';
import { formatCount } from '../quantities/format.js';
import { parseCount, parseDuration, parseShare } from '../quantities/units.js';
import { parseRunFor, RUN_FOR_HINT } from '../scenario/what-if/run-for.js';

export function wholeNumberFlag(
  flag: string,
  text: string | undefined,
  min: number,
  max: number = Number.MAX_SAFE_INTEGER,
): number | undefined {
  if (text === undefined) return undefined;
  const value = parseCount(text) ?? Number.NaN;
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new InputError(
    `--${flag} cannot be ${text}.`,
    value > max ? `The limit is ${formatCount(max)}.` : `Write a whole number from ${min} up.`,
  );
}

export function trialsFlag(text: string | undefined): number | undefined {
  return wholeNumberFlag('trials', text, 1, LIMITS.trials);
}

/** `2`, `2x` or `200%`. */
export function factorFlag(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const factor = parseShare(text.replace(/x$/i, ''));
  if (!factor) throw new InputError(`--${flag} cannot be ${text}.`, 'Write a factor above 0, such as 2 or 0.5.');
  return factor;
}

/** At most one `F`, and at most one `TABLE=F` for each table. */
export function scaleFlags(texts: string[] = []): Scaling {
  const factors = new Map<string | undefined, number | undefined>();
  for (const text of texts) {
    // A path may have an = of its own.
    const [, written, factor = text] = /^(.*)=(.*)$/s.exec(text) ?? [];
    const table = written?.trim();
    if (table === '') throw new InputError(`--scale ${text} names no table.`, 'Write it as in --scale orders=3.');
    if (factors.has(table))
      throw new InputError(`--scale is given twice for ${table ?? 'all the data'}.`, 'Keep one of them.');
    factors.set(table, factorFlag(table ? `scale ${table}` : 'scale', factor.trim()));
  }
  const tables = [...factors].filter(([table]) => table !== undefined);
  return { scale: factors.get(undefined), ...(tables.length > 0 && { table_scale: Object.fromEntries(tables) }) };
}

export function shardFlag(text: string | undefined): Shard | undefined {
  if (text === undefined) return undefined;
  const [index, count] = /^\s*(\d{1,6})\s*\/\s*(\d{1,6})\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard cannot be ${text}.`, 'Write I/N, such as 2/4. I runs from 1 to N.');
}

export function jobsFlag(text: string | undefined): number | undefined {
  return wholeNumberFlag('jobs', text, 1, LIMITS.threads);
}

export function runForFlag(text: string | undefined): Record<string, string> {
  if (text === undefined) return {};
  const time = parseRunFor(text);
  if (time) return { [RUN_FOR]: time };
  throw new InputError(`--run-for ${text} is no time that a stream can run for.`, RUN_FOR_HINT);
}

/** A time before now, or a date in UTC. */
export function sinceFlag(text: string | undefined): Date | undefined {
  if (text === undefined) return undefined;
  const written = text.trim();
  const [, day, time = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(written) ?? [];
  // A bare number would be milliseconds, and 3m may be minutes or months.
  const agoMs = /^[\d.]+\s*m?$/i.test(written) ? undefined : parseDuration(written);
  const since = new Date(day ? `${day}T${time}${zone}` : Math.max(0, Date.now() - Number(agoMs)));
  if (Number.isNaN(+since))
    throw new InputError(
      `--since cannot be ${text}.`,
      'Write a time such as 12h, 30d or 3months, or a date such as 2026-11-01.',
    );
  return since;
}
