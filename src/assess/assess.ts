import type { Margin, RunResult } from '../engine/results.js';
import { worseningOf } from '../model/metrics.js';
import { layoutOf } from '../model/setup/platform.js';
import type { Scenario } from '../scenario/schema/schema.js';
import { figuresOf } from './figures.js';
import { blockingReasons, presumedFailure, reasonsAgainstFinish } from './gaps.js';
import { nearLimits } from './margins.js';
import { contradictingRun } from './past-runs.js';
import type { ProbedRun } from './probes.js';
import { changesOutcome, isPossible, movesFigures, probesOf, quantityKeyOf, runProbes } from './probes.js';
import type { Reason } from './reason.js';
import type { Runner } from './runner.js';
import type { Chance, Trial, Trials } from './trials.js';
import { chanceOf, foldTrials, laterTrials, trialsForChance, trialsNeeded } from './trials.js';
/** A scenario's likeliest run, and what says how far it can be relied on. Every verdict is read from one. */
export interface Assessment {
  scenario: Scenario;
  run: RunResult;
  probed: ProbedRun[];
  /** Set where the run is close to a limit, needs retries or ends otherwise under other seeds. */
  chance: Chance | undefined;
  /** Set where so many were asked for. */
  trials: Trials | undefined;
  /** For each outcome that only other seeds give, the first such run. */
  otherEndings: RunResult[];
  reasons: Reason[];
  /** False where the budget left out a probe or a seed. */
  isWhole: boolean;
}

export interface AssessOptions {
  /** The scenario's own run, where the caller has it already. */
  run?: RunResult;
  /** How many seeds give the chance of failure and the figures' ranges. */
  trials?: number;
  /** Gets each of those runs but the first. */
  onTrial?(run: RunResult): void;
}

/** Answers "does it hold across what we do not know?": the unknowns' bounds, what was not read, and other seeds. */
export async function assess(scenario: Scenario, runner: Runner, options: AssessOptions = {}): Promise<Assessment> {
  const run = options.run ?? (await runner.run(scenario));
  const near = run.outcome === 'ok' ? nearLimits(run, layoutOf(scenario)) : [];
  const needed = trialsNeeded(run, near.length > 0);
  const [{ probed, isWhole }, { runs, otherEndings }] = await Promise.all([
    runProbes(probesOf(scenario, run, true), runner),
    runSeeds(scenario, run, Math.max(needed, options.trials ?? 1), runner, options),
  ]);
  const isRace = otherEndings.length > 0;
  const chance =
    runs.length > 1 && (isRace || near.length > 0 || run.outcome === 'retried') ? chanceOf(runs) : undefined;
  const past = contradictingRun(scenario, run);
  const reasons: (Reason | undefined)[] = [
    ...blockingReasons(scenario),
    presumedFailure(scenario),
    past && !past.is_unexplained ? { kind: 'past_run', past } : undefined,
    ...(scenario.fit?.given ?? []).map((unknown): Reason => ({ kind: 'given_value', unknown })),
    ...probeReasons(probed, run),
    ...(run.outcome === 'failed' ? [] : reasonsAgainstFinish(scenario, run, probed)),
    closeLimitReason(run, near, isRace ? chance : undefined),
  ];
  return {
    scenario,
    run,
    probed,
    chance,
    trials: options.trials === undefined ? undefined : foldTrials(runs.slice(0, options.trials)),
    otherEndings,
    reasons: reasons.filter((reason) => reason !== undefined),
    isWhole: isWhole && (runs.length >= needed || runner.hasBudget),
  };
}

async function runSeeds(
  scenario: Scenario,
  first: RunResult,
  count: number,
  runner: Runner,
  { trials = 1, onTrial }: AssessOptions,
): Promise<{ runs: Trial[]; otherEndings: RunResult[] }> {
  const runs: Trial[] = [first];
  const endings = [first];
  const runUpTo = async (all: number): Promise<void> => {
    for await (const run of laterTrials(scenario, all, runner, runs.length)) {
      if (runs.push(figuresOf(run)) <= trials) onTrial?.(run);
      if (endings.every(({ outcome }) => outcome !== run.outcome)) endings.push(run);
    }
  };
  await runUpTo(count);
  if (endings.length > 1 && runs.length === count) await runUpTo(trialsForChance(first));
  return { runs, otherEndings: endings.slice(1) };
}

/** A quantity gets one reason, from the probe that changes the outcome most. */
function probeReasons(probed: ProbedRun[], run: RunResult): Reason[] {
  const distance = ({ result }: ProbedRun): number => Math.abs(worseningOf(result, run));
  const byQuantity = new Map<string, Reason>();
  for (const one of probed.toSorted((a, b) => distance(b) - distance(a))) {
    const kind = changesOutcome(one, run) ? 'other_outcome' : movesFigures(one, run) && 'other_figures';
    if (kind && !byQuantity.has(quantityKeyOf(one))) byQuantity.set(quantityKeyOf(one), { kind, probed: one });
  }
  return [...byQuantity.values()];
}

function closeLimitReason({ outcome }: RunResult, [margin]: Margin[], race: Chance | undefined): Reason | undefined {
  if (race) return { kind: 'race', chance: race };
  if (outcome === 'retried') return { kind: 'retries' };
  return margin && { kind: 'near_limit', margin };
}

/** The run itself, and every other that may be the real one: under another seed, or at a bound. */
export function possibleRuns({ run, otherEndings, probed }: Assessment): RunResult[] {
  return [run, ...otherEndings, ...probed.filter(isPossible).map(({ result }) => result)];
}
