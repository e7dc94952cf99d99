import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { parseShare, parseSize } from '../../../quantities/units.js';
import type { Overrides } from '../../../scenario/overrides.js';
import type { Knob, RunDigest } from '../../data.js';
import { Flags, Notice } from '../parts/basics.js';
import { Comparison } from '../parts/figures.js';
import type { Simulated } from '../use-simulation.js';
import { flagLines, knobText, withKnob, withoutKnob } from './changes.js';

const magnitudeOf = (text: string): number => parseShare(text) ?? parseSize(text) ?? 0;

interface ControlProps {
  /** At the starting point, which is always among the slider's stops. */
  start: Knob;
  text: string;
  isChanged: boolean;
  onText(text: string): void;
}

function Control({ start, text, isChanged, onText }: ControlProps): VNode {
  const { id, label, key, value } = start;
  const [draft, setDraft] = useState<string>();
  const stops = [...start.stops.filter((stop) => magnitudeOf(stop) !== magnitudeOf(value)), value].sort(
    (a, b) => magnitudeOf(a) - magnitudeOf(b),
  );
  const reached = stops.findLastIndex((stop) => magnitudeOf(stop) <= magnitudeOf(text));
  return (
    <div class={`knob ${isChanged ? 'changed' : ''}`} title={key}>
      <label for={`knob-${id}`}>{label}</label>
      {start.stops.length === 0 ? (
        <input
          id={`knob-${id}`}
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
            id={`knob-${id}`}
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
  const [slip, setSlip] = useState<string>();
  const { isPending, progress, refusal } = simulated;
  const isChanged = flagLines(change).length > 0;
  const move = (start: Knob, knob: Knob, text: string): void => {
    // The overhead follows the memory unless it is set, so going back to its first value may still be a change.
    const isFree = start.id !== 'overhead' || change.conf?.['spark.executor.memory'] === undefined;
    const isBack = text === start.value && isFree && knobText(knob, change) !== undefined;
    const next = isBack ? withoutKnob(change, knob) : withKnob(change, knob, text);
    setSlip(typeof next === 'string' ? next : undefined);
    if (typeof next !== 'string') onChange(next);
  };
  const reset = (): void => {
    setSlip(undefined);
    onChange({});
  };
  const control = (start: Knob): VNode => {
    const latest = changed?.run.knobs.find(({ id }) => id === start.id) ?? start;
    // Its own run has the hot keys as this knob wrote them, and so in another form.
    const knob = start.skew && knobText(start, change) !== undefined ? start : latest;
    const wasSet = changed !== undefined && knobText(knob, changed.change) !== undefined;
    const text = knobText(knob, change) ?? (wasSet ? start : latest).value;
    return (
      <Fragment key={start.id}>
        {knob.skew && <p class="group muted">Keys {knob.note}</p>}
        <Control start={start} text={text} isChanged={text !== start.value} onText={(to) => move(start, knob, to)} />
        {knob.note && !knob.skew && <p class="note muted">{knob.note}</p>}
      </Fragment>
    );
  };
  const problem = slip ?? (isPending ? undefined : refusal);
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
      <div class="knobs screen-only">{base.knobs.map(control)}</div>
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
