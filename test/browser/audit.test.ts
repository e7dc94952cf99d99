import { rmSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { fleet, logOf, nightsOf } from '../audit/logs.js';
import { workspace } from '../cli/workspace.js';
import { openReport, simulatedAfter } from './browser.js';
import { layoutFaults } from './layout-faults.js';
import { columnOf } from './sweep-page.js';

vi.setConfig({ testTimeout: 180_000 });

const DAY_MS = 86_400_000;
const [LAPTOP, PHONE] = [
  { width: 1280, height: 800 },
  { width: 360, height: 700 },
];

async function reloadedAt(page, ms) {
  await page.clock.setFixedTime(ms);
  await page.reload();
  await page.locator('h1').waitFor();
}

/** The page as it is on the day after the audit's latest run. */
async function openAudit(files, args = ['events']) {
  const report = await openReport(['audit', ...args], files, { viewport: LAPTOP });
  const { page, read } = report;
  const { jobs } = JSON.parse(read('out/audit.json'));
  await reloadedAt(page, Math.max(...jobs.map((job) => Date.parse(job.as_of))) + DAY_MS);
  const region = (name) => page.getByRole('region', { name, exact: true });
  const table = region('All jobs');
  return {
    ...report,
    jobs,
    region,
    table,
    namesIn: (name) => region(name).locator('.job-name').allInnerTexts(),
    rowOf: (name) => table.locator('tr', { has: page.getByRole('button', { name, exact: true }) }),
    open: (name) => table.getByRole('button', { name, exact: true }).click(),
    sortBy: (name) => table.locator('thead').getByRole('button', { name }).click(),
  };
}

async function expectInView(page, locator) {
  const { x, y, width, height } = await locator.boundingBox();
  const view = page.viewportSize();
  expect(Math.min(x, y, view.width - x - width, view.height - y - height)).toBeGreaterThanOrEqual(0);
}

test('the first screen names the jobs that fail, those at risk and the best savings, and leads to each', async () => {
  const { page, jobs, region, namesIn, table } = await openAudit({ ...(await fleet()), 'events/notes': 'x' });
  expect(await Promise.all(['Failing', 'At risk', 'Best savings'].map(namesIn))).toEqual([
    ['medians'],
    ['statements'],
    ['settle'],
  ]);
  for (const list of await page.locator('.shortlist').all()) await expectInView(page, list);
  await expectInView(page, table.locator('tbody tr').first());
  expect(await region('At risk').innerText()).toContain(`may fail in ${jobs[1].fails_earliest_in_days - 1} days`);
  expect(await region('Best savings').innerText()).toContain('executor.memory=6g');
  expect(await region('Skipped files').innerText()).toContain('events/notes');

  await region('Best savings').getByRole('button', { name: 'settle' }).click();
  await expectInView(page, region('settle').locator('.flags'));
  expect(await region('settle').locator('.flags pre').innerText()).toBe('--conf spark.executor.memory=6g');
  expect(await region('settle').innerText()).toMatch(/Forecast\s+none, with runs on 1 day/);

  await region('Failing').getByRole('button', { name: 'medians' }).click();
  expect(await region('medians').innerText()).toContain(jobs[0].verdict);
  expect(await region('medians').locator('.sparkline').first().locator('.failure').count()).toBe(1);
  const today = await simulatedAfter(page, () => page.getByText('Open its report').click());
  expect(today).toMatchObject({ name: 'medians', failure: jobs[0].failure });
  await page.goBack();
  const changed = await simulatedAfter(page, () => page.getByText('Open it with the changes').click());
  expect(changed.outcome).toBe('ok');
});

const shopLog = async (run, days, id) =>
  (await logOf(run, 'shop.py', days)).replace(/"App ID":"[^"]*"/, `"App ID":"${id}"`);

test('a job is found by any of its logs, its application or a table, and tells itself from its namesakes', async () => {
  const files = {
    'events/monday': await shopLog('quantiles/base', 0, 'app-17'),
    'events/tuesday': await shopLog('quantiles/base', 1, 'app-18'),
    'events/other': await shopLog('settle/mem12g', 0, 'app-99'),
  };
  const { page, jobs, namesIn, rowOf, sortBy } = await openAudit(files, ['events', '--keep-names']);
  const [other, nightly] = jobs;
  expect(await rowOf(nightly.name).innerText()).toMatch(new RegExp(`tuesday.*${nightly.last_run.slice(0, 10)}`, 's'));
  for (const [sought, { name }] of [
    ['MONDAY', nightly],
    ['app-99', other],
    ['app-17', nightly],
    ['claims', nightly],
    [other.name, other],
  ]) {
    await page.getByLabel('Find a job').fill(sought);
    await expect.poll(() => namesIn('All jobs'), { message: sought }).toEqual([name]);
  }
  await page.getByLabel('Find a job').fill('');
  await sortBy('Job');
  const rising = await namesIn('All jobs');
  await sortBy('Job');
  await expect.poll(() => namesIn('All jobs')).toEqual(rising.toReversed());
  await sortBy('Last run');
  await expect.poll(() => namesIn('All jobs')).toEqual([nightly.name, other.name]);

  const withoutNames = await openAudit(files);
  await withoutNames.page.getByLabel('Find a job').fill('claims');
  expect(await withoutNames.table.getByRole('status').innerText()).toContain('--keep-names');
  expect(await withoutNames.namesIn('All jobs')).toEqual([]);
});

test('a job keeps its name and its address where more logs come, and no other job takes the address', async () => {
  const files = {
    'events/1': await shopLog('quantiles/base', 0, 'app-1'),
    'events/2': await shopLog('settle/mem12g', 0, 'app-2'),
  };
  const { page, jobs, open, spillway, path, read } = await openAudit(files);
  const [{ name, id }] = jobs;
  await open(name);
  await simulatedAfter(page, () => page.getByText('Open its report').click());

  // It is older than the others, and fails, so it is first by date and by rank.
  writeFileSync(path('events/0'), await shopLog('median/cores8-mem500m', -9, 'app-0'));
  await spillway(['audit', 'events', '--out', 'out']);
  expect(JSON.parse(read('out/audit.json')).jobs[1]).toMatchObject({ name, id, log: 'events/2' });
  await page.reload();
  await expect.poll(() => page.locator('h1:visible b').allInnerTexts()).toEqual([name]);

  rmSync(path('events/2'));
  await spillway(['audit', 'events', '--out', 'out']);
  await page.reload();
  await page.getByText('no job at that address').waitFor();
});

test('a forecast has its date, is stale where the job has not run for long, and a job that failed has none', async () => {
  const files = { ...(await nightsOf('old', [1, 7, 20], -800)), ...(await nightsOf('broken', [1, 10, 60])) };
  const { page, jobs, region, table, rowOf, open } = await openAudit(files);
  const [broken, old] = jobs;
  expect(await columnOf(table, 'May fail')).toEqual(['-', old.fails_earliest_date]);
  expect(await region('At risk').innerText()).toContain(`stale: last run ${old.as_of}`);
  expect(await region('At risk').innerText()).not.toMatch(/in \d+ days/);
  for (const { name } of jobs) await open(name);
  expect(await region('old').getByRole('alert').innerText()).toContain(`stale: it counts from ${old.as_of}`);
  expect(await region('broken').innerText()).not.toMatch(/\b0 days|May fail|stale/);

  await reloadedAt(page, Date.parse(broken.as_of) + 100 * DAY_MS);
  expect(await page.getByRole('alert').innerText()).toContain('This audit is stale');
  expect(await rowOf('broken').innerText()).toContain('stale');
});

test('a trend is spaced by date', async () => {
  const nights = [1, 2, 10, 20, 35];
  const { rowOf } = await openAudit(await nightsOf('job', nights));
  const xs = await rowOf('job')
    .locator('.sparkline circle')
    .evaluateAll((dots) => dots.map((dot) => dot.cx.baseVal.value));
  expect(xs.map((x) => Math.round(1 + (34 * (x - xs[0])) / (xs[4] - xs[0])))).toEqual(nights);
});

test.each([
  ['do not last 90 days, and it says so', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], false],
  ['last 90 days', [1, 4, 7, 10, 20], true],
])("an at-risk job's changes %s", async (_, nights, lasts) => {
  const { page, region, open } = await openAudit(await nightsOf('job', nights));
  await open('job');
  const card = await region('job').innerText();
  const { fails } = (await simulatedAfter(page, () => page.getByText('Open it with the changes').click())).forecast;
  expect((fails.earliest_days ?? Infinity) > 90).toBe(lasts);
  expect(card).toContain(
    lasts
      ? 'No failure is then forecast within 90 days'
      : `not safe for 90 days: even then it may fail as early as ${fails.earliest_date}`,
  );
});

test("an open row keeps a job's name and saving in view at any width, and stays open through a sort", async () => {
  const name = 'a_settlement_job_with_a_name_that_goes_on_for_much_too_long';
  const files = {
    [`events/${'application_'.repeat(6)}`]: await logOf('settle/mem12g', name),
    'events/2': await logOf('median/cores8-mem500m', 'medians'),
  };
  const { page, table, region, namesIn, rowOf, open, sortBy } = await openAudit(files);
  await open(name);
  await sortBy('To save');
  await expect.poll(() => namesIn('All jobs')).toEqual([name, 'medians']);
  expect(await region(name).isVisible()).toBe(true);
  for (const viewport of [LAPTOP, { width: 1100, height: 800 }, { width: 700, height: 800 }, PHONE]) {
    await page.setViewportSize(viewport);
    await rowOf(name).evaluate((row) => row.scrollIntoView({ block: 'center' }));
    for (const cell of [rowOf(name).locator('td').first(), rowOf(name).locator('td').last()])
      await expectInView(page, cell);
    expect(await table.locator('.scroller').evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
    expect(await page.evaluate(layoutFaults)).toEqual([]);
  }
});

test('of a thousand jobs it draws a few, and reaches any', async () => {
  const [saver] = (await workspace({ 'events/1': await logOf('settle/mem12g', 'job') }).json(['audit', 'events'])).jobs;
  const jobs = Array.from({ length: 1000 }, (_, index) => ({
    ...saver,
    name: `job ${index}`,
    id: `job-${index}`,
    status: index < 990 ? 'at_risk' : 'saves',
  }));
  const shard = JSON.stringify({ jobs, skipped: [], shard: { index: 1, count: 1 } });
  const { page, region, namesIn } = await openAudit({ 'shard.json': shard }, ['--merge', 'shard.json']);
  expect(await namesIn('All jobs')).toHaveLength(50);
  for (const list of await page.locator('.shortlist').all()) await expectInView(page, list);

  await region('Best savings').getByRole('button', { name: 'job 990' }).click();
  // The page has no scenario of it, and offers the command instead.
  await region('job 990').getByText('spillway run events/1').waitFor();
  expect(await namesIn('All jobs')).toHaveLength(51);
  await region('Best savings').getByRole('button', { name: 'and 4 more' }).click();
  await expect.poll(() => namesIn('All jobs')).toEqual(jobs.slice(990).map(({ name }) => name));
});
