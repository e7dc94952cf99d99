import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../../quantities/format.js';
import { commandParts } from '../../command.js';
import type { RunDigest } from '../../run-data.js';
import { CopyButton, Notice } from '../parts/basics.js';
import { ComparisonTable, withCost } from '../parts/figures.js';
import { withChangeNotes } from './change-notes.js';
import { CommandBox } from './command-box.js';
import { ControlField } from './control-field.js';
import type { FieldState } from './fields.js';
import type { WhatIf } from './use-what-if.js';

const FIRST_TABLES = 4;

const isOfTable = ({ control: { target } }: FieldState): boolean =>
  target.kind === 'scale' && target.table !== undefined;

interface ControlsProps {
  fields: FieldState[];
  /** Of the job, which may have more tables than controls. */
  tableCount: number;
  onText: WhatIf['setText'];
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
          <ControlField field={field} onText={(text, isSlid) => onText(field.control, text, isSlid)} />
          {field === shown.findLast(isOfTable) && rest}
        </div>
      ))}
    </>
  );
}

interface WhatIfPanelProps {
  base: RunDigest;
  whatIf: WhatIf;
}

export function WhatIfPanel({ base, whatIf }: WhatIfPanelProps): VNode {
  const { command } = whatIf;
  const { isPending, progress, refusal } = whatIf.simulated;
  const changed = whatIf.changed?.run;
  const likeliest = isPending ? whatIf.simulated.likeliest : undefined;
  const now = likeliest ?? (refusal ? undefined : changed?.summary);
  const { fields, others } = withChangeNotes(whatIf.fields, (changed ?? base).summary);
  const obstacle = fields.some(({ problem }) => problem) ? 'A value is not valid' : undefined;
  return (
    <aside class={`what-if card ${changed ? '' : 'screen-only'}`} aria-label="What if" aria-busy={isPending}>
      {/* A click on these first ends the typing in a field. So they are always on, and stand where nothing shifts them. */}
      <header>
        <h2>What if</h2>
        <CopyButton label="Copy command" text={commandParts(command).join(' ')} obstacle={obstacle} />
        <button type="button" class="screen-only" onClick={whatIf.reset}>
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
        <fieldset disabled={whatIf.isLocked}>
          <Controls fields={fields} tableCount={(changed ?? base).counts.tables} onText={whatIf.setText} />
        </fieldset>
      </div>
      {refusal && <Notice>{refusal.text}</Notice>}
      {others.map((text) => (
        <Notice key={text}>{text}</Notice>
      ))}
      <CommandBox command={command} />
    </aside>
  );
}
