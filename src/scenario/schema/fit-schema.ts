import * as z from 'zod';
import { TIME } from '../../calibration/time.js';
import { amount, choice, decimalNumber, duration, moment, name, size, yesOrNo } from '../../input/fields.js';
import { FAILURE_KINDS } from '../../memory/failure.js';
import { FIGURE_NAMES, OUTCOMES } from '../../model/metrics.js';
import { UNKNOWN_NAMES } from '../../model/unknowns/table.js';
import { listOf, plainValue } from './read-schema.js';

/** The fields of a stage that a fit finds where the stage does not state them. */
export const speedFields = {
  cpu_factor: decimalNumber(0, 1e9)
    .optional()
    .describe("Multiplies the built-in operators' processor time. Default: 1."),
  warm_cpu_factor: decimalNumber(0, 1e9)
    .optional()
    .describe('Multiplies that time for the rows that more data add. Default: from `observed`.'),
  gc_factor: decimalNumber(0, 1e4).optional().describe("Multiplies the collector's work. Default: 1."),
  key_time_factor: decimalNumber(0.01, 100)
    .optional()
    .describe(`A hot key's time per row, over that of other rows. Default: ${TIME.hotKeyFactor}.`),
  recompute_factor: decimalNumber(0.01, 100)
    .optional()
    .describe('Multiplies the time to compute a cached block again. Default: 1.'),
  time_per_task: duration.optional().describe('What each task takes, whatever its data.'),
  warm_up: duration.optional().describe("What each slot's first task loses to compilation. Default: calibrated."),
  task_spread: decimalNumber(0, 4)
    .optional()
    .describe("The standard deviation of the logarithm of a task's speed. Default: calibrated."),
  spill_time_factor: decimalNumber(0, 1000)
    .optional()
    .describe('Multiplies the processor time of writing spills. Default: 1.'),
  disk_spill_factor: decimalNumber(0, 1000).optional().describe('Multiplies the size of spill files. Default: 1.'),
};

export const unknownSchema = z.strictObject({
  name: choice(UNKNOWN_NAMES).describe('The quantity that is not known.'),
  stages: listOf(name, 1).optional().describe('The stages in which it applies. Default: all.'),
  input: name.optional().describe("An input's name, stage or cache, or its position as in `#0`. Default: all."),
  value: amount.optional().describe("The likeliest value. Default: the model's own."),
  min: amount.optional().describe('The lower bound that is tried.'),
  max: amount.optional().describe('The upper bound that is tried.'),
  explains: choice(FAILURE_KINDS)
    .optional()
    .describe('The failure that it could have caused. Of several such, one applies at a time.'),
});

export const unmodelledSchema = z.strictObject({
  kind: choice(['engine', 'operator', 'setting', 'state']).describe('What the model lacks.'),
  text: z.string().describe('The same as a sentence.'),
  stages: listOf(name).optional().describe('The stages that have it.'),
});

const replayErrorSchema = z.strictObject({
  stage: name.optional().describe('The stage, unless it is the whole job.'),
  figure: z.enum([...FIGURE_NAMES, 'max_task_ms']).describe('The figure that is compared.'),
  recorded: z.number().describe('Its real value.'),
  replayed: z.number().describe("The model's value."),
});

const replaySchema = z.strictObject({
  contradiction: z
    .strictObject({
      about: z.enum(['outcome', 'figures']).describe('What differs.'),
      text: z.string().describe('How it differs.'),
    })
    .optional()
    .describe('Set where the model contradicts the recording.'),
  errors: z.array(replayErrorSchema).describe("Each measured figure beside the model's."),
  survived_with: z
    .record(z.string(), z.number())
    .optional()
    .describe('The bytes of each memory setting, where no attempt failed.'),
  survived_python_bytes: z.number().optional().describe("What an executor's Python processes held in that run."),
});

const runFiguresSchema = z.strictObject({
  outcome: choice(OUTCOMES).describe('How it ended.'),
  failure: choice(FAILURE_KINDS).nullable().describe('Its memory failure.'),
  duration_ms: duration.describe('Its time.'),
  memory_spilled_bytes: size.describe('Its spill.'),
  peak_task_execution_bytes: size.describe('The largest peak of a task.'),
});

const pastRunSchema = z.strictObject({
  log: z.string().describe("The run's log."),
  started: moment.optional().describe('When it started.'),
  data: z.number().describe("Its input over the main run's."),
  other_settings: z.array(z.string()).describe('The keys in which it differs from the main run.'),
  conf: z.record(z.string(), plainValue).optional().describe('Its values of those.'),
  matched: z.number().describe('The share of its plan that the two have in common.'),
  recorded: runFiguresSchema.describe('What it really did.'),
  predicted: runFiguresSchema.optional().describe('The same fields, as the other runs predict them.'),
  is_unexplained: z.boolean().optional().describe('It ran out of memory, and the model of it does not.'),
});

const tableTrendSchema = z.strictObject({
  table: name.describe("The table's name."),
  size: z.number().describe('Its size on the latest day, over that in the main run.'),
  per_day: z.number().describe('The share of that which a day adds.'),
  max_per_day: z.number().describe('The most that the runs allow.'),
  compounds: z.boolean().describe("Each day's growth builds on the last."),
  peak: z.number().describe('Its largest run, over the trend.'),
});

const historySchema = z.strictObject({
  logs: z.number().describe('How many runs were read.'),
  skipped: z.number().optional().describe('How many files of a folder were left out.'),
  runs: z.array(pastRunSchema).describe('The runs that were simulated.'),
  is_job_changed: z.boolean().optional().describe('A what-if has since changed the stages or the machines.'),
  noise: z.number().optional().describe('The share by which time varies between like runs.'),
  trend: z
    .strictObject({
      latest: moment.describe('When the latest run started.'),
      days: z.number().describe('The days that the runs cover.'),
      tables: z.array(tableTrendSchema).describe('The trend of each table.'),
    })
    .optional()
    .describe('How the tables grow, given runs on three days.'),
});

export const fitSchema = z.strictObject({
  speeds: listOf(z.strictObject({ stage: name.describe('The stage that they are of.'), ...speedFields }))
    .optional()
    .describe('For each stage, the speeds that it does not state.'),
  costs_version: z
    .number()
    .optional()
    .describe('The version of the built-in costs that the speeds multiply. Under another, they are fitted again.'),
  unknowns: listOf(unknownSchema).optional().describe('The unknowns that the recording adds or narrows.'),
  rejects_retries: yesOrNo
    .optional()
    .describe("An executor whose heap has run out is still sent the task's retries, and rejects them."),
  history: historySchema.optional().describe('What the other runs of the job showed.'),
  edited: listOf(
    z.strictObject({
      stage: name.describe("The stage's name."),
      recorded: z.string().describe('Its figures in the log.'),
    }),
  )
    .optional()
    .describe('The stages whose sizes were edited. It is worked out on loading.'),
  given: listOf(unknownSchema)
    .optional()
    .describe('The values that `--set known.NAME=VALUE` gave, which a result names.'),
  changed: listOf(
    z.strictObject({
      path: z.string().describe("The field's path."),
      recorded: z.unknown().describe('Its value in the log.'),
    }),
  )
    .optional()
    .describe('The other fields that were edited. It is worked out on loading.'),
  replay: replaySchema.optional().describe('How the model differs from the recording. It is worked out on loading.'),
});
