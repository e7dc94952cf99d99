import { EXECUTOR_ARRIVAL } from '../../calibration/import-times.js';
import type { Settings } from '../../conf/settings.js';
import { LIMITS } from '../../input/limits.js';
import { clamp, largest, median, sum } from '../../kernel/statistics.js';
import type { Setup } from '../../model/setup/setup.js';
import type { Application, LoggedExecutor, LoggedStage } from '../record/application.js';
import { finishMs, launchMs } from '../record/task-totals.js';
import { commonest } from '../recorded.js';

/** The executors that served the imported stages, as so many of one size. */
export interface ExecutorSet {
  members: LoggedExecutor[];
  cores: number;
  /** The most that were up at once. */
  peak: number;
  hosts: number;
  /** When the first task was launched. */
  startMs: number;
  isLocal: boolean;
}

/** One that dies before it registers is in the log only as removed. */
function hasStarted({ addedMs, unifiedBytes, removedMs }: LoggedExecutor): boolean {
  return (addedMs ?? unifiedBytes) !== undefined || removedMs === undefined;
}

export function executorSetOf(app: Application, stages: LoggedStage[]): ExecutorSet {
  const isLocal = app.executors.size === 1 && app.executors.has('driver');
  const startMs = stages.reduce((first, stage) => Math.min(first, launchMs(stage)), Number.POSITIVE_INFINITY);
  const endMs = largest(stages.map(finishMs));
  const members = [...app.executors.values()]
    .filter(hasStarted)
    .filter(
      ({ id, addedMs = 0, removedMs = endMs }) =>
        (id === 'driver') === isLocal && addedMs <= endMs && removedMs >= startMs,
    );
  const loggedCores = Number(app.sparkSettings.get('spark.executor.cores')) || 1;
  const cores = commonest(members.flatMap((executor) => executor.cores || [])) ?? loggedCores;
  const changes = members.flatMap((executor) => {
    const size = (executor.cores || cores) / cores;
    return [
      [executor.addedMs ?? 0, size],
      [executor.removedMs ?? Number.MAX_VALUE, -size],
    ];
  });
  let alive = 0;
  let peak = 0;
  for (const [, change] of changes.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    alive += change;
    peak = Math.max(peak, alive);
  }
  peak = clamp(Math.round(peak), 1, LIMITS.executors);
  const hosts = new Set(members.map((executor) => executor.host)).size;
  return {
    members,
    cores: clamp(Math.round(cores), 1, LIMITS.coresPerExecutor),
    peak,
    hosts: clamp(hosts, 1, peak),
    startMs,
    isLocal,
  };
}

/** The run starts with its first task, so earlier moments count as that one. */
export function executorsAt({ members, startMs }: ExecutorSet, timeMs: number): number {
  const atMs = Math.max(timeMs, startMs + EXECUTOR_ARRIVAL.readyMs);
  return members.filter(({ addedMs = 0, removedMs = atMs }) => addedMs <= atMs && removedMs >= atMs).length;
}

type Arrivals = Pick<
  NonNullable<Setup['cluster']>,
  'max_executors' | 'ready_executors' | 'executor_startup' | 'arrivals'
>;

/** How many executors were there at first, how long others took to come, and how many the cluster would give. */
export function arrivalsOf(executors: ExecutorSet, stages: LoggedStage[], settings: Settings): Arrivals {
  const { members, peak, startMs } = executors;
  const isDynamic = settings['spark.dynamicAllocation.enabled'];
  const graceMs = Math.max(
    EXECUTOR_ARRIVAL.readyMs,
    isDynamic ? EXECUTOR_ARRIVAL.earlyShare * (largest(stages.map(finishMs)) - startMs) : 0,
  );
  const lateMs = members
    .flatMap(({ addedMs = 0 }) => (addedMs > startMs + graceMs ? addedMs : []))
    .sort((a, b) => a - b);
  const ready = clamp(members.length - lateMs.length, 1, peak);
  const arrivalsMs = (isDynamic ? lateMs : lateMs.slice(0, peak - ready))
    .slice(0, LIMITS.executors)
    .map((addedMs) => addedMs - startMs);
  const arrivals = arrivalsMs.length > 0 ? arrivalsMs : undefined;
  if (!isDynamic) {
    const lostMs = members.flatMap((executor) => executor.removedMs ?? []).sort((a, b) => a - b);
    const replacements = lateMs.slice(peak - ready).map((addedMs, index) => addedMs - (lostMs[index] ?? addedMs));
    const waits = replacements.filter((waitMs) => waitMs > 0);
    return {
      ready_executors: ready < peak ? ready : undefined,
      arrivals,
      executor_startup: waits.length > 0 ? Math.round(sum(waits) / waits.length) : undefined,
    };
  }
  const slots = Math.max(1, Math.floor(executors.cores / settings['spark.task.cpus']));
  const neededExecutors = Math.min(
    settings['spark.dynamicAllocation.maxExecutors'],
    largest(stages.map((stage) => stage.taskCount)) / slots,
  );
  const waits = requestWaits(lateMs.slice(0, peak - ready), stages, ready * slots, settings);
  return {
    ready_executors: ready,
    arrivals,
    max_executors: neededExecutors > peak ? peak : undefined,
    executor_startup: waits.length > 0 ? Math.round(median(waits)) : undefined,
  };
}

/** Once tasks queue, dynamic allocation asks for 1, 2, 4, ... more executors, one round each backlog timeout. */
function requestWaits(arrivalsMs: number[], stages: LoggedStage[], readySlots: number, settings: Settings): number[] {
  const roundMs = settings['spark.dynamicAllocation.schedulerBacklogTimeout'];
  const backlogs = stages
    .filter((stage) => stage.taskCount > readySlots)
    .map((stage) => [stage.submittedMs ?? launchMs(stage), finishMs(stage)])
    .filter(([fromMs, toMs]) => toMs - fromMs > roundMs && fromMs < arrivalsMs[0]);
  if (backlogs.length === 0) return [];
  const sinceMs = largest(backlogs.map(([fromMs]) => fromMs));
  return arrivalsMs.map((addedMs, index) => Math.max(0, addedMs - sinceMs - roundMs * Math.ceil(Math.log2(index + 2))));
}
