import { ROCKSDB_PROVIDER } from '../../src/conf/settings-table.js';
import { job } from '../support/jobs.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const ROCKSDB = { 'sql.streaming.stateStore.providerClass': ROCKSDB_PROVIDER };

/** A stream that gets 1,000 rows of 64 bytes a minute, and remembers each. */
export function streamJob({
  state = {},
  stream = {},
  settings = {},
  read = {},
  rows = 1000,
  splits = 1,
  ...rest
} = {}) {
  const stages = [
    { name: 'in', read: { splits, rows, row_size: 64 } },
    { name: 'keep', read: { stage: 'in', ...read }, operators: [{ state: { kind: 'deduplicate', ...state } }] },
  ];
  return job(settings, stages, { stream: { trigger: '1min', run_for: '100min', ...stream }, ...rest });
}

export const recorded = (run) => `accuracy/ordinary/runs/${run}.zstd`;
