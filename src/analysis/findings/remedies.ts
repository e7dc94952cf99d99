import type { Assessment } from '../../assess/assess.js';
import { assess } from '../../assess/assess.js';
import { countsAsFailed, figuresOf } from '../../assess/figures.js';
import { blockingReasons } from '../../assess/gaps.js';
import { isPossible, type ProbedRun, probesOf } from '../../assess/probes.js';
import type { Runner } from '../../assess/runner.js';
import { REMEDY_SEARCH } from '../../calibration/findings.js';
import type { RunResult } from '../../engine/results.js';
import { Bisection } from '../../kernel/bisection.js';
import { significant } from '../../kernel/statistics.js';
import { layoutOf } from '../../model/setup/platform.js';
import { isAlternativeCause, likeliestValue } from '../../model/unknowns/unknown.js';
import { likeliestCause } from '../../model/unknowns/unknowns.js';
import { conditionText } from '../../output/doubts/probe-text.js';
import { laterRisksIn, risksIn } from '../../output/doubts/risk-text.js';
import { modelOf } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { timeTimesCost } from '../cost.js';
import { mayOutgrowContainer } from '../likely.js';
import { type Change, type ChangeSeries, combined, described } from './change.js';
import type { Diagnosis } from './diagnosis.js';
import { effectOf } from './effect.js';
import { diagnoseFailure } from './failures.js';
import { type Finding, type Remedy, type RemedyVerdict, works } from './finding.js';
import { runChanged } from './run-changed.js';
import { type Subject, subjectOf } from './subject.js';

const VERDICTS: readonly RemedyVerdict[] = ['cures', 'helps', 'uncertain', 'no_help', 'fails'];

interface TriedChange {
  change: Change;
  remedy: Remedy;
  scenario: Scenario;
  result: RunResult;
  /** It fails for the likeliest cause, and cures another. */
  curesOtherCause?: boolean;
  /** Its run for a cause of the other kind that the log allows, where it fails for that. */
  otherKind?: ProbedRun;
  /** Orders changes of one verdict, the safest first. */
  riskCount: number;
}

const rankOf = ({ verdict }: Remedy): number => VERDICTS.indexOf(verdict);
/** Negative where the first is the better. */
const byRank = (a: TriedChange, b: TriedChange): number => rankOf(a.remedy) - rankOf(b.remedy);
const byRisk = (a: TriedChange, b: TriedChange): number => byRank(a, b) || a.riskCount - b.riskCount;
const cures = ({ remedy }: TriedChange): boolean => remedy.verdict === 'cures';
const curesOnlyLikeliest = ({ remedy: { verdict, inferred_range: range = [] } }: TriedChange): boolean =>
  verdict === 'uncertain' && range.every(({ outcome }) => outcome === 'ok');

/** Whether to stop a series although no step of it cures. */
const hasEnoughUncertainSteps = (attempts: TriedChange[]): boolean =>
  attempts.filter(curesOnlyLikeliest).length >= REMEDY_SEARCH.maxUncertainSteps;
const hasNoRisk = (attempts: TriedChange[]): boolean =>
  attempts.some(({ remedy, riskCount }) => remedy.verdict === 'uncertain' && riskCount === 0);

/** Tries the cures of one diagnosis. */
export class RemedySearch {
  private readonly kept: TriedChange[] = [];
  /** The largest step of each series that did not cure. */
  private readonly insufficient: TriedChange[] = [];
  /** For a step that was kept, the smaller ones that have yet to be tried. */
  private readonly finer = new Map<TriedChange, Change[]>();
  private readonly untried: Change[] = [];

  constructor(
    private readonly subject: Subject,
    private readonly diagnosis: Diagnosis,
    private readonly runner: Runner,
    /** What the subject has beyond the run that was asked about, and each remedy's flags have to repeat. */
    private readonly implied: Remedy['overrides'] = {},
  ) {}

  /** The best first, and of equally good ones that with the least product of time and cost. */
  get outcome(): Pick<Finding, 'remedies' | 'untried'> {
    const productOf = (remedy: Remedy): number => (remedy.verdict === 'fails' ? 0 : timeTimesCost(remedy.result));
    const leavesKind = ({ otherKind }: TriedChange): number => Number(otherKind !== undefined);
    const best = this.kept.toSorted(
      (a, b) => byRank(a, b) || leavesKind(a) - leavesKind(b) || productOf(a.remedy) - productOf(b.remedy),
    );
    return {
      remedies: best.map(({ remedy }) => remedy),
      untried: this.untried.map(described),
    };
  }

  async try({ steps, isObvious, finer }: ChangeSeries): Promise<void> {
    // A series with finer steps may overshoot, as `refine` takes back what is not needed.
    const attempts = await this.trySteps(steps, finer ? hasNoRisk : hasEnoughUncertainSteps);
    const [best] = attempts.toSorted(finer ? byRisk : byRank);
    if (!best) return;
    if (works(best.remedy)) this.kept.push(best);
    if (finer && works(best.remedy)) this.finer.set(best, finer(attempts.indexOf(best)));
    if ((isObvious || attempts[0].curesOtherCause) && !this.kept.includes(attempts[0])) this.kept.push(attempts[0]);
    if (!cures(best))
      this.insufficient.push(
        attempts.find((attempt) => this.failsDifferently(attempt.result)) ?? attempts[attempts.length - 1],
      );
  }

  /** Replaces each step that was kept by the least one that does as well. */
  async refine(): Promise<void> {
    for (const [coarse, steps] of this.finer) {
      const place = this.kept.indexOf(coarse);
      const indexes = new Bisection(-1, steps.length, (a, b) => Math.ceil((a + b) / 2));
      while (indexes.holding - indexes.failing > 1) {
        const attempt = await this.attempt(steps[indexes.middle]);
        if (typeof attempt === 'string') break;
        const isAsGood = byRisk(attempt, coarse) <= 0;
        if (isAsGood) this.kept[place] = attempt;
        indexes.narrow(isAsGood);
      }
    }
  }

  /** Where no single setting cures a failure, this also cures what fails next, or else tries two changes at once. */
  async combine(): Promise<void> {
    if (!this.isOfFailure) return;
    await this.cureBothKinds();
    for (const attempt of this.insufficient.filter(({ result }) => this.failsDifferently(result))) {
      if (this.hasCuringSetting) return;
      await this.followUp(attempt, REMEDY_SEARCH.maxFollowUps);
    }
    const changes = this.insufficient
      .filter(({ result }) => result.failure !== 'cannot_start')
      .map(({ change }) => change);
    for (const pair of changes.flatMap((first, index) =>
      changes.slice(index + 1).flatMap((second) => combined(first, second) ?? []),
    )) {
      if (this.kept.some(({ remedy }) => works(remedy))) return;
      const attempt = await this.attempt(pair);
      if (typeof attempt === 'object' && works(attempt.remedy)) this.kept.push(attempt);
    }
  }

  private async followUp(
    { change, scenario, result }: Pick<TriedChange, 'change' | 'scenario' | 'result'>,
    depth: number,
  ): Promise<boolean> {
    for (const { steps } of diagnoseFailure(subjectOf(scenario, result))?.candidates ?? []) {
      if (!this.runner.hasBudget) return false;
      // Combine remedies only if none cures by itself.
      if (this.kept.some((kept) => cures(kept) && steps.some(({ title }) => title === kept.change.title))) continue;
      const attempts = await this.trySteps(steps.flatMap((step) => combined(change, step) ?? []));
      const found = attempts.find(cures) ?? attempts.find(({ remedy }) => works(remedy));
      if (found) return this.kept.push(found) > 0;
      const next = attempts.find((attempt) => this.failsDifferently(attempt.result, result));
      if (next && depth > 1 && (await this.followUp(next, depth - 1))) return true;
    }
    return false;
  }

  private get isOfFailure(): boolean {
    return this.diagnosis.severity === 'failure' || this.diagnosis.kind === 'state';
  }

  private get hasCuringSetting(): boolean {
    return this.kept.some((kept) => cures(kept) && kept.change.change === 'setting');
  }

  private isOfOtherKind({ failure }: RunResult): boolean {
    const { recorded } = this.subject.scenario;
    const kinds = recorded?.or_failure ? [recorded.failure, recorded.or_failure] : [];
    return failure !== this.subject.result.failure && kinds.includes(failure);
  }

  /** Where the log allows two kinds of failure and no setting cures both, this adds a cure of one to a cure of the other. */
  private async cureBothKinds(): Promise<void> {
    for (const { change, otherKind } of this.kept.toSorted(byRisk)) {
      if (this.hasCuringSetting) return;
      if (otherKind && change.change === 'setting') await this.followUp({ change, ...otherKind }, 1);
    }
  }

  /** Whether the run got past one failure, and met another. */
  private failsDifferently(
    { failure_report: now }: RunResult,
    { failure_report: was }: RunResult = this.subject.result,
  ): boolean {
    if (!now || !was) return false;
    if (now.kind === 'cannot_start') return was.kind === now.kind && was.spark_message !== now.spark_message;
    return now.kind !== was.kind || now.stage !== was.stage;
  }

  private async trySteps(steps: Change[], isEnough = hasEnoughUncertainSteps): Promise<TriedChange[]> {
    const attempts: TriedChange[] = [];
    for (const step of steps) {
      const attempt = await this.attempt(step);
      if (attempt === 'over_budget' && attempts.length === 0) this.untried.push(step);
      if (typeof attempt === 'string') break;
      attempts.push(attempt);
      if (cures(attempt) || isEnough(attempts) || attempt.result.failure === 'cannot_start') break;
    }
    return attempts;
  }

  private async attempt(change: Change): Promise<TriedChange | 'refused' | 'over_budget'> {
    const { subject, diagnosis } = this;
    const trial = await runChanged(subject.scenario, change.overrides, this.runner);
    if (typeof trial === 'string') return trial;
    const { scenario, result } = trial;
    const isWorse = result.outcome === 'retried' && subject.result.outcome === 'ok';
    const overrides = this.implied.set
      ? { ...change.overrides, set: { ...change.overrides.set, ...this.implied.set } }
      : change.overrides;
    const remedy: Remedy = {
      ...described({ ...change, overrides }),
      verdict: countsAsFailed(result) ? 'fails' : isWorse ? 'no_help' : diagnosis.judge(subjectOf(scenario, result)),
      effect: effectOf(subject.result, result, diagnosis.shows?.(result)),
      risks: [],
      overrides,
      result: figuresOf(result),
    };
    const attempt = { change, remedy, scenario, result, riskCount: 0 };
    if (works(remedy)) await this.weigh(attempt);
    else if (result.outcome === 'failed' && diagnosis.severity === 'failure') await this.tryOtherCauses(attempt);
    return attempt;
  }

  private async tryOtherCauses(attempt: TriedChange): Promise<void> {
    const { remedy, scenario, result } = attempt;
    for (const probe of probesOf(scenario, result, false)) {
      if (probe.kind !== 'bound' || !probe.alternative.unknowns.some(isAlternativeCause)) continue;
      const other = await this.runner.tryRun(probe.scenario);
      if (typeof other === 'string' || other.outcome !== 'ok') continue;
      remedy.effect += `; finishes if instead ${conditionText({ ...probe, result })}`;
      attempt.curesOtherCause = true;
      return;
    }
  }

  /** A remedy works for certain only if the changed job's own result is certain. */
  private async weigh(attempt: TriedChange): Promise<void> {
    const { remedy, scenario, result } = attempt;
    const assessment = await assess(scenario, this.runner, { run: result });
    const range = this.diagnosis.severity === 'failure' ? inferredRangeOf(assessment) : undefined;
    if (range) remedy.inferred_range = range;
    if (assessment.chance) remedy.failure_chance = assessment.chance.failure_chance;
    const isResized = layoutOf(scenario).limitBytes !== this.subject.layout.limitBytes;
    remedy.risks = [
      ...risksIn(assessment),
      ...(isResized && mayOutgrowContainer(scenario, result)
        ? ['its likely resident memory reaches past the container']
        : []),
    ];
    // A job that loses task attempts counts one more. A doubt that every change shares does not count.
    attempt.riskCount =
      remedy.risks.length + Number(result.outcome !== 'ok') - Number(blockingReasons(scenario).length > 0);
    const [first, ...others] = remedy.risks;
    const [later] = laterRisksIn(assessment);
    if (later && !first) remedy.effect += `; the work after the failure ${later}`;
    if (!first) return;
    attempt.otherKind = assessment.probed.find((one) => isPossible(one) && this.isOfOtherKind(one.result));
    remedy.verdict = 'uncertain';
    remedy.effect += `; ${first}${others.length > 0 ? ` (the first of ${remedy.risks.length} risks)` : ''}`;
  }
}

/** Where a failure's cause was only inferred: how the job ends at its likeliest value, and at its upper bound. */
function inferredRangeOf({ scenario, run, probed }: Assessment): Remedy['inferred_range'] {
  const cause = likeliestCause(modelOf(scenario));
  if (!cause) return undefined;
  const atBounds = probed.flatMap((one) => {
    if (one.kind !== 'bound' || one.alternative.bound !== 'max') return [];
    const [unknown] = one.alternative.unknowns;
    const factor = significant((unknown.max as number) / likeliestValue(unknown), 2);
    return unknown.name === cause.name ? { factor, outcome: one.result.outcome } : [];
  });
  return [{ factor: 1, outcome: run.outcome }, ...atBounds];
}
