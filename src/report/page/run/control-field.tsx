import type { VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { parseDuration, parseShare, parseSize } from '../../../quantities/units.js';
import { Notice } from '../parts/basics.js';
import type { FieldState } from './fields.js';

/** A longer label gets a line of its own. */
const MAX_INLINE_LABEL = 20;

/** No value, as of an unknown that is left open, comes before any other. */
const magnitudeOf = (text: string): number => parseShare(text) ?? parseSize(text) ?? parseDuration(text) ?? -1;

/** With the values from which the control started, so that the slider can go back to them. */
function stopsOf({ control: { stops, value }, startText = value }: FieldState): string[] {
  const byMagnitude = new Map([...stops, startText, value].map((stop) => [magnitudeOf(stop), stop]));
  return [...byMagnitude].sort(([a], [b]) => a - b).map(([, stop]) => stop);
}

interface ControlFieldProps {
  field: FieldState;
  onText(text: string, isSlid: boolean): void;
}

export function ControlField({ field, onText }: ControlFieldProps): VNode {
  const { control, text, startText, problem } = field;
  const { label, target } = control;
  const id = useId();
  const [draft, setDraft] = useState<string>();
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (problem) holder.current?.scrollIntoView({ block: 'nearest' });
  }, [problem]);
  const stops = stopsOf(field);
  const reached = stops.findLastIndex((stop) => magnitudeOf(stop) <= magnitudeOf(text));
  const note = problem ? undefined : field.note;
  const isChanged = text !== (startText ?? control.value);
  return (
    <div ref={holder} class={`control ${label.length > MAX_INLINE_LABEL ? 'wide' : ''} ${isChanged ? 'changed' : ''}`}>
      <label for={id} title={target.kind === 'setting' ? target.key : undefined}>
        {label}
      </label>
      {control.stops.length === 0 ? (
        <input
          id={id}
          type="checkbox"
          aria-describedby={`${id}-about`}
          checked={text === 'true'}
          onChange={({ currentTarget }) => onText(String(currentTarget.checked), false)}
        />
      ) : (
        <>
          <input
            type="range"
            aria-label={`${label}, in steps`}
            aria-valuetext={text || 'open'}
            min={0}
            max={stops.length - 1}
            value={Math.max(0, reached)}
            onInput={({ currentTarget }) => onText(stops[currentTarget.valueAsNumber], true)}
          />
          <input
            id={id}
            type="text"
            spellcheck={false}
            autocomplete="off"
            placeholder={target.kind === 'unknown' ? 'open' : undefined}
            aria-invalid={problem !== undefined}
            aria-describedby={`${id}-about`}
            value={draft ?? text}
            onInput={({ currentTarget }) => setDraft(currentTarget.value)}
            onChange={({ currentTarget }) => {
              setDraft(undefined);
              onText(currentTarget.value.trim(), false);
            }}
            // A value that the engine refused may do, once another has changed.
            onKeyDown={({ key }) => key === 'Enter' && problem && draft === undefined && onText(text, false)}
            onBlur={() => setDraft(undefined)}
          />
        </>
      )}
      <div id={`${id}-about`} class="about">
        {problem && <Notice>{problem}</Notice>}
        {note && <p class="muted">{note}</p>}
      </div>
    </div>
  );
}
