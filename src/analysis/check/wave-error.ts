import type { Doubt } from '../../assess/doubt.js';
import { WAVE_ERROR } from '../../calibration/waves.js';
import type { RunResult } from '../../engine/results.js';
import { sum } from '../../kernel/statistics.js';
import { NEEDS_MANY_RUNS } from '../../model/metrics.js';
import type { Expectation } from '../../scenario/expectation.js';
import type { Measured } from '../expectations.js';
import { evaluateExpectation } from '../expectations.js';

/** How far the skipping of like waves may have moved a figure. Undefined where it moves none, as with a count of tasks. */
function waveErrorIn({ metric, stage }: Expectation, run: RunResult, seen: number): number | undefined {
  if (NEEDS_MANY_RUNS.includes(metric) || /^(tasks|partitions|input_.*)$/.test(metric)) return undefined;
  // The batches with a stream's peaks are played, so only its sums and its times are in doubt.
  if (run.stream)
    return /_(ms|hours|share)$|^cost$|_spilled_bytes$/.test(metric) ? WAVE_ERROR.taskTime * seen : undefined;
  // Only the figures of a whole job have a bound.
  if (stage !== undefined) return Infinity;
  if (/^(duration_ms|cost|peak_container_bytes|.*_hours)$/.test(metric)) return WAVE_ERROR.timeAndMemory * seen;
  if (/^task_(run|gc)_ms$/.test(metric)) return WAVE_ERROR.taskTime * run.task_run_ms;
  if (metric === 'gc_share') return WAVE_ERROR.taskTime;
  if (!metric.endsWith('_spilled_bytes')) return Infinity;
  return WAVE_ERROR.spill * seen + WAVE_ERROR.spillOfInput * sum(run.stages.map((one) => one.input_bytes));
}

/** Whether a run that skipped like waves lies so close to the bound that one with every task played may not meet it. */
export function isWithinWaveError(expectation: Expectation, run: Measured, base: Measured | undefined): boolean {
  const { value, isRelative } = expectation;
  if (Array.isArray(value)) return false;
  const seenIn = (one: Measured): number => Number(evaluateExpectation(expectation, one, base).seen);
  const errorOf = (one: Measured): number => (one.skipped_tasks > 0 && waveErrorIn(expectation, one, seenIn(one))) || 0;
  const [bound, errorOfBound] = isRelative && base ? [value * seenIn(base), value * errorOf(base)] : [value, 0];
  return Math.abs(seenIn(run) - bound) < errorOf(run) + errorOfBound;
}

/** For such a bound, where the simulator refuses to play every task. */
export const SKIPPED_WAVES_DOUBT: Doubt = {
  kind: 'skipped_waves',
  certainty: 'high',
  text: 'Like waves were skipped, which may have moved a figure past its bound, and the job is too large to play every task.',
  stages: [],
  settle_with: "Leave more room in the bound, or bound the whole job's time, cost or spill.",
};
