import { REPLAY_TOLERANCE, type Tolerance } from '../calibration/fit.js';
import type { FailureReport, RunResult } from '../engine/results.js';
import { isFarOff, sum } from '../kernel/statistics.js';
import type { ReplayError } from '../model/fit-report.js';
import { declaredName } from '../model/job/stage.js';
import { stageTitle } from '../model/job/stage-title.js';
import { FIGURE_NAMES, formatMetric } from '../model/metrics.js';
import { kindsOf, type RecordedFailure, type Recording, survivedKill } from '../model/recording.js';

/** One way in which a simulation differs from a real run. */
export type Discrepancy =
  /** One finishes and the other does not, or they die of different failures. */
  | { kind: 'other ending'; text: string }
  /** The model meets a failure that the recording rules out, even if it then goes on, or dies of one that only `costAttempts`. */
  | { kind: 'false failure'; report: FailureReport; costAttempts: boolean }
  /** The model does not meet the recorded failure, or survives one that ended the job. */
  | { kind: 'missed failure'; failure: RecordedFailure }
  /** A stage's outcome, or a figure that is far off. */
  | { kind: 'other figure'; text: string };

/** All that `result` gets wrong, the gravest first. Every rule of the fit goes by this list. */
export function compare(recording: Recording, result: RunResult): Discrepancy[] {
  return [otherEnding, falseFailure, missedFailure, finishedStage, farOffFigures].flatMap((find) =>
    find(recording, result),
  );
}

/** Whether the run meets a failure that the real one met, and in a stage where that did. */
function isRecordedFailure({ failure, stages }: Recording, { failure_report: report }: RunResult): boolean {
  if (!failure || !report) return false;
  const observed = stages.get(declaredName(report.stage ?? '', stages));
  if (!kindsOf(failure).includes(report.kind)) return observed?.failure === report.kind && !failure.endedJob;
  // The driver's failure may follow any stage.
  return report.task === null || failure.stages.length === 0 || Boolean(observed?.failure || observed?.failed_tasks);
}

function otherEnding(recording: Recording, result: RunResult): Discrepancy[] {
  const { totals, stages, failure } = recording;
  const found = (text: string): Discrepancy[] => [{ kind: 'other ending', text }];
  const dies = result.outcome === 'failed';
  if (failure?.endedJob) {
    const lead = `The recorded run failed with ${failure.kind}`;
    if (!dies) return found(`${lead}, but the model of it finishes.`);
    if (isRecordedFailure(recording, result)) return [];
    const how = result.failure === failure.kind ? 'in another stage' : `with ${result.failure}`;
    return found(`${lead}, but the model of it fails ${how}.`);
  }
  const survived = totals !== undefined || stages.get(result.failure_report?.stage ?? '')?.failure === null;
  // Whether a job that loses attempts then finishes is a matter of timing.
  if (!dies || !survived || isRecordedFailure(recording, result)) return [];
  const how = totals?.outcome === 'failed' ? ' from a lack of memory' : '';
  return found(`The recorded run did not fail${how}, but the model of it fails with ${result.failure}.`);
}

function falseFailure(recording: Recording, { failure_report: report, outcome }: RunResult): Discrepancy[] {
  if (!report) return [];
  if (rulesOut(recording, report)) return [{ kind: 'false failure', report, costAttempts: false }];
  const { totals, failure } = recording;
  const wasSurvived = totals !== undefined && failure?.endedJob === false && !survivedKill(failure);
  return wasSurvived && outcome === 'failed' ? [{ kind: 'false failure', report, costAttempts: true }] : [];
}

function rulesOut({ totals, stages, failure }: Recording, report: FailureReport): boolean {
  const observed = stages.get(report.stage ?? '');
  if (!totals) return observed?.failure === null;
  // Nothing is known of a stage that never ran.
  if (!observed && failure?.endedJob && report.task !== null && failure.stages.length > 0) return false;
  if (!failure || !kindsOf(failure).includes(report.kind)) return true;
  // A stage that lost no attempt got through, whatever came after it. The driver's failure may follow any stage.
  const gotThrough = observed !== undefined && !observed.failure && !observed.failed_tasks;
  return gotThrough && report.task !== null && failure.stages.length > 0;
}

function missedFailure(recording: Recording, result: RunResult): Discrepancy[] {
  const { failure } = recording;
  if (!failure) return [];
  const isMet =
    result.failure !== null &&
    kindsOf(failure).includes(result.failure) &&
    isRecordedFailure(recording, result) &&
    (result.outcome === 'failed' || !failure.endedJob);
  return isMet ? [] : [{ kind: 'missed failure', failure }];
}

/** Where only stages were observed, several of them may have failed. */
function finishedStage({ totals, stages }: Recording, result: RunResult): Discrepancy[] {
  const finished =
    !totals && result.stages.find(({ stage, outcome }) => outcome === 'ok' && stages.get(stage)?.failure);
  if (!finished) return [];
  const text = `The observed ${stageTitle(finished)} failed with ${stages.get(finished.stage)?.failure}, but the model of it finishes.`;
  return [{ kind: 'other figure', text }];
}

type Figure = ReplayError['figure'];

const { time, bytes, count } = REPLAY_TOLERANCE;

/** What a stage's figures are called after "the observed stage". */
const STAGE_FIGURES: Readonly<Partial<Record<Figure, [words: string, Tolerance]>>> = {
  duration_ms: ['took', time],
  task_run_ms: ['had a task time of', time],
  max_task_ms: ['had a longest task of', time],
  task_gc_ms: ['had a GC time of', time],
  memory_spilled_bytes: ['spilled', bytes],
  disk_spilled_bytes: ['wrote spill files of', bytes],
  peak_task_execution_bytes: ['had a peak execution memory of', bytes],
  tasks: ['had a task count of', count],
};

/** Each measured figure beside the model's: the job's where it was recorded whole, else its stages'. */
export function errorsOf({ totals, stages }: Recording, result: RunResult): ReplayError[] {
  if (totals) {
    // The model counts neither attempts that failed for other reasons, nor evictions that a log may not hold.
    const figures = FIGURE_NAMES.filter((figure) => figure !== 'failed_tasks' && figure !== 'evicted_blocks');
    return figures.flatMap((figure) =>
      totals[figure] === undefined ? [] : { figure, recorded: totals[figure], replayed: result[figure] },
    );
  }
  return result.stages.flatMap((summary) => {
    const observed: Partial<Record<Figure, number>> & { failure?: unknown } = stages.get(summary.stage) ?? {};
    const hasFinished = summary.outcome === 'ok' || summary.outcome === 'retried';
    const figures = hasFinished && !observed.failure ? Object.keys(STAGE_FIGURES) : [];
    return (figures as Figure[]).flatMap((figure) =>
      observed[figure] === undefined
        ? []
        : { stage: summary.stage, figure, recorded: observed[figure], replayed: summary[figure] },
    );
  });
}

function jobTolerance(figure: Figure, { totals, failure }: Recording, result: RunResult): Tolerance | undefined {
  // How long a dying executor holds out, and how often it is replaced, says nothing about the job.
  if (figure === 'duration_ms') return totals?.complete === false || failure ? undefined : time;
  if (figure !== 'memory_spilled_bytes' || failure?.endedJob) return undefined;
  const { jobSpill, spillShareOfInput } = REPLAY_TOLERANCE;
  const inputBytes = sum(result.stages.map((stage) => stage.input_bytes));
  return { ...jobSpill, negligible: Math.max(jobSpill.negligible, spillShareOfInput * inputBytes) };
}

function farOffFigures(recording: Recording, result: RunResult): Discrepancy[] {
  const summaries = new Map(recording.totals ? [] : result.stages.map((summary) => [summary.stage, summary]));
  return errorsOf(recording, result).flatMap(({ stage, figure, recorded, replayed }): Discrepancy[] => {
    const [words, ofStage] = STAGE_FIGURES[figure] ?? [];
    const summary = summaries.get(stage ?? '');
    const tolerance = summary ? ofStage : jobTolerance(figure, recording, result);
    if (!tolerance || !isFarOff(recorded, replayed, tolerance.factor, tolerance.negligible)) return [];
    const subject = summary ? `The observed ${stageTitle(summary)}` : 'The recorded run';
    const text = `${subject} ${words} ${formatMetric(figure, recorded)}, against ${formatMetric(figure, replayed)} in the model of it.`;
    return [{ kind: 'other figure', text }];
  });
}
