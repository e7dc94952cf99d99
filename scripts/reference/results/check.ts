import type { Checked, CheckReport, ExpectationLine, Status } from '../../../src/analysis/check/results.js';
import type { LeftOut } from '../../../src/output/left-out-text.js';
import { fieldsOf, fieldTable, oneOf, type Slots } from '../markdown.js';
import { CONFIDENCE } from './summary.js';

export function checkSlots(): Slots {
  const path = 'Its path, and that within the named folder.';
  const what = 'Its name, its variant or null, and the varied values.';
  return {
    checkReport: fieldsOf<CheckReport>({ status: 'the worst', counts: 'by status', results: '' }),
    leftOut: fieldsOf<LeftOut>({ file: '', job: '', reason: '' }),
    checked: fieldTable<Checked>({
      file: path,
      job: path,
      scenario: what,
      variant: what,
      vary: what,
      status: `It is ${oneOf<Status>({ passed: '', known: 'broken on the baseline too', failed: '', unsure: '', error: '' })}.`,
      ...CONFIDENCE,
      expectations: `Each has ${fieldsOf<ExpectationLine>({ name: '', comparison: '', bound: '', seen: '', holds: '', expected_text: '', seen_text: '', known: '', unsure: 'both only where true' })}.`,
      figures: 'Its figures, or null.',
      notes: 'Why it fails or cannot be told, or what it comes close to.',
      errors: 'Its mistakes, each with a `message`, a `hint` and a `position`.',
    }),
  };
}
