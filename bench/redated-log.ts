import { DAY_MS } from '../src/quantities/units.js';

/** A log's text under another application's name, and so many days later. */
export function redatedLog(log: string, name: string, days: number): string {
  return log
    .replace(/"App Name":"[^"]*"/, () => `"App Name":${JSON.stringify(name)}`)
    .replace(/(?<=(Time|Timestamp|time)":)1\d{12}\b/g, (ms) => String(Number(ms) + days * DAY_MS));
}
