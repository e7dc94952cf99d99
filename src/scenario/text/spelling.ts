import { significant } from '../../kernel/statistics.js';
import { parseDuration, parseShare, parseSize } from '../../quantities/units.js';
import { isMap } from '../mistake.js';

interface FieldUnit {
  fields: RegExp;
  parse(text: string): number | undefined;
  /** Largest first. */
  suffixes: [string, number][];
}

const UNITS: FieldUnit[] = [
  {
    fields:
      /^(min|max|value|size|\w+_size|quantiles|\w+_allocation|\w*memory|memory_limit|disk|network|\w+_bytes|(heap|direct|native|python)_\w+)$/,
    parse: parseSize,
    suffixes: [
      ['t', 2 ** 40],
      ['g', 2 ** 30],
      ['m', 2 ** 20],
      ['k', 2 ** 10],
    ],
  },
  {
    fields: /^(delay|extra|wait|task_overhead|launch_stall|warm_up|cold_start|executor_startup|arrivals|time_per_\w+)$/,
    parse: parseDuration,
    suffixes: [
      ['s', 1000],
      ['ms', 1],
    ],
  },
  {
    fields: /^(trigger|interval|event_time|run_for|backlog|retention|commit_time)$/,
    parse: parseDuration,
    suffixes: [
      ['d', 86_400_000],
      ['h', 3_600_000],
      ['min', 60_000],
      ['s', 1000],
      ['ms', 1],
    ],
  },
  { fields: /^(hot_keys|keep|reserve|read_share|keys_per_row)$/, parse: parseShare, suffixes: [['%', 0.01]] },
];

/** The number with a unit, where that reads back as exactly the same number. */
function withUnit(field: string, value: number): string | undefined {
  const unit = UNITS.find(({ fields }) => fields.test(field));
  const spellings = unit?.suffixes.flatMap(([suffix, factor]) =>
    value >= factor || factor < 1 ? `${significant(value / factor, 6)}${suffix}` : [],
  );
  return spellings?.find((spelling) => unit?.parse(spelling) === value);
}

/** Maps whose keys are the user's, or whose values are read by other rules. */
export const VERBATIM = [
  'conf',
  'expect',
  'variants',
  'sweep',
  'table_scale',
  'node_price',
  'trend',
  'imported',
  'changed',
];
/** A name that is a number needs no quotes. */
const NAMES = ['name', 'repeats', 'stage', 'stages', 'after', 'from', 'written_by'];
const WHOLE_NUMBER = /^(0|[1-9]\d{0,14})$/;

/** A field's value as people write it: with units, in short forms, and without what is undefined. */
export function spelled(field: string, value: unknown, isVerbatim = VERBATIM.includes(field)): unknown {
  if (Array.isArray(value)) return value.map((entry) => spelled(field, entry, isVerbatim));
  if (isMap(value)) {
    const given = Object.entries(value).filter(([, inner]) => inner !== undefined);
    const entries = given.map(([key, inner]) => [key, spelled(key, inner, isVerbatim || undefined)] as const);
    const isBareOperator = field === 'operators' && !isVerbatim && Object.keys(entries[0][1] as object).length === 0;
    return isBareOperator ? entries[0][0] : Object.fromEntries(entries);
  }
  if (isVerbatim) return value;
  if (typeof value === 'number') return withUnit(field, value) ?? value;
  return NAMES.includes(field) && typeof value === 'string' && WHOLE_NUMBER.test(value) ? Number(value) : value;
}
