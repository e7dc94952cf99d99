import type { Assessment } from '../../assess/assess.js';
import type { Doubt } from '../../assess/doubt.js';
import type { ProbedRun } from '../../assess/probes.js';
import { changesOutcome } from '../../assess/probes.js';
import { CERTAINTY_LEFT } from '../../assess/reason.js';
import type { Figures, RunResult } from '../../engine/results.js';
import type { Alternative } from '../../fit/alternatives.js';
import { grouped } from '../../kernel/objects.js';
import { stageTitle, stageTitles } from '../../model/job/stage-title.js';
import { TRIAL_RUN } from '../../model/unknowns/kinds/shared.js';
import { UNKNOWNS } from '../../model/unknowns/table.js';
import type { Unknown } from '../../model/unknowns/unknown.js';
import { clauseOf } from '../../model/unknowns/unknown.js';
import { likeliestCause } from '../../model/unknowns/unknowns.js';
import { about, formatBytes, formatDuration } from '../../quantities/format.js';
import { modelOf } from '../../scenario/model-of.js';
import { settleText } from './settle-text.js';
/** The outcome as a clause that follows "the job". */
export function outcomeClause({ outcome, failure, failure_report: report, stages }: RunResult): string {
  const failing = stages.find(({ stage }) => stage === report?.stage);
  const where = failing ? ` in ${stageTitle(failing)}` : '';
  return { ok: 'finishes', retried: `loses attempts to ${failure}${where}`, failed: `fails with ${failure}${where}` }[
    outcome
  ];
}

export function figuresClause({ duration_ms: durationMs, memory_spilled_bytes: spilledBytes }: Figures): string {
  return `takes ${about(formatDuration(durationMs))} and spills ${spilledBytes > 0 ? about(formatBytes(spilledBytes)) : 'nothing'}`;
}

/** One unknown of each name in an alternative, and its bound. That of the stage in which the run fails is preferred. */
function quotedUnknowns({ unknowns, bound }: Alternative, { failure_report: report }: RunResult): [Unknown, number][] {
  return [...grouped(unknowns, ({ name }) => name).values()].map((alike) => {
    const unknown = alike.find(({ stages }) => stages?.includes(report?.stage ?? '')) ?? alike[0];
    return [unknown, unknown[bound] as number];
  });
}

/** What a probe assumes, as a clause that follows "if". */
export function conditionText(probed: ProbedRun): string {
  switch (probed.kind) {
    case 'bound':
      return quotedUnknowns(probed.alternative, probed.result)
        .map((quoted) => clauseOf(...quoted, stageTitles(probed.result)))
        .join(', and ');
    case 'unread':
    case 'small_tables':
      return probed.condition;
    case 'less_data':
      return 'the data does not grow';
    case 'less_memory':
      return 'the memory does not grow';
  }
}

/** The doubt that a probe raises about the assessed run. */
export function probeDoubt(assessment: Assessment, probed: ProbedRun): Doubt {
  const { kind, ...words } = probeWords(assessment, probed);
  const reason = changesOutcome(probed, assessment.run) ? 'other_outcome' : 'other_figures';
  return { kind, certainty: CERTAINTY_LEFT[reason], ...words };
}

function probeWords({ scenario, run }: Assessment, probed: ProbedRun): Omit<Doubt, 'certainty'> {
  const { result: other } = probed;
  const failing = other.failure_report?.stage ?? run.failure_report?.stage;
  const decides = other.outcome !== run.outcome;
  const describe = decides ? outcomeClause : figuresClause;
  const eitherWay = (subject: string, likeliest = 'As modelled'): string =>
    `${decides ? 'The outcome depends' : 'The figures depend'} on ${subject}. ${likeliest}, the job ${describe(run)}. If ${conditionText(probed)}, it ${describe(other)}.`;
  const stages = failing ? [failing] : [];
  switch (probed.kind) {
    case 'less_memory':
      return {
        kind: 'less_memory',
        text: `With this memory the job ${outcomeClause(run)}, but with less, as it was recorded, it ${outcomeClause(other)}. It is close to a limit either way.`,
        stages,
        settle_with: TRIAL_RUN,
      };
    case 'less_data':
      return {
        kind: 'less_data',
        text: `At this scale the job ${outcomeClause(run)}, but with less data, at scale 1, it ${outcomeClause(other)}. More data is no cure.`,
        stages,
        settle_with: 'Cure the failure at scale 1 first.',
      };
    case 'unread':
    case 'small_tables':
      return { kind: probed.kind, text: eitherWay(probed.subject), stages, settle_with: probed.settleWith };
    case 'bound': {
      const { alternative } = probed;
      const [first] = alternative.unknowns;
      const model = modelOf(scenario);
      const cause = first.explains ? likeliestCause(model) : undefined;
      const likeliest =
        cause?.value === undefined
          ? undefined
          : `If ${clauseOf(cause, cause.value, stageTitles(run))}, which is likeliest`;
      const concerned =
        decides && failing ? stages : [...new Set(alternative.unknowns.flatMap((unknown) => unknown.stages ?? []))];
      return {
        kind: 'quantity',
        text: eitherWay(cause ? `what caused the recorded ${first.explains}` : UNKNOWNS[first.name].subject, likeliest),
        stages: concerned,
        settle_with: settleText(model.job, first, concerned),
        quantity: { name: first.name, value: quotedUnknowns(alternative, other)[0][1] },
      };
    }
  }
}
