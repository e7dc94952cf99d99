/** The same data without its undefined fields, empty lists, and such maps as hold nothing else. */
export function withoutBlanks<T extends object>(value: T): T {
  const isBlank = (field: unknown): boolean =>
    field === undefined || (typeof field === 'object' && field !== null && Object.keys(field).length === 0);
  return Object.fromEntries(Object.entries(value).filter(([, field]) => !isBlank(field))) as T;
}
