import * as z from 'zod';
import { COLLECTORS } from '../../conf/java-options.js';
import { MANAGERS, VENDORS } from '../../conf/managers.js';
import {
  choice,
  count,
  decimalNumber,
  duration,
  moment,
  name,
  size,
  wholeNumber,
  yesOrNo,
} from '../../input/fields.js';
import { LIMITS } from '../../input/limits.js';
import { FAILURE_KINDS } from '../../memory/failure.js';
import { MAX_CALL_SITE_LENGTH } from '../../model/job/stage.js';
import { OUTCOMES } from '../../model/metrics.js';
import { SERIALIZERS } from '../../operators/parts/row-form.js';
import { fitSchema, speedFields, unknownSchema, unmodelledSchema } from './fit-schema.js';
import { nodePriceSchema, nodeSchema } from './node-schema.js';
import { listOf, operatorSchema, plainValue, readSchema, taskCount } from './read-schema.js';
import { streamSchema } from './stream-schema.js';
import { unreadSchema } from './unread-schema.js';

/** Named entries. YAML reads a block whose lines are all commented out as null. */
function mapOf<T extends z.ZodType>(entry: T): z.ZodType<Record<string, z.output<T>>, unknown> {
  return z.preprocess((entries) => entries ?? {}, z.record(z.string(), entry));
}

const confSchema = mapOf(plainValue);
/** A figure of the summary, and a value or a bound for it. */
const expectSchema = mapOf(listOf(plainValue.nullable(), 1));
const scaleSchema = decimalNumber(1e-9, 1e9);
const tableScaleSchema = mapOf(scaleSchema);
const executorCount = wholeNumber(1, LIMITS.executors);

const sparkVersion = z.union([z.number(), z.string()]).transform((written, context) => {
  const match = /^([1-4])(?:\.(\d))?(?:\.[\w.-]+)?$/.exec(String(written).trim());
  if (!match)
    context.addIssue({
      code: 'custom',
      message: `"${written}" is no Spark version that we know. Write one from 1.6 to 4.x, such as 3.5.`,
    });
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : 0;
});

const clusterSchema = z.strictObject({
  manager: choice(MANAGERS).optional().describe("Default: the platform's, else yarn."),
  platform: choice(VENDORS).optional().describe("The vendor's service that runs the job."),
  min_allocation: size.optional().describe('YARN rounds containers up to a multiple of this. Default: 1g.'),
  max_allocation: size.optional().describe('YARN refuses containers over this.'),
  enforced: yesOrNo.optional().describe('false where the manager does not kill a container that passes its limit.'),
  memory_limit: size
    .optional()
    .describe('Where no container is enforced: an executor whose JVM and Python workers hold more is killed.'),
  nodes: executorCount.optional().describe('Default: as many as the executors need.'),
  node: nodeSchema.optional().describe('One machine: its type, or its fields.'),
  node_price: nodePriceSchema.optional().describe('The price of one node for an hour, or a map from types to prices.'),
  max_executors: executorCount
    .optional()
    .describe('The most executors that the cluster grants, whatever Spark asks for.'),
  ready_executors: executorCount
    .optional()
    .describe('Executors that are up when the first task starts. Default: all that Spark starts with.'),
  arrivals: listOf(duration, 1, LIMITS.executors)
    .optional()
    .describe('When the cluster could grant each further executor, counted from the first task.'),
  executor_startup: duration.optional().describe('From asking for an executor until it takes tasks. Default: 10s.'),
});

const jvmSchema = z.strictObject({
  collector: choice(COLLECTORS).optional().describe('The collector where no Java option names one.'),
  reported_heap: decimalNumber(0.5, 1.1)
    .optional()
    .describe('The share of -Xmx that the JVM reports under that collector.'),
  own_memory: size.optional().describe("What the JVM keeps resident beside its heap and the collector's tables."),
  cold_start: duration.optional().describe("What a new executor's first tasks lose to loading classes."),
});

const measuredWithSchema = z.strictObject({
  reference_size: size
    .refine((bytes) => bytes === 4 || bytes === 8, { error: 'A reference takes 4 bytes, or 8 from a heap of 32g.' })
    .optional(),
  serializer: choice(SERIALIZERS).optional(),
  collector: choice(COLLECTORS).optional(),
});

const figures = {
  tasks: count.optional(),
  duration_ms: duration.optional(),
  task_run_ms: duration.optional(),
  task_gc_ms: duration.optional(),
  memory_spilled_bytes: size.optional(),
  disk_spilled_bytes: size.optional(),
  peak_task_execution_bytes: size.optional(),
  failed_tasks: count.optional(),
  failure: choice(FAILURE_KINDS).nullable().optional(),
};

const observedSchema = z.strictObject({
  ...figures,
  max_task_ms: duration.optional(),
  warm_up_ms: duration.optional(),
  healthy_share: decimalNumber(0, 1e6).optional(),
  healthy_run_ms: duration.optional(),
  healthy_gc_ms: duration.optional(),
  recomputed_tasks: count.optional(),
  recomputed_ms: duration.optional(),
  peak_jvm_bytes: size.optional(),
  peak_python_bytes: size.optional(),
  memory_samples: count.optional(),
  max_added_heap_bytes: size.optional(),
  major_collections: count.optional(),
});

const recordedSchema = z.strictObject({
  outcome: choice(OUTCOMES),
  application: name.optional(),
  started: moment.optional(),
  ...figures,
  error: name.optional(),
  whole_job_from: z.string().optional(),
  or_failure: choice(FAILURE_KINDS).optional(),
  evicted_blocks: count.optional(),
  peak_container_bytes: size.optional(),
  memory_gb_hours: decimalNumber(0, 1e15).optional(),
  core_hours: decimalNumber(0, 1e15).optional(),
  complete: z.boolean().optional(),
  gaps: listOf(z.string()).optional(),
  failed_batch: count.optional(),
  stream: streamSchema.optional(),
  conf: confSchema.optional(),
});

const stragglerSchema = z.strictObject({
  task: wholeNumber(0, LIMITS.tasks).describe('Its index, from 0.'),
  of: taskCount.describe('The task count at which it was seen. Among other tasks it keeps its relative place.'),
  extra: duration.optional().describe('How much longer it runs. That follows the size of a task.'),
  wait: duration.optional().describe('How long it holds its slot before it runs, as for an attempt that failed.'),
  overtaken: yesOrNo.optional().describe('A speculative copy finished first, so `extra` is a lower bound.'),
  every_attempt: yesOrNo.optional().describe('The work itself is that slow, so a speculative copy gains nothing.'),
});

const callSite = z.string().min(1).max(MAX_CALL_SITE_LENGTH).optional();

const querySchema = z.strictObject({
  description: z.string().optional().describe('Its text, or what the job called it with setJobDescription.'),
  call_site: callSite.describe('The action that runs it, such as "collect at etl.py:42".'),
  writes: name.optional().describe('The table that it writes.'),
});

const stageSchema = z.strictObject({
  name: name.optional().describe('Default: its position, from 0.'),
  execution: wholeNumber(0, 2 ** 53)
    .optional()
    .describe('The SQL execution that it belongs to, as numbered in the Spark UI.'),
  call_site: callSite.describe("The line of the job's code that it comes from. Default: its query's."),
  api: choice(['sql', 'rdd']).optional().describe('Default: rdd with to_rdd, group_by_key or reduce_by_key, else sql.'),
  plan: listOf(name).optional().describe('The steps of its plan, by which its runs in other logs are found.'),
  after: listOf(name).optional().describe('Stages that must be done first, beside those that it reads.'),
  once: yesOrNo.optional().describe('In a stream, it runs only with the first batch.'),
  delay: duration.optional().describe('Time on the driver before it starts.'),
  read: readSchema,
  operators: listOf(operatorSchema).optional(),
  partitions: taskCount.optional().describe('Pins the task count, as repartition(n) does.'),
  coalesce: taskCount.optional().describe('Merges its input into this many tasks, without a shuffle.'),
  unpersist: listOf(name).optional().describe('Caches that are dropped before it starts.'),
  conf: confSchema.optional().describe('Its own spark.sql.* settings.'),
  ...speedFields,
  key_heap_factor: decimalNumber(0, 1000)
    .optional()
    .describe("Multiplies the heap that one key's values take as objects."),
  task_overhead: duration
    .optional()
    .describe(
      "A slot's time around each task once the code is warm: scheduler delay and deserialisation. Default: 5ms.",
    ),
  result_size: size
    .optional()
    .describe(
      'What each task sends the driver beside collected rows. Default: 2 KB, and a byte for each of up to 2,000 partitions that it writes.',
    ),
  launch_stall: duration
    .optional()
    .describe(
      'How much longer its last task takes to launch, as on a node that is still fetching jars, or while it waits for locality.',
    ),
  stragglers: listOf(stragglerSchema, 0, 1000).optional().describe('Tasks that take longer than their data explain.'),
  observed: observedSchema
    .optional()
    .describe("Figures from the stage's page in the Spark UI. What was not given is fitted to them."),
  expect: expectSchema.optional(),
});

const assumptionSchema = z.union([z.string(), z.strictObject({ text: z.string(), stages: listOf(name) })], {
  error:
    'Write an assumption as a sentence, or as its `text` and its `stages`. Put quotes around one that has a colon.',
});

const variantSchema = z.strictObject({
  conf: confSchema.optional(),
  set: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('Scenario fields by path, as for `--set`. null removes one.'),
  scale: scaleSchema.optional(),
  table_scale: tableScaleSchema.optional(),
  expect: expectSchema.optional(),
});

/** A whole scenario, once `extends` and `conf_from` are merged in. Its output is valid input again. */
export const scenarioSchema = z.strictObject({
  name: name.optional(),
  description: z.string().optional(),
  spark: sparkVersion.optional().describe('Whose defaults apply. Default: 3.5.'),
  java: wholeNumber(6, 99)
    .optional()
    .describe('With spark.executor.extraJavaOptions, picks the collector. Default: 17, and 8 before Spark 3.3.'),
  language: choice(['jvm', 'python']).optional(),
  seed: wholeNumber(0, 2 ** 53).optional(),
  full: z.boolean().optional().describe('Play every task of a large job, and skip no like waves.'),
  scale: scaleSchema.optional().describe('Every input grows this many times.'),
  table_scale: tableScaleSchema
    .optional()
    .describe('Tables by their names, and how many times each grows beside that.'),
  cluster: clusterSchema.optional(),
  jvm: jvmSchema.optional(),
  conf: confSchema.optional().describe('Any Spark keys.'),
  measured_with: measuredWithSchema
    .optional()
    .describe('What the sizes of objects and the GC times were measured with. They then follow a change of it.'),
  queries: mapOf(querySchema)
    .optional()
    .describe('By SQL execution: what tells it from the others. Only messages use it.'),
  stream: streamSchema.optional().describe('Makes the job a stream, of which the stages are one micro-batch.'),
  stages: listOf(stageSchema, 1, LIMITS.stages),
  expect: expectSchema.optional(),
  variants: mapOf(variantSchema).optional(),
  sweep: mapOf(listOf(plainValue, 1)).optional().describe('Keys to vary, each with a list or a range.'),
  assumptions: listOf(assumptionSchema)
    .optional()
    .describe('What its author could not know. Listed with every result.'),
  unknowns: listOf(unknownSchema).optional().describe('Quantities that are left open, with their bounds.'),
  unmodelled: listOf(unmodelledSchema)
    .optional()
    .describe('What the job has and the model lacks. No result is then certain.'),
  unread: listOf(unreadSchema)
    .optional()
    .describe("Places in the job's definition that were not read, as conf_from finds them."),
  recorded: recordedSchema.optional().describe('What really happened, from an event log.'),
  fit: fitSchema
    .optional()
    .describe('What was fitted to `observed` and `recorded`. Delete it to have it fitted again.'),
});

export const settingsOnlySchema = scenarioSchema.extend({ stages: listOf(stageSchema, 0, LIMITS.stages).default([]) });

export type Scenario = z.output<typeof scenarioSchema>;
/** A stage as a file states it. */
export type StageEntry = Scenario['stages'][number];
export type Variant = z.output<typeof variantSchema>;

/** The fields that a healthy run's log can give a failed one. */
export const JOB_FIELDS = ['stages', 'queries', 'assumptions', 'unknowns', 'unmodelled', 'recorded'] as const;
