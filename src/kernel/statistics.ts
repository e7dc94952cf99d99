export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return total;
}

/** The largest value, or 0 when there is none above it. */
export function largest(values: Iterable<number>): number {
  let max = 0;
  for (const value of values) if (value > max) max = value;
  return max;
}

/** The mean of the two middle values for an even count, and 0 for none. */
export function median(values: ArrayLike<number>): number {
  if (values.length <= 1) return values[0] ?? 0;
  const sorted = new Float64Array(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function lowerMedian(values: number[]): number {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1] ?? 0;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

export function significant(value: number, digits = 4): number {
  return Number(value.toPrecision(digits));
}

/** Whether the larger of two values passes `factor` times the smaller, by more than is negligible. */
export function isFarOff(a: number, b: number, factor: number, negligible: number): boolean {
  return Math.max(a, b) > factor * Math.min(a, b) + negligible;
}

/** The first index below `count` from which on `holds` is true, or `count`. */
export function firstWhere(count: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function nextPowerOfTwo(value: number): number {
  let power = 1;
  while (power < value) power *= 2;
  return power;
}

/** An evenly thinned sample of a stream of any length, for its median. */
export class Sample {
  private values: number[] = [];
  private stride = 1;
  private seen = 0;

  add(value: number): void {
    if (this.seen++ % this.stride !== 0) return;
    if (this.values.push(value) < 2048) return;
    this.values = this.values.filter((_, index) => index % 2 === 0);
    this.stride *= 2;
  }

  get median(): number {
    return median(this.values);
  }
}

export interface Weighted {
  value: number;
  weight: number;
}

export function weightedMean(values: Weighted[]): number {
  return sum(values.map(({ value, weight }) => value * weight)) / sum(values.map(({ weight }) => weight));
}

/** The value at which half of the weight is reached. */
export function weightedMedian(values: Weighted[]): number {
  let left = sum(values.map(({ weight }) => weight)) / 2;
  const middle = values
    .toSorted((a, b) => a.value - b.value)
    .find(({ weight }) => {
      left -= weight;
      return left <= 0;
    });
  return middle?.value ?? 0;
}

export function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

export const roundDown = (value: number, grain: number): number => Math.floor(value / grain) * grain;
export const roundUp = (value: number, grain: number): number => Math.ceil(value / grain) * grain;
