import { expect, test } from 'vitest';
import { logOf } from '../audit/logs.js';
import { openReport } from './browser.js';

const DAY_MS = 86_400_000;

async function openHistory(job, days, others = {}) {
  const logs = await Promise.all(days.map(async (day) => [`logs/${day}`, await logOf(`${job}/day${day}`, job)]));
  const files = { ...Object.fromEntries(logs), ...others };
  return openReport(['run', `logs/${days.at(-1)}`, '--history', 'logs', '--no-remedies'], files);
}

async function noticesAt(page, ms) {
  await page.clock.setFixedTime(ms);
  await page.reload();
  await page.locator('h1').waitFor();
  return page.getByRole('alert').allInnerTexts();
}

test('a run that may soon fail leads with the earliest date, and has no all-clear', async () => {
  const { page, read } = await openHistory('statements', [1, 7, 10, 20]);
  const { outcome, certainty, findings, forecast } = JSON.parse(read('out/summary.json'));
  expect([outcome, certainty, findings]).toEqual(['ok', 'high', []]);
  const earliest = new Date(Date.parse(forecast.from) + forecast.fails.earliest_days * DAY_MS).toISOString();
  expect(await page.locator('h1').innerText()).toMatch(new RegExp(`^20 may fail as early as ${earliest.slice(0, 10)}`));
  expect(await page.locator('h1 .sign').getAttribute('class')).toBe('sign warn');
  expect(await page.locator('body').innerText()).not.toContain('calls for a change');
  expect(await page.getByRole('region', { name: 'History' }).innerText()).toContain('survives 90 days');

  // The page is judged by the day on which it is opened.
  expect(await noticesAt(page, Date.parse(forecast.from) + DAY_MS)).toEqual([]);
  expect(await noticesAt(page, Date.parse(forecast.from) + 100 * DAY_MS)).toEqual([
    expect.stringContaining(`stale: it counts from ${forecast.from}`),
  ]);
});

test('a history says that it has only two days, and that files were left out', async () => {
  const others = { 'logs/other': await logOf('quantiles/base', 'other') };
  const { page } = await openHistory('balances', [9, 10], others);
  expect(await page.locator('.verdict').getByRole('alert').allInnerTexts()).toEqual([
    expect.stringMatching(/no forecast.*from 2 days/),
    expect.stringContaining('leaves out 1 file'),
  ]);
});
