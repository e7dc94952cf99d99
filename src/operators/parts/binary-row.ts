/** In Spark's binary rows each field takes a word, and a string or an array has its bytes after those. */
export const WORD_BYTES = 8;

/** The null bits, and a word for each field. */
export function fixedRowBytes(fields: number): number {
  return WORD_BYTES * (Math.ceil(fields / 64) + fields);
}
