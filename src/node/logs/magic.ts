export type Compression = 'zstd' | 'lz4' | 'snappy' | 'lzf' | 'gzip' | 'zip';

const MAGICS: [Compression, string][] = [
  ['zstd', '\x28\xb5\x2f\xfd'],
  ['lz4', 'LZ4Block'],
  ['snappy', '\x82SNAPPY\x00'],
  ['lzf', 'ZV\x00'],
  ['lzf', 'ZV\x01'],
  ['gzip', '\x1f\x8b'],
  ['zip', 'PK\x03\x04'],
];

export const MAGIC_BYTES = 8;

/** The format that these leading bytes announce. */
export function compressionOf(head: Uint8Array): Compression | undefined {
  const start = String.fromCharCode(...head.subarray(0, MAGIC_BYTES));
  return MAGICS.find(([, magic]) => start.startsWith(magic))?.[0];
}
