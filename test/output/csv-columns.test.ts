import { expect, test } from 'vitest';
import { STAGES_CSV } from '../../src/output/csv.js';

test('a new column of stages.csv comes after the released ones, which scripts may read by position', () => {
  expect(STAGES_CSV.columns.slice(-4)).toEqual([
    'tables',
    'key_columns',
    'peak_live_heap_bytes',
    'finished_input_bytes',
  ]);
});
