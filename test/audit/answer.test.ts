import { expect, test } from 'vitest';
import { auditAnswer } from '../../src/output/audit-answer.js';

const CONF = { 'spark.executor.memory': '1g' };

/** A saving that passes the test of `tune`, and with which the job may fail in so many days. */
function savingThatLasts(days) {
  const fails = { days: null, date: null, earliest_days: days, earliest_date: '2026-03-01' };
  return {
    conf: CONF,
    changes: [{ key: 'spark.executor.memory', after: '1g' }],
    summary: { forecast: { fails } },
    today_falls_short: null,
  };
}

test.each([
  ['is safe today', false, "Keep today's settings: with cheaper ones, it may fail as early as 2026-03-01"],
  ['is at risk already', true, 'survives 90 days'],
])('a job that %s gets no saving that growth would turn into a failure', (_, isOutgrown, text) => {
  expect(auditAnswer(savingThatLasts(65), { isFailing: false, isOutgrown })).toMatchObject({
    conf: {},
    savedShares: { cost: 0 },
    text: expect.stringContaining(text),
  });
});

test('a job that growth may soon fail is not told to keep its settings', () => {
  const unchanged = { ...savingThatLasts(65), conf: {}, changes: [] };
  expect(auditAnswer(unchanged, { isFailing: false, isOutgrown: true }).text).toMatch(
    /^To look for settings that last/,
  );
});
