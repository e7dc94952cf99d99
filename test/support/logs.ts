import { readdirSync } from 'node:fs';

/** The event logs under `accuracy`. A run's GC logs are in a folder beside it. */
export const LOGS = readdirSync('accuracy', { recursive: true })
  .filter((name) => name.endsWith('.zstd') && !name.includes('.gc/'))
  .sort();
