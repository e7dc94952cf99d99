import { OBJECTS } from '../../calibration/memory.js';
import type { PlanContext, Totals } from './operator.js';
import { heapPerRow, keptForm } from './row-form.js';
import type { RowType } from './row-type.js';
import { formOfType, rowTypeFields } from './row-type.js';

/** Of an operator in which the job's own function gets an iterator of rows. */
export const heldRowFields = {
  ...rowTypeFields,
  heap_per_row: heapPerRow,
};

export interface HeldRowFields extends RowType {
  heap_per_row?: number;
}

/** What one of the function's rows adds to the heap, where it holds this share of them in a list. */
export function planHeldRow(
  fields: HeldRowFields,
  share: number,
  input: Totals,
  context: PlanContext,
): (rowBytes: number) => { bytes: number; objects: number } {
  const form = keptForm({ form: formOfType(fields, input, context) }, fields.heap_per_row, context);
  const cellBytes =
    fields.heap_per_row === undefined ? OBJECTS.listReferencesPerRow * context.layout.objects.referenceBytes : 0;
  return (rowBytes) => ({
    bytes: share * (form.heapBytes(rowBytes) + cellBytes),
    objects: share * form.objects(rowBytes),
  });
}
