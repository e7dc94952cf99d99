export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;
export const TIB = 1024 * GIB;
export const DAY_MS = 86_400_000;

export const BYTES_PER_PREFIX: Readonly<Record<string, number>> = {
  '': 1,
  k: KIB,
  m: MIB,
  g: GIB,
  t: TIB,
  p: 1024 * TIB,
};

const MS_PER_UNIT: ReadonlyArray<[RegExp, number]> = [
  [/^ns$/, 1e-6],
  [/^[uµμ]s$/, 1e-3],
  [/^(ms)?$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
  [/^months?$/, 30 * DAY_MS],
  [/^(y|years?)$/, 365 * DAY_MS],
];
const COUNT_SUFFIXES: Readonly<Record<string, number>> = { '': 1, k: 1e3, m: 1e6, million: 1e6, b: 1e9, billion: 1e9 };

// Commas count only as two or more groups of three: `1,500` is one and a half in much of the world.
const QUANTITY = /^(\d{1,3}(?:,\d{3}){2,}|\d+(?:_\d+)*(?:\.\d+)?(?:e[+-]?\d+)?|\.\d+)\s*([a-zµμ%/]*)$/;

function parseQuantity(value: unknown, factorOf: (unit: string) => number | undefined): number | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const match = QUANTITY.exec(String(value).trim().toLowerCase());
  if (!match) return undefined;
  const quantity = Number(match[1].replace(/[,_]/g, '')) * (factorOf(match[2]) ?? Number.NaN);
  return Number.isFinite(quantity) ? quantity : undefined;
}

function bytesPerUnit(unit: string): number | undefined {
  const match = /^(?:([kmgtp])i?b?|b|bytes?)?$/.exec(unit);
  return match ? BYTES_PER_PREFIX[match[1] ?? ''] : undefined;
}

/** A size as people write it (`100g`, `1.5 TB`, `512 MiB`), in powers of 1024. A bare number is bytes. */
export function parseSize(value: unknown): number | undefined {
  return parseQuantity(value, bytesPerUnit);
}

/** Bytes a second: `500 MB/s`, `500m`, or `10 Gbps` in decimal bits, as links are sold. */
export function parseBandwidth(value: unknown): number | undefined {
  return parseQuantity(value, (unit) => {
    const bits = /^([mg])(?:bps|bit(?:\/s)?)$/.exec(unit);
    return bits ? (bits[1] === 'g' ? 1e9 : 1e6) / 8 : bytesPerUnit(unit.replace(/\/s$/, ''));
  });
}

/** A time as people write it (`48min`, `1.5 h`, `2us`), in milliseconds. A bare number is milliseconds. */
export function parseDuration(value: unknown): number | undefined {
  return parseQuantity(value, (unit) => MS_PER_UNIT.find(([pattern]) => pattern.test(unit))?.[1]);
}

/** `30%` or `0.3`. */
export function parseShare(value: unknown): number | undefined {
  const percent = parseQuantity(value, (unit) => (unit === '%' ? 1 : undefined));
  return percent === undefined ? parseNumber(value) : percent / 100;
}

/** `2100000000`, `2,100,000,000`, `2.1e9` or `2.1 billion`. */
export function parseCount(value: unknown): number | undefined {
  return parseQuantity(value, (unit) => (Object.hasOwn(COUNT_SUFFIXES, unit) ? COUNT_SUFFIXES[unit] : undefined));
}

/** A number that is not negative and has no unit. */
export function parseNumber(value: unknown): number | undefined {
  return parseQuantity(value, (unit) => (unit === '' ? 1 : undefined));
}

/** An amount in any one currency, whose sign may stand beside it: `0.8`, `$0.80`, `0.80 €/h`. */
export function parseMoney(value: unknown): number | undefined {
  if (typeof value === 'number') return value >= 0 && value < Infinity ? value : undefined;
  const amount = /^[$€£¥]? ?(\d{1,15}(?:\.\d*)?|\.\d+) ?[$€£¥]?(?: ?\/ ?(?:h|hr|hour))?$/.exec(
    String(value).trim(),
  )?.[1];
  return amount === undefined ? undefined : Number(amount);
}
