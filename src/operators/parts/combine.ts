import { picked } from '../../kernel/objects.js';
import { largest, sum } from '../../kernel/statistics.js';
import { newStream, type PlanNode, planNode, type Stream, type TaskContext, type Totals } from './operator.js';
import { Phase } from './phase.js';

export function combinedTotals(inputs: Totals[]): Totals {
  const rows = sum(inputs.map((input) => input.rows));
  const bytes = sum(inputs.map((input) => input.rows * input.rowBytes));
  const storedBytes = sum(inputs.map((input) => input.rows * input.rowBytes * input.compression));
  return {
    rows,
    rowBytes: rows > 0 ? bytes / rows : inputs[0].rowBytes,
    keys: sum(inputs.map((input) => input.keys)),
    compression: bytes > 0 ? storedBytes / bytes : inputs[0].compression,
    form: inputs.reduce((most, input) => (input.rows > most.rows ? input : most)).form,
    isCombined: inputs.every((input) => input.isCombined),
  };
}

/** Adds another stream's rows to this one. Heavy keys of the same rank count as the same key. */
function absorb(stream: Stream, other: Stream): void {
  const rows = stream.rows + other.rows;
  if (rows > 0) stream.rowBytes = (stream.rows * stream.rowBytes + other.rows * other.rowBytes) / rows;
  stream.rows = rows;
  const [longer, shorter] = [stream.hotRows, other.hotRows].sort((a, b) => b.length - a.length);
  stream.hotRows = longer.map((hot, rank) => hot + (shorter[rank] ?? 0));
  stream.phase.absorb(other.phase);
}

/** The `bytesOf` of a task that reads the same partition of each input. */
export function bytesOfAll(inputs: PlanNode[]): PlanNode['bytesOf'] {
  const parts = picked(inputs, ({ bytesOf }) => bytesOf);
  if (parts.length < inputs.length) return undefined;
  return (partition) => parts.reduce((bytes, bytesOf) => bytes + bytesOf(partition), 0);
}

/** Several inputs with the same partitions, which each task reads together. */
export function zipInputs(inputs: PlanNode[]): PlanNode {
  const [first, ...others] = inputs;
  if (others.length === 0) return first;
  return planNode(first, {
    ...combinedTotals(inputs),
    keys: largest(inputs.map((input) => input.keys)),
    bytesOf: bytesOfAll(inputs),
    open(task: TaskContext, partition: number): Stream {
      const stream = first.open(task, partition);
      for (const input of others) {
        const other = input.open(task, partition);
        absorb(stream, other);
        stream.keys = Math.max(stream.keys, other.keys);
      }
      return stream;
    },
  });
}

/**
 * The same rows in another number of partitions, without a shuffle: neighbours merge, and spare ones stay empty.
 * With `inTurn`, a task is done with one of its input's partitions before it starts on the next, as under `coalesce`.
 */
export function regroup(input: PlanNode, partitions: number, inTurn = false): PlanNode {
  if (partitions === input.partitions) return input;
  const startOf = (partition: number): number => Math.floor((partition * input.partitions) / partitions);
  const { locate, bytesOf } = input;
  const bytesIn = (partition: number): number => {
    let bytes = 0;
    for (let index = startOf(partition); index < startOf(partition + 1); index++) bytes += bytesOf?.(index) ?? 0;
    return bytes;
  };
  return planNode(input, {
    partitions,
    locate: locate && ((partition: number): number | undefined => locate(startOf(partition))),
    bytesOf: bytesOf && bytesIn,
    open(task: TaskContext, partition: number): Stream {
      const stream = newStream(0, input);
      for (let index = startOf(partition); index < startOf(partition + 1); index++) {
        const other = input.open(task, index);
        if (inTurn && index + 1 < startOf(partition + 1)) {
          task.close(other.phase);
          other.phase = new Phase();
        }
        absorb(stream, other);
        stream.keys += other.keys;
        stream.keyShare += other.keyShare;
      }
      return stream;
    },
  });
}
