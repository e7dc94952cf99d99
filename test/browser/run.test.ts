import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { formatDuration } from '../../src/quantities/format.js';
import { LOG, SORT } from '../cli/workspace.js';
import { openReport, runShownCommand, shownFlags, simulatedAfter, type } from './browser.js';
import { joinJob, MARKUP } from './jobs.js';

const RUN = ['run', 'job.yaml'];

test('a failing run shows its verdict, its cures, the failure in the chart and the skew', async () => {
  const { page } = await openReport(RUN, joinJob());
  expect(await page.locator('h1').innerText()).toMatch(/^job fails after .* heap runs out/);
  expect(await page.locator('.remedies li').count()).toBeGreaterThan(1);
  expect(await page.locator('.scrubber').textContent()).toMatch(/Failures.*Container limit 5 GiB.*Heap limit/s);
  expect(await page.locator('.lanes').textContent()).toContain('heap_oom');
  expect(await page.locator('.columns .user').count()).toBe(2);
});

test('every control, moved by keyboard, agrees with the command line', async () => {
  const report = await openReport(RUN, joinJob());
  const { page } = report;
  const controls = await page.locator('.control :is([type=range], [type=checkbox])').all();
  expect(controls).toHaveLength(11);
  for (const [index, control] of controls.entries()) {
    const key = (await control.getAttribute('type')) === 'range' ? 'ArrowRight' : 'Space';
    const summary = await simulatedAfter(page, () => control.press(key));
    expect((await shownFlags(page)).split('\n')).toHaveLength(index + 1);
    expect(summary).toEqual(await runShownCommand(report));
    expect(await page.locator('.tiles').innerText()).toContain(formatDuration(summary.duration_ms));
  }
  await page.getByRole('button', { name: 'Reset' }).click();
  await expect.poll(() => page.locator('h1').innerText()).toContain('fails after');
});

test.each(readdirSync('scenarios'))('the page simulates %s as the command line does', async (file) => {
  const input = resolve('scenarios', file);
  const report = await openReport(['run', input, '--no-remedies']);
  const summary = await simulatedAfter(report.page, () => type(report.page, 'Data size, times', '1.1'));
  expect(summary).toEqual(await runShownCommand(report));
});

test("the data size shows the run's own --scale, and replaces it", async () => {
  const report = await openReport([...RUN, '--scale', '0.5'], joinJob());
  expect(await report.page.getByLabel('Data size, times', { exact: true }).inputValue()).toBe('0.5');
  const summary = await simulatedAfter(report.page, () => type(report.page, 'Data size, times', '0.25'));
  expect(await shownFlags(report.page)).toBe('--scale 0.25');
  expect(summary).toEqual(await runShownCommand(report));
});

test('a remedy, when shown, has the figures that it promised', async () => {
  const { page, read } = await openReport(RUN, joinJob());
  const [remedy] = JSON.parse(read('out/summary.json')).findings[0].remedies;
  const summary = await simulatedAfter(page, () => page.getByLabel(`Show: ${remedy.title}`).click());
  expect(summary).toMatchObject(remedy.result);
});

test('a value that Spark refuses gets its message, and the page recovers', async () => {
  const { page } = await openReport(RUN, joinJob());
  await type(page, 'Executor memory', '1.5g');
  expect(await page.getByRole('alert').innerText()).toContain('1536m');
  await simulatedAfter(page, () => type(page, 'Executor memory', '300m'));
  expect(await page.locator('h1').innerText()).toBe('job cannot start.');
  expect(await page.getByRole('alert').count()).toBe(0);
});

test('the page answers while a long simulation runs, and a new question replaces it', async () => {
  const { page } = await openReport([...RUN, '--full', '--conf', 'spark.driver.memory=64g'], { 'job.yaml': SORT });
  await type(page, 'Partitions', '3000000');
  await expect.poll(() => page.locator('.what-if progress').evaluate(({ value }) => value > 0 && value < 1)).toBe(true);
  const summary = await simulatedAfter(page, () => type(page, 'Partitions', '300'));
  expect(summary.stages[0].partitions).toBe(300);
});

test('any executor of many opens, with the tasks that tasks.csv gives it', async () => {
  const flags = ['--conf', 'spark.executor.instances=150', '--conf', 'spark.sql.shuffle.partitions=2000'];
  const { page, read } = await openReport([...RUN, ...flags, '--no-remedies'], joinJob());
  const tasks = parse(read('out/tasks.csv'), { columns: true });
  const expectShown = async (id) => {
    const section = page.getByRole('region', { name: `Executor ${id}`, exact: true });
    const count = tasks.filter(({ executor }) => executor === id).length;
    expect(await section.locator('header p').innerText()).toMatch(new RegExp(`^It runs ${count} task`));
  };
  const radio = page.getByRole('radio', { checked: false }).first();
  const id = (await radio.getAttribute('aria-label')).split(' ')[1];
  await radio.click();
  await expectShown(id);
  await type(page, 'Any other executor', '149');
  await expectShown('149');
});

test('a log shows recorded beside simulated, also under a change', async () => {
  const report = await openReport(['run', LOG]);
  const { page, read } = report;
  const table = page.getByRole('region', { name: 'Recorded and simulated' });
  expect(await table.innerText()).toContain(formatDuration(JSON.parse(read('out/summary.json')).recorded.duration_ms));
  const summary = await simulatedAfter(page, () => type(page, 'Partitions', '16'));
  expect(await runShownCommand(report)).toMatchObject(summary);
  expect(await table.innerText()).toContain('With changes');
});

test('a history shows its outlook and its runs, and ranges follow a change', async () => {
  const night = (day) => resolve(`accuracy/ordinary/runs/statements/day${day}.zstd`);
  const history = [1, 5].flatMap((day) => ['--history', night(day)]);
  const { page } = await openReport(['run', night(10), ...history, '--scale', 'postings=1.2', '--no-remedies']);
  const section = page.getByRole('region', { name: 'History' });
  expect(await section.innerText()).toMatch(/likely to fail in about \d+ days/);
  expect(await section.locator('tbody tr').count()).toBe(3);
  const { likely } = await simulatedAfter(page, () => type(page, 'Data size, times', '1.5'));
  expect(await page.locator('.likely').innerText()).toContain(formatDuration(likely.duration_ms.high));
  expect(await shownFlags(page)).toMatch(/--scale 1.5.*--scale table-\w+=1.2/s);
});

test('names made of markup stay text, in the page and in its flags', async () => {
  const files = joinJob({ name: MARKUP, stage: MARKUP, description: MARKUP, assumptions: [MARKUP] });
  const report = await openReport(RUN, files);
  const { page } = report;
  expect(await page.locator('h1 b').innerText()).toBe(MARKUP);
  expect(await page.title()).toContain(MARKUP);
  const summary = await simulatedAfter(page, () => type(page, 'Salt', '16'));
  expect(summary).toEqual(await runShownCommand(report));
  expect(await page.getByRole('region', { name: 'Stages' }).innerText()).toContain(MARKUP);
  expect(await page.locator('img').count()).toBe(0);
});

test('it follows the dark theme, prints light with no controls, and fits a narrow window', async () => {
  const { page } = await openReport(RUN, joinJob(), { colorScheme: 'dark', viewport: { width: 800, height: 600 } });
  const isLight = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)) > 128);
  expect(await isLight()).toBe(false);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(800);
  await page.emulateMedia({ media: 'print' });
  expect(await isLight()).toBe(true);
  expect(await page.locator('input:visible').count()).toBe(0);
});

test('a doubt stands by the verdict, and goes when a control settles it', async () => {
  // Two tasks of up to 2g each do not fit a heap of 1g, and do fit one of 16g.
  const { page } = await openReport(RUN, { 'job.yaml': `${SORT}unknowns: [{ name: heap_per_task, max: 2g }]` });
  const text = () => page.locator('body').innerText();
  expect(await text()).toMatch(/Certainty is low.*the job finishes.*it fails with heap_oom/s);
  expect((await simulatedAfter(page, () => type(page, 'Executor memory', '16g'))).certainty).toBe('high');
  expect(await text()).not.toContain('Certainty is low');
});

test('a run that cannot be relied on says so before its verdict', async () => {
  const { page } = await openReport(['run', resolve('test/fixtures/faults/observed-spill.yaml')]);
  expect(await page.locator('body').innerText()).toMatch(/Do not rely on this result.*contradicts.*finishes in/s);
});

test('one worker answers question after question, and gives no verdict with the figures that come first', async () => {
  const report = await openReport(RUN, joinJob());
  const { page } = report;
  await simulatedAfter(page, () => type(page, 'Executor memory', '3g'));
  const [worker] = page.workers();
  await page.evaluate(() => {
    const table = document.querySelector('.what-if table');
    window.outcomes = new Set();
    new MutationObserver(() => {
      if (document.querySelector('.lead.stale') && !table.closest('.stale'))
        window.outcomes.add(table.querySelector('tbody td:nth-of-type(2)').textContent);
    }).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
  });
  await type(page, 'Executor memory', '5g');
  const summary = await simulatedAfter(page, () => type(page, 'Executor memory', '6g'));
  expect(page.workers()).toEqual([worker]);
  expect(await page.evaluate(() => [...window.outcomes])).toEqual(['checking…']);
  expect(summary).toEqual(await runShownCommand(report));
});
