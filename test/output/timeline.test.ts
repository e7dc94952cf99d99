import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TIMELINE_CSV } from '../../src/output/csv.js';
import { peaksOverTime } from '../../src/output/memory-chart.js';
import { Timeline } from '../../src/output/timeline.js';

const ZEROS = Object.fromEntries(TIMELINE_CSV.columns.map((column) => [column, 0]));
const row = (fields) => ({ ...ZEROS, ...fields });
const MEASURES = TIMELINE_CSV.columns.filter((column) => !['time_ms', 'executor', 'gc_ms'].includes(column));

test("thinning keeps each executor's peaks and last row, invents none, and keeps the order", () => {
  const step = fc.record({
    gap: fc.nat(500),
    executor: fc.nat(3),
    ...Object.fromEntries(MEASURES.map((name) => [name, fc.nat(1000)])),
  });
  const property = fc.property(fc.array(step, { maxLength: 300, size: 'max' }), (steps) => {
    const timeline = new Timeline(4, 8);
    let now = 0;
    const rows = steps.map(({ gap, ...fields }) => {
      now += gap;
      return row({ ...fields, time_ms: now });
    });
    for (const sample of rows) timeline.add(sample);
    const times = timeline.rows().map((kept) => kept.time_ms);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    for (const executor of new Set(rows.map((sample) => sample.executor))) {
      const [all, kept] = [rows.filter((sample) => sample.executor === executor), timeline.rowsOf(executor)];
      const peaks = (samples) => MEASURES.map((name) => Math.max(...samples.map((sample) => sample[name])));
      expect(peaks(kept)).toEqual(peaks(all));
      expect(kept.at(-1)).toEqual(all.at(-1));
      expect(all).toEqual(expect.arrayContaining(kept));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('the rows kept do not grow with the run', () => {
  const timeline = new Timeline(256, 1000);
  for (let step = 0; step < 200_000; step++) {
    timeline.add(row({ time_ms: step, executor: step % 100, execution_bytes: (step * 7919) % 1009 }));
  }
  // A bucket keeps its first row, the highest, the lowest and the last.
  expect(timeline.rows().length).toBeLessThanOrEqual(4 * 1001);
  expect(timeline.executors).toHaveLength(100);
});

test("a chart shows the fullest executor, and a value holds until the executor's next row", () => {
  const rows = (...points) => points.map(([ms, bytes]) => row({ time_ms: ms, storage_bytes: bytes }));
  const executors = [rows([0, 1], [25, 5], [26, 2], [50, 2]), rows([35, 3])];
  expect(peaksOverTime(executors, 'storage_bytes', 50, 5)).toEqual([1, 1, 5, 3, 2]);
});
