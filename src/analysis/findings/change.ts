import type { Conf } from '../../conf/settings.js';
import { nextPowerOfTwo } from '../../kernel/statistics.js';
import { RUN_FOR } from '../../model/job/streaming.js';
import { capitalized } from '../../quantities/format.js';
import type { Finding, Remedy } from './finding.js';

/** Something to try. Its title starts in lower case, so that two can be joined. */
export interface Change {
  title: string;
  change: Remedy['change'];
  instruction?: string;
  overrides: Remedy['overrides'];
  /** What it was combined from. */
  parts?: Change[];
}

/** One kind of change in growing steps. They are tried until one cures. */
export interface ChangeSeries {
  steps: Change[];
  /** What people try first. It is shown even where it does not work. */
  isObvious?: boolean;
  /** The smaller steps between the one at this index and the one before. The least of them that does as well is offered. */
  finer?: (index: number) => Change[];
}

export function setting(title: string, conf: Conf): Change {
  return { title, change: 'setting', overrides: { conf } };
}

export function codeChange(title: string, instruction: string, set: Record<string, unknown>): Change {
  return { title, change: 'code', instruction, overrides: { set } };
}

export const series = (...steps: (Change | false | undefined)[]): ChangeSeries => ({
  steps: steps.filter((step) => typeof step === 'object'),
});

export const obvious = (...steps: (Change | false | undefined)[]): ChangeSeries => ({
  ...series(...steps),
  isObvious: true,
});

const MAX_FINER_STEPS = 16;

/** A series from the present amount to each of `amounts` in turn, with finer steps at multiples of `grain`. */
export function amountSeries(
  present: number,
  amounts: number[],
  grain: number,
  change: (amount: number) => Change,
): ChangeSeries {
  const distinct = [...new Set(amounts)].filter((amount) => amount !== present);
  return {
    steps: distinct.map(change),
    finer(index: number): Change[] {
      const [from, to] = [distinct[index - 1] ?? present, distinct[index]];
      const step = grain * nextPowerOfTwo(Math.max(1, Math.abs(to - from) / grain / MAX_FINER_STEPS));
      const length = Math.ceil(Math.abs(to - from) / step) - 1;
      return Array.from({ length }, (_, place) => change(to - Math.sign(to - from) * (length - place) * step));
    },
  };
}

const overlap = (first: object = {}, second: object = {}): boolean => Object.keys(first).some((key) => key in second);

/**
 * Both changes at once. A later value of a setting replaces an earlier one. Undefined where both change the same field.
 */
export function combined(first: Change, second: Change): Change | undefined {
  if (overlap(first.overrides.set, second.overrides.set)) return undefined;
  const kept = (first.parts ?? [first]).filter(({ overrides }) => !overlap(overrides.conf, second.overrides.conf));
  if (kept.length === 0) return undefined;
  const parts = [...kept, second];
  const conf = Object.assign({}, ...parts.map(({ overrides }) => overrides.conf));
  const set = Object.assign({}, ...parts.map(({ overrides }) => overrides.set));
  return {
    title: parts.map(({ title }) => title).join(', and '),
    change: parts.find(({ change }) => change !== 'setting')?.change ?? 'setting',
    instruction: parts.flatMap(({ instruction }) => instruction ?? []).join(' ') || undefined,
    overrides: { ...(Object.keys(conf).length > 0 && { conf }), ...(Object.keys(set).length > 0 && { set }) },
    parts,
  };
}

export function shellWord(text: string): string {
  return /^[\w.,:=+%@/-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** JSON is YAML. Escapes keep what a terminal would act on out of a printed command. */
function fieldText(value: unknown): string {
  if (typeof value === 'string' && /^([A-Z]+(_[A-Z]+)+|\d+([kmgt]|d|h|min|s))$/.test(value)) return value;
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Each flag with its value, quoted for a POSIX shell. */
export function flagList({ conf = {}, set = {} }: Remedy['overrides']): string[] {
  return [
    ...Object.entries(set).map(([path, value]) =>
      path === RUN_FOR && typeof value === 'string'
        ? `--run-for ${shellWord(value)}`
        : `--set ${shellWord(`${path}=${fieldText(value)}`)}`,
    ),
    ...Object.entries(conf).map(([key, value]) => `--conf ${shellWord(`${key}=${value}`)}`),
  ];
}

/** A change as a finding shows it. */
export function described({ title, change, instruction, overrides }: Change): Finding['untried'][number] {
  return { title: capitalized(title), change, instruction: instruction ?? null, flags: flagList(overrides).join(' ') };
}
