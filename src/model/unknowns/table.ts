import type { Descriptor } from './descriptor.js';
import { CONTAINER_UNKNOWNS } from './kinds/container.js';
import { DRIVER_UNKNOWNS } from './kinds/driver.js';
import { GROWTH_UNKNOWNS } from './kinds/growth.js';
import { HEAP_UNKNOWNS } from './kinds/heap.js';
import { JOIN_UNKNOWNS } from './kinds/joins.js';
import { KEY_VALUE_UNKNOWNS } from './kinds/key-values.js';
import { KEY_UNKNOWNS } from './kinds/keys.js';
import { MACHINE_UNKNOWNS } from './kinds/machine.js';
import { PYTHON_UNKNOWNS } from './kinds/python.js';
import { ROW_UNKNOWNS } from './kinds/rows.js';
import { STATE_UNKNOWNS } from './kinds/state.js';
import { TABLE_WRITE_UNKNOWNS } from './kinds/table-writes.js';
import { USER_OBJECT_UNKNOWNS } from './kinds/user-objects.js';

/** In the order in which unknowns are listed, and in which their values are applied. */
const TABLE = {
  ...ROW_UNKNOWNS,
  ...HEAP_UNKNOWNS,
  ...USER_OBJECT_UNKNOWNS,
  ...TABLE_WRITE_UNKNOWNS,
  ...CONTAINER_UNKNOWNS,
  ...PYTHON_UNKNOWNS,
  ...KEY_UNKNOWNS,
  ...JOIN_UNKNOWNS,
  ...GROWTH_UNKNOWNS,
  ...KEY_VALUE_UNKNOWNS,
  ...DRIVER_UNKNOWNS,
  ...MACHINE_UNKNOWNS,
  ...STATE_UNKNOWNS,
};

export type UnknownName = keyof typeof TABLE;
export const UNKNOWNS: Readonly<Record<UnknownName, Descriptor>> = TABLE;
export const UNKNOWN_NAMES = Object.keys(TABLE) as [UnknownName, ...UnknownName[]];

/** The value that each unknown has in one run. */
export type UnknownValues = Partial<Record<UnknownName, number>>;

/** The unknowns whose descriptors have this field, each with what it holds there. */
export function unknownsWith<Field extends keyof Descriptor>(
  field: Field,
): [UnknownName, NonNullable<Descriptor[Field]>][] {
  return UNKNOWN_NAMES.flatMap((name) => {
    const value = UNKNOWNS[name][field];
    return value === undefined ? [] : [[name, value]];
  });
}
