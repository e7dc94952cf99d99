import { GOAL, PATTERN_SEARCH } from '../../calibration/tune.js';
import type { RunResult } from '../../engine/results.js';
import { significant } from '../../kernel/statistics.js';
import { largestGrowth } from '../../model/growth/trend.js';
import { formatMetric, NEEDS_MANY_RUNS } from '../../model/metrics.js';
import { formatDuration } from '../../quantities/format.js';
import { type Expectation, expectationsOf } from '../../scenario/expectation.js';
import { isImported } from '../../scenario/model-of.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { Prices } from '../cost.js';
import { STANDARD_PRICES } from '../cost.js';
import { evaluateExpectation } from '../expectations.js';
import { trendIn } from '../forecast.js';

export interface GoalOptions {
  /** The data must be able to grow this many times. */
  headroom?: number;
  trials?: number;
  prices?: Partial<Prices>;
  /** Default: today's time, or a little more for a job from a log. */
  maxTime?: { ms: number } | { timesToday: number };
  /** On top of the scenario's own. */
  expect?: Expectation[];
}

/** What an answer has to do, beside finishing with no failed attempt. */
export interface Goal {
  headroom: number;
  trials: number;
  /** Their number was asked for, so none is left out. */
  needsAllTrials: boolean;
  prices: Prices;
  /** The time limit, for today's data and the first seed. */
  maxMs: number;
  /** A job that fails today has no time to keep to, so it keeps its cores unless a time is given. */
  keepsCores: boolean;
  /** Whether it also has to hold at the bounds of the unknowns, and stay clear of every limit. */
  testsStressCases: boolean;
  expectations: Expectation[];
  /** Expectations that describe today's problem, such as `outcome: failed`. An answer need not meet them. */
  setAside: Expectation[];
}

/** Figures for which a higher value is no problem. */
const NEUTRAL = /^(headroom|slot_use|tasks|partitions|peak_executors|(input|output)_(rows|bytes))$/;

function expectsProblem({ metric, comparison, value }: Expectation): boolean {
  if (Array.isArray(value)) return value.some((word) => word === 'ok' || word === 'none') !== (comparison === '=');
  if (metric === 'headroom' || metric === 'survives') return !comparison.startsWith('>');
  const wantsSome =
    comparison.startsWith('>') || (comparison === '=' && value > 0) || (comparison === '!=' && value === 0);
  return wantsSome && !NEUTRAL.test(metric);
}

export function goalOf(scenario: Scenario, today: RunResult, options: GoalOptions): Goal {
  const all = [...expectationsOf(scenario), ...(options.expect ?? [])];
  const kept = all.filter((expectation) => !expectsProblem(expectation));
  const headrooms = kept
    .filter(({ metric }) => metric === 'headroom')
    .map(({ comparison, value }) => Number(value) * (comparison === '>' ? GOAL.strictHeadroomFactor : 1));
  const growths = kept
    .filter(({ metric }) => metric === 'survives' && !scenario.stream)
    .map(({ value }) => significant(largestGrowth(trendIn(scenario), Number(value)), 3));
  const { maxTime = { timesToday: isImported(scenario) ? GOAL.sameTimeFactor.log : GOAL.sameTimeFactor.written } } =
    options;
  const hasTime = today.outcome !== 'failed';
  const boundsTime = kept.some(({ metric, stage }) => metric === 'duration_ms' && stage === undefined);
  return {
    headroom: Math.max(options.headroom ?? GOAL.headroom, ...headrooms, ...growths),
    trials: options.trials ?? GOAL.trials,
    needsAllTrials: options.trials !== undefined,
    prices: {
      gb_hour: options.prices?.gb_hour ?? STANDARD_PRICES.gb_hour,
      core_hour: options.prices?.core_hour ?? STANDARD_PRICES.core_hour,
    },
    maxMs: 'ms' in maxTime ? maxTime.ms : hasTime ? maxTime.timesToday * today.duration_ms : Infinity,
    keepsCores: !hasTime && !('ms' in maxTime) && !boundsTime,
    testsStressCases: true,
    // Those that take many runs are met by finishing under every seed, and with the headroom.
    expectations: kept.filter(({ metric }) => !NEEDS_MANY_RUNS.includes(metric)),
    setAside: all.filter(expectsProblem),
  };
}

export function expectationText({ stage, metric, comparison, value, isRelative }: Expectation): string {
  const bound = Array.isArray(value) ? value.join(' or ') : isRelative ? `${value}x` : formatMetric(metric, value);
  return `${stage === undefined ? '' : `stages.${stage}.`}${metric} ${comparison} ${bound}`;
}

export function dataText(scale: number): string {
  return scale === 1 ? "today's data" : `${scale} times today's data`;
}

/** Something that settings have to do, beside being safe. */
export interface Requirement {
  /** `time`: the limit of `--max-time`, or today's time. */
  kind: 'expectation' | 'time';
  /** "the expectation disk_spilled_bytes < 1 GiB". */
  name: string;
}

/** A requirement that a run breaks. `distance` is above 0, and shrinks as the run comes closer. */
export interface Miss {
  requirement: Requirement;
  text: string;
  distance: number;
}

const distanceOf = (seen: number, bound: number): number =>
  PATTERN_SEARCH.minMissDistance + Math.abs(Math.log((seen + 1e-9) / (bound + 1e-9)));

export function missesOf(run: RunResult, today: RunResult, { expectations }: Goal): Miss[] {
  return expectations.flatMap((expectation): Miss | [] => {
    const {
      holds,
      name,
      seen,
      expected_text: expected,
      seen_text: seenText,
    } = evaluateExpectation(expectation, run, today);
    if (holds) return [];
    const { value, comparison, isRelative } = expectation;
    const unit = isRelative ? Number(evaluateExpectation(expectation, today, today).seen) : 1;
    const distance = typeof value === 'number' ? distanceOf(Number(seen), value * unit) : 1;
    const bound = `${name} ${comparison === '=' ? '= ' : ''}${expected}`;
    // A stream has a bound on its batches even where nobody wrote one.
    const title = name === 'batch_ms' ? `the limit on a batch's time (${bound})` : `the expectation ${bound}`;
    const seed = run.seed === today.seed ? '' : ' under another seed';
    return {
      requirement: { kind: 'expectation', name: title },
      text: `${name} is ${seenText} on today's data${seed}, and must be ${expected}`,
      distance,
    };
  });
}

export function latenessOf(run: RunResult, { maxMs }: Goal): Miss[] {
  if (run.duration_ms <= maxMs) return [];
  const text = `the job takes ${formatDuration(run.duration_ms)} on today's data, which is over the limit of ${formatDuration(maxMs)}`;
  const requirement: Requirement = { kind: 'time', name: `the time limit of ${formatDuration(maxMs)}` };
  return [{ requirement, text, distance: distanceOf(run.duration_ms, maxMs) }];
}
