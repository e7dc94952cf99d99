import { flagList, shellWord } from '../analysis/findings/change.js';
import { roundFactor } from '../model/growth/factor.js';
import type { TableScale } from '../model/job/tables.js';
import type { Overrides } from '../scenario/what-if/overrides.js';

/** Fields are set in order, so the later ones go last, and take the place of all that they overwrite. */
function fieldsFollowedBy(first: Overrides['set'] = {}, next: Overrides['set'] = {}): Overrides['set'] {
  const isOverwritten = (path: string): boolean =>
    Object.keys(next).some((later) => `${path}.`.startsWith(`${later}.`));
  return Object.fromEntries([
    ...Object.entries(first).filter(([path]) => !isOverwritten(path)),
    ...Object.entries(next),
  ]);
}

/** How many times the flags grow a table, or without one all the data. */
export function factorOf({ scale = 1, table_scale: tables = {} }: Overrides, table?: string): number {
  if (table === undefined) return scale;
  return Object.hasOwn(tables, table) ? tables[table] : 1;
}

function tablesMultiplied(first: Overrides, next: TableScale): TableScale {
  const products = Object.entries(next).map(([table, factor]) => [table, factor * factorOf(first, table)]);
  return { ...first.table_scale, ...Object.fromEntries(products) };
}

/** The two as one, which does what applying them in turn does: settings and fields replace, and scales multiply. */
export function mergedOverrides(first: Overrides, next: Overrides): Overrides {
  return {
    conf: { ...first.conf, ...next.conf },
    set: fieldsFollowedBy(first.set, next.set),
    scale: next.scale === undefined ? first.scale : next.scale * factorOf(first),
    table_scale: next.table_scale ? tablesMultiplied(first, next.table_scale) : first.table_scale,
    seed: next.seed ?? first.seed,
  };
}

/** As `spillway run` takes them. */
export function flagLines(overrides: Overrides): string[] {
  const { scale, table_scale: tables = {}, seed } = overrides;
  return [
    ...flagList(overrides),
    ...(scale === undefined ? [] : [`--scale ${roundFactor(scale)}`]),
    ...Object.entries(tables).map(([table, factor]) => `--scale ${shellWord(`${table}=${roundFactor(factor)}`)}`),
    ...(seed === undefined ? [] : [`--seed ${seed}`]),
  ];
}
