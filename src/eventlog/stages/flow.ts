import { NOTABLE } from '../../calibration/import.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { largest, sum } from '../../kernel/statistics.js';
import { type Leaf, type Source, volumeOf } from '../../model/job/source.js';
import type { OperatorEntry } from '../../operators/table.js';
import { roundRowBytes, roundShare } from '../rounding.js';
import type { PartialAggregate } from './partial-groups.js';

/** A part of a stage's tree, with what is known of the rows that leave it. */
export interface Flow {
  read: Source[];
  operators: OperatorEntry[];
  rows: number;
  rowBytes: number;
  tasks: number;
  /** Where the rows hold partly collected lists: the size of one value, and the values' share of the lists' bytes. */
  lists?: { valueBytes: number; valueShare: number };
  /** The aggregate that has combined these rows on the map side. */
  partial?: PartialAggregate;
  /** What one row takes as objects, where a cache or a collection showed that. */
  objectBytes?: number;
  /** They are objects whose fields are known. */
  isTyped?: boolean;
}

type Output = Partial<Omit<Flow, 'read' | 'operators'>>;

export function flowFrom(entry: Leaf, tasks: number): Flow {
  const { rows = 0, row_size: rowBytes = 1 } = volumeOf(entry);
  return { read: [entry], operators: [], rows, rowBytes, tasks };
}

export function append(flow: Flow, operator: OperatorEntry, output: Output = {}): Flow {
  return { ...flow, operators: [...flow.operators, operator], ...output };
}

export function asEntry({ read, operators }: Flow): Source {
  return operators.length === 0 && read.length === 1 ? read[0] : withoutBlanks({ read, operators });
}

/** The flow in so many tasks, if those are fewer than it has. */
export function coalesced(flow: Flow, tasks: number): Flow {
  return tasks < flow.tasks ? { ...flow, read: [{ ...asEntry(flow), coalesce: tasks }], operators: [], tasks } : flow;
}

/** Several flows as the inputs of one operator. */
export function combine(flows: Flow[], operator: OperatorEntry, output: Output = {}): Flow {
  const rows = sum(flows.map((flow) => flow.rows));
  const bytes = sum(flows.map((flow) => flow.rows * flow.rowBytes));
  const taskCounts = flows.map((flow) => flow.tasks);
  return {
    read: flows.map(asEntry),
    operators: [operator],
    rows,
    rowBytes: rows > 0 ? bytes / rows : flows[0].rowBytes,
    tasks: operator.union ? sum(taskCounts) : largest(taskCounts),
    ...output,
  };
}

/** Makes the flow give these rows, with a transform only where they differ from what it gives already. */
export function reshape(flow: Flow, { rows = flow.rows, rowBytes = flow.rowBytes }: Output): Flow {
  const differs = (a: number, b: number): boolean => Math.abs(a - b) > NOTABLE.changeShare * b;
  const changesRows = flow.rows > 0 && differs(rows, flow.rows);
  if (!changesRows && !differs(rowBytes, flow.rowBytes)) return flow;
  // Neighbouring transforms become one.
  const last = flow.operators.at(-1)?.transform;
  const operators = last ? flow.operators.slice(0, -1) : flow.operators;
  const transform = withoutBlanks({
    keep: changesRows ? keepShare((last?.keep ?? 1) * rows, flow.rows) : last?.keep,
    row_size: differs(rowBytes, flow.rowBytes) ? roundRowBytes(rowBytes) : last?.row_size,
  });
  return append({ ...flow, operators }, { transform }, { rows: changesRows ? rows : flow.rows, rowBytes });
}

export function keepShare(rowsOut: number, rowsIn: number): number {
  return Math.min(1e9, roundShare(rowsOut / rowsIn));
}
