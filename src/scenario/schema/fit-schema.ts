import * as z from 'zod';
import { amount, choice, decimalNumber, duration, moment, name, size, yesOrNo } from '../../input/fields.js';
import { FAILURE_KINDS } from '../../memory/failure.js';
import { FIGURE_NAMES, OUTCOMES } from '../../model/metrics.js';
import { UNKNOWN_NAMES } from '../../model/unknowns/table.js';
import { listOf, plainValue } from './read-schema.js';

/** The fields of a stage that a fit finds where the stage does not state them. */
export const speedFields = {
  cpu_factor: decimalNumber(0, 1e9).optional().describe("Multiplies the built-in operators' processor time."),
  warm_cpu_factor: decimalNumber(0, 1e9)
    .optional()
    .describe('The same for the rows that `scale` adds. Default: worked out from `observed`.'),
  gc_factor: decimalNumber(0, 1e4).optional().describe("Multiplies the garbage collector's work for its tasks."),
  key_time_factor: decimalNumber(0.01, 100)
    .optional()
    .describe("A hot key's time per row, divided by that of other rows. Default: 0.85."),
  recompute_factor: decimalNumber(0.01, 100)
    .optional()
    .describe('Multiplies the time of a task that computes a cached block again.'),
  time_per_task: duration.optional().describe('The time that each task takes, however little data it has.'),
  warm_up: duration.optional().describe("What each slot's first task of this stage loses to JIT compilation."),
  task_spread: decimalNumber(0, 4).optional().describe("Standard deviation of the logarithm of a task's speed."),
  spill_time_factor: decimalNumber(0, 1000).optional().describe('Multiplies the processor time of writing its spills.'),
  disk_spill_factor: decimalNumber(0, 1000)
    .optional()
    .describe('Multiplies the size of its spill files, which by default compress as its shuffles do.'),
};

export const unknownSchema = z.strictObject({
  name: choice(UNKNOWN_NAMES).describe('The quantity that is not known.'),
  stages: listOf(name, 1).optional().describe('Default: all.'),
  input: name.optional().describe("The input's name, stage or cache, or else # and its position from 0."),
  value: amount.optional().describe("The likeliest value. Default: the model's own."),
  min: amount.optional(),
  max: amount.optional(),
  explains: choice(FAILURE_KINDS)
    .optional()
    .describe('The failure that it could have caused. Of several such, one applies at a time.'),
});

export const unmodelledSchema = z.strictObject({
  kind: choice(['engine', 'operator', 'setting', 'state']),
  text: z.string(),
  stages: listOf(name).optional(),
});

const replayErrorSchema = z.strictObject({
  stage: name.optional(),
  figure: z.enum([...FIGURE_NAMES, 'max_task_ms']),
  recorded: z.number(),
  replayed: z.number(),
});

const replaySchema = z.strictObject({
  contradiction: z.strictObject({ about: z.enum(['outcome', 'figures']), text: z.string() }).optional(),
  errors: z.array(replayErrorSchema),
  survived_with: z.record(z.string(), z.number()).optional(),
  survived_python_bytes: z.number().optional(),
});

const runFiguresSchema = z.strictObject({
  outcome: choice(OUTCOMES),
  failure: choice(FAILURE_KINDS).nullable(),
  duration_ms: duration,
  memory_spilled_bytes: size,
  peak_task_execution_bytes: size,
});

const pastRunSchema = z.strictObject({
  log: z.string(),
  started: moment.optional(),
  data: z.number(),
  other_settings: z.array(z.string()),
  conf: z.record(z.string(), plainValue).optional(),
  matched: z.number(),
  recorded: runFiguresSchema,
  predicted: runFiguresSchema.optional(),
  is_unexplained: z.boolean().optional(),
});

const tableTrendSchema = z.strictObject({
  table: name,
  size: z.number(),
  per_day: z.number(),
  max_per_day: z.number(),
  compounds: z.boolean(),
  peak: z.number(),
});

const historySchema = z.strictObject({
  logs: z.number(),
  skipped: z.number().optional(),
  runs: z.array(pastRunSchema),
  is_job_changed: z.boolean().optional(),
  noise: z.number().optional(),
  trend: z.strictObject({ latest: moment, days: z.number(), tables: z.array(tableTrendSchema) }).optional(),
});

export const fitSchema = z.strictObject({
  speeds: listOf(z.strictObject({ stage: name, ...speedFields })).optional(),
  costs_version: z
    .number()
    .optional()
    .describe(
      'The version of the built-in costs that the speeds were fitted to. Under another, they are fitted again.',
    ),
  unknowns: listOf(unknownSchema).optional().describe('The unknowns that the recording adds or narrows.'),
  rejects_retries: yesOrNo
    .optional()
    .describe("An executor whose heap has run out is still sent the task's retries, and rejects them."),
  history: historySchema.optional().describe('What the other runs of the job showed.'),
  edited: listOf(z.strictObject({ stage: name, recorded: z.string() }))
    .optional()
    .describe('The stages whose sizes were changed, with those of the log. It is worked out on loading.'),
  changed: listOf(z.strictObject({ path: z.string(), recorded: z.unknown() }))
    .optional()
    .describe('The fields that a file has changed, with the values of the log. It is worked out on loading.'),
  replay: replaySchema.optional().describe('How the model differs from the recording. It is worked out on loading.'),
});
