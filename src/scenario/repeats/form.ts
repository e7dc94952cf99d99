import * as z from 'zod';
import { name } from '../../input/fields.js';
import { LIMITS } from '../../input/limits.js';
import { speedFields } from '../schema/fit-schema.js';
import { listOf } from '../schema/read-schema.js';

// What a file may hold beyond a Scenario: `repeats` on a stage, placeholders in it, and `details`.

/** Such as `$rows`. Each stage takes its value from its own line of the details. */
export const PLACEHOLDER = /^\$[a-z]\w*$/;
/** The placeholder that needs no value, as it stands for the name of each repeat. */
export const OWN_NAME = '$name';
/** Text that looks like a placeholder is written with one more `$`. */
export const LIKE_PLACEHOLDER = /^\$+[a-z]\w*$/;

/** Single figures of the details. One that is written under `stages` takes their place. */
export const DETAIL_FIGURES = ['delay', 'task_overhead', 'launch_stall', 'result_size', ...Object.keys(speedFields)];
/** The fields of a stage that `import` writes under `details`. All others are its causes. */
export const DETAIL_FIELDS = ['after', ...DETAIL_FIGURES, 'stragglers', 'plan', 'observed'];

export const repeatsSchema = listOf(name, 0, LIMITS.stages).describe('The names of further stages that are like it.');

export const detailsSchema = z
  .strictObject({
    observed_columns: listOf(z.string())
      .optional()
      .describe("The figures that a line's `observed` lists. Further ones follow by name, as its last entry."),
    plans: z
      .record(z.string(), z.unknown())
      .optional()
      .describe("The plans that several stages share, by the names that a line's `plan` gives."),
    lines: listOf(z.looseObject({ name: name.describe('The stage that the line is for.') }), 0, LIMITS.stages)
      .optional()
      .describe("For each stage, in the job's order, the values of its placeholders and any further fields."),
  })
  .describe('What was recorded of each stage, as `import` writes it.');

export type Details = z.output<typeof detailsSchema>;
export type Line = NonNullable<Details['lines']>[number];
