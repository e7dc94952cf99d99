import type { Assumption, Figures, RunResult } from '../engine/results.js';
import { ignoredKeys } from '../scenario/no-effect.js';
import type { Scenario } from '../scenario/schema.js';
import { figuresOf } from './figures.js';
import type { Finding, Remedy } from './findings/finding.js';
import { examine, findingsOf } from './findings/index.js';
import { type RunMany, runTrials, type Trials } from './trials.js';
import { compareWithRecorded } from './trust.js';

export { type Finding, figuresOf, type Remedy };

/** What `run --json` prints. */
export interface Summary extends RunResult, Partial<Trials> {
  findings: Finding[];
  /** With `recorded`: the simulation under the recorded settings, whatever the flags. */
  replayed?: Figures;
  /** With `recorded`: how `replayed` is at odds with it, or null where the two agree. */
  contradiction?: string | null;
}

export interface SummaryOptions {
  /** The scenario under the settings that its recorded or observed figures belong to. */
  asRecorded?: Scenario;
  trials?: number;
  /** false skips the simulations that try cures. */
  remedies?: boolean;
  runMany: RunMany;
}

/** Adds to a scenario's own run all that takes more than that run. */
export async function summarize(scenario: Scenario, result: RunResult, options: SummaryOptions): Promise<Summary> {
  const { asRecorded, trials, remedies = true, runMany } = options;
  const { stages, assumptions, ...whole } = result;
  const comparison = asRecorded && compareWithRecorded(asRecorded);
  // A cure proves nothing on a model that contradicts the real run.
  const examined =
    remedies && !comparison?.contradiction
      ? await examine(scenario, result, { hasTrials: trials !== undefined })
      : undefined;
  return {
    ...figuresOf(result),
    ...(trials === undefined ? examined?.trials : await runTrials(scenario, result, trials, runMany)),
    ...whole,
    ...(comparison && {
      recorded: comparison.recorded,
      replayed: figuresOf(comparison.simulated),
      contradiction: comparison.contradiction ?? null,
    }),
    findings: examined?.findings ?? findingsOf(scenario, result),
    assumptions: [...settingAssumptions(scenario), ...assumptions],
    stages,
  };
}

function settingAssumptions(scenario: Scenario): Assumption[] {
  const { unmodelled, tooNew } = ignoredKeys(scenario);
  const listed = (heading: string, keys: string[]): Assumption[] =>
    keys.length > 0 ? [{ text: `${heading}: ${keys.join(', ')}.`, stages: [] }] : [];
  return [...listed('Not modelled', unmodelled), ...listed('Ignored, as newer than this Spark', tooNew)];
}
