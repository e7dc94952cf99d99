import type { UnknownName } from '../model/unknowns/table.js';

/**
 * `high`: every value that the unknowns may have gives this outcome. `low`: the outcome depends on an unknown, or a
 * limit is close. `none`: the model contradicts the recording, or what decides is not modelled.
 */
export type Certainty = (typeof CERTAINTIES)[number];

/** From the least certain to the most. */
export const CERTAINTIES = ['none', 'low', 'high'] as const;

/** One thing that is not known and that moves the answer: an entry of a summary's `unknowns`. */
export interface Doubt {
  kind:
    | 'failed_recording'
    | 'partial_recording'
    | 'short_recording'
    | 'contradiction'
    | 'not_fitted'
    | 'unmodelled'
    | 'quantity'
    | 'given_value'
    | 'unread'
    | 'small_tables'
    | 'past_run'
    | 'less_data'
    | 'less_memory'
    | 'unknown_limit'
    | 'close_limit'
    | 'skipped_waves';
  /** The highest certainty that a result with this doubt can have. `high` where it moves only figures. */
  certainty: Certainty;
  /** What is not known, and for a quantity what happens either way. */
  text: string;
  /** Empty where it is about the whole job. */
  stages: string[];
  settle_with: string;
  /** For a quantity: the unknown, and the value of it that `text` tells of. */
  quantity?: { name: UnknownName; value: number };
}

/** How far one result can be relied on. */
export interface Confidence {
  certainty: Certainty;
  /** The most serious first. */
  unknowns: Doubt[];
}

export function confidenceOf(doubts: Doubt[]): Confidence {
  const unknowns = doubts.toSorted((a, b) => CERTAINTIES.indexOf(a.certainty) - CERTAINTIES.indexOf(b.certainty));
  return { certainty: unknowns[0]?.certainty ?? 'high', unknowns };
}

/** The doubts that a verdict has to name. */
export function decidingDoubts({ unknowns }: Pick<Confidence, 'unknowns'>): Doubt[] {
  return unknowns.filter(({ certainty }) => certainty !== 'high');
}

/** The values that a result takes on trust. A verdict names these too, though they leave its certainty as it is. */
export function givenValues({ unknowns }: Pick<Confidence, 'unknowns'>): Doubt[] {
  return unknowns.filter(({ kind }) => kind === 'given_value');
}

/** The rest: those that may move a figure, and leave the outcome as it is. */
export function figureDoubts({ unknowns }: Pick<Confidence, 'unknowns'>): Doubt[] {
  return unknowns.filter(({ kind, certainty }) => certainty === 'high' && kind !== 'given_value');
}

export function doubtText({ text, settle_with: settleWith }: Doubt): string {
  return `${text} ${settleWith}`;
}
