import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { formatDuration } from '../../src/quantities/format.js';
import { SORT } from '../cli/workspace.js';
import { GATHER } from '../support/sweep-jobs.js';
import { openReport, simulatedAfter } from './browser.js';
import { clickCentreOf, columnOf } from './sweep-page.js';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const flagsOf = ({ conf }) =>
  Object.entries(conf)
    .map(([key, value]) => `--conf ${key}=${value}`)
    .join('\n');

/** A tune that finds nothing exits with 1, which `openReport` does not take. So its page replaces that of a run. */
async function openNoAnswer(args, files) {
  const report = await openReport(['run', 'job.yaml', '--no-remedies'], files);
  expect((await report.spillway([...args, '--out', 'out'])).status).toBe(1);
  await report.page.reload();
  await report.page.locator('h1').waitFor();
  return report;
}

test("a tune shows the command's answer, which opens as a run from its link and from its ring", async () => {
  const args = ['tune', 'job.yaml', '--trials', '2'];
  const { page, json } = await openReport(args, { 'job.yaml': SORT });
  const tuning = await json(args);
  const { duration_ms, memory_gb_hours } = tuning.summary;
  expect(await page.locator('.flags pre').innerText()).toBe(flagsOf(tuning));
  for (const open of [
    () => page.getByText('Open this run').click(),
    () => clickCentreOf(page, page.locator('.target.best')),
  ]) {
    expect(await simulatedAfter(page, open)).toMatchObject({ duration_ms, memory_gb_hours });
    await page.goBack();
  }
});

test('with no answer on ten times the data, each figure names its data, and there are flags', async () => {
  const args = ['tune', 'job.yaml', '--headroom', '10', '--trials', '2'];
  const { page, json } = await openNoAnswer(args, GATHER);
  const { closest, job_changes: changes } = await json(args);
  expect(await region(page, 'The closest settings').locator('pre').innerText()).toBe(flagsOf(closest));
  expect(await region(page, 'What stands in the way').innerText()).toContain("on 10 times today's data");
  const help = region(page, 'What would help');
  expect(await help.locator('pre').allInnerTexts()).toEqual(changes.map(({ flags }) => flags));
  expect(await help.getByRole('listitem').first().innerText()).toContain("On 10 times today's data");
  const candidates = region(page, 'Candidates');
  const sizes = ["on today's data", "on 10 times today's data"];
  expect(await candidates.locator('.candidate p').allInnerTexts()).toEqual([...sizes, ...sizes]);
  const opened = await simulatedAfter(page, () => candidates.getByRole('link').last().press('Enter'));
  expect(opened).toMatchObject(closest.with_headroom.summary);
});

test('with a time that cannot be met, the page says what was asked and what the closest settings take', async () => {
  const args = ['tune', 'job.yaml', '--max-time', '1s', '--trials', '2'];
  const { page, json } = await openNoAnswer(args, { 'job.yaml': SORT });
  const time = formatDuration((await json(args)).closest.summary.duration_ms);
  expect(await page.locator('h1').innerText()).toBe('The search could not meet the time limit of 1 s.');
  expect(await page.locator('.verdict').innerText()).toContain(`but it takes ${time} on today's data`);
  expect((await columnOf(region(page, 'Candidates'), 'Time'))[2]).toBe(time);
});

test('where only an expectation is missed, the page names it, and does not call the job unsafe', async () => {
  const args = ['tune', 'job.yaml', '--expect', 'duration_ms<1s', '--trials', '1'];
  const { page } = await openNoAnswer(args, { 'job.yaml': SORT });
  expect(await page.locator('h1').innerText()).toBe('The search could not meet the expectation duration_ms < 1 s.');
  expect(await page.locator('.verdict').innerText()).toMatch(/the job finishes, but .* loosen that bound/);
});

test("where today's settings are to be kept, they are listed once, and a cheaper candidate says what it costs", async () => {
  const { page } = await openReport(['tune', resolve('scenarios/dynamic-allocation.yaml'), '--trials', '1']);
  expect(await page.locator('h1').innerText()).toBe("Keep today's settings.");
  const candidates = region(page, 'Candidates');
  expect(await candidates.locator('.tag').allInnerTexts()).toEqual(['recommended', 'cheaper but slower']);
  expect(await candidates.getByRole('link').count()).toBe(2);
  expect(await candidates.innerText()).toContain('with --max-time');
});

test('an answer from a log has its ranges, its certainty and the unknown that decides', async () => {
  const args = ['tune', resolve('accuracy/ordinary/runs/median/cores8-mem500m.zstd'), '--trials', '2'];
  const { page, json } = await openReport(args, {}, { viewport: { width: 360, height: 700 } });
  const { certainty, unknowns, summary } = await json(args);
  const { low, high } = summary.likely.duration_ms;
  expect(certainty).toBe('low');
  expect(await page.locator('.eyebrow').innerText()).toContain('certainty low');
  expect(await page.getByRole('alert').first().innerText()).toContain(unknowns[0].text);
  expect(await region(page, 'Before and after').innerText()).toContain(
    `time ${formatDuration(low)} to ${formatDuration(high)}`,
  );
  expect(await page.locator('.sign.good').count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
