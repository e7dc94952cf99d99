import { DAY_MS } from './units.js';

/** The date so many days after an ISO time or date. It is written as 2026-03-01, in UTC. */
export function dateAfter(time: string, days: number): string {
  return dateOf(new Date(Date.parse(time) + days * DAY_MS).toISOString());
}

/** The date of an ISO time. */
export function dateOf(time: string): string {
  return time.slice(0, 10);
}

/** Whole days, and negative for a date that is still to come. */
export function daysSince(date: string, nowMs: number): number {
  return Math.floor((nowMs - Date.parse(date)) / DAY_MS);
}

/** On how many different dates these ISO times fall. */
export function dayCountOf(times: (string | null | undefined)[]): number {
  return new Set(times.flatMap((time) => (time ? dateOf(time) : []))).size;
}
