import { clamp, weightedMedian } from '../../kernel/statistics.js';
import { traitsOf } from '../../operators/table.js';
import type { Unknown } from '../../scenario/fit-schema.js';
import { grown } from '../../scenario/growth/grow.js';
import type { Scenario, Stage } from '../../scenario/schema.js';
import { holdsInPython, operatorsOf, sourcesOf, stageName } from '../../scenario/tree.js';
import { rounded } from '../search.js';
import { asRun, type MatchedRun } from './runs.js';

/** A run on less than this share of the data is a sample, whose keys say nothing of those that are still to come. */
const SAMPLE_SHARE = 0.25;
/** The two bounds have to differ by this factor for a run to tell them apart. */
const TELLING_FACTOR = 1.1;
/** What a run shows is known this well. */
const SLACK = 0.1;

/** By stage: the `group_growth` that one run shows, and how well it does. */
export type GroupEvidence = Map<string, { value: number; weight: number }>;

function keysIn(stage: Stage): number | undefined {
  const groups = operatorsOf(stage).map((entry) => traitsOf(entry).groups);
  return groups.find(Boolean) ?? (holdsInPython(stage, 'group') ? sourcesOf(stage)[0].keys : undefined);
}

export function groupEvidence(model: Scenario, run: MatchedRun): GroupEvidence {
  const evidence: GroupEvidence = new Map();
  if (run.data < SAMPLE_SHARE) return evidence;
  const [growing, fixed] = [0, 1].map((value) => {
    const stages = model.stages.map((stage) => ({ ...stage, guesses: { group_growth: value } }));
    return grown({ ...asRun(model, run), stages }).stages.map(keysIn);
  });
  for (const [position, stage] of model.stages.entries()) {
    const same = run.stages.get(stageName(stage, position));
    const seen = same && !same.observed?.failure ? keysIn(same) : undefined;
    const span = Math.log(Number(growing[position]) / Number(fixed[position]));
    if (!seen || !(Math.abs(span) >= Math.log(TELLING_FACTOR))) continue;
    const found = { value: clamp(Math.log(Number(growing[position]) / seen) / span, 0, 1), weight: Math.abs(span) };
    evidence.set(stageName(stage, position), found);
    // The map side has the same groups, also where its joins were planned otherwise.
    const [{ stage: writer }] = sourcesOf(stage);
    if (writer !== undefined && !evidence.has(writer)) evidence.set(writer, found);
  }
  return evidence;
}

export function groupUnknowns(evidence: GroupEvidence[]): Unknown[] {
  return [...new Set(evidence.flatMap((one) => [...one.keys()]))].map((stage) => {
    const found = evidence.flatMap((one) => one.get(stage) ?? []);
    const value = rounded(weightedMedian(found));
    const [min, max] = [-SLACK, SLACK].map((slack) => rounded(clamp(value + slack, 0, 1)));
    return { name: 'group_growth', stages: [stage], value, min, max };
  });
}
