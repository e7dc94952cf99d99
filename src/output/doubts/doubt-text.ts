import type { Assessment } from '../../assess/assess.js';
import type { Certainty, Confidence, Doubt } from '../../assess/doubt.js';
import { confidenceOf } from '../../assess/doubt.js';
import { blockingReasons } from '../../assess/gaps.js';
import { isPassedByWholeHeap } from '../../assess/margins.js';
import type { BlockingReason, Reason } from '../../assess/reason.js';
import { CERTAINTY_LEFT } from '../../assess/reason.js';
import type { RunResult } from '../../engine/results.js';
import { peakPythonBytes } from '../../engine/results.js';
import type { PastRun } from '../../model/fit-report.js';
import { stageTitles } from '../../model/job/stage-title.js';
import { worseningOf } from '../../model/metrics.js';
import { clauseOf, likeliestValue } from '../../model/unknowns/unknown.js';
import type { Unmodelled } from '../../model/unmodelled.js';
import { about, counted, formatBytes, formatDuration, formatShare } from '../../quantities/format.js';
import { jobOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { chanceClause, marginShareText } from './limit-text.js';
import { outcomeClause, probeDoubt } from './probe-text.js';
import { settleText } from './settle-text.js';

const MAX_STAGES_NAMED = 5;
const ERROR_LOG = "Add the driver's log, or better that of the executor, with --error-log.";
const MORE_ROOM = 'Give it more memory or smaller tasks.';

const SETTLE_UNMODELLED: Readonly<Record<Unmodelled['kind'], string>> = {
  engine: 'Only a real run can tell.',
  operator:
    'If you know what it holds, import the log, add that as `user_code`, and delete the entry under `unmodelled`.',
  setting: 'Run the job once with this setting, and give Spillway that log.',
  state: 'Give Spillway the log of a run in which a batch finished, and leave out --execution.',
};

type Words = Omit<Doubt, 'certainty'>;

const words = (kind: Doubt['kind'], text: string, settleWith: string, stages: string[] = []): Words => ({
  kind,
  text,
  stages,
  settle_with: settleWith,
});

function blockingWords(reason: BlockingReason): Words {
  switch (reason.kind) {
    case 'other_failure': {
      const { meaning, role, advice } = reason.message ?? {};
      const isOpen = role === 'effect';
      return words(
        'failed_recording',
        `The recorded run failed, ${isOpen ? 'and its log does not say whether' : 'though not'} for want of executor or driver memory${meaning ? `: ${meaning}` : ''}. The model has only the work that ran.`,
        isOpen
          ? ERROR_LOG
          : (advice ??
              'Mend that failure and give Spillway the new log, or take a query that finished with --execution.'),
      );
    }
    case 'unmodelled': {
      const { kind, text, stages } = reason.unmodelled;
      return words('unmodelled', text, SETTLE_UNMODELLED[kind], stages);
    }
    case 'partial_recording':
      return words(
        'partial_recording',
        [
          'The log is partial.',
          ...(reason.endsEarly ? ['It ends before the application does.'] : []),
          ...reason.gaps,
        ].join(' '),
        'Use the whole log of a finished run, or take a query that finished with --execution.',
      );
    case 'unfollowed_edit':
      return words(
        'unmodelled',
        `Stage ${reason.stage} has been changed, and the log cannot tell how many rows it now gives.`,
        `Edit the \`rows\` that stage ${reason.reader} reads from it.`,
        [reason.stage],
      );
    case 'not_fitted':
      return words('not_fitted', 'The model was never fitted to what was recorded.', 'Call fitScenario on it first.');
    case 'contradiction':
      return words(
        'contradiction',
        `The model contradicts the recorded run. ${reason.text}`,
        'Check the sizes and operators of the stage against the Spark UI, and add what its own code holds as `user_code`.',
      );
  }
}

function pastRunText({ log, recorded }: PastRun, run: RunResult): string {
  const what = worseningOf(recorded, run) > 0 ? `met ${recorded.failure} on no more` : 'finished on no less';
  return `The real run in ${log} had these settings, and ${what} data.`;
}

function wordsOf(reason: Reason, assessment: Assessment): Words {
  const { run } = assessment;
  const failing = run.failure_report?.stage ? [run.failure_report.stage] : [];
  switch (reason.kind) {
    case 'other_outcome':
    case 'other_figures':
      return probeDoubt(assessment, reason.probed);
    case 'given_value': {
      const { unknown } = reason;
      const { stages = [] } = unknown;
      const titleOf = stageTitles(run);
      return words(
        'given_value',
        `It is taken as known that ${clauseOf(unknown, likeliestValue(unknown), titleOf)}${stages.length > 0 ? `, in ${titleOf(stages)}` : ''}. The result holds only if that value is right.`,
        settleText(jobOf(assessment.scenario), unknown, stages),
        stages,
      );
    }
    case 'short_recording':
      return words(
        'short_recording',
        `The recorded run is too small to tell what a row costs: much of its ${formatDuration(reason.recordedMs)} was start-up and compilation. So ${formatShare(reason.guessedShare)} of the predicted task time rests on usual speeds, and not on this job's own.`,
        'Record a larger sample, in which the main stages run for 10 seconds or more.',
        reason.stages.slice(0, MAX_STAGES_NAMED),
      );
    case 'python_limit': {
      const pythonBytes = peakPythonBytes(reason.run);
      const subject = reason.probed
        ? 'If a table function keeps its partition until it ends, an executor'
        : 'An executor';
      return words(
        'unknown_limit',
        `${subject} grows to ${about(formatBytes(reason.run.peak_container_bytes))}, of which its Python workers hold ${about(formatBytes(pythonBytes))}. If its machine has less for it, it is killed with exit code 137.`,
        'Give the memory that the machine has for one executor as `cluster.memory_limit`.',
        reason.run.stages.flatMap(({ stage, peak_python_bytes: peak }) => (peak === pythonBytes ? stage : [])),
      );
    }
    case 'unknown_heap':
      return words(
        'unknown_limit',
        reason.text,
        `Give ${reason.key} and any spark.memory.offHeap settings as the Environment tab shows them on such a node.`,
      );
    case 'unreached_work': {
      const { failure, stages } = reason;
      const estimated =
        stages.length > 0
          ? `The model estimates ${counted(stages.length, 'stage')} of it from the plan, and any`
          : 'Any';
      return words(
        'failed_recording',
        `The recorded run failed with ${failure}, so the work after that point never ran. ${estimated} jobs that would have followed are missing.`,
        'Add the log of a run that finished with --history, or run these settings once.',
        stages.slice(0, MAX_STAGES_NAMED),
      );
    }
    case 'presumed_failure':
      return words(
        'failed_recording',
        `The log does not say why the recorded run failed, only that ${reason.message.meaning}. The model takes a full heap to be the cause.`,
        ERROR_LOG,
      );
    case 'unexplained_run':
      return words(
        'failed_recording',
        `The run in ${reason.past.log} met ${reason.past.recorded.failure}, and no model that agrees with the other runs does so. Whatever caused that may strike here too.`,
        'Give Spillway that log alone, to see what could have caused it. If that has been mended, take it out of the history.',
      );
    case 'past_run':
      return words(
        'past_run',
        `${pastRunText(reason.past, run)} In the model, the job ${outcomeClause(run)}.`,
        'Give Spillway that log in place of this one, with the others as its history.',
        failing,
      );
    case 'near_limit':
      if (isPassedByWholeHeap(reason.margin))
        return words(
          'close_limit',
          `The driver's container of ${formatBytes(reason.margin.allowed)} is too small for its whole heap beside the JVM's own memory and any Python process. It is killed once garbage has filled that heap.`,
          'Raise spark.driver.memoryOverhead.',
        );
      return words(
        'close_limit',
        `The job finishes close to a limit, with the ${marginShareText(reason.margin)}. A little more memory in use would fail it.`,
        MORE_ROOM,
      );
    case 'retries':
      return words(
        'close_limit',
        `The job ${outcomeClause(run)}. Whether it then finishes or fails is a matter of timing.`,
        MORE_ROOM,
        failing,
      );
    case 'race': {
      const [{ failure, failure_report: report }] = [run, ...assessment.otherEndings].filter((one) => one.failure);
      return words(
        'close_limit',
        `The outcome is a matter of chance. The job meets ${failure}, and ${chanceClause(reason.chance)}.`,
        MORE_ROOM,
        report?.stage ? [report.stage] : [],
      );
    }
    default:
      return blockingWords(reason);
  }
}

const doubtOf = ({ kind, ...rest }: Words, certainty: Certainty): Doubt => ({ kind, certainty, ...rest });

/** An assessment's certainty and doubts, as every result holds them. */
export function confidenceIn(assessment: Assessment): Confidence {
  return confidenceOf(
    assessment.reasons.map((reason) => doubtOf(wordsOf(reason, assessment), CERTAINTY_LEFT[reason.kind])),
  );
}

/** The doubts that leave every result of this scenario with certainty `none`. */
export function blockingDoubts(scenario: Scenario): Doubt[] {
  return blockingReasons(scenario).map((reason) => doubtOf(blockingWords(reason), 'none'));
}
