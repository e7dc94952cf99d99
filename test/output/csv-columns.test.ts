import { expect, test } from 'vitest';
import { STAGES_CSV } from '../../src/output/csv.js';

test('a new column of stages.csv comes after the released ones, which scripts may read by position', () => {
  expect(STAGES_CSV.columns.slice(-8)).toEqual([
    'tables',
    'key_columns',
    'peak_live_heap_bytes',
    'finished_input_bytes',
    'shuffle_read_bytes',
    'shuffle_write_bytes',
    'failed_memory_spilled_bytes',
    'failed_disk_spilled_bytes',
  ]);
});
