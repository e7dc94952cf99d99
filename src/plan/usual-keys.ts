const SEED = 42;

const rotate = (bits: number, by: number): number => (bits << by) | (bits >>> (32 - by));

/** Murmur3 of 32-bit words, as Spark SQL hashes a number to partition by it. */
function murmur3(words: number[]): number {
  let hash = SEED;
  for (const word of words) {
    hash ^= Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
    hash = (Math.imul(rotate(hash, 13), 5) + 0xe6546b64) | 0;
  }
  hash ^= 4 * words.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

const SMALL_NUMBERS = [0, -1, 1, 2, 3, 4, 5, 6, 7, 8, 9];

/** A null leaves the seed as it is; an empty string has no words. */
const SQL_HASHES = [
  SEED,
  ...SMALL_NUMBERS.map((number) => murmur3([number, number >> 31])),
  ...SMALL_NUMBERS.map((number) => murmur3([number])),
  murmur3([]),
];

export function positiveModulo(hash: number, partitions: number): number {
  return ((hash % partitions) + partitions) % partitions;
}

/**
 * Hot keys are mostly stand-ins: null, 0, -1, an empty string, a first id. If one of these would land where a hot key
 * was seen, its hash is the best guess of where that key lands at another partition count.
 */
export function usualHashesAt(seenAt: number, seenPartitions: number, isRdd: boolean): number[] {
  return (isRdd ? SMALL_NUMBERS : SQL_HASHES).filter((hash) => positiveModulo(hash, seenPartitions) === seenAt);
}
