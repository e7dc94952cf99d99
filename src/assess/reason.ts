import type { Margin, RunResult } from '../engine/results.js';
import type { Message } from '../errors/messages.js';
import type { FailureKind } from '../memory/failure.js';
import type { PastRun } from '../model/fit-report.js';
import type { Unknown } from '../model/unknowns/unknown.js';
import type { Unmodelled } from '../model/unmodelled.js';
import type { Certainty } from './doubt.js';
import type { ProbedRun } from './probes.js';
import type { Chance } from './trials.js';
import type { UnfollowedEdit } from './unfollowed-edits.js';
/** Why no result of a scenario can be relied on. */
export type BlockingReason =
  /** The recorded run failed, though not for want of memory. */
  | { kind: 'other_failure'; message: Message | undefined }
  | { kind: 'unmodelled'; unmodelled: Unmodelled }
  | { kind: 'partial_recording'; endsEarly: boolean; gaps: string[] }
  | ({ kind: 'unfollowed_edit' } & UnfollowedEdit)
  | { kind: 'not_fitted' }
  | { kind: 'contradiction'; text: string };

/** One reason to doubt a result, as data. `output/doubts` puts it into words. */
export type Reason =
  | BlockingReason
  /** An unknown was given this value, so no other is tried. */
  | { kind: 'given_value'; unknown: Unknown }
  | { kind: 'short_recording'; recordedMs: number; guessedShare: number; stages: string[] }
  | { kind: 'other_outcome'; probed: ProbedRun }
  | { kind: 'other_figures'; probed: ProbedRun }
  | { kind: 'python_limit'; run: RunResult; probed?: ProbedRun }
  | { kind: 'unknown_heap'; text: string; key: string }
  /** The recorded run ran out of memory before its end. */
  | { kind: 'unreached_work'; failure: FailureKind; stages: string[] }
  /** Its log does not show that it did, only something that follows from that. */
  | { kind: 'presumed_failure'; message: Message }
  | { kind: 'unexplained_run'; past: PastRun }
  /** A real run with these settings ended otherwise, on data that was no easier. */
  | { kind: 'past_run'; past: PastRun }
  | { kind: 'near_limit'; margin: Margin }
  | { kind: 'retries' }
  | { kind: 'race'; chance: Chance };

/** The highest certainty that a result can have with each kind of reason. */
export const CERTAINTY_LEFT: Readonly<Record<Reason['kind'], Certainty>> = {
  other_failure: 'none',
  unmodelled: 'none',
  partial_recording: 'none',
  unfollowed_edit: 'none',
  not_fitted: 'none',
  contradiction: 'none',
  other_outcome: 'low',
  python_limit: 'low',
  unknown_heap: 'low',
  unreached_work: 'low',
  presumed_failure: 'low',
  unexplained_run: 'low',
  past_run: 'low',
  near_limit: 'low',
  retries: 'low',
  race: 'low',
  given_value: 'high',
  short_recording: 'high',
  other_figures: 'high',
};
