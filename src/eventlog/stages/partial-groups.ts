import { KEYS } from '../../calibration/growth.js';
import { largest, significant, sum } from '../../kernel/statistics.js';
import { distinctKeys } from '../../operators/parts/groups.js';
import type { TaskTable } from '../record/task-table.js';

/** An aggregate on the map side, whose groups only the stage that reads it can count. */
export interface PartialAggregate {
  /** Its fields in the scenario. */
  fields: { rows?: number; groups?: number; group_exponent?: number };
  inputRows: number;
  tasks: TaskTable;
}

const HALVINGS = 20;
const TOLERANCE = 0.02;

/** Replaces the measured output by its causes: all groups, and how fast a task meets them. It then follows the task count. */
export function learnGroups({ fields, inputRows, tasks }: PartialAggregate, groups: number): void {
  const { rows } = fields;
  const taskRows = tasks.rowsRead();
  const total = sum(taskRows);
  if (rows === undefined || groups < 2 || groups > rows || total === 0) return;
  const outputAt = (exponent: number): number =>
    sum(taskRows.map((own) => distinctKeys(own / total, inputRows, groups, exponent)));
  if (outputAt(0) < (1 - TOLERANCE) * rows) return;
  let [low, high] = [0, 1];
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (low + high) / 2;
    if (outputAt(middle) > rows) low = middle;
    else high = middle;
  }
  // One task meets all the groups, however they lie.
  if (largest(taskRows) === total) low = inputRows < KEYS.manyRepeats * groups ? KEYS.unseenExponent : 0;
  delete fields.rows;
  Object.assign(fields, { groups: Math.round(groups), group_exponent: significant(low) });
}
