import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { findingsOf } from '../src/analysis/findings/index.js';
import { simulate } from '../src/assess/simulate.js';
import { FIGURE_NAMES } from '../src/model/metrics.js';
import { csvLine } from '../src/output/csv-writer.js';
import { parseScenario } from '../src/scenario/parse.js';
import type { Scenario } from '../src/scenario/schema/schema.js';
import { applyVariant } from '../src/scenario/what-if/overrides.js';

const FOLDER = new URL('../scenarios/', import.meta.url);
export const SCENARIOS_CSV = new URL('../results/scenarios.csv', import.meta.url);

export function bundledScenarios(): Scenario[] {
  return readdirSync(FOLDER)
    .sort()
    .map((file) => parseScenario(readFileSync(new URL(file, FOLDER), 'utf8'), file));
}

/** A row for each bundled scenario and variant, so that a diff shows what a change to the model moves. */
export function scenariosCsv(): string {
  const rows = bundledScenarios()
    .flatMap((scenario) => [
      scenario,
      ...Object.keys(scenario.variants ?? {}).map((name) => applyVariant(scenario, name)),
    ])
    .map((scenario) => {
      const result = simulate(scenario);
      const kinds = findingsOf(scenario, result).map(({ kind }) => kind);
      return [
        result.name,
        result.outcome,
        result.failure,
        ...FIGURE_NAMES.map((name) => result[name]),
        kinds.join(' '),
      ];
    });
  return [['scenario', 'outcome', 'failure', ...FIGURE_NAMES, 'findings'], ...rows].map(csvLine).join('');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(SCENARIOS_CSV, scenariosCsv());
