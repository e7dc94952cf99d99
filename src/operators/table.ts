import type * as z from 'zod';
import { broadcast } from './broadcast.js';
import { broadcastJoin } from './broadcast-join.js';
import { cache } from './cache.js';
import { cartesianProduct } from './cartesian-product.js';
import { collect } from './collect.js';
import { collectList } from './collect-list.js';
import { groupByKey } from './group-by-key.js';
import { hashAggregate } from './hash-aggregate.js';
import { mapGroups } from './map-groups.js';
import { mapPartitions } from './map-partitions.js';
import type { Operator } from './parts/operator.js';
import type { Traits } from './parts/traits.js';
import { python } from './python.js';
import { reduceByKey } from './reduce-by-key.js';
import { shuffledHashJoin } from './shuffled-hash-join.js';
import { sort } from './sort.js';
import { sortAggregate } from './sort-aggregate.js';
import { sortMergeJoin } from './sort-merge-join.js';
import { state } from './state.js';
import { takeOrdered } from './take-ordered.js';
import { toRdd } from './to-rdd.js';
import { transform } from './transform.js';
import { union } from './union.js';
import { userCode } from './user-code.js';
import { window } from './window.js';
import { write } from './write.js';

/** Every operator, under its name in a scenario. */
export const OPERATORS = {
  sort,
  window,
  hash_aggregate: hashAggregate,
  sort_aggregate: sortAggregate,
  sort_merge_join: sortMergeJoin,
  shuffled_hash_join: shuffledHashJoin,
  broadcast_join: broadcastJoin,
  cartesian_product: cartesianProduct,
  broadcast,
  union,
  collect_list: collectList,
  map_groups: mapGroups,
  map_partitions: mapPartitions,
  to_rdd: toRdd,
  take_ordered: takeOrdered,
  group_by_key: groupByKey,
  reduce_by_key: reduceByKey,
  cache,
  state,
  transform,
  python,
  user_code: userCode,
  write,
  collect,
};

export type OperatorName = keyof typeof OPERATORS;
export type OperatorFields<Name extends OperatorName> = z.output<(typeof OPERATORS)[Name]['schema']>;
/** An entry of `operators`: a map with exactly one key. */
export type OperatorEntry = { [Name in OperatorName]?: OperatorFields<Name> };

const NO_TRAITS: Traits = {};

export function nameOf(entry: OperatorEntry): OperatorName {
  for (const name in entry) return name as OperatorName;
  throw new Error('An operator has no name.');
}

export function unpack(entry: OperatorEntry): { name: OperatorName; operator: Operator<unknown>; fields: unknown } {
  const name = nameOf(entry);
  return { name, operator: OPERATORS[name] as Operator<unknown>, fields: entry[name] };
}

export function traitsOf(entry: OperatorEntry | undefined): Traits {
  if (!entry) return NO_TRAITS;
  const { operator, fields } = unpack(entry);
  return operator.traits?.(fields) ?? NO_TRAITS;
}

export function groupsByKey(entry: OperatorEntry): boolean {
  return traitsOf(entry).groupsByKey ?? false;
}

/** Whether the key is one of those that only this operator reads. */
export function readsSetting(entry: OperatorEntry, key: string): boolean {
  const { settingsPrefix } = unpack(entry).operator;
  return settingsPrefix !== undefined && key.startsWith(settingsPrefix);
}
