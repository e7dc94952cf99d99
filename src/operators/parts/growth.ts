import { Bisection } from '../../kernel/bisection.js';
import { largest, sum, weightedMean } from '../../kernel/statistics.js';

/** How the rows at one point of a plan change with more data. Each factor is over what the scenario states. */
export interface Growth {
  rows: number;
  /** Above `rows` where rows hold lists that get longer. */
  bytes: number;
  /** Of Spark's estimate, which goes by the files and takes no notice of groups. */
  estimate: number;
  /** How many rows there were. Those that a partial aggregate has combined still count, as the keys were drawn by them. */
  statedRows: number;
  /** They have columns of several tables. */
  isJoined?: boolean;
  /** Each row of a table was made into several, as a text is into its words. */
  isExploded?: boolean;
}

/** What an operator can ask while its stage is grown. */
export interface GrowthContext {
  /** The user has edited a size, as opposed to a stream playing a larger batch. Only an edit changes a state's figures. */
  isOfEdit?: boolean;
  /** How many distinct keys the grown rows have, where the stated ones had `keys`. */
  keysAfter(keys: number, input: Growth, repeatOnBothSides?: boolean): number;
  /** Of a stage's output, or else of the table with that name. */
  growthOf(source: { from?: string; name?: string; rows?: number }): Growth;
}

export interface Grown<Fields> {
  fields: Fields;
  output: Growth;
  /** A join decides how the keys of both its inputs grow. */
  keyFactor?: number;
}

export function evenGrowth(factor: number, statedRows: number): Growth {
  return { rows: factor, bytes: factor, estimate: factor, statedRows };
}

/** The same fields, with those that are given and have a factor multiplied by it. */
export function multiplied<Fields extends object>(
  fields: Fields,
  factors: Partial<Record<keyof Fields, number>>,
): Fields {
  const grown: Partial<Record<keyof Fields, unknown>> = { ...fields };
  for (const field in factors) {
    const value = fields[field];
    if (typeof value === 'number') grown[field] = value * (factors[field] ?? 1);
  }
  return grown as Fields;
}

export function rowSizeFactor({ rows, bytes }: Growth): number {
  return bytes / rows;
}

/** Of the rows of several inputs together. */
export function combinedGrowth(inputs: Growth[]): Growth {
  const statedRows = sum(inputs.map((input) => input.statedRows));
  const mean = (field: 'rows' | 'bytes' | 'estimate'): number => {
    const most = largest(inputs.map((input) => input[field]));
    if (statedRows === 0 || inputs.every((input) => input[field] === most)) return most;
    return weightedMean(inputs.map((input) => ({ value: input[field], weight: input.statedRows })));
  };
  return {
    rows: mean('rows'),
    bytes: mean('bytes'),
    estimate: mean('estimate'),
    statedRows,
    isJoined: inputs.some(({ isJoined }) => isJoined),
    isExploded: inputs.every(({ isExploded }) => isExploded),
  };
}

const HALVINGS = 40;

/** The distinct keys among `factor` times as many rows, if all rows draw theirs from one fixed set of equally common keys. */
export function keysOfFixedSet(keys: number, rows: number, factor: number): number {
  if (keys >= rows) return keys * factor;
  // With x rows for each key of the set, a share (1 - e^-x) / x of the rows brings a new key.
  const newShare = (x: number): number => -Math.expm1(-x) / x;
  const rowsPerKey = new Bisection(0, rows / keys).search((x) => newShare(x) <= keys / rows, HALVINGS);
  return (keys * Math.expm1(-rowsPerKey * factor)) / Math.expm1(-rowsPerKey);
}
