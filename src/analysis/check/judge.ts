import type { Assessment } from '../../assess/assess.js';
import { assess } from '../../assess/assess.js';
import { confidenceOf, decidingDoubts, doubtText, givenValues } from '../../assess/doubt.js';
import { figuresOf } from '../../assess/figures.js';
import type { Runner } from '../../assess/runner.js';
import type { Trials } from '../../assess/trials.js';
import { workOf } from '../../assess/work.js';
import { CHANCE_TRIALS, HEADROOM } from '../../calibration/check.js';
import { RESET_LEAD } from '../../definitions/adopt.js';
import type { RunResult } from '../../engine/results.js';
import { uniqueByText } from '../../kernel/objects.js';
import { clamp } from '../../kernel/statistics.js';
import { stageTitle } from '../../model/job/stage-title.js';
import { NEEDS_MANY_RUNS } from '../../model/metrics.js';
import { confidenceIn } from '../../output/doubts/doubt-text.js';
import { dateOf } from '../../quantities/dates.js';
import { formatDuration } from '../../quantities/format.js';
import { type Expectation, expectationsOf, parseExpectationText } from '../../scenario/expectation.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { evaluateExpectation, type Measured, type Verdict } from '../expectations.js';
import { survivalOf, trendIn } from '../forecast.js';
import { expectationDoubts } from './expectation-doubts.js';
import { decisiveGrowth, headroomOf } from './headroom.js';
import { type Checked, type ExpectationLine, preventsPass } from './results.js';
import { isWithinWaveError, SKIPPED_WAVES_DOUBT } from './wave-error.js';

export interface JudgeOptions {
  runner: Runner;
  /** Each expectation must hold under this many seeds, unless the chance of failure is bounded. */
  trials?: number;
  /** What a multiple such as `0.5x` refers to. */
  base?: Scenario;
}

function constrainsOutcome({ metric, stage, comparison, value }: Expectation): boolean {
  if (metric === 'failure_chance') return true;
  if (metric === 'headroom') return !comparison.startsWith('>');
  if (!Array.isArray(value)) return false;
  if (stage === undefined) return metric === 'outcome' || comparison === '=' || value.includes('none');
  return value.some((word) => word === 'ok' || word === 'none') !== (comparison === '=');
}

/**
 * A job that dies early meets any bound on time or spill, so it must also finish, unless an expectation is about its
 * outcome.
 */
export function expectationsFor(scenario: Scenario, extra: Expectation[] = []): Expectation[] {
  const own = expectationsOf(scenario);
  const all = [...own, ...extra];
  if (all.some(constrainsOutcome)) return all;
  return [parseExpectationText(own.length === 0 ? 'outcome = ok' : 'outcome != failed'), ...all];
}

function lineOf(
  { expectation, name, holds, seen, expected_text, seen_text }: Verdict,
  { stages, outcome }: RunResult,
  remark = '',
): ExpectationLine {
  const { comparison, value, isRelative } = expectation;
  const stage = stages.find((summary) => summary.stage === expectation.stage);
  // A job that dies early is quick and spills little, which must not read as good news.
  const isCutShort =
    (stage?.outcome ?? outcome) === 'failed' &&
    /^(duration_ms|tasks|cost)$|_(hours|spilled_bytes)$/.test(expectation.metric);
  return {
    name,
    comparison,
    bound: isRelative ? `${value}x` : value,
    seen,
    holds,
    expected_text,
    seen_text: seen_text + remark + (stage ? ` in ${stageTitle(stage)}` : '') + (isCutShort ? ', until it fails' : ''),
  };
}

interface Measurement {
  assessment: Assessment;
  /** The first seed's run, with the figures that take more runs where the expectations ask for them. */
  run: Measured;
  remarks: Record<string, string>;
}

/** `onOtherSeed` gets the runs in which each expectation has to hold too. A bound on the chance of failure allows for luck. */
async function measure(
  scenario: Scenario,
  expectations: Expectation[],
  { runner, trials }: JudgeOptions,
  onOtherSeed?: (run: RunResult) => void,
): Promise<Measurement> {
  const boundsOn = (name: string): number[] =>
    expectations
      .filter(({ metric }) => metric === name)
      .map(({ value, isRelative }) => (isRelative ? 0 : Number(value)));
  const chances = boundsOn('failure_chance');
  // There have to be enough seeds that a single failure does not exceed the bound.
  const enough = clamp(Math.ceil(1 / Math.min(1, ...chances.filter(Boolean))), CHANCE_TRIALS.min, CHANCE_TRIALS.max);
  const count = trials ?? (chances.length > 0 ? enough : 1);
  const onTrial = chances.length === 0 ? onOtherSeed : undefined;
  const assessment = await assess(scenario, runner, { trials: count, onTrial });
  for (const other of assessment.otherEndings) onTrial?.(other);
  const { failure_chance: chance, trials: tried } = assessment.trials as Trials;
  const run: Measured = { ...assessment.run, failure_chance: chance };
  const remarks: Record<string, string> = { failure_chance: ` (${Math.round(chance * tried)} of ${tried} seeds)` };
  const [headrooms, dayBounds] = ['headroom', 'survives'].map(boundsOn);
  if (headrooms.length > 0) {
    const max = workOf(run) > HEADROOM.maxWorkForExact ? decisiveGrowth(expectations) : undefined;
    const { factor, isLowerBound } = await headroomOf(scenario, run.outcome === 'failed', headrooms, runner, max);
    [run.headroom, remarks.headroom] = [factor, isLowerBound ? ' or more' : ''];
  }
  if (dayBounds.length > 0) {
    const { days, isLowerBound, ms } = await survivalOf(scenario, dayBounds, runner);
    const underADay = days === 0 && ms ? ` (it fails in another ${formatDuration(ms)})` : '';
    // With old logs, these days may be over already.
    const from = scenario.stream ? '' : ` from ${dateOf(trendIn(scenario).latest)}`;
    [run.survives, remarks.survives] = [days, (isLowerBound ? ' or more' : underADay) + from];
  }
  return { assessment, run, remarks };
}

function notesOn(run: RunResult, holds: boolean): string[] {
  // A setting that the cluster used to give, and that is now back at Spark's default, is a likely cause of a failure.
  const resets = run.assumptions.map(({ text }) => text).filter((text) => text.startsWith(RESET_LEAD));
  if (!holds) return [...(run.failure_report ? [run.failure_report.explanation] : []), ...resets];
  return run.failure_report && run.outcome !== 'failed' ? [run.failure_report.explanation] : [];
}

/** A stream that finishes the input it was given may yet be in trouble, which only these expectations would show. */
function streamNotes({ stream, outcome }: RunResult, expectations: Expectation[]): string[] {
  const lacks = (...metrics: string[]): boolean => !expectations.some(({ metric }) => metrics.includes(metric));
  if (!stream || outcome === 'failed') return [];
  return [
    ...(!stream.levels_off && lacks('survives')
      ? ["Its state is still growing. To check how long it lasts, add --expect 'survives 30 days'."]
      : []),
    ...(stream.late_from_ms !== null && lacks('batch_ms', 'lag_ms')
      ? ['Its batches do not keep up. A bound on batch_ms or lag_ms checks that.']
      : []),
  ];
}

/** The scenario with no wave skipped, and its base if one of these expectations refers to that. */
async function playedInFull(
  scenario: Scenario,
  expectations: Expectation[],
  { runner, base }: JudgeOptions,
): Promise<{ run: RunResult; base: RunResult | undefined } | undefined> {
  const needsBase = base && expectations.some(({ isRelative }) => isRelative);
  const [run, ofBase] = await Promise.all(
    [scenario, ...(needsBase ? [base] : [])].map((one) => runner.tryRun({ ...one, full: true })),
  );
  return typeof run === 'string' || typeof ofBase === 'string' ? undefined : { run, base: ofBase };
}

/** Simulates the scenario, and sets each expectation beside the value seen. */
export async function judge(
  scenario: Scenario,
  expectations: Expectation[],
  options: JudgeOptions,
): Promise<Pick<Checked, 'status' | 'certainty' | 'unknowns' | 'expectations' | 'figures' | 'notes'>> {
  const relative = expectations.filter(({ isRelative }) => isRelative);
  const base = options.base && relative.length > 0 ? (await measure(options.base, relative, options)).run : undefined;
  const brokenLater = new Map<Expectation, ExpectationLine>();
  const { assessment, run, remarks } = await measure(scenario, expectations, options, (later) => {
    for (const expectation of expectations.filter(
      (one) => !NEEDS_MANY_RUNS.includes(one.metric) && !brokenLater.has(one),
    )) {
      const verdict = evaluateExpectation(expectation, later, base);
      if (!verdict.holds) brokenLater.set(expectation, lineOf(verdict, later, ` (seed ${later.seed})`));
    }
  });
  const { certainty, unknowns } = confidenceIn(assessment);
  const close = expectations.filter((expectation) => isWithinWaveError(expectation, run, base));
  const inFull = close.length > 0 ? await playedInFull(scenario, close, options) : undefined;
  const doubtsByExpectation = await expectationDoubts(
    certainty === 'none' ? [] : expectations,
    { assessment, run, base },
    options,
  );
  if (!inFull)
    for (const expectation of close)
      doubtsByExpectation.set(expectation, doubtsByExpectation.get(expectation) ?? SKIPPED_WAVES_DOUBT);
  const lines = expectations.map((expectation): ExpectationLine => {
    const first =
      inFull && close.includes(expectation)
        ? lineOf(evaluateExpectation(expectation, inFull.run, inFull.base), inFull.run, ' (with every task played)')
        : lineOf(evaluateExpectation(expectation, run, base), run, remarks[expectation.metric]);
    const line = (first.holds && brokenLater.get(expectation)) || first;
    // What breaks under one seed is broken, whatever else is unknown.
    return doubtsByExpectation.has(expectation) && line === first ? { ...line, unsure: true } : line;
  });
  const unsureDoubts = expectations.flatMap(
    (expectation, index) => (lines[index].unsure && doubtsByExpectation.get(expectation)) || [],
  );
  const doubts = [...unknowns.filter(preventsPass), ...unsureDoubts];
  const isBroken = lines.some(({ holds, unsure }) => !holds && !unsure);
  return {
    status: certainty === 'none' ? 'unsure' : isBroken ? 'failed' : doubts.length > 0 ? 'unsure' : 'passed',
    certainty,
    unknowns: confidenceOf(uniqueByText([...unknowns, ...unsureDoubts])).unknowns,
    expectations: lines,
    figures: figuresOf(run),
    notes: [
      // A doubt that does not prevent a pass is still noted.
      ...uniqueByText([...doubts, ...decidingDoubts({ unknowns })]).map(doubtText),
      ...givenValues({ unknowns }).map(({ text }) => text),
      ...streamNotes(run, expectations),
      ...notesOn(
        run,
        lines.every(({ holds }) => holds),
      ),
    ],
  };
}
