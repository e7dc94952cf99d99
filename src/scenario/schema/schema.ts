import * as z from 'zod';
import { DRIVER } from '../../calibration/memory.js';
import { TIME } from '../../calibration/time.js';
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
import { DEFAULT_SPARK } from '../../model/setup/platform.js';
import { SERIALIZERS } from '../../operators/parts/row-form.js';
import { formatDuration } from '../../quantities/format.js';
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
  manager: choice(MANAGERS)
    .optional()
    .describe('The cluster manager. Default: by `spark.master`, else by `platform`, else `yarn`.'),
  platform: choice(VENDORS).optional().describe("The vendor's service that runs the job."),
  min_allocation: size
    .optional()
    .describe(
      "YARN rounds containers up to a multiple of this. Default: 1g, or the platform's. In the Spark UI: Environment, `yarn.scheduler.minimum-allocation-mb`.",
    ),
  max_allocation: size
    .optional()
    .describe('YARN refuses larger containers. In the Spark UI: Environment, `yarn.scheduler.maximum-allocation-mb`.'),
  enforced: yesOrNo
    .optional()
    .describe(
      'A container that passes its limit is killed. Default: true. In the Spark UI: Environment, `yarn.nodemanager.pmem-check-enabled`.',
    ),
  memory_limit: size
    .optional()
    .describe('Where no container is enforced, an executor whose processes hold more is killed.'),
  nodes: executorCount
    .optional()
    .describe(
      'The number of worker machines. Default: as many as needed. In the Spark UI: Executors, the distinct addresses.',
    ),
  node: nodeSchema.optional().describe('One machine. Its type alone may stand for the map.'),
  node_price: nodePriceSchema.optional().describe('The price of one node for an hour, or a map from types to prices.'),
  max_executors: executorCount
    .optional()
    .describe('The most executors that the cluster grants, whatever Spark asks for. In the Spark UI: Executors.'),
  ready_executors: executorCount
    .optional()
    .describe(
      'The executors that are up when the first task starts. Default: all that Spark starts with. In the Spark UI: Jobs, Event Timeline.',
    ),
  arrivals: listOf(duration, 1, LIMITS.executors)
    .optional()
    .describe(
      'When each further executor could be granted, from the first task. In the Spark UI: Jobs, Event Timeline.',
    ),
  executor_startup: duration
    .optional()
    .describe(
      `The time from asking for an executor until it takes tasks. Default: ${formatDuration(TIME.executorStartupMs)}. In the Spark UI: Jobs, Event Timeline.`,
    ),
});

const jvmSchema = z.strictObject({
  collector: choice(COLLECTORS)
    .optional()
    .describe('The collector, where no Java option names one. Default: by `java`.'),
  reported_heap: decimalNumber(0.5, 1.1)
    .optional()
    .describe('The share of `-Xmx` that the JVM reports. Default: by the collector.'),
  own_memory: size
    .optional()
    .describe("What the JVM keeps resident beside its heap and the collector's tables. Default: calibrated."),
  cold_start: duration
    .optional()
    .describe("What a new executor's first tasks lose to loading classes. Default: calibrated."),
});

const measuredWithSchema = z.strictObject({
  reference_size: size
    .refine((bytes) => bytes === 4 || bytes === 8, { error: 'A reference takes 4 bytes, or 8 from a heap of 32g.' })
    .optional()
    .describe('The bytes of an object reference, 4 or 8.'),
  serializer: choice(SERIALIZERS).optional().describe('The serializer of stated sizes.'),
  collector: choice(COLLECTORS).optional().describe('The collector of stated GC times. Default: `g1`.'),
});

const figures = {
  tasks: count.optional().describe('The tasks that succeeded.'),
  duration_ms: duration.optional().describe('The time from start to end. In the Spark UI: Duration.'),
  task_run_ms: duration.optional().describe('The time of all tasks. In the Spark UI: Total Time Across All Tasks.'),
  task_gc_ms: duration.optional().describe('The GC time of all tasks. In the Spark UI: GC Time, summed.'),
  memory_spilled_bytes: size
    .optional()
    .describe('Spilled rows as they lay in memory. In the Spark UI: Spill (Memory).'),
  disk_spilled_bytes: size.optional().describe('Spilled rows as written. In the Spark UI: Spill (Disk).'),
  peak_task_execution_bytes: size
    .optional()
    .describe('The largest peak of a task. In the Spark UI: Peak Execution Memory, Max.'),
  failed_tasks: count.optional().describe('The attempts that failed.'),
  failure: choice(FAILURE_KINDS).nullable().optional().describe('The memory failure that it met.'),
};

const observedSchema = z.strictObject({
  ...figures,
  max_task_ms: duration
    .optional()
    .describe('The time of the longest task. In the Spark UI: Summary Metrics, Duration, Max.'),
  warm_up_ms: duration.optional().describe("How much longer the first wave's tasks took than later ones."),
  healthy_share: decimalNumber(0, 1e6)
    .optional()
    .describe('Where attempts ran out of memory, the share of its rows that undisturbed ones read.'),
  healthy_run_ms: duration.optional().describe('The run time of the undisturbed attempts.'),
  healthy_gc_ms: duration.optional().describe('The GC time of the undisturbed attempts.'),
  recomputed_tasks: count.optional().describe('The tasks that computed a cached block again.'),
  recomputed_ms: duration.optional().describe('The run time of the tasks that did so.'),
  peak_jvm_bytes: size
    .optional()
    .describe("The most resident memory of an executor's JVM. In the Spark UI: Peak ProcessTree JVM RSS."),
  peak_python_bytes: size
    .optional()
    .describe('The most resident memory of its Python processes. In the Spark UI: Peak ProcessTree Python RSS.'),
  memory_samples: count
    .optional()
    .describe('How often resident memory was sampled. Default: often enough to meet their peaks.'),
  max_added_heap_bytes: size.optional().describe("The most that it can have added to an executor's live heap."),
  major_collections: count.optional().describe('The collections of the whole heap.'),
});

const recordedSchema = z.strictObject({
  outcome: choice(OUTCOMES).describe('It is `failed` if any job failed, or a query ran out of memory.'),
  application: name.optional().describe("A hash of the application's name, with `--keep-names`."),
  started: moment.optional().describe('When its first task was launched.'),
  ...figures,
  error: name.optional().describe('The name of its message, where that is not of memory or leaves the cause open.'),
  whole_job_from: z.string().optional().describe('The healthy run that gave a failed one its stages.'),
  or_failure: choice(FAILURE_KINDS).optional().describe('Another failure that its message allows.'),
  evicted_blocks: count.optional().describe('Cached blocks that left memory, if the log holds block updates.'),
  peak_container_bytes: size.optional().describe('The most resident memory that was sampled.'),
  memory_gb_hours: decimalNumber(0, 1e15).optional().describe("The executors' memory over the job's time."),
  core_hours: decimalNumber(0, 1e15).optional().describe("The executors' cores over the job's time."),
  complete: z.boolean().optional().describe('It is false where the log ends before the application does.'),
  gaps: listOf(z.string()).optional().describe('What else is missing from the log.'),
  failed_batch: count.optional().describe("A stream's first batch that ran out of memory."),
  stream: streamSchema.optional().describe("How a stream's input came."),
  conf: confSchema.optional().describe('The settings that it ran under.'),
});

const stragglerSchema = z.strictObject({
  task: wholeNumber(0, LIMITS.tasks).describe('Its index, from 0.'),
  of: taskCount.describe('The task count at which it was seen. At another, it keeps its relative place.'),
  extra: duration.optional().describe('How much longer it runs, which follows the size of a task.'),
  wait: duration.optional().describe('How long it holds its slot before it runs.'),
  overtaken: yesOrNo.optional().describe('A speculative copy finished first, so `extra` is a lower bound.'),
  every_attempt: yesOrNo.optional().describe('A retry or a speculative copy is as slow.'),
});

const callSite = z.string().min(1).max(MAX_CALL_SITE_LENGTH).optional();

const querySchema = z.strictObject({
  description: z
    .string()
    .optional()
    .describe("The query's text or job description. In the Spark UI: SQL, Description."),
  call_site: callSite.describe('The action that runs it, such as `collect at etl.py:42`.'),
  writes: name.optional().describe('The table that it writes.'),
});

export const stageSchema = z.strictObject({
  name: name
    .optional()
    .describe('What other fields call it. Default: its position, from 0. In the Spark UI: Stage Id.'),
  execution: wholeNumber(0, 2 ** 53)
    .optional()
    .describe('The query that it belongs to. In the Spark UI: SQL, ID.'),
  call_site: callSite.describe(
    "Its line of code, for messages. Default: its query's. In the Spark UI: Stages, Description.",
  ),
  api: choice(['sql', 'rdd'])
    .optional()
    .describe(
      "An RDD's stage holds objects, and follows `spark.default.parallelism`. Default: `rdd` with `to_rdd`, `group_by_key` or `reduce_by_key`.",
    ),
  plan: listOf(name).optional().describe('The steps of its plan, by which other runs are matched.'),
  after: listOf(name)
    .optional()
    .describe('Further stages that must be done first. In the Spark UI: Jobs, Event Timeline.'),
  once: yesOrNo.optional().describe('In a stream, it runs only with the first batch.'),
  delay: duration
    .optional()
    .describe('The time on the driver before it starts. In the Spark UI: Jobs, the gap in the Event Timeline.'),
  read: readSchema.describe('Its inputs. In the Spark UI: DAG Visualization.'),
  operators: listOf(operatorSchema)
    .optional()
    .describe('What its tasks do, in order. In the Spark UI: SQL, the nodes between two Exchanges.'),
  partitions: taskCount
    .optional()
    .describe(
      'Pins the task count, as `repartition(n)` does. Default: by the settings. In the Spark UI: Stages, Tasks.',
    ),
  coalesce: taskCount.optional().describe('Merges its input into this many tasks, without a shuffle.'),
  unpersist: listOf(name).optional().describe('Caches that are dropped before it starts.'),
  conf: confSchema.optional().describe("Its own `spark.sql.*` settings. In the Spark UI: SQL, the query's properties."),
  ...speedFields,
  key_heap_factor: decimalNumber(0, 1000)
    .optional()
    .describe("Multiplies the heap of one key's values. Above 1, it counts as an inferred cause. Default: 1."),
  task_overhead: duration
    .optional()
    .describe(
      `A slot's time around each task. Default: ${formatDuration(TIME.taskOverheadMs)}. In the Spark UI: Scheduler Delay and Task Deserialization Time.`,
    ),
  result_size: size
    .optional()
    .describe(
      `What each task sends the driver beside collected rows. Default: ${DRIVER.taskResultBytes} bytes and its map status.`,
    ),
  launch_stall: duration
    .optional()
    .describe('How much longer its last task takes to launch. In the Spark UI: Task Deserialization Time, Max.'),
  stragglers: listOf(stragglerSchema, 0, 1000)
    .optional()
    .describe('Tasks that take longer than their data explain. In the Spark UI: Tasks, sorted by Duration.'),
  observed: observedSchema.optional().describe('Figures of a real run, to which the model is fitted.'),
  expect: expectSchema.optional().describe('What `check` expects of this stage.'),
});

const assumptionSchema = z.union(
  [
    z.string(),
    z.strictObject({
      text: z.string().describe('The assumption, as a sentence.'),
      stages: listOf(name).describe('The stages that it is about.'),
    }),
  ],
  {
    error:
      'Write an assumption as a sentence, or as its `text` and its `stages`. Put quotes around one that has a colon.',
  },
);

const variantSchema = z.strictObject({
  conf: confSchema.optional().describe("Spark settings that win over the scenario's."),
  set: z.record(z.string(), z.unknown()).optional().describe('Fields by their paths, as for `--set`.'),
  scale: scaleSchema.optional().describe("Multiplies the scenario's `scale`."),
  table_scale: tableScaleSchema.optional().describe('Multiplies its `table_scale`.'),
  expect: expectSchema
    .optional()
    .describe("All that it expects. A bound such as `0.5x` is a multiple of the scenario's figure."),
});

/** A whole scenario, once `extends` and `conf_from` are merged in. Its output is valid input again. */
export const scenarioSchema = z.strictObject({
  name: name.optional().describe("Names the result and its folder. Default: the file's name."),
  description: z.string().optional().describe('Free text.'),
  spark: sparkVersion
    .optional()
    .describe(
      `The version whose defaults and rules apply, from 1.6 to 4.x. Default: ${DEFAULT_SPARK}. In the Spark UI: beside the logo.`,
    ),
  java: wholeNumber(6, 99)
    .optional()
    .describe(
      'The version that picks the default collector. Default: 17, and 8 before Spark 3.3. In the Spark UI: Environment, Java Version.',
    ),
  language: choice(['jvm', 'python'])
    .optional()
    .describe('With `python`, each `user_code` has a Python worker. Default: `jvm`.'),
  seed: wholeNumber(0, 2 ** 53)
    .optional()
    .describe('Picks task speeds and where keys land. Default: 0.'),
  full: z.boolean().optional().describe('Plays every task of a large job, as `--full` does.'),
  scale: scaleSchema.optional().describe('Every input grows this many times. Hot keys keep their share. Default: 1.'),
  table_scale: tableScaleSchema.optional().describe('A further factor for single tables, by their names.'),
  cluster: clusterSchema.optional().describe('What the job runs on.'),
  jvm: jvmSchema.optional().describe("The executors' JVM, as `import` finds it."),
  conf: confSchema
    .optional()
    .describe(
      "Spark settings. Default: Spark's own, with 2 executors. In the Spark UI: Environment, Spark Properties.",
    ),
  measured_with: measuredWithSchema
    .optional()
    .describe('What objects and GC times were measured with. They then follow a change of it.'),
  queries: mapOf(querySchema).optional().describe('The queries by their SQL execution, for messages.'),
  stream: streamSchema.optional().describe('Makes the stages one micro-batch of a stream.'),
  stages: listOf(stageSchema, 1, LIMITS.stages).describe('What the job does. In the Spark UI: Stages.'),
  expect: expectSchema.optional().describe('The figures that `check` tests, each with a value or bounds.'),
  variants: mapOf(variantSchema).optional().describe('Named changes to the scenario, for `sweep` and `check`.'),
  sweep: mapOf(listOf(plainValue, 1))
    .optional()
    .describe('The keys that `sweep` varies by default, each with a list or a range.'),
  assumptions: listOf(assumptionSchema)
    .optional()
    .describe('What its author could not know, each as a sentence or a map. Every result lists them.'),
  unknowns: listOf(unknownSchema).optional().describe('Quantities that are left open, with their bounds.'),
  unmodelled: listOf(unmodelledSchema)
    .optional()
    .describe('What the job has and the model lacks. No result is then certain.'),
  unread: listOf(unreadSchema)
    .optional()
    .describe("The places in the job's definition that `conf_from` could not read."),
  recorded: recordedSchema.optional().describe('What really happened, from an event log.'),
  fit: fitSchema.optional().describe('What was fitted to `observed` and `recorded`. Delete it to fit again.'),
});

export const settingsOnlySchema = scenarioSchema.extend({ stages: listOf(stageSchema, 0, LIMITS.stages).default([]) });

export type Scenario = z.output<typeof scenarioSchema>;
/** A stage as a file states it. */
export type StageEntry = Scenario['stages'][number];
export type Variant = z.output<typeof variantSchema>;

/** The fields that a healthy run's log can give a failed one. */
export const JOB_FIELDS = ['stages', 'queries', 'assumptions', 'unknowns', 'unmodelled', 'recorded'] as const;
