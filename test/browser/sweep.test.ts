import { expect, test } from 'vitest';
import { formatDuration, formatShare } from '../../src/quantities/format.js';
import { SORT } from '../cli/workspace.js';
import { HOT_KEY } from '../support/sweep-jobs.js';
import { openReport, runShownCommand, simulatedAfter } from './browser.js';
import { joinJob, MARKUP } from './jobs.js';
import { CORES, columnOf, MEMORY, pointsOf, rowsOf, vary } from './sweep-page.js';

const SWEEP = ['sweep', 'job.yaml', '--vary', 'spark.executor.memory=64g,4g,96g'];

test("one key: three charts with the failure and today's value, and a table that sorts", async () => {
  const report = await openReport(SWEEP, joinJob());
  const { page } = report;
  expect(await page.locator('.curves .mark.failure').count()).toBe(3);
  expect(await page.locator('.curves').getByText('today: 4g').count()).toBe(3);
  const values = () => pointsOf(page).locator('tbody a').allInnerTexts();
  await pointsOf(page).getByRole('button', { name: 'executor.memory' }).press('Enter');
  expect(await values()).toEqual(['4g', '64g', '96g']);
  await pointsOf(page).getByRole('button', { name: 'Cost' }).click();
  const finished = rowsOf(report).filter(({ outcome }) => outcome !== 'failed');
  const byCost = finished.sort((a, b) => a.memory_gb_hours - b.memory_gb_hours);
  expect(await values()).toEqual([...byCost.map((row) => row['spark.executor.memory']), '4g']);
});

test('two keys: a cell of the heat map opens as the run of its row, and Back returns to it', async () => {
  const report = await openReport([...SWEEP, '--vary', 'scale=0.5,1'], joinJob());
  const { page } = report;
  expect(await page.locator('.heat td a').count()).toBe(6);
  const row = rowsOf(report).find((other) => other['spark.executor.memory'] === '96g' && other.scale === 0.5);
  const cell = page.locator(`.heat a[href="#point-${row.point}"]`);
  expect(await cell.innerText()).toContain(formatDuration(row.duration_ms));
  const summary = await simulatedAfter(page, () => cell.press('Enter'));
  expect(summary.duration_ms).toBe(row.duration_ms);
  expect(summary).toEqual(await runShownCommand(report));
  await page.goBack();
  await expect.poll(() => cell.evaluate((link) => link === document.activeElement)).toBe(true);
});

test('variants beside a sweep block: names stay text, and a variant opens with its own flags', async () => {
  const variants = { [MARKUP]: { conf: { 'spark.executor.memory': '64g' } } };
  const files = joinJob({ variants, sweep: { 'spark.sql.shuffle.partitions': [100, 400] } });
  const report = await openReport(['sweep', 'job.yaml'], files);
  const { page } = report;
  expect(await page.locator('.curves figure').first().locator('a').count()).toBe(2);
  const summary = await simulatedAfter(page, () => pointsOf(page).getByText(`job/${MARKUP}`).click());
  expect({ ...summary, name: 'job' }).toEqual(await runShownCommand(report));
  expect(await page.locator('img').count()).toBe(0);
});

test('a heading sorts the way its arrow points, by time and by relative time', async () => {
  const report = await openReport(['sweep', 'job.yaml', ...vary(`${MEMORY}=8g,1g,2g,4g`)], { 'job.yaml': SORT });
  const { page } = report;
  const fastestFirst = rowsOf(report)
    .sort((a, b) => a.duration_ms - b.duration_ms)
    .map((row) => row[MEMORY]);
  for (const name of ['Time', 'Relative time']) {
    const button = pointsOf(page).getByRole('button', { name: new RegExp(`^${name}`) });
    for (const [direction, arrow, values] of [
      ['ascending', '↑', fastestFirst],
      ['descending', '↓', fastestFirst.toReversed()],
    ]) {
      await button.press('Enter');
      await expect.poll(() => button.locator('..').getAttribute('aria-sort')).toBe(direction);
      expect(await button.evaluate((element) => getComputedStyle(element, '::after').content)).toContain(arrow);
      expect(await columnOf(pointsOf(page), 'executor.memory')).toEqual(values);
    }
  }
});

test.each([
  ['scale', '1,4', ['--scale', '4']],
  ['table_scale.orders', '1,4', ['--scale', 'orders=4']],
  ['stages.sort.read.0.size', '4g,16g', ['--set', 'stages.sort.read.0.size=16g']],
])(
  "where %s varies beside a setting, a point is set against today's settings on its own data",
  async (key, values, flags) => {
    const files = { 'job.yaml': SORT.replace('size: 4g', 'size: 4g, table: orders') };
    const report = await openReport(['sweep', 'job.yaml', ...vary(`${MEMORY}=2g,8g`, `${key}=${values}`)], files);
    const { page, json } = report;
    const today = await Promise.all([[], flags].map((more) => json(['run', 'job.yaml', '--no-remedies', ...more])));
    const time = page.getByRole('region', { name: 'The best point' }).getByRole('row', { name: 'Time' });
    expect(await time.getByRole('cell').first().innerText()).toBe(formatDuration(today[1].duration_ms));
    expect(await time.locator('.worse').count()).toBe(0);
    expect(await columnOf(pointsOf(page), 'Relative time')).toEqual(
      rowsOf(report).map((row, index) => `−${formatShare(1 - row.duration_ms / today[index % 2].duration_ms)}`),
    );
    expect(await page.locator('.curves figure').first().locator('.level').count()).toBe(2);
  },
);

test("the best point's flags include those that the sweep was given", async () => {
  const args = [
    'sweep',
    'job.yaml',
    '--scale',
    '0.5',
    '--conf',
    'spark.executor.cores=1',
    ...vary(`${MEMORY}=2g,8g`, 'scale=1,4'),
  ];
  const { page } = await openReport(args, { 'job.yaml': SORT });
  expect(await page.getByRole('region', { name: 'The best point' }).locator('pre').innerText()).toMatch(
    /^--conf spark\.executor\.cores=1\n.*--scale 2$/s,
  );
});

test('several jobs get one verdict, the best of each with its ties, and charts of their own', async () => {
  const files = { 'small.yaml': SORT.replace('4g', '100m'), 'job.yaml': HOT_KEY['job.yaml'], 'large.yaml': SORT };
  const report = await openReport(['sweep', ...Object.keys(files), ...vary(`${MEMORY}=1g,2g`)], files);
  const { page, read } = report;
  const verdict = await page.locator('h1').innerText();
  expect(verdict).toMatch(/^Of 3 jobs, 1 fails in every row/);
  expect(read('out/sweep.md')).toContain(verdict);
  const jobs = page.getByRole('region', { name: 'The best of each job' }).getByRole('listitem');
  expect(await jobs.locator('h3').allInnerTexts()).toEqual(['job', 'small', 'large']);
  expect(await jobs.first().innerText()).toContain('None of the 2 rows finishes.');
  // A task sorts 25 MiB, so the second GiB buys nothing.
  const named = await jobs.nth(1).locator('.point-links').allTextContents();
  expect(named).toEqual(['Best:executor.memory 1g', 'Ties:executor.memory 2g']);
  for (const name of ['large', 'job', 'small']) {
    await page.getByLabel('The points of').selectOption({ label: name });
    const own = rowsOf(report).filter(({ scenario }) => scenario === name);
    const drawn = () =>
      // A job that fails in every row has no charts.
      (name === 'job' ? pointsOf(page).getByRole('link') : page.locator('.curves a')).evaluateAll((links) =>
        [...new Set(links.map((a) => a.getAttribute('href')))].sort(),
      );
    await expect.poll(drawn).toEqual(own.map(({ point }) => `#point-${point}`));
  }
  const opened = await simulatedAfter(page, () => jobs.nth(2).getByRole('link').first().press('Enter'));
  expect(opened.name).toBe('large');
});

test("a shard's page has that shard's points, and no others", async () => {
  const args = ['sweep', 'job.yaml', '--shard', '2/3', ...vary(`${MEMORY}=8g,2g,4g`, `${CORES}=1,2,4`)];
  const report = await openReport(args, { 'job.yaml': SORT });
  const table = pointsOf(report.page);
  const rows = rowsOf(report);
  expect(await columnOf(table, 'executor.memory')).toEqual(rows.map((row) => row[MEMORY]));
  expect(await columnOf(table, 'Time')).toEqual(rows.map((row) => formatDuration(row.duration_ms)));
  expect(await report.page.locator('.heat td a').count()).toBe(3);
});

test.each([360, 390])('at %i px, nothing but a table is wider than the page', async (width) => {
  const name = 'a-job-with-a-long-name-that-has-no-space-to-break-at';
  const files = { ...HOT_KEY, 'other.yaml': `name: ${name}\n${SORT}` };
  const args = ['sweep', 'job.yaml', 'other.yaml', '--trials', '10', ...vary(`${MEMORY}=2560m,2816m`, `${CORES}=1,2`)];
  const { page } = await openReport(args, files, { viewport: { width, height: 700 } });
  for (const label of ['job', name]) {
    await page.getByLabel('The points of').selectOption({ label });
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
});
