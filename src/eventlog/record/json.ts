/** A parsed event, or a part of one. Logs get damaged and edited, so no field is trusted to have its type. */
export type JsonObject = Record<string, unknown>;

export function fields(value: unknown): JsonObject {
  return typeof value === 'object' && value !== null ? (value as JsonObject) : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** A count, size, time or id. Spark writes some as strings, and marks unset ones as negative. */
export function optionalAmount(value: unknown): number | undefined {
  const parsed = typeof value === 'string' && value !== '' ? Number(value) : value;
  return typeof parsed === 'number' && parsed >= 0 && parsed <= Number.MAX_SAFE_INTEGER ? parsed : undefined;
}

export function amount(value: unknown): number {
  return optionalAmount(value) ?? 0;
}

export function parseFields(json: string): JsonObject {
  return fields(JSON.parse(json));
}

/**
 * Parses a line less the members from key `from` up to key `to`, which spares building what is never read.
 * A quoted key with its colon cannot occur inside a JSON string, where quotes are escaped.
 */
export function parseWithout(line: string, from: string, to: string): JsonObject {
  const start = line.indexOf(`"${from}":`);
  const end = start < 0 ? -1 : line.indexOf(`"${to}":`, start);
  return parseFields(end < 0 ? line : line.slice(0, start) + line.slice(end));
}

/** The entries of a map of settings whose keys start with `prefix`. */
export function settings(value: unknown, prefix: string): Map<string, string> {
  const entries = Object.entries(fields(value)).filter(([key]) => key.startsWith(prefix));
  return new Map(entries.map(([key, setting]) => [key, text(setting)]));
}
