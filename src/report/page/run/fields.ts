import { roundFactor } from '../../../model/growth/factor.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { factorOf, mergedOverrides } from '../../changes.js';
import type { Control, RunDigest } from '../../run-data.js';
import { type Edits, isOfUnknown } from './edits.js';

/** A control as the panel shows it. */
export interface FieldState {
  control: Control;
  text: string;
  /** At the starting point, where that has this control. */
  startText?: string;
  note?: string;
  problem?: string;
}

/** A scale shows the factor that its flag has in `flags`. */
function withFactor(control: Control, flags: Overrides): Control {
  const { target } = control;
  return target.kind === 'scale' ? { ...control, value: String(roundFactor(factorOf(flags, target.table))) } : control;
}

/** A browser lets go of a slider that is moved among the others. So those that are `listed` keep their order. */
function inListedOrder(controls: Control[], listed: Control[]): Control[] {
  const places = new Map(listed.map(({ id }, place) => [id, place]));
  let furthest = 0;
  const placed = controls.map((control) => {
    const place = places.get(control.id) ?? (isOfUnknown(control) ? listed.length : furthest + 0.5);
    furthest = Math.max(furthest, Math.floor(place));
    return { control, place };
  });
  return placed.sort((a, b) => a.place - b.place).map(({ control }) => control);
}

/**
 * `first` are the controls of the starting point, and `startFlags` the flags that made it. `latest` is a run with the
 * same `settled` changes, and `listed` what the panel has shown until now.
 */
export function fieldsOf(
  edits: Edits,
  first: Control[],
  latest: Pick<RunDigest, 'controls' | 'knownNotes'>,
  startFlags: Overrides,
  listed: Control[] = [],
): FieldState[] {
  const moves = new Map(edits.moves.map((move) => [move.control.id, move]));
  const starts = new Map(first.map((control) => [control.id, withFactor(control, startFlags)]));
  const moved = edits.moves.map(({ control }) => control);
  // A value for an unknown ends the doubt that brought its control, and may end others. They stay under the pointer.
  const kept = [...(moved.slice(-1).some(isOfUnknown) ? listed : []), ...moved].filter(isOfUnknown);
  const byId = new Map([...first.filter(isOfUnknown), ...latest.controls].map((control) => [control.id, control]));
  for (const control of kept) if (!byId.has(control.id)) byId.set(control.id, control);
  const settledFlags = mergedOverrides(startFlags, edits.settled);
  return inListedOrder([...byId.values()], listed).map((now) => {
    const move = moves.get(now.id);
    const control = move?.control ?? withFactor(now, settledFlags);
    return {
      control,
      text: move?.text || (control.isDerived ? now : control).value,
      startText: starts.get(now.id)?.value,
      note: (move?.text && latest.knownNotes[now.id]) || now.note,
      problem: move?.problem,
    };
  });
}
