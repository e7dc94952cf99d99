// The page loads these too, so they stay apart from the search.

import { FORECAST } from '../calibration/check.js';
import { daysSince } from '../quantities/dates.js';

/** Whether a failure that could come in so many days puts a job at risk. */
export function isSoon(earliestDays: number | null | undefined): boolean {
  return (earliestDays ?? Infinity) <= FORECAST.soonDays;
}

/** Whether what is known up to that date is too old to go by. */
export function isStale(date: string | null, nowMs: number): boolean {
  return date !== null && daysSince(date, nowMs) > FORECAST.staleDays;
}
