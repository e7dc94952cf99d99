import { optionsOf, readJavaOptions } from '../conf/java-options.js';
import { hasContainers } from '../conf/managers.js';
import { largest, sum } from '../kernel/statistics.js';
import { taskShareBytes } from '../memory/layout.js';
import { usableHeapBytes } from '../memory/process-memory.js';
import type { FigureName } from '../model/metrics.js';
import { nodeOf } from '../model/setup/node.js';
import { nodeAssumptions } from '../model/setup/node-assumptions.js';
import { heartbeatTimeoutMs, takesAllGranted } from '../model/setup/platform.js';
import { nodePriceOf } from '../model/setup/price.js';
import { formatBytes } from '../quantities/format.js';
import { mayRace } from './race.js';
import type { FailedSpill, Margin, RunResult } from './results.js';
import { MS_PER_HOUR, rounded, type SummedRun, stageTotalsOf, usageOf } from './stage-summary.js';
import type { Batches } from './stream/batches.js';
import type { TaskScheduler } from './task-scheduler.js';

/** What a result is read from. */
export interface EndedRun extends SummedRun {
  readonly tasks: TaskScheduler;
  readonly batches: Batches | undefined;
  readonly evictedBlocks: number;
  readonly skippedTasks: number;
}

export function runResultOf(run: EndedRun): RunResult {
  const { job, journal, cluster, layout, fatal } = run;
  const { executorMs, nodeMs } = run.tasks.hasLaunched ? cluster.settle() : { executorMs: 0, nodeMs: 0 };
  const { stages, slotMs, unspillableBytes, skippedTasks } = run.batches?.totals ?? stageTotalsOf(run);
  const total = (figure: FigureName | keyof FailedSpill): number => sum(stages.map((stage) => stage[figure]));
  const report = fatal?.report ?? journal.firstFailure ?? null;
  const margins = marginsOf(run, unspillableBytes);
  assumeOfTheJob(run);
  const stream = run.batches?.summary();
  return {
    name: job.name ?? 'scenario',
    outcome: fatal ? 'failed' : report ? 'retried' : 'ok',
    failure: report?.kind ?? null,
    duration_ms: run.tasks.hasLaunched ? journal.timeOf() : 0,
    tasks: total('tasks'),
    failed_tasks: total('failed_tasks'),
    memory_spilled_bytes: total('memory_spilled_bytes'),
    disk_spilled_bytes: total('disk_spilled_bytes'),
    task_run_ms: total('task_run_ms'),
    task_gc_ms: total('task_gc_ms'),
    peak_task_execution_bytes: largest(stages.map((stage) => stage.peak_task_execution_bytes)),
    evicted_blocks: run.evictedBlocks,
    peak_container_bytes: Math.round(cluster.peaks.residentBytes),
    ...usageOf(run, executorMs),
    ...nodeCostOf(run, nodeMs),
    failed_memory_spilled_bytes: total('failed_memory_spilled_bytes'),
    failed_disk_spilled_bytes: total('failed_disk_spilled_bytes'),
    peak_executors: cluster.peaks.executors,
    slot_use: executorMs > 0 ? rounded(slotMs / (executorMs * layout.taskSlots)) : 0,
    skipped_tasks: run.skippedTasks + skippedTasks,
    may_race: mayRace(journal, margins, layout),
    seed: run.seed,
    failure_report: report,
    margins,
    assumptions: [...(job.assumptions ?? []).filter((entry) => typeof entry !== 'string'), ...journal.assumptions],
    stages,
    ...(stream && { batch_ms: stream.batch_ms, is_late: stream.late_from_ms !== null, stream }),
  };
}

function nodeCostOf(
  { setup, layout, cluster }: EndedRun,
  nodeMs: number,
): Pick<RunResult, 'cost' | 'node_hours' | 'peak_nodes'> {
  if ((layout.executorsPerNode ?? setup.cluster?.nodes) === undefined) return {};
  const hours = nodeMs / MS_PER_HOUR;
  const price = nodePriceOf(setup);
  return {
    ...(price !== undefined && { cost: rounded(hours * price) }),
    node_hours: rounded(hours),
    peak_nodes: cluster.peaks.nodes,
  };
}

function marginsOf(run: EndedRun, unspillableBytes: number): Margin[] {
  const { layout, cluster, driver, journal, settings } = run;
  const limits: [Margin['limit'], number, number][] = [
    ['heap', cluster.peaks.heapBytes, usableHeapBytes(layout)],
    ['execution', unspillableBytes, taskShareBytes(layout)],
    ['direct', cluster.peaks.directBytes, layout.directLimitBytes],
    ['container', cluster.peaks.residentBytes, layout.limitBytes ?? Infinity],
    ['heartbeat', journal.longestPauseMs, cluster.manager === 'local' ? Infinity : heartbeatTimeoutMs(settings)],
    ['driver_heap', driver.peakHeapBytes, driver.heapLimitBytes],
    ['driver_container', driver.peakResidentBytes, driver.mayPassContainer ? (driver.limitBytes ?? Infinity) : 0],
    ['result_size', driver.peakResultBytes, driver.resultLimitBytes],
  ];
  return limits
    .filter(([, , allowed]) => allowed > 0 && allowed < Infinity)
    .map(([limit, peak, allowed]) => ({
      limit,
      unit: limit === 'heartbeat' ? 'ms' : 'bytes',
      peak: Math.round(peak),
      allowed: Math.round(allowed),
      used_share: rounded(peak / allowed),
      ...(limit === 'driver_container' && { with_whole_heap: Math.round(driver.wholeHeapResidentBytes) }),
      ...(limit === 'container' && { with_whole_heap: Math.round(cluster.peaks.wholeHeapBytes) }),
    }));
}

function assumeOfTheJob({ job, setup, settings, cluster, driver, journal, layout, spark }: EndedRun): void {
  for (const entry of [...nodeAssumptions(setup), ...(job.assumptions ?? [])])
    if (typeof entry === 'string') journal.assume(entry);
  if (setup.spark === undefined) journal.assume(`The defaults are those of Spark ${spark}.`);
  const isFixed = !settings['spark.dynamicAllocation.enabled'] && !takesAllGranted(setup);
  if (
    !hasContainers(cluster.manager) &&
    (settings['spark.executor.cores'] ?? nodeOf(setup).cores) === undefined &&
    layout.cores === 1
  )
    journal.assume('An executor has one core, as neither spark.executor.cores nor cluster.node.cores is given.');
  if (isFixed && cluster.manager === 'standalone') {
    journal.assume(
      `A standalone cluster gives all that it has. Neither its size nor spark.cores.max is given, so the number of executors is taken to be ${cluster.capacity}.`,
    );
  } else if (isFixed && settings['spark.executor.instances'] === undefined) {
    journal.assume(`There are ${cluster.capacity} executors, as spark.executor.instances is not set.`);
  } else if (cluster.capacity < cluster.wanted && !layout.refusal) {
    journal.assume(`Only ${cluster.capacity} of the ${cluster.wanted} executors fit the cluster.`);
  }
  if (driver.hasLoadedPandas && driver.limitBytes === undefined)
    journal.assume(
      `The driver's machine has room for ${formatBytes(driver.peakResidentBytes)}, which it takes with the result of toPandas.`,
    );
  const { unmodelledCollector } = readJavaOptions(optionsOf(settings, 'executor'));
  if (unmodelledCollector) journal.assume(`The ${unmodelledCollector} collector behaves like G1.`);
  if (job.stages.some((stage) => stage.cpu_factor === undefined && !stage.observed)) {
    journal.assume(
      "Tasks are assumed to work as fast as in Spillway's reference runs. For your job's own speed, give `observed` figures or start from an event log.",
    );
  }
}
