import * as z from 'zod';
import { ROW_COST } from '../calibration/time.js';
import { size } from '../input/fields.js';
import { Use } from '../memory/process-memory.js';
import type { Steps } from '../memory/task-memory.js';
import { accumulate } from './parts/groups.js';
import { charge, defineOperator, derive, type PlanContext, type PlanNode, type TaskContext } from './parts/operator.js';
import type { Traits } from './parts/traits.js';

/** A task builds its whole result on the heap, compressed, and serialises it once more to send it. */
function* buildResult(task: TaskContext, rows: number, storedRowBytes: number, context: PlanContext): Steps {
  yield* accumulate(task.hold(Use.buffers), { firstRow: 0, rows }, { bytes: 2 * storedRowBytes, objects: 0 }, context);
  task.useNetwork(rows * storedRowBytes);
}

/** Also the end of a stage whose output is broadcast. */
export function sentToDriver(input: PlanNode, compression: number, context: PlanContext): PlanNode {
  return derive(input, { compression }, (task, stream) => {
    charge(stream, ROW_COST.shuffleWrite, context);
    stream.phase.run(stream.rows, buildResult(task, stream.rows, stream.rowBytes * compression, context));
  });
}

export const collect = defineOperator({
  schema: z.strictObject({
    stored_size: size.optional().describe('The serialised results of all tasks: the sum of their "Result Size".'),
  }),
  inputs: 'one',
  traits: (): Traits => ({ collects: true }),
  plan({ stored_size: storedBytes }, [input], context): PlanNode {
    const bytes = input.rows * input.rowBytes;
    // An RDD's results are not compressed.
    const usual = context.isRdd ? 1 : input.compression;
    context.collect();
    return sentToDriver(
      input,
      storedBytes === undefined || bytes === 0 ? usual : (storedBytes * context.scale) / bytes,
      context,
    );
  },
});
