import { isUnnamedTable, unnamedTableOf } from './table-labels.js';

/** The fields of stages, operators, unknowns and notes that hold names of stages. */
const REFERENCES = new Set(['stage', 'stages', 'after', 'from', 'written_by', 'input']);

/** Any part of a job, with its references to stages renamed. A stage's own `name` is left to the caller. */
export function withStageNames<T>(value: T, names: ReadonlyMap<string, string>): T {
  const tables = new Map([...names].map(([name, now]) => [unnamedTableOf(name), unnamedTableOf(now)]));
  const renamed = (field: unknown, key: string): unknown => {
    if (Array.isArray(field)) return field.map((entry) => renamed(entry, key));
    if (typeof field === 'object' && field !== null)
      return Object.fromEntries(Object.entries(field).map(([own, entry]) => [own, renamed(entry, own)]));
    if (typeof field !== 'string') return field;
    if (key === 'table' && isUnnamedTable(field)) return tables.get(field) ?? field;
    return (REFERENCES.has(key) && names.get(field)) || field;
  };
  return renamed(value, '') as T;
}
