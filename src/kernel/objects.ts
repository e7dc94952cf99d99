/** The same data without its undefined fields, empty lists, and such maps as hold nothing else. */
export function withoutBlanks<T extends object>(value: T): T {
  const filled: Partial<T> = {};
  for (const field of Object.keys(value) as (keyof T)[]) if (!isBlank(value[field])) filled[field] = value[field];
  return filled as T;
}

function isBlank(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return value === undefined;
  return (Array.isArray(value) ? value : Object.keys(value)).length === 0;
}

/** The first of each text. */
export function uniqueByText<T extends { text: string }>(notes: T[]): T[] {
  return notes.filter(({ text }, index) => notes.findIndex((other) => other.text === text) === index);
}

/** The items by their keys, in the order of each key's first. */
export function grouped<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** `{ ...base, ...changes }`, for code that runs for each stage: a spread that adds fields is ten times slower in V8. */
export function merged<Base extends object, Changes extends object>(base: Base, changes: Changes): Base & Changes {
  return Object.assign({}, base, changes);
}

/** The items for which `pick` gives something, as what it gives. It is several times faster than `flatMap`. */
export function picked<T, Value>(items: readonly T[], pick: (item: T) => Value | undefined): Value[] {
  const values: Value[] = [];
  for (const item of items) {
    const value = pick(item);
    if (value !== undefined) values.push(value);
  }
  return values;
}

/** Orders texts alike on every machine, which `localeCompare` does not. */
export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
