import { NOTABLE } from '../../calibration/import.js';
import { MAX_HEALTHY_GC_SHARE } from '../../calibration/import-times.js';
import type { Settings } from '../../conf/settings.js';
import { grouped, withoutBlanks } from '../../kernel/objects.js';
import { largest, significant, sum } from '../../kernel/statistics.js';
import { type FailureKind, isDriverKind } from '../../memory/failure.js';
import type { Tree } from '../../model/job/source.js';
import { hasTrait } from '../../model/job/tree.js';
import type { Observed } from '../../model/recording.js';
import type { Application, LoggedJob, LoggedStage } from '../record/application.js';
import { finishMs, launchMs } from '../record/task-totals.js';
import { commonest } from '../recorded.js';
import { roundBytes } from '../rounding.js';

/** The memory failure that the stage met: its tasks', or the driver's on receiving their results. */
export function failureOf(stage: LoggedStage, job: LoggedJob | undefined): FailureKind | undefined {
  const ended = job?.failure?.kind;
  const ofDriver = !stage.completed && ended && isDriverKind(ended) ? ended : undefined;
  return ofDriver ?? commonest(stage.failures.flatMap((task) => task.kind ?? []));
}

/** All its tasks where it completed or memory stopped its job; else those that finished. */
export function tasksToDescribe(
  stage: LoggedStage,
  job: LoggedJob | undefined,
  assume: (text: string) => void,
): number {
  const finished = new Set(stage.succeeded.column('partition')).size;
  if (stage.completed && stage.succeeded.length < stage.taskCount) {
    assume('The log lacks some of its tasks, which are taken to be like the others.');
  }
  if (stage.completed || stage.isCutShort || failureOf(stage, job)) return Math.max(stage.taskCount, finished, 1);
  if (finished > 0 && finished < stage.taskCount) {
    assume('It did not finish, for a reason other than memory; only its finished tasks are simulated.');
  }
  return finished;
}

export function observedIn(stage: LoggedStage, failure: Observed['failure'], warmUpMs: number | undefined): Observed {
  const { succeeded, failures } = stage;
  return withoutBlanks({
    tasks: succeeded.length,
    duration_ms: Math.max(0, finishMs(stage) - launchMs(stage)),
    task_run_ms: succeeded.sum('runMs'),
    task_gc_ms: succeeded.sum('gcMs'),
    memory_spilled_bytes: succeeded.sum('memorySpilledBytes'),
    disk_spilled_bytes: succeeded.sum('diskSpilledBytes'),
    peak_task_execution_bytes: succeeded.max('peakExecutionBytes'),
    failed_tasks: failures.length || undefined,
    failure,
    max_task_ms: largest(succeeded.column('runMs')),
    warm_up_ms: warmUpMs,
  });
}

/**
 * Where attempts ran out of memory: those that ran undisturbed. An executor whose heap is filling up stops all its
 * tasks to collect, and their times then say nothing of the job's speed.
 */
export function healthyIn({ succeeded, failures }: LoggedStage, app: Application, allTasksFactor: number): Observed {
  if (!failures.some(({ kind }) => kind)) return {};
  const deaths = grouped(
    failures.filter(({ kind }) => kind === 'heap_oom' || kind === 'heartbeat_timeout'),
    ({ executorId }) => app.executors.get(executorId)?.index,
  );
  const [launch, finish, run, gc, executor] = (['launchMs', 'finishMs', 'runMs', 'gcMs', 'executor'] as const).map(
    (column) => succeeded.column(column),
  );
  const isDying = (task: number): boolean =>
    deaths.get(executor[task])?.some((lost) => lost.launchMs < finish[task] && launch[task] < lost.finishMs) ?? false;
  const healthy = [...run.keys()].filter(
    (task) => gc[task] <= MAX_HEALTHY_GC_SHARE[isDying(task) ? 'besideFailure' : 'alone'] * run[task],
  );
  const rows = succeeded.rowsRead();
  const ofHealthy = (values: Float64Array): number => sum(healthy.map((task) => values[task]));
  return {
    healthy_share: significant(ofHealthy(rows) / (sum(rows) * allTasksFactor) || 0, 3),
    healthy_run_ms: ofHealthy(run),
    healthy_gc_ms: ofHealthy(gc),
  };
}

/** Resident memory, where the log samples it. Without a polling interval, that happens with each heartbeat. */
export function sampledIn(stage: LoggedStage, settings: Settings): Observed {
  const { jvmResidentBytes, pythonResidentBytes } = stage.peaks;
  if (jvmResidentBytes === 0) return {};
  const intervalMs = settings['spark.executor.metrics.pollingInterval'] || settings['spark.executor.heartbeatInterval'];
  return withoutBlanks({
    peak_jvm_bytes: roundBytes(jvmResidentBytes),
    peak_python_bytes: pythonResidentBytes > 0 ? roundBytes(pythonResidentBytes) : undefined,
    // An executor that is killed does not report its last samples.
    memory_samples:
      stage.failures.length > 0 ? 1 : Math.max(1, Math.round((finishMs(stage) - launchMs(stage)) / intervalMs)),
  });
}

/** The mean size of a task's result, where that is not rows. */
export function resultSizeOf({ succeeded, taskCount }: LoggedStage, tree: Tree): number | undefined {
  const bytes = Math.ceil(succeeded.sum('resultBytes') / succeeded.length);
  return taskCount >= NOTABLE.tasksForResultSize && bytes > 0 && !hasTrait(tree, 'collects') ? bytes : undefined;
}
