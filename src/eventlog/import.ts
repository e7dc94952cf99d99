import { UNSEEN } from '../calibration/unknowns.js';
import { engineOfNode } from '../conf/unmodelled-settings.js';
import { InputError } from '../input/input-error.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import { withoutBlanks } from '../kernel/objects.js';
import { sum } from '../kernel/statistics.js';
import type { Layout } from '../memory/layout.js';
import type { Job } from '../model/job/job.js';
import { applicationHash, withHash } from '../model/job/name-hashes.js';
import { growthRuleOf, type Origin } from '../model/job/origin.js';
import type { Stage } from '../model/job/stage.js';
import { tablesOf } from '../model/job/tables.js';
import { isRddStage, operatorsOf } from '../model/job/tree.js';
import type { RecordedRun } from '../model/model.js';
import { createRecording } from '../model/recording.js';
import { DEFAULT_SPARK, layoutOf, settingsOf } from '../model/setup/platform.js';
import type { Setup } from '../model/setup/setup.js';
import { openUnknown } from '../model/unknowns/unknown.js';
import { LEGACY_MEMORY, unmodelledEngine } from '../model/unmodelled.js';
import { serializerOf } from '../operators/parts/row-form.js';
import { unpack } from '../operators/table.js';
import { Caveats, listed } from './caveats.js';
import { CallSites } from './describe/call-sites.js';
import { StageImporter } from './describe/importer.js';
import type { Application, LoggedStage } from './record/application.js';
import type { GcPause } from './record/gc-log.js';
import { planNodes } from './record/sql-events.js';
import { gapsOf, recordedTotals, stagesThatRan, startedAt } from './recorded.js';
import { unmodelledConf } from './setup/conf.js';
import { recordedCost } from './setup/cost.js';
import { executorSetOf } from './setup/executors.js';
import { hasLegacyMemory, recordedSetup } from './setup/setup.js';
import { throughputOf } from './setup/throughput.js';
import { GcLogs } from './stages/gc-logs.js';
import { submittedMs } from './stages/order.js';
import { TableNames } from './stages/table-names.js';
import { StreamImport } from './streams/stream-import.js';

export interface ImportOptions {
  /** Lets names into the scenario: the application's, its tables' and keys', its queries' text and its call sites. */
  keepNames?: boolean;
  /** Takes only this SQL execution. */
  execution?: number;
  /** Tables that it has to read. A wrong name is refused with the list of those that it does. */
  tables?: string[];
  /** The collections in the GC log of each of some executors. */
  gcPauses?: GcPause[][];
}

/** The causes behind a recorded run. What the log leaves open stands apart, as `unknowns`. */
export function importRun(
  app: Application,
  { keepNames, execution, tables = [], gcPauses }: ImportOptions = {},
): RecordedRun {
  const ran = selectedStages(app, execution);
  const caveats = new Caveats();
  const { assume } = caveats;
  for (const note of app.notes) assume(note);
  const executors = executorSetOf(app, ran);
  if (executors.members.length === 0)
    assume('The log shows no executor that was up while its tasks ran, so one is taken to have run them all.');
  const setup = recordedSetup(app, ran, executors, assume);
  const tableNames = new TableNames(app, keepNames === true);
  const callSites = keepNames ? new CallSites(app) : undefined;
  const layout = layoutOf(setup);
  const gcLogs = gcPauses && new GcLogs(gcPauses, app, ran, layout.maxHeapBytes);
  const streams = app.streams.size > 0 && execution === undefined ? new StreamImport(app, layout.objects) : undefined;
  const importer = new StageImporter(app, setup, executors, caveats, tableNames, callSites, gcLogs, streams?.states);
  const selected = streams?.select(ran) ?? ran;
  const described = selected.flatMap((stage) => importer.describe(stage) ?? []);
  if (described.length === 0) {
    throw new InputError('The log has no tasks that finished or ran out of memory, so there is nothing to simulate.');
  }
  const recorded = recordedTotals(app, execution);
  for (const unreached of importer.describeUnreached(described)) described.push(unreached);
  const stages = streams?.arrange(described, importer.observed, recorded) ?? described;
  for (const text of streams?.assumptions ?? []) assume(text);
  tableNames.refuseUnknown(tables, [...tablesOf(stages).keys()]);
  const node = setup.cluster?.node;
  if (node && setup.cluster?.nodes)
    assume('The cluster is taken to have only the nodes that the run used. If it has more, raise `cluster.nodes`.');
  caveats.leaveOpen(openUnknown('heap_overshoot'));
  caveats.leaveOpen(openUnknown('buffer_factor'));
  caveats.leaveOpen({ name: 'buffers_per_task', max: UNSEEN.buffersPerTask.sqlBytes });
  const engine = engineOf(app, ran);
  if (engine) caveats.cannotModel(unmodelledEngine(engine));
  if (hasLegacyMemory(app, setup.spark ?? DEFAULT_SPARK)) caveats.cannotModel(LEGACY_MEMORY);
  if (recorded.outcome === 'failed') {
    assume(
      recorded.failure
        ? 'The run failed, so any jobs that would have followed never ran and are missing here.'
        : 'A job failed for a reason other than memory, which is not simulated.',
    );
  }
  const totals = withoutBlanks({
    ...recorded,
    application: keepNames ? applicationHash(app.name) : withHash('app', applicationHash(app.name)),
    started: startedAt(executors.startMs),
    ...recordedCost(executors, ran, layout, recorded.duration_ms),
    gaps: gapsOf(app, selected, stages, execution),
    failed_batch: streams?.failedBatch,
    stream: streams?.streaming,
    conf: { ...setup.conf, ...unmodelledConf(app) },
  });
  const origin: Origin = { kind: 'log', plannedUnder: totals.conf };
  return {
    job: {
      name: (keepNames && app.name.slice(0, 200)) || undefined,
      origin,
      growth: growthRuleOf(origin, false),
      measured_with: measuredWith(stages, setup, layout),
      queries: importer.queryNames(),
      stream: streams?.streaming,
      stages: stages.map((stage) => tableNames.withHashes(stage)),
      ...caveats.fields,
    },
    setup: {
      ...setup,
      cluster: withoutBlanks({
        ...setup.cluster,
        node: { ...node, ...throughputOf(app, stages, executors, node !== undefined) },
      }),
      jvm: withoutBlanks({ ...setup.jvm, cold_start: importer.overheads.coldStartMs }),
    },
    recording: createRecording(totals, importer.observed),
  };
}

function statesObjectSizes(stage: Stage): boolean {
  return operatorsOf(stage).some(
    (entry) =>
      'heap_per_row' in (unpack(entry).fields as object) ||
      entry.broadcast?.size !== undefined ||
      (entry.cache?.size !== undefined && isRddStage(stage)),
  );
}

/** An engine shows in the names of a plan's nodes, and of the RDDs that they make. */
function engineOf(app: Application, stages: LoggedStage[]): string | undefined {
  const queries = new Set(
    stages.flatMap((stage) => app.queries.get(app.jobs.get(stage.jobId ?? -1)?.queryId ?? -1) ?? []),
  );
  const names = new Set([
    ...[...queries].flatMap(({ plan }) => planNodes(plan).map(({ name }) => name)),
    ...stages.flatMap(({ rddIds }) => rddIds.map((id) => app.rdds.get(id)?.scope ?? '')),
  ]);
  return [...names].map(engineOfNode).find(Boolean);
}

function selectedStages(app: Application, execution: number | undefined): LoggedStage[] {
  const stages = stagesThatRan(app, execution);
  if (stages.length === 0) {
    const ids = new Set(stagesThatRan(app).flatMap((stage) => app.jobs.get(stage.jobId ?? -1)?.queryId ?? []));
    const hint =
      ids.size > 0
        ? `The executions with tasks are ${listed([...ids])}.`
        : 'It has none with tasks: leave out --execution.';
    throw new InputError(`The log has no tasks for SQL execution ${execution}.`, hint);
  }
  const hint = 'Take one query with --execution.';
  refuseOver(LIMITS.stages, stages.length, 'stages', hint);
  refuseOver(LIMITS.tasks, sum(stages.map((stage) => stage.taskCount)), 'tasks', hint);
  const times = new Map(stages.map((stage) => [stage, submittedMs(stage)]));
  return stages.sort((a, b) => (times.get(a) ?? 0) - (times.get(b) ?? 0) || a.id - b.id);
}

/** Undefined where no figure of the job's depends on it. */
function measuredWith(stages: Stage[], setup: Setup, { objects, collector }: Layout): Job['measured_with'] {
  const ofSizes = stages.some(statesObjectSizes)
    ? { reference_size: objects.referenceBytes, serializer: serializerOf(settingsOf(setup)) }
    : undefined;
  return collector === 'g1' ? ofSizes : { ...ofSizes, collector };
}
