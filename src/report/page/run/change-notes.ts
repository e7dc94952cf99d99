import type { ChangeNotes } from '../../../analysis/change-notes.js';
import { idleSentences } from '../../../analysis/reach/idle-change.js';
import { grownTablesText } from '../../../model/growth/table-growth-text.js';
import type { Target } from '../../run-data.js';
import type { FieldState } from './fields.js';

/** What an `IdleChange` calls the thing that a control changes. */
function changeKeyOf(target: Target): string | undefined {
  if (target.kind === 'setting') return target.key;
  if (target.kind === 'scale') return target.table && `table_scale.${target.table}`;
  return 'path' in target ? target.path : undefined;
}

/** A control whose change reaches nothing says so in place of its usual note. `others` tell of the changes that have no control. */
export function withChangeNotes(
  fields: FieldState[],
  { no_effect: idle = [], table_growth: tables }: ChangeNotes,
): { fields: FieldState[]; others: string[] } {
  const noteOf = ({ control: { target }, note }: FieldState): string | undefined => {
    const found = idle.find(({ change }) => change === changeKeyOf(target));
    if (found) return idleSentences([{ ...found, change: 'This' }])[0];
    return tables && target.kind === 'scale' && target.table === undefined ? grownTablesText(tables) : note;
  };
  const controlled = new Set(fields.map(({ control }) => changeKeyOf(control.target)));
  return {
    fields: fields.map((field) => ({ ...field, note: noteOf(field) })),
    others: idleSentences(idle.filter(({ change }) => !controlled.has(change))),
  };
}
