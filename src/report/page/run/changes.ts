import { flagList, shellWord } from '../../../analysis/findings/change.js';
import { parseShare } from '../../../quantities/units.js';
import type { Overrides } from '../../../scenario/overrides.js';
import type { Control } from '../../run-data.js';

/** Fields are set in order, and two paths may name one field, so the later ones go last. */
function followedBy<T>(first: Record<string, T> = {}, next: Record<string, T> = {}): Record<string, T> {
  return Object.fromEntries([...Object.entries(first).filter(([key]) => !(key in next)), ...Object.entries(next)]);
}

export function merged(first: Overrides, next: Overrides): Overrides {
  const scale = next.scale === undefined ? first.scale : next.scale * (first.scale ?? 1);
  const seed = next.seed ?? first.seed;
  return {
    conf: followedBy(first.conf, next.conf),
    set: followedBy(first.set, next.set),
    scale,
    table_scale: next.table_scale ? { ...first.table_scale, ...next.table_scale } : first.table_scale,
    seed,
  };
}

/** As `spillway run` takes them. */
export function flagLines(overrides: Overrides): string[] {
  const { scale, table_scale: tables = {}, seed } = overrides;
  return [
    ...flagList(overrides),
    ...(scale === undefined ? [] : [`--scale ${scale}`]),
    ...Object.entries(tables).map(([table, factor]) => `--scale ${shellWord(`${table}=${factor}`)}`),
    ...(seed === undefined ? [] : [`--seed ${seed}`]),
  ];
}

/** The control's value within a change, if that sets it. */
export function controlText({ flag, key, skew }: Control, change: Overrides): string | undefined {
  if (flag === 'scale') return change.scale?.toString();
  const value = change[flag]?.[key];
  if (value === undefined || value === null || !skew) return value?.toString();
  const shares = skew.isWhole ? (value as { hot_keys?: unknown }).hot_keys : value;
  const share = Array.isArray(shares) ? parseShare(shares[0]) : undefined;
  return share === undefined ? undefined : `${Number((100 * share).toPrecision(6))}%`;
}

export function withoutControl(change: Overrides, { flag, key }: Control): Overrides {
  if (flag === 'scale') return { ...change, scale: undefined };
  const { [key]: _removed, ...others } = change[flag] ?? {};
  return { ...change, [flag]: others };
}

/** Returns what is wrong where the text cannot be read at all. The worker judges the rest, as the command line would. */
export function withControl(change: Overrides, { flag, key, skew }: Control, text: string): Overrides | string {
  if (flag === 'conf') return merged(change, { conf: { [key]: text } });
  if (flag === 'scale') {
    const scale = parseShare(text.replace(/x$/i, ''));
    return scale
      ? { ...change, scale }
      : `The data size cannot be "${text}". Write a factor above 0, such as 2 or 0.5.`;
  }
  if (!skew) return merged(change, { set: { [key]: /^\d+$/.test(text) ? Number(text) : text } });
  const share = parseShare(text);
  if (share === undefined || share > 1) return `The share cannot be "${text}". Write it as 30% or 0.3.`;
  const shares = [Number(share.toPrecision(6)), ...skew.otherShares];
  return merged(change, { set: { [key]: skew.isWhole ? { hot_keys: shares } : shares } });
}
