/** Long lists in a form that repeats itself, and that gzip therefore shrinks to little. */

/** Texts, of which one that differs from the one before only in its last number is written as that difference. */
export type PackedTexts = (string | number)[];

/** Numbers from 0 up, each within `tolerance` of its true value, as a share of it. */
export interface PackedNumbers {
  tolerance: number;
  codes: number[];
}

const LAST_NUMBER = /(?<![\d.])\d+(\.\d+)?(?=\D*$)/;
/** Fewer digits than a sum of two decimals is exact to. */
const DIGITS = 12;

const lastNumberOf = (text: string): number => Number(LAST_NUMBER.exec(text)?.[0]);

function stepped(text: string, step: number): string {
  return text.replace(LAST_NUMBER, (number) => String(Number((Number(number) + step).toPrecision(DIGITS))));
}

export function packTexts(texts: string[]): PackedTexts {
  let last = '';
  return texts.map((text) => {
    const step = Number((lastNumberOf(text) - lastNumberOf(last)).toPrecision(DIGITS / 2));
    const isStep = Number.isFinite(step) && stepped(last, step) === text;
    last = text;
    return isStep ? step : text;
  });
}

export function unpackTexts(packed: PackedTexts): string[] {
  let last = '';
  return packed.map((entry) => {
    last = typeof entry === 'string' ? entry : stepped(last, entry);
    return last;
  });
}

export function differences(values: number[]): number[] {
  return values.map((value, index) => value - (values[index - 1] ?? 0));
}

export function runningSums(steps: number[]): number[] {
  let total = 0;
  return steps.map((step) => {
    total += step;
    return total;
  });
}

/** Code 1 stands for this, and code 0 for nothing at all. */
const MIN_VALUE = 1e-12;
const stepOf = (tolerance: number): number => 2 * Math.log1p(tolerance);

/** With a tolerance, a code is a step on a logarithmic scale, from the value before. */
export function packNumbers(values: ArrayLike<number>, tolerance: number): PackedNumbers {
  if (tolerance === 0) return { tolerance, codes: Array.from(values) };
  const step = stepOf(tolerance);
  const levelOf = (value: number): number =>
    value < MIN_VALUE ? 0 : 1 + Math.round(Math.log(value / MIN_VALUE) / step);
  return { tolerance, codes: differences(Array.from(values, levelOf)) };
}

export function unpackNumbers({ tolerance, codes }: PackedNumbers): number[] {
  if (tolerance === 0) return codes;
  const step = stepOf(tolerance);
  return runningSums(codes).map((level) => (level === 0 ? 0 : MIN_VALUE * Math.exp((level - 1) * step)));
}
