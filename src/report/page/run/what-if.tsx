import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted } from '../../../quantities/format.js';
import type { Control, RunDigest } from '../../run-data.js';
import { CopyButton, Notice } from '../parts/basics.js';
import { ComparisonTable, withCost } from '../parts/figures.js';
import type { Simulated } from '../use-simulation.js';
import { withChangeNotes } from './change-notes.js';
import { ControlField } from './control-field.js';
import type { FieldState } from './edits.js';

const FIRST_TABLES = 4;

const isOfTable = ({ control: { target } }: FieldState): boolean =>
  target.kind === 'scale' && target.table !== undefined;

interface ControlsProps {
  fields: FieldState[];
  /** Of the job, which may have more tables than controls. */
  tableCount: number;
  onText(control: Control, text: string): void;
}

function Controls({ fields, tableCount, onText }: ControlsProps): VNode {
  const [hasAllTables, setHasAllTables] = useState(false);
  const tables = fields.filter(isOfTable);
  const hidden = hasAllTables
    ? []
    : tables.slice(FIRST_TABLES).filter(({ text, startText, problem }) => text === startText && !problem);
  const shown = fields.filter((field) => !hidden.includes(field));
  const rest =
    hidden.length > 0 ? (
      <button type="button" onClick={() => setHasAllTables(true)}>
        Show {counted(hidden.length, 'more table')}
      </button>
    ) : (
      tableCount > tables.length && (
        <p class="note muted">
          The job reads {counted(tableCount - tables.length, 'smaller table')} too. Grow those on the command line, with{' '}
          <code>--scale TABLE=F</code>.
        </p>
      )
    );
  return (
    <>
      {shown.map((field, position) => (
        <div key={field.control.id}>
          {field.control.group !== shown[position - 1]?.control.group && (
            <h3 class="muted">{field.control.group ?? 'Settings'}</h3>
          )}
          <ControlField field={field} onText={(text) => onText(field.control, text)} />
          {field === shown.findLast(isOfTable) && rest}
        </div>
      ))}
    </>
  );
}

interface WhatIfPanelProps extends Pick<ControlsProps, 'fields' | 'onText'> {
  base: RunDigest;
  /** The latest run that was simulated with a change. */
  changed: RunDigest | undefined;
  /** The controls are still those from before a remedy. */
  isLocked: boolean;
  /** The id of a control. */
  lastMoved: string | undefined;
  simulated: Simulated;
  flags: string[];
  onReset(): void;
}

/** The engine does not say which value it refuses. That is the one which was moved as the refusal first came. */
function withRefusal(fields: FieldState[], blamed: string | undefined, refusal: string | undefined): FieldState[] {
  return fields.map((field) => (field.control.id === blamed ? { ...field, problem: field.problem ?? refusal } : field));
}

export function WhatIfPanel(props: WhatIfPanelProps): VNode {
  const { base, changed, isLocked, lastMoved, simulated, flags, onText, onReset } = props;
  const { isPending, progress, refusal } = simulated;
  const likeliest = isPending ? simulated.likeliest : undefined;
  const now = likeliest ?? (refusal ? undefined : changed?.summary);
  const blamed = useMemo(() => lastMoved, [refusal]);
  const { fields, others } = withChangeNotes(withRefusal(props.fields, blamed, refusal), (changed ?? base).summary);
  const hasProblem = props.fields.some(({ problem }) => problem) || (refusal !== undefined && !isPending);
  const obstacle = hasProblem ? 'A value is not valid' : flags.length === 0 ? 'No flags yet' : undefined;
  return (
    <aside class={`what-if card ${changed ? '' : 'screen-only'}`} aria-label="What if" aria-busy={isPending}>
      {/* A click on these first ends the typing in a field. So they are always on, and stand where nothing shifts them. */}
      <header>
        <h2>What if</h2>
        <CopyButton label="Copy flags" text={flags.join(' ')} obstacle={obstacle} />
        <button type="button" class="screen-only" onClick={onReset}>
          Reset
        </button>
      </header>
      <div aria-live="polite" class={isPending && !likeliest ? 'stale' : ''}>
        <ComparisonTable
          headings={['Start', 'Now']}
          before={withCost(base.summary)}
          after={now && withCost(now)}
          isUnchecked={likeliest !== undefined}
        />
      </div>
      <progress class={isPending ? '' : 'idle'} aria-label="Simulating" value={progress} />
      <div class="controls screen-only">
        <fieldset disabled={isLocked}>
          <Controls fields={fields} tableCount={(changed ?? base).counts.tables} onText={onText} />
        </fieldset>
      </div>
      {refusal && !fields.some(({ problem }) => problem === refusal) && <Notice>{refusal}</Notice>}
      {others.map((text) => (
        <Notice key={text}>{text}</Notice>
      ))}
      {flags.length > 0 && (
        <div class="flags">
          <pre>{flags.join('\n')}</pre>
        </div>
      )}
      <p class="note muted">
        {flags.length > 0
          ? 'With these flags, spillway run gives the same figures.'
          : 'Move a control or type a value to simulate the job again.'}
      </p>
    </aside>
  );
}
