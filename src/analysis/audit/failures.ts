import { OUTLOOK } from '../../calibration/audit.js';
import { type Shape, sharedShare } from '../../fit/history/match.js';
import { sum } from '../../kernel/statistics.js';
import { DAY_MS } from '../../quantities/units.js';
import type { LoggedRun } from './logged-run.js';

/** It failed for any reason, or lost attempts for want of memory. */
export function hasFailed({ outcome, failure }: LoggedRun): boolean {
  return outcome === 'failed' || failure !== null;
}

/** The run by which a job is judged: the latest that ended. `runs` has the oldest first, here and below. */
export function latestOf<Run extends LoggedRun>(runs: Run[]): Run {
  return runs.findLast(({ hasEnded }) => hasEnded) ?? runs[runs.length - 1];
}

/** Runs are recent by their number or by their date, so that neither a monthly nor an hourly job forgets too soon. */
export function recentOf<Run extends LoggedRun>(runs: Run[]): Run[] {
  const sinceMs = Date.parse(latestOf(runs).started ?? '') - OUTLOOK.recentDays * DAY_MS;
  return runs.filter(
    ({ started }, index) => index >= runs.length - OUTLOOK.recentRuns || Date.parse(started ?? '') >= sinceMs,
  );
}

const isBlank = ({ steps, tables }: Shape): boolean => steps.length + tables.length === 0;

function readsAsMuch(run: LoggedRun, failed: LoggedRun): boolean {
  const tables = Object.keys(failed.tableBytes);
  return sum(tables.map((table) => run.tableBytes[table] ?? 0)) >= OUTLOOK.sameDataShare * failed.input_bytes;
}

/** Whether the later runs that finished show that this failure is over. Only those on as much data can. */
function isCured(failed: LoggedRun, finished: LoggedRun[], latest: LoggedRun): boolean {
  const showsCure = (run: LoggedRun): boolean => {
    // A run that failed before it showed a step or a table may have been of another job.
    if (isBlank(failed.shape) && !isBlank(run.shape)) return false;
    if (!failed.failure) return true;
    // Memory runs out in a race, so one good run with nothing changed may be luck.
    const hasNewSettings = run.settings !== failed.settings && run.settings === latest.settings;
    return hasNewSettings || sharedShare(failed.shape, run.shape) < 1;
  };
  let count = 0;
  return finished.some((run) => readsAsMuch(run, failed) && (++count >= OUTLOOK.recentRuns || showsCure(run)));
}

/** The latest of the recent failures that no later run shows to be cured. */
export function uncuredFailureOf<Run extends LoggedRun>(runs: Run[]): Run | undefined {
  const latest = latestOf(runs);
  const finished: Run[] = [];
  for (const run of recentOf(runs).toReversed()) {
    if (hasFailed(run) && !isCured(run, finished, latest)) return run;
    if (!hasFailed(run) && run.hasEnded) finished.push(run);
  }
  return undefined;
}
