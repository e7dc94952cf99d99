import { expect, test } from 'vitest';
import { trendOf } from '../../src/fit/history/trend.js';
import { tablesAfter } from '../../src/model/growth/trend.js';
import { dateAfter } from '../../src/quantities/dates.js';

const on = (day, size, hour = 2) => ({
  recording: { totals: { started: new Date(Date.UTC(2026, 2, day, hour)).toISOString() } },
  tables: { t: size },
});
const trendOver = (sizes) => trendOf(sizes.map((size, index) => on(index + 1, size)));

test('a table that gains as much each day goes on in a line', () => {
  const trend = trendOver([0.6, 0.7, 0.8, 0.9, 1]);
  expect(tablesAfter(trend, 30).t).toBeCloseTo(4);
  expect([trend.days, dateAfter(trend.latest, 30)]).toEqual([4, '2026-04-04']);
});

test('one that gains a tenth of itself each day compounds', () => {
  const trend = trendOver([0, 1, 2, 3, 4, 5, 6, 7].map((day) => 1.1 ** day));
  expect(tablesAfter(trend, 10).t / 1.1 ** 17).toBeCloseTo(1);
});

test('one odd night does not move the trend, but counts for the worst case', () => {
  const trend = trendOver([1, 1, 1, 3, 1, 1, 1]);
  expect([tablesAfter(trend, 90).t, tablesAfter(trend, 0, 'fastest').t]).toEqual([1, 3]);
});

test('a table that has just jumped stays that large, and none is counted on to shrink', () => {
  expect(tablesAfter(trendOver([1, 1, 1, 1, 1, 1, 2]), 10).t).toBe(2);
  expect(tablesAfter(trendOver([3, 2, 1]), 100).t).toBe(1);
});

test('runs of fewer than three days show no trend, however many they are', () => {
  expect(trendOf([on(1, 1), on(1, 2, 5), on(2, 3), on(2, 4, 9)])).toBeUndefined();
});

test('the order of the logs does not matter', () => {
  expect(trendOf([on(9, 3), on(1, 1), on(5, 2)])).toEqual(trendOf([on(1, 1), on(5, 2), on(9, 3)]));
});
