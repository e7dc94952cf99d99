import { assess, possibleRuns } from '../assess/assess.js';
import type { Runner } from '../assess/runner.js';
import { FORECAST } from '../calibration/check.js';
import { NEGLIGIBLE_SPILL_BYTES } from '../calibration/likely.js';
import type { RunResult } from '../engine/results.js';
import { InputError } from '../input/input-error.js';
import { Bisection } from '../kernel/bisection.js';
import type { Trend } from '../model/fit-report.js';
import { type Pace, tablesAfter } from '../model/growth/trend.js';
import { NEEDS_MANY_RUNS } from '../model/metrics.js';
import { dateAfter, dateOf } from '../quantities/dates.js';
import { DAY_MS } from '../quantities/units.js';
import { expectationsOf } from '../scenario/expectation.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { applyOverrides } from '../scenario/what-if/overrides.js';
import { evaluateExpectation } from './expectations.js';
import { daysAfterLog, scenarioGoingOn } from './lifetime.js';

/** When something first happens. Days count from the latest run, and null is later than the forecast reaches. */
export interface Onset {
  days: number | null;
  date: string | null;
  /**
   * The same for a day with much data, if the tables grow as fast as their runs allow. For a failure, each unknown is
   * also at its worst.
   */
  earliest_days: number | null;
  earliest_date: string | null;
}

export interface Forecast {
  /** The date of the latest run. */
  from: string;
  /** A year, or less where the job then outgrows what can be simulated. */
  horizon_days: number;
  spills: Onset;
  /** Set where the scenario has an `expect`. */
  misses_expect?: Onset;
  fails: Onset;
}

export function trendIn({ fit }: Scenario): Trend {
  if (fit?.history?.trend) return fit.history.trend;
  throw new InputError(
    'survives needs runs of the job on three days or more, to tell how its tables grow.',
    'Give their logs with --history, or under `history` in the scenario.',
  );
}

/** The scenario with the data of so many days after the latest run. */
export function scenarioAfter(scenario: Scenario, days: number, pace: Pace = 'likeliest'): Scenario {
  return applyOverrides(scenario, { table_scale: tablesAfter(trendIn(scenario), days, pace) });
}

/** Simulates the job on the data of later and later days, to find when something first happens. */
class DaySearch {
  /** The last day that was simulated, once a later one could not be. */
  horizonDays = FORECAST.horizonDays;

  constructor(
    private readonly scenario: Scenario,
    private readonly pace: Pace,
    private readonly runner: Runner,
    /** A day counts as failing where it does so at the bound of any unknown, or under any seed. */
    private readonly takesWorst = false,
  ) {}

  /** The days in `asked` are tried exactly. Null if it does not happen before the horizon, or the job fails first. */
  async firstDay(happens: (run: RunResult) => boolean, asked: number[] = []): Promise<number | null> {
    let before = -1;
    for (const step of [...new Set([...FORECAST.days, ...asked])].sort((a, b) => a - b)) {
      const run = await this.runOn(step);
      if (!run) {
        this.horizonDays = Math.max(0, before);
        return null;
      }
      if (happens(run) || run.outcome === 'failed') return this.between(before, step, happens);
      before = step;
    }
    this.horizonDays = before;
    return null;
  }

  private async between(early: number, late: number, happens: (run: RunResult) => boolean): Promise<number | null> {
    const days = new Bisection(early, late, (a, b) => Math.floor((a + b) / 2));
    while (days.holding - days.failing > Math.max(1, FORECAST.precision * days.holding)) {
      const run = await this.runOn(days.middle);
      days.narrow(!run || happens(run) || fails(run));
    }
    const run = await this.runOn(days.holding);
    return run && happens(run) ? days.holding : null;
  }

  private async runOn(days: number): Promise<RunResult | undefined> {
    const scenario = scenarioAfter(this.scenario, days, this.pace);
    const run = await this.runner.tryRun(scenario);
    if (typeof run === 'string') return undefined;
    if (!this.takesWorst || fails(run)) return run;
    return possibleRuns(await assess(scenario, this.runner, { run })).find(fails) ?? run;
  }
}

const fails = ({ outcome }: RunResult): boolean => outcome === 'failed';

/** Undefined where the scenario's history shows no trend. */
export async function forecastOf(scenario: Scenario, runner: Runner): Promise<Forecast | undefined> {
  const trend = scenario.fit?.history?.trend;
  if (!trend) return undefined;
  const [likeliest, fastest] = (['likeliest', 'fastest'] as const).map((pace) => new DaySearch(scenario, pace, runner));
  const onsetOf = async (happens: (run: RunResult) => boolean, worst = fastest): Promise<Onset> => {
    const days = await likeliest.firstDay(happens);
    const earliest = Math.min(days ?? Infinity, (await worst.firstDay(happens)) ?? Infinity);
    return {
      days,
      date: days === null ? null : dateAfter(trend.latest, days),
      earliest_days: earliest < Infinity ? earliest : null,
      earliest_date: earliest < Infinity ? dateAfter(trend.latest, earliest) : null,
    };
  };
  const expectations = expectationsOf(scenario).filter(({ metric }) => !NEEDS_MANY_RUNS.includes(metric));
  const misses = (run: RunResult): boolean =>
    fails(run) || expectations.some((one) => !evaluateExpectation(one, run).holds);
  const onsets = {
    spills: await onsetOf((run) => run.memory_spilled_bytes > NEGLIGIBLE_SPILL_BYTES),
    ...(expectations.length > 0 && { misses_expect: await onsetOf(misses) }),
    fails: await onsetOf(fails, new DaySearch(scenario, 'fastest', runner, true)),
  };
  return { from: dateOf(trend.latest), horizon_days: likeliest.horizonDays, ...onsets };
}

/** The last day on which the job still finishes. It is a lower bound where no failure was found. */
export async function survivalOf(
  scenario: Scenario,
  asked: number[],
  runner: Runner,
): Promise<{ days: number; isLowerBound: boolean; ms?: number }> {
  if (scenario.stream) {
    const horizonDays = Math.max(FORECAST.horizonDays, ...asked);
    const { stream } = await runner.run(scenarioGoingOn(scenario, horizonDays));
    if (!stream?.first_failure) return { days: horizonDays, isLowerBound: true };
    const days = daysAfterLog(scenario, stream.first_failure.time_ms);
    return { days: Math.floor(days), isLowerBound: false, ms: days * DAY_MS };
  }
  const search = new DaySearch(scenario, 'likeliest', runner);
  const failing = await search.firstDay(fails, asked);
  return failing === null
    ? { days: search.horizonDays, isLowerBound: true }
    : { days: Math.max(0, failing - 1), isLowerBound: false };
}
