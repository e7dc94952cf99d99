import type { RunResult } from '../../engine/results.js';
import type { Layout } from '../../memory/layout.js';
import type { ChangeSeries } from './change.js';
import type { Finding, RemedyVerdict } from './finding.js';
import type { ExaminedStage } from './subject.js';

/** A finding before any cure is tried. */
export interface Diagnosis extends Omit<Finding, 'stage' | 'label' | 'where' | 'caveats' | 'remedies' | 'untried'> {
  target: ExaminedStage | undefined;
  caveats?: string[];
  /** The likeliest first, since the budget may end early. */
  candidates: ChangeSeries[];
  /** Judges a run that finished no worse than the subject did. */
  judge(after: RunResult, layout: Layout): Extract<RemedyVerdict, 'cures' | 'helps' | 'no_help'>;
  /** The figure that a cure's effect has to show, beside time, spill and cost. */
  shows?(after: RunResult): string;
}

/** Below this nobody would change a job. */
export const MIN_LOST_MS = 1000;
/** Two runs differ by this much through their draws alone. */
const NOISE = 0.05;

/** A cure takes away most of the trouble without slowing the job. `remaining` is the share of it that is left. */
export function judgeRelief(before: RunResult, after: RunResult, remaining: number): ReturnType<Diagnosis['judge']> {
  const time = after.duration_ms / before.duration_ms;
  if (remaining <= 0.25 && time <= 1 + NOISE) return 'cures';
  return time <= 1 - 2 * NOISE || (remaining <= 0.5 && time <= 1) ? 'helps' : 'no_help';
}
