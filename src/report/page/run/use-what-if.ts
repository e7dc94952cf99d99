import { useLayoutEffect, useRef } from 'preact/hooks';
import { KNOWN_PREFIX } from '../../../scenario/what-if/known-path.js';
import type { Overrides } from '../../../scenario/what-if/overrides.js';
import { flagLines, mergedOverrides } from '../../changes.js';
import { followedBy, type RunCommand } from '../../command.js';
import type { Control, RunDigest } from '../../run-data.js';
import { type Simulated, useSimulation } from '../use-simulation.js';
import {
  changeOf,
  type Edits,
  hasSameRemedies,
  isUnedited,
  NO_EDITS,
  unshownMoves,
  withRefusal,
  withRemedy,
  withText,
  withWaitingTyped,
} from './edits.js';
import { type FieldState, fieldsOf } from './fields.js';
import { useEdits } from './use-edits.js';

export interface StartingPoint {
  /** The run of the page's scenario at `scenario`, with `start` applied. */
  base: RunDigest;
  scenario: number;
  start: Overrides;
  /** It gives the scenario, without `start`. */
  command: RunCommand;
}

export interface WhatIf {
  /** With all that the reader has changed. */
  command: RunCommand;
  /** The latest run that was simulated with a change, and that change. */
  changed: { run: RunDigest; isFinal: boolean; change: Overrides } | undefined;
  simulated: Simulated;
  /** The run on the page is not yet that of `command`. */
  isStale: boolean;
  /** The controls are still those from before a remedy. */
  isLocked: boolean;
  fields: FieldState[];
  setText(control: Control, text: string, isSlid: boolean): void;
  showRemedy(remedy: Overrides): void;
  reset(): void;
}

/** A change may open an unknown in more stages. The command gives its value to those too, and so must the page. */
function knownIn({ overrides: { set = {} } }: RunCommand): Overrides {
  return { set: Object.fromEntries(Object.entries(set).filter(([path]) => path.startsWith(KNOWN_PREFIX))) };
}

/** The reader's changes to a run, and what the engine makes of them. */
export function useWhatIf({ base, scenario, start, command }: StartingPoint): WhatIf {
  const { edits, step, amend } = useEdits();
  // Those that the run on the page has.
  const shown = useRef<Edits>(NO_EDITS);
  const listed = useRef<Control[]>([]);
  const change = changeOf(edits);
  const overridesOf = (some: Edits): Overrides => [start, changeOf(some)].reduce(mergedOverrides, knownIn(command));
  const simulated = useSimulation(
    flagLines(change).length > 0 ? { scenario, overrides: overridesOf(edits), keyPlace: base.keyPlace } : undefined,
    unshownMoves(edits, shown.current).map(({ control: { id } }) => ({
      control: id,
      without: overridesOf(withRefusal(edits, shown.current, id)),
    })),
  );
  const { answer, isPending, refusal } = simulated;
  const isAnswered = !isPending && !refusal;
  if (isAnswered) shown.current = edits;

  const changed = answer?.kind === 'run' ? { ...answer, change: changeOf(shown.current) } : undefined;
  const fields = fieldsOf(
    edits,
    base.controls,
    changed?.run ?? base,
    mergedOverrides(command.overrides, start),
    listed.current,
  );
  listed.current = fields.map(({ control }) => control);

  const isWaiting = edits.waiting.length > 0;
  useLayoutEffect(() => {
    const blamed = refusal?.control;
    if (blamed) amend((latest) => withRefusal(latest, shown.current, blamed, refusal.text));
    else if (isAnswered && isWaiting) amend((latest) => withWaitingTyped(latest, listed.current));
  }, [refusal, isAnswered, isWaiting]);

  return {
    command: followedBy(command, mergedOverrides(start, change)),
    changed,
    simulated,
    isStale: !isAnswered || isWaiting,
    isLocked: isPending && !hasSameRemedies(edits, shown.current),
    fields,
    setText: (control, text, isSlid) =>
      step((latest) => withText(latest, control, text), isSlid ? control.id : undefined),
    showRemedy: (remedy) => step((latest) => withRemedy(latest, remedy, shown.current)),
    reset: () => isUnedited(edits) || step(() => NO_EDITS),
  };
}
