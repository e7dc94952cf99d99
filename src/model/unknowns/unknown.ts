import type { FailureKind } from '../../memory/failure.js';
import type { TitleOf } from '../job/stage-title.js';
import type { Bounds } from './descriptor.js';
import { UNKNOWNS, type UnknownName } from './table.js';

/** A quantity that is open in a job, in some of its stages, or in one input of those. */
export interface Unknown extends Bounds {
  name: UnknownName;
  /** Default: all. */
  stages?: string[];
  input?: string;
  /** The likeliest value. Default: its descriptor's `neutral`. */
  value?: number;
  /** The failure that it could have caused. Of several such, one applies at a time. */
  explains?: FailureKind;
}

/** The unknown within its first bounds. */
export function openUnknown(name: UnknownName): Unknown {
  return { name, ...UNKNOWNS[name].bounds };
}

/** Two unknowns with the same identity are one quantity. */
export function identityOf({ name, stages, input }: Unknown): string {
  // A name may hold any mark, so each comes after its length. JSON would take several times as long.
  let identity = input === undefined ? name : `${name} in ${input.length}:${input}`;
  for (const stage of stages ?? []) identity += ` ${stage.length}:${stage}`;
  return stages ? `${identity}.` : identity;
}

export function likeliestValue({ name, value }: Unknown): number {
  return value ?? UNKNOWNS[name].neutral;
}

/** A cause of a recorded failure that is not the likeliest one. Its bounds hold only in place of that. */
export function isAlternativeCause({ explains, value }: Unknown): boolean {
  return explains !== undefined && value === undefined;
}

/** The unknown at one value, to follow "if". */
export function clauseOf({ name, input }: Unknown, value: number, titleOf: TitleOf): string {
  const { clause, namesInput } = UNKNOWNS[name];
  if (!namesInput || input === undefined) return clause(value);
  // In a log's scenario an input goes by the number of the stage that feeds it.
  return `${clause(value)} ${/^\d+$/.test(input) ? `from ${titleOf([input])}` : `of input ${input}`}`;
}

/** Whether the two lists give the same unknowns the same values, whatever their order and their bounds. */
export function haveSameValues(first: Unknown[], second: Unknown[]): boolean {
  const [some, others] = [first, second].map(
    (unknowns) => new Map(unknowns.flatMap((one) => (one.value === undefined ? [] : [[identityOf(one), one.value]]))),
  );
  return some.size === others.size && [...some].every(([identity, value]) => others.get(identity) === value);
}
