import seedrandom from 'seedrandom';
import { greatestCommonDivisor } from './statistics.js';

const GOLDEN_SHARE = 0.6180339887;

/** Random numbers that depend on a seed, a purpose and an index, never on the order in which they are asked for. */
export class Draws {
  private key: number | undefined = undefined;

  constructor(
    private readonly seed: number,
    private readonly purpose: string,
  ) {}

  /** A whole number from 0 to 2^32 - 1. */
  integer(index: number, variant = 0): number {
    return mixed(this.keyOf(), index, variant) >>> 0;
  }

  /** Strictly between 0 and 1. */
  uniform(index: number, variant = 0): number {
    return (this.integer(index, variant) + 0.5) / 2 ** 32;
  }

  poisson(index: number, mean: number): number {
    const uniform = this.uniform(index);
    if (mean > 30) return Math.max(0, Math.round(mean + Math.sqrt(mean) * normalQuantile(uniform)));
    let count = 0;
    for (let term = Math.exp(-mean), sum = term; sum < uniform && count < 200; sum += term) term *= mean / ++count;
    return count;
  }

  /** Counts each index below `count` in the bin that its number draws. */
  scatter(count: number, bins: Float64Array): void {
    const key = this.keyOf();
    for (let index = 0; index < count; index++) bins[(mixed(key, index, 0) >>> 0) % bins.length]++;
  }

  /** A seeded order of 0 to count - 1 that needs no memory. */
  permutation(count: number): (index: number) => number {
    if (count === 1) return () => 0;
    let stride = Math.max(1, Math.round(count * GOLDEN_SHARE));
    while (greatestCommonDivisor(stride, count) > 1) stride++;
    const offset = this.integer(count, -1) % Math.max(1, count);
    return (index: number): number => (offset + index * stride) % count;
  }

  private keyOf(): number {
    // Hashing takes longer than a small stage does, and a stage of one task seldom draws.
    this.key ??= seedrandom.alea(`${this.seed}/${this.purpose}`).int32();
    return this.key;
  }
}

function mixed(key: number, index: number, variant: number): number {
  return scramble((scramble((key + Math.imul(index, 0x9e3779b1)) | 0) + Math.imul(variant, 0x7f4a7c15)) | 0);
}

function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

/** The standard normal's inverse distribution function, within 0.003 (Abramowitz and Stegun, 26.2.22). */
export function normalQuantile(share: number): number {
  const t = Math.sqrt(-2 * Math.log(Math.min(share, 1 - share)));
  const distance = t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t));
  return share < 0.5 ? -distance : distance;
}

/** Eight hexadecimal digits that stand for a text. Stored files hold them, so they must never change. */
export function digest(text: string): string {
  return (seedrandom.alea(text).int32() >>> 0).toString(16).padStart(8, '0');
}
