/** A forecast counts from the latest run, so it is told in dates. Only whether it is stale depends on when it is read. */

import type { Forecast, Onset } from '../analysis/forecast.js';
import { FORECAST } from '../calibration/check.js';
import { counted } from '../quantities/format.js';

export function staleText(from: string): string {
  return `This forecast is stale: it counts from ${from}, and knows of no later run. Give newer logs to bring it up to date.`;
}

export const SOON_TEXT = counted(FORECAST.soonDays, 'day');

/** A stream needs no history for that. */
export function howToLastText(isStream: boolean): string {
  const flags = `${isStream ? '' : '`--history` and '}\`--expect 'survives ${SOON_TEXT}'\``;
  return `To look for settings that last, run \`spillway tune\` with ${flags}.`;
}

/** The first day of a failure, as the rest of a sentence that starts with the job. */
export function mayFailText({ days, earliest_days: earliest, earliest_date: date }: Onset): string {
  if (days === 0) return 'is likely to fail on its next run';
  return earliest === 0 ? 'may fail on its next run' : `may fail as early as ${date}`;
}

/** The same, with how long that is. */
export function mayFailAfterText(onset: Onset): string {
  const after = onset.earliest_days ? `, ${counted(onset.earliest_days, 'day')} after its latest run` : '';
  return mayFailText(onset) + after;
}

function onsetText(onset: Onset, verb: string, otherwise: string): string {
  const { days, date, earliest_days: earliest, earliest_date: earliestDate } = onset;
  const soonest = earliest === 0 ? 'on its next run' : `in ${counted(earliest ?? 0, 'day')} (${earliestDate})`;
  if (days === 0) return `is likely to ${verb} already.`;
  if (days === null)
    return `is not likely to ${verb} ${otherwise}${earliest === null ? '' : `, but could ${soonest}`}.`;
  const sooner = earliest === days ? '' : `, or at the earliest ${soonest}`;
  return `is likely to ${verb} in about ${counted(days, 'day')} (${date})${sooner}.`;
}

export function forecastText({ from, horizon_days: horizon, spills, misses_expect: misses, fails }: Forecast): string {
  const within = `within ${counted(horizon, 'day')}`;
  const otherwise = fails.days === null ? within : 'before it fails';
  if (fails.days === 0) return `With as much data as its latest run had, on ${from}, it is likely to fail already.`;
  const failure = `Counted from its latest run, on ${from}, it ${onsetText(fails, 'fail', within)}`;
  const others = [
    onsetText(spills, 'spill', otherwise),
    ...(misses ? [onsetText(misses, 'miss its `expect`', otherwise)] : []),
  ];
  return [failure, ...others].join(' It ');
}
