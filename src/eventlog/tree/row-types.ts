import { grouped } from '../../kernel/objects.js';
import type { FieldType, RowType } from '../../operators/parts/row-type.js';
import { FIELD_TYPES } from '../../operators/parts/row-type.js';
import type { Column } from './columns.js';
import type { TreeNode } from './nodes.js';
import type { Walk } from './rule.js';

function fieldTypeOf({ type, variable }: Column): FieldType {
  const name = /^[a-z]*/.exec(type)?.[0];
  return FIELD_TYPES.find((known) => known === name) ?? (variable ? 'string' : 'bigint');
}

/** How many of the columns have each type. One that is computed counts as a string or a long. */
export function rowTypeOf(columns: Column[] | undefined, isBoxed: boolean): RowType {
  if (!columns?.length) return {};
  const counts = [...grouped(columns, fieldTypeOf)].map(([type, some]) => [type, some.length]);
  return { fields: Object.fromEntries(counts), ...(isBoxed && { boxed: true }) };
}

/** Of the objects that the nearest node at or under `top` makes of binary rows. What a function makes of those is not known. */
export function rowTypeUnder({ query }: Pick<Walk, 'query'>, top: TreeNode): RowType {
  let node = top;
  while (node.boxesFields === undefined && node.inputs.length === 1 && node.kind !== 'shuffle') [node] = node.inputs;
  return node.boxesFields === undefined ? {} : rowTypeOf(query.rowSizes.inputOf(node), node.boxesFields);
}
