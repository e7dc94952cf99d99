import { assess } from '../../assess/assess.js';
import { type Confidence, confidenceOf } from '../../assess/doubt.js';
import type { Runner } from '../../assess/runner.js';
import { OUTLOOK } from '../../calibration/audit.js';
import { FORECAST } from '../../calibration/check.js';
import { GOAL } from '../../calibration/tune.js';
import type { Figures } from '../../engine/results.js';
import { clamp, significant } from '../../kernel/statistics.js';
import { largestGrowth } from '../../model/growth/trend.js';
import { blockingDoubts, confidenceIn } from '../../output/doubts/doubt-text.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import { type Headroom, headroomOf } from '../check/headroom.js';
import { type Forecast, forecastOf, type Onset } from '../forecast.js';
import { type Lifetime, lifetimeOf } from '../lifetime.js';
import { hasMetLimit } from '../tune/guardrails.js';
import { scenarioToTune } from '../tune/stream-goal.js';
import { type Tuning, tuningOf } from '../tune/tune.js';

/** What the model says of a job's next runs. Where it cannot be relied on at all, there is only `confidence`. */
export interface Outlook {
  confidence: Confidence;
  next?: Pick<Figures, 'outcome' | 'failure'>;
  /** Memory has run out under today's settings, or for no cause that the model has. */
  hasMetLimit?: boolean;
  headroom?: Headroom;
  forecast?: Forecast;
  /** Set for a stream with state, in place of those two. */
  lifetime?: Lifetime;
  tuning?: Tuning;
}

/** When the growth of a job's tables, or of a stream's state, fails it. */
export function failureOnsetOf({ lifetime, forecast }: Pick<Outlook, 'lifetime' | 'forecast'>): Onset | undefined {
  return lifetime ?? forecast?.fails;
}

function headroomToKeep({ fit }: Scenario): number {
  const trend = fit?.history?.trend;
  const growth = trend ? largestGrowth(trend, FORECAST.soonDays) : 1;
  return clamp(significant(growth, 2), GOAL.headroom, OUTLOOK.maxHeadroom.tuned);
}

export async function outlookOf(scenario: Scenario, runner: Runner): Promise<Outlook> {
  const doubts = blockingDoubts(scenario);
  if (doubts.length > 0) return { confidence: confidenceOf(doubts) };
  const assessment = await assess(scenario, runner);
  const { run } = assessment;
  const lifetime = await lifetimeOf(scenario, run, runner);
  return {
    confidence: confidenceIn(assessment),
    next: { outcome: run.outcome, failure: run.failure },
    hasMetLimit: hasMetLimit(scenario),
    ...(lifetime
      ? { lifetime }
      : {
          headroom: await headroomOf(scenario, run.outcome === 'failed', [], runner, OUTLOOK.maxHeadroom.searched),
          forecast: await forecastOf(scenario, runner),
        }),
    tuning: await tuningOf(scenario.stream ? await assess(scenarioToTune(scenario), runner) : assessment, runner, {
      headroom: headroomToKeep(scenario),
      runnersUp: false,
    }),
  };
}
