import { KEYS } from '../../calibration/growth.js';
import { RDD_COLLECTION } from '../../calibration/import.js';
import { PARTIAL_GROUPS } from '../../calibration/import-skew.js';
import { Bisection } from '../../kernel/bisection.js';
import { largest, significant, sum } from '../../kernel/statistics.js';
import { distinctKeys } from '../../operators/parts/groups.js';
import type { TaskTable } from '../record/task-table.js';

/** An aggregate on the map side, whose groups only the stage that reads it can count. */
export interface PartialAggregate {
  /** Its fields in the scenario. */
  fields: { rows?: number; groups?: number; group_exponent?: number };
  inputRows: number;
  tasks: TaskTable;
  /** Set where the log does not count its input. It states that there were so many times as many rows. */
  raiseInput?(factor: number): void;
}

/** Replaces the measured output by its causes: all groups, and how fast a task meets them. It then follows the task count. */
export function learnGroups(partial: PartialAggregate, groups: number): void {
  const { fields, tasks, raiseInput } = partial;
  let { inputRows } = partial;
  const { rows } = fields;
  const taskRows = tasks.rowsRead();
  const total = sum(taskRows);
  if (rows === undefined || groups < 2 || groups > rows || total === 0) return;
  const outputAt = (exponent: number): number =>
    sum(taskRows.map((own) => distinctKeys(own / total, inputRows, groups, exponent)));
  const hasTooFewRows = (): boolean => outputAt(0) < (1 - PARTIAL_GROUPS.tolerance) * rows;
  while (raiseInput && hasTooFewRows() && inputRows < RDD_COLLECTION.maxRowsPerRow * partial.inputRows) inputRows *= 2;
  if (hasTooFewRows()) return;
  if (inputRows > partial.inputRows) raiseInput?.(inputRows / partial.inputRows);
  // The output falls as the exponent rises. A single task meets all the groups whatever that is, and so cannot show it.
  const isOneTask = largest(taskRows) === total;
  const assumedExponent = inputRows < KEYS.manyRepeats * groups ? KEYS.unseenExponent : 0;
  const exponent = isOneTask
    ? assumedExponent
    : new Bisection(1, 0).search((tried) => outputAt(tried) > rows, PARTIAL_GROUPS.halvings);
  delete fields.rows;
  Object.assign(fields, { groups: Math.round(groups), group_exponent: significant(exponent) });
}
