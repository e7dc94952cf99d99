import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { parseShare, parseSize } from '../../../quantities/units.js';
import type { Overrides } from '../../../scenario/overrides.js';
import type { Control, RunDigest } from '../../run-data.js';
import { Flags, Notice } from '../parts/basics.js';
import { Comparison } from '../parts/figures.js';
import type { Simulated } from '../use-simulation.js';
import { controlText, flagLines, withControl, withoutControl } from './changes.js';

const magnitudeOf = (text: string): number => parseShare(text) ?? parseSize(text) ?? 0;

interface ControlProps {
  /** At the starting point, which is always among the slider's stops. */
  start: Control;
  text: string;
  isChanged: boolean;
  onText(text: string): void;
}

function ControlField({ start, text, isChanged, onText }: ControlProps): VNode {
  const { id, label, key, value } = start;
  const [draft, setDraft] = useState<string>();
  const stops = [...start.stops.filter((stop) => magnitudeOf(stop) !== magnitudeOf(value)), value].sort(
    (a, b) => magnitudeOf(a) - magnitudeOf(b),
  );
  const reached = stops.findLastIndex((stop) => magnitudeOf(stop) <= magnitudeOf(text));
  return (
    <div class={`control ${isChanged ? 'changed' : ''}`} title={key}>
      <label for={`control-${id}`}>{label}</label>
      {start.stops.length === 0 ? (
        <input
          id={`control-${id}`}
          type="checkbox"
          checked={text === 'true'}
          onChange={({ currentTarget }) => onText(String(currentTarget.checked))}
        />
      ) : (
        <>
          <input
            type="range"
            aria-label={`${label}, in steps`}
            aria-valuetext={text}
            min={0}
            max={stops.length - 1}
            value={Math.max(0, reached)}
            onInput={({ currentTarget }) => onText(stops[currentTarget.valueAsNumber])}
          />
          <input
            id={`control-${id}`}
            type="text"
            spellcheck={false}
            autocomplete="off"
            value={draft ?? text}
            onInput={({ currentTarget }) => setDraft(currentTarget.value)}
            onChange={({ currentTarget }) => {
              setDraft(undefined);
              onText(currentTarget.value.trim() || value);
            }}
          />
        </>
      )}
    </div>
  );
}

interface WhatIfProps {
  base: RunDigest;
  /** The latest run that was simulated with a change, and that change. */
  changed: { run: RunDigest; change: Overrides } | undefined;
  change: Overrides;
  onChange(change: Overrides): void;
  simulated: Simulated;
  flags: string[];
}

export function WhatIf({ base, changed, change, onChange, simulated, flags }: WhatIfProps): VNode {
  const [typo, setTypo] = useState<string>();
  const { isPending, progress, refusal } = simulated;
  const isChanged = flagLines(change).length > 0;
  const move = (start: Control, control: Control, text: string): void => {
    // The overhead follows the memory unless it is set, so going back to its first value may still be a change.
    const isFree = start.id !== 'overhead' || change.conf?.['spark.executor.memory'] === undefined;
    const isBack = text === start.value && isFree && controlText(control, change) !== undefined;
    const next = isBack ? withoutControl(change, control) : withControl(change, control, text);
    setTypo(typeof next === 'string' ? next : undefined);
    if (typeof next !== 'string') onChange(next);
  };
  const reset = (): void => {
    setTypo(undefined);
    onChange({});
  };
  const field = (start: Control): VNode => {
    const latest = changed?.run.controls.find(({ id }) => id === start.id) ?? start;
    // Its own run has the hot keys as this control wrote them, and so in another form.
    const control = start.skew && controlText(start, change) !== undefined ? start : latest;
    const wasSet = changed !== undefined && controlText(control, changed.change) !== undefined;
    const text = controlText(control, change) ?? (wasSet ? start : latest).value;
    return (
      <Fragment key={start.id}>
        {control.skew && <p class="group muted">Keys {control.note}</p>}
        <ControlField
          start={start}
          text={text}
          isChanged={text !== start.value}
          onText={(to) => move(start, control, to)}
        />
        {control.note && !control.skew && <p class="note muted">{control.note}</p>}
      </Fragment>
    );
  };
  const problem = typo ?? (isPending ? undefined : refusal);
  return (
    <aside class={`what-if card ${isChanged ? '' : 'screen-only'}`} aria-label="What if" aria-busy={isPending}>
      <header>
        <h2>What if</h2>
        <button type="button" class="screen-only" disabled={!isChanged} onClick={reset}>
          Reset
        </button>
      </header>
      <div aria-live="polite" class={isPending ? 'stale' : ''}>
        <Comparison
          headings={['Start', 'Now']}
          before={base.summary}
          after={refusal ? undefined : changed?.run.summary}
        />
      </div>
      <progress class={isPending ? '' : 'idle'} aria-label="Simulating" value={progress} />
      <div class="controls screen-only">{base.controls.map(field)}</div>
      {problem && <Notice>{problem}</Notice>}
      {flags.length > 0 && <Flags lines={flags} />}
      <p class="note muted">
        {flags.length > 0
          ? 'With these, spillway run gives the same figures.'
          : 'Move a control to simulate the job again.'}
      </p>
    </aside>
  );
}
