import * as z from 'zod';
import { firstWhere } from '../kernel/statistics.js';
import { combinedTotals } from './parts/combine.js';
import { defineOperator, type PlanNode, planNode, type Stream, type TaskContext } from './parts/operator.js';
import type { Traits } from './parts/traits.js';

export const union = defineOperator({
  schema: z.strictObject({}),
  inputs: 'many',
  label: () => 'union',
  traits: (): Traits => ({ concatenates: true }),
  plan(_fields, inputs): PlanNode {
    const totals = combinedTotals(inputs);
    let partitions = 0;
    const starts = inputs.map((input) => {
      partitions += input.partitions;
      return partitions - input.partitions;
    });
    const inputOf = (partition: number): number => firstWhere(starts.length, (index) => starts[index] > partition) - 1;
    const locate = (partition: number): number | undefined => {
      const index = inputOf(partition);
      return inputs[index].locate?.(partition - starts[index]);
    };
    return planNode(totals, {
      partitions,
      locate: inputs.some((input) => input.locate) ? locate : undefined,
      open(task: TaskContext, partition: number): Stream {
        const index = inputOf(partition);
        const stream = inputs[index].open(task, partition - starts[index]);
        stream.keyShare *= totals.keys > 0 ? inputs[index].keys / totals.keys : 0;
        return stream;
      },
    });
  },
});
