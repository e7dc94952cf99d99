import { InputError } from '../../../input/input-error.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { mergedOverrides } from '../../changes.js';
import type { Control } from '../../run-data.js';
import { overridesOf } from './control-values.js';

/** What was done with one control. */
export interface Move {
  /** As it was before its first move. Later runs have it with that move in it. */
  control: Control;
  /** '' once the field has been cleared. */
  text: string;
  /** Those of the last text that was valid. */
  overrides: Overrides;
  /** What is wrong with `text`. */
  problem?: string;
}

/**
 * All that the reader has changed. A remedy may change what a control stands for, as when it swaps a join's sides or
 * turns dynamic allocation on. So showing one settles the moves before it, and the controls start anew from its run.
 */
export interface Edits {
  settled: Overrides;
  /** The latest last. */
  moves: Move[];
  /** Those that are made again once the latest remedy's run has given its controls. */
  waiting: Move[];
}

export const NO_EDITS: Edits = { settled: {}, moves: [], waiting: [] };

export const isUnedited = ({ settled, moves }: Edits): boolean => Object.keys(settled).length + moves.length === 0;

export function changeOf({ settled, moves }: Edits): Overrides {
  // In an order of their own, so that the flags keep their places as the controls move.
  const ordered = moves.toSorted((a, b) => (a.control.id < b.control.id ? -1 : 1));
  return ordered.reduce((change, { overrides }) => mergedOverrides(change, overrides), settled);
}

export const isOfUnknown = ({ target }: Control): boolean => target.kind === 'unknown';

const isSame = (a: Overrides, b: Overrides): boolean => JSON.stringify(a) === JSON.stringify(b);

export const hasSameRemedies = (a: Edits, b: Edits): boolean => isSame(a.settled, b.settled);

const moveOf = ({ moves }: Edits, id: string): Move | undefined => moves.find(({ control }) => control.id === id);

const overridesIn = (edits: Edits, id: string): Overrides => moveOf(edits, id)?.overrides ?? {};

/** The moves that the run of `shown` does not have, the latest last. */
export function unshownMoves({ moves }: Edits, shown: Edits): Move[] {
  return moves.filter(({ control, overrides }) => !isSame(overrides, overridesIn(shown, control.id)));
}

const keysOf = ({ conf, set }: Overrides): string[] => Object.keys({ ...conf, ...set });

/**
 * The remedy was made for the run of `shown`, and may copy whole fields of it. So a later move waits to go on top of
 * it, unless the remedy gives that very key a value. No remedy touches an unknown, so its value stays in its control,
 * where it can be taken back.
 */
export function withRemedy(edits: Edits, remedy: Overrides, shown: Edits = edits): Edits {
  const isSettling = ({ control }: Move): boolean => !isOfUnknown(control);
  const isReplaced = ({ overrides }: Move): boolean => keysOf(overrides).some((key) => keysOf(remedy).includes(key));
  const isNew = ({ control, text }: Move): boolean => text !== moveOf(shown, control.id)?.text;
  const later = [...edits.waiting, ...edits.moves.filter(isNew)].filter(
    (move) => isSettling(move) && !isReplaced(move),
  );
  const isOutdated = ({ control: { id } }: Move): boolean =>
    later.some(({ control, problem }) => control.id === id && !problem);
  const earlier = shown.moves.filter((move) => isSettling(move) && !isOutdated(move));
  return {
    settled: mergedOverrides(changeOf({ ...shown, moves: earlier }), remedy),
    moves: edits.moves.filter((move) => !isSettling(move)),
    waiting: later,
  };
}

export function withText(edits: Edits, control: Control, text: string): Edits {
  const earlier = moveOf(edits, control.id);
  const move: Move = { control, text, overrides: {} };
  try {
    if (text !== '' && (text !== control.value || control.isDerived)) move.overrides = overridesOf(control, text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    move.overrides = earlier?.overrides ?? {};
    move.problem = `${error.message} ${error.hint ?? ''}`;
  }
  return { ...edits, moves: [...edits.moves.filter((other) => other !== earlier), move] };
}

/** The controls that a remedy's run has take the values that were waiting for them. */
export function withWaitingTyped(edits: Edits, controls: Control[]): Edits {
  return edits.waiting.reduce<Edits>(
    (typed, { control: { id }, text }) => {
      const control = controls.find((other) => other.id === id);
      return control ? withText(typed, control, text) : typed;
    },
    { ...edits, waiting: [] },
  );
}

/** The control keeps its text, with the engine's `problem`, and its flag goes back to what `shown` has. */
export function withRefusal(edits: Edits, shown: Edits, id: string, problem?: string): Edits {
  const overrides = overridesIn(shown, id);
  return {
    ...edits,
    moves: edits.moves.map((move) => (move.control.id === id ? { ...move, overrides, problem } : move)),
  };
}
