import { dataText } from '../../analysis/tune/goal.js';
import { editsOf } from '../../analysis/tune/setting-changes.js';
import type { Candidate, Tuning } from '../../analysis/tune/tune.js';
import { doubtText, figureDoubts } from '../../assess/doubt.js';
import type { Edit } from '../../definitions/edits.js';
import { costNote } from '../../output/cost-text.js';
import { beforeText } from '../../output/setting-change-text.js';
import { shortKey } from '../../output/sweep-values.js';
import {
  examinedText,
  extraFlagsText,
  jobChangeText,
  nextStepText,
  rangeText,
  relaxText,
  slowerText,
  tradeLabel,
  tuneDoubts,
  tuneNotes,
  tuneVerdict,
} from '../../output/tune-text.js';
import type { Scenario } from '../../scenario/schema/schema.js';
import type { RunCommand } from '../command.js';
import type { TunePage, TunePoint } from '../data.js';
import { pointFigures } from './point-figures.js';

const MAX_UNKNOWNS = 20;

const TAGS = { today: undefined, chosen: 'recommended', closest: 'closest', unproven: 'unproven' };

type Unnumbered = Omit<TunePoint, 'point'>;

/** The candidate on today's data and, where that was kept, on the data of the headroom. */
function pointsOf(candidate: Candidate | null, role: TunePoint['role'], tuning: Tuning): Unnumbered[] {
  if (!candidate) return [];
  const { conf, set, with_headroom: grown } = candidate;
  const label = editsOf(candidate).map(([key, value]) => `${shortKey(key)}=${value}`);
  const runs = [
    { ...candidate, scale: undefined, seed: undefined },
    ...(grown ? [{ ...grown, scale: tuning.headroom }] : []),
  ];
  return runs.map(({ summary, certainty, cost, scale, seed }) => ({
    scenario: 0,
    overrides: { conf, set, scale, seed },
    figures: pointFigures({ ...summary, certainty, cost }),
    gbHours: summary.memory_gb_hours,
    coreHours: summary.core_hours,
    label: label.join(', ') || "today's settings",
    data: dataText(scale ?? 1),
    role,
    tag: role === 'other' ? tradeLabel(candidate, tuning) : TAGS[role],
  }));
}

export function digestTune(
  { name = 'scenario' }: Scenario,
  tuning: Tuning,
  edits: Edit[],
  command: RunCommand,
): TunePage {
  const { conf, set, changes, summary, cost, certainty } = tuning;
  const candidates: [Candidate | null, TunePoint['role']][] = [
    // Where today's settings are to be kept, they are the chosen point.
    [conf && changes.length === 0 ? null : tuning.today, 'today'],
    [conf && summary && cost !== null ? { conf, set, summary, cost, certainty: summary.certainty } : null, 'chosen'],
    [tuning.closest, 'closest'],
    [tuning.next_step, 'unproven'],
    ...tuning.runners_up.map((other): [Candidate, 'other'] => [other, 'other']),
  ];
  return {
    kind: 'tune',
    title: name,
    verdict: [tuneVerdict(tuning), relaxText(tuning)].filter(Boolean).join(' '),
    certainty,
    warnings: tuneDoubts(tuning),
    ranges: rangeText(tuning),
    unknowns: figureDoubts(tuning).slice(0, MAX_UNKNOWNS).map(doubtText),
    notes: tuneNotes(tuning),
    costNote: costNote(tuning.prices),
    commands: [command],
    changes: changes.map((change) => ({
      key: change.key,
      before: beforeText(change),
      after: String(change.after),
      reason: change.reason,
    })),
    extraFlags: extraFlagsText(tuning),
    edits,
    slower: slowerText(tuning),
    nextStep: nextStepText(tuning),
    examined: examinedText(tuning),
    causes: tuning.causes,
    jobChanges: tuning.job_changes.map((change) => ({ text: jobChangeText(change, tuning), flags: change.flags })),
    points: candidates
      .flatMap(([candidate, role]) => pointsOf(candidate, role, tuning))
      .map((point, number) => ({ ...point, point: number })),
  };
}
