import { expect, test } from 'vitest';
import { formatDuration } from '../../src/quantities/format.js';
import { SORT } from '../cli/workspace.js';
import { GATHER, HOT_KEY } from '../support/sweep-jobs.js';
import { openReport, simulatedAfter } from './browser.js';
import { CORES, columnOf, EXECUTORS, MEMORY, pointsOf, rowsOf, vary } from './sweep-page.js';

const IDLE = 'spark.speculation.multiplier=2,3';
const CODEC = 'spark.io.compression.codec';
const PARTITIONS = 'spark.sql.shuffle.partitions';
const NARROW = { viewport: { width: 360, height: 700 } };

const sweepOf = (files, axes, options = {}) => openReport(['sweep', 'job.yaml', ...vary(...axes)], files, options);
const region = (page, name) => page.getByRole('region', { name, exact: true });
const widthOf = (page) => page.evaluate(() => document.documentElement.scrollWidth);

test("a key with no effect gets the terminal's warning, and no value is recommended", async () => {
  const { page, spillway } = await sweepOf({ 'job.yaml': SORT }, [IDLE]);
  const [warning] = (await spillway(['sweep', 'job.yaml', ...vary(IDLE)])).stderr.split('\n');
  expect(await page.getByRole('alert').innerText()).toBe(warning);
  expect(await page.locator('h1').innerText()).toMatch(/^No value is recommended for speculation\.multiplier/);
  expect(await page.locator('.flags, .best, .tag.accent, .sign.good:not(td *)').count()).toBe(0);
});

test('beside a key that matters, it is not among the flags to copy', async () => {
  const { page } = await sweepOf(HOT_KEY, [IDLE, `${MEMORY}=1g,8g`]);
  expect(await region(page, 'The best point').locator('pre').innerText()).toBe(`--conf ${MEMORY}=8g`);
});

test('a codec has its name in the table, and in the flags of its run', async () => {
  const { page } = await sweepOf({ 'job.yaml': SORT }, [`${CODEC}=lz4,zstd`]);
  expect(await columnOf(pointsOf(page), 'io.compression.codec')).toEqual(['lz4', 'zstd']);
  await simulatedAfter(page, () => pointsOf(page).getByRole('link', { name: 'zstd' }).click());
  expect(await page.locator('.what-if pre').innerText()).toContain(`--conf ${CODEC}=zstd`);
});

test('Java options that lose a secret are not offered for copying', async () => {
  const options = 'spark.executor.extraJavaOptions=-XX:+UseParallelGC -Dkey=hunter2';
  const { page } = await sweepOf(HOT_KEY, [options, `${MEMORY}=1g,8g`]);
  const best = region(page, 'The best point');
  expect(await best.locator('pre').innerText()).toBe(`--conf ${MEMORY}=8g`);
  expect(await best.innerText()).toContain('spark.executor.extraJavaOptions');
  await simulatedAfter(page, () => best.getByText('Open this run').click());
  expect(await page.locator('body').textContent()).not.toContain('hunter2');
});

test("a hidden value that replaces the job's own is still a change, of which nothing is known", async () => {
  const job = `conf: { spark.sql.extensions: hunter2 }\nstages: [{ read: { size: 100m } }]`;
  const report = await sweepOf({ 'job.yaml': job }, ['spark.sql.extensions=hunter3,hunter4']);
  const { page } = report;
  const { certainty } = await simulatedAfter(page, () => pointsOf(page).getByRole('link').first().click());
  expect([certainty, rowsOf(report)[0].certainty]).toEqual(['none', 'none']);
  expect(await page.locator('body').textContent()).not.toContain('hunter');
});

test('a variant shows its own value of the swept key, and sorts by it', async () => {
  const job = `conf: { ${MEMORY}: 3g }
stages: [{ read: { size: 100m }, operators: [sort] }]
sweep: { ${MEMORY}: [2g, 4g] }
variants: { huge: { conf: { ${MEMORY}: 16g } }, large: { conf: { ${MEMORY}: 8g } }, grown: { scale: 2 } }`;
  const { page } = await sweepOf({ 'job.yaml': job }, []);
  const values = () => columnOf(pointsOf(page), 'executor.memory');
  expect(await values()).toEqual(['2g', '4g', '16g', '8g', '3g']);
  await pointsOf(page).getByRole('button', { name: 'executor.memory' }).click();
  await expect.poll(values).toEqual(['2g', '3g', '4g', '8g', '16g']);
});

test('of three keys, each cell of the heat map says which third value it shows', async () => {
  const report = await sweepOf(HOT_KEY, [`${MEMORY}=4g,8g`, `${CORES}=1,2`, `${EXECUTORS}=2,16`], NARROW);
  const cells = await report.page.locator('.heat td a').all();
  expect(cells).toHaveLength(4);
  for (const cell of cells) {
    const hash = await cell.getAttribute('href');
    const row = rowsOf(report).find(({ point }) => hash === `#point-${point}`);
    const lines = (await cell.innerText()).split('\n');
    expect(lines.slice(0, 2)).toEqual([formatDuration(row.duration_ms), `instances ${row[EXECUTORS]}`]);
  }
  expect(await widthOf(report.page)).toBe(360);
});

test('a point is found however its values are spelled', async () => {
  const job = { 'job.yaml': SORT.replace('4g', '100m') };
  const { page } = await sweepOf(job, [`${MEMORY}=1g..4g`, `${PARTITIONS}=200..1600:200`]);
  const finder = page.getByRole('form', { name: 'Find a point' });
  const found = async () =>
    Promise.all(['executor.memory', 'shuffle.partitions'].map((heading) => columnOf(pointsOf(page), heading)));
  for (const [memory, partitions] of [
    ['3G', '1,200'],
    ['3g', '1200'],
    ['3 GB', '1 200'],
    ['3072m', '1.2k'],
  ]) {
    await finder.getByLabel('executor.memory').fill('5g');
    await expect.poll(found).toEqual([[], []]);
    await finder.getByLabel('executor.memory').fill(memory);
    await finder.getByLabel('shuffle.partitions').fill(partitions);
    await expect.poll(found).toEqual([['3g'], ['1200']]);
  }
});

test('where every point fails, the cause and a next step take the place of the charts', async () => {
  const axes = [`${MEMORY}=512m,600m`, `${CORES}=1,2`];
  const { page, read } = await sweepOf(GATHER, axes, NARROW);
  expect(await page.locator('.verdict').innerText()).toContain("In every row, an executor's heap runs out");
  const why = region(page, 'Why it fails');
  const [cause, nextStep] = await why.getByRole('listitem').allInnerTexts();
  expect(cause).toContain('A hot key fills the heap, in stage gather');
  expect(nextStep).toContain('spillway run');
  expect(read('out/sweep.md').replaceAll('\\', '')).toContain(cause);
  expect(await page.locator('.curves, .heat').count()).toBe(0);
  expect(await pointsOf(page).locator('thead th').allTextContents()).not.toContain('Time');
  expect(await widthOf(page)).toBe(360);
  const opened = await simulatedAfter(page, () => why.getByRole('link').click());
  expect(opened.failure).toBe('heap_oom');
});
