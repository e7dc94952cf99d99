import { planSweep } from '../../../src/analysis/sweep/plan.js';
import { sweepColumns } from '../../../src/analysis/sweep/rows.js';
import { FIGURE_NAMES } from '../../../src/model/metrics.js';
import { validateScenario } from '../../../src/scenario/validate.js';
import { described, type Meanings, meaningTable, paragraphs, type Slots } from '../markdown.js';
import { headerOf } from './csv.js';

const AS_IN_SUMMARY = 'They are as in the summary, as are the figures.';
const OPTIONAL = 'They are as in the summary. A chance is empty where that has none.';

const MEANINGS: Meanings<string> = {
  point: "The row's number, from 1.",
  scenario: 'Its input or variant. Each varied key follows as a column, where a possible secret is `(hidden)`.',
  outcome: AS_IN_SUMMARY,
  failure: AS_IN_SUMMARY,
  certainty: AS_IN_SUMMARY,
  unknowns: 'Its doubts, as one text.',
  failure_chance: OPTIONAL,
  retry_chance: OPTIONAL,
  resource_cost: OPTIONAL,
};

/** The columns follow the sweep, so they are taken from the plainest one. */
export function sweepSlots(): Slots {
  const columns = sweepColumns(planSweep([validateScenario({ stages: [{ read: { size: '1g' } }] })]), false);
  const own = columns.filter((name) => !FIGURE_NAMES.some((figure) => figure === name));
  const meanings = Object.fromEntries(own.map((name) => [name, described(name, MEANINGS[name])]));
  return { sweep: paragraphs(headerOf(columns), meaningTable(['Column', 'Meaning'], meanings)) };
}
