import { expect, test } from 'vitest';
import { formatDuration, formatShare } from '../../src/quantities/format.js';
import { SORT } from '../cli/workspace.js';
import { HOT_KEY } from '../support/sweep-jobs.js';
import { openReport, simulatedAfter } from './browser.js';
import { CORES, clickCentreOf, columnOf, EXECUTORS, MEMORY, pointsOf, rowsOf, vary } from './sweep-page.js';

const sweepOf = (files, ...flags) => openReport(['sweep', 'job.yaml', ...flags], files);
const hasFailed = ({ outcome }) => outcome === 'failed';
const hashOf = ({ point }) => `#point-${point}`;
const timeChart = (page) => page.locator('.curves figure').first();
const linksOf = (locator) =>
  locator.evaluateAll((all) => all.map((one) => one.closest('a').getAttribute('href')).sort());

/** The row of sweep.csv that the verdict in sweep.md names. */
function bestRow(report) {
  const values = /best row(?: is|,) (.*?)\. [A-Z]/.exec(report.read('out/sweep.md'))[1].split(/, | at /);
  return rowsOf(report).find((row) =>
    values.map((value) => value.split('=')).every(([key, text]) => String(row[`spark.${key}`] ?? row[key]) === text),
  );
}

/** The lines of each cell of the heat map, row by row. */
async function cellsOf(page) {
  const rows = await page.locator('.heat tbody tr').all();
  const texts = await Promise.all(rows.map((row) => row.locator('td').allInnerTexts()));
  return texts.map((cells) => cells.map((text) => text.trim().split('\n')));
}

test('of three keys, the best cell and the ring show and open the best row, and not the fastest beside it', async () => {
  const report = await sweepOf(HOT_KEY, ...vary(`${MEMORY}=2g,4g,8g`, `${CORES}=1,2,4`, `${EXECUTORS}=2,4,16`));
  const { page } = report;
  const best = bestRow(report);
  const beside = rowsOf(report).filter((row) => row[MEMORY] === best[MEMORY] && row[CORES] === best[CORES]);
  expect(Math.min(...beside.map((row) => row.duration_ms))).toBeLessThan(0.9 * best.duration_ms);
  const cell = page.locator('.heat td.best a');
  expect(await cell.innerText()).toContain(formatDuration(best.duration_ms));
  expect(await linksOf(page.locator('.curves .best'))).toEqual(Array(3).fill(hashOf(best)));
  const opened = await simulatedAfter(page, () => cell.press('Enter'));
  expect(opened).toMatchObject({ duration_ms: best.duration_ms, memory_gb_hours: best.memory_gb_hours });
});

test('where lines overlap, a click on the ring opens the best point', async () => {
  const report = await sweepOf(HOT_KEY, ...vary(`${MEMORY}=4g,8g`, `${CORES}=1,2,4`));
  const { page } = report;
  expect(rowsOf(report).map((row) => row.disk_spilled_bytes)).toEqual(Array(6).fill(0));
  for (const ring of await page.locator('.curves .best').all()) {
    await clickCentreOf(page, ring);
    await expect.poll(() => new URL(page.url()).hash).toBe(hashOf(bestRow(report)));
    await page.goBack();
  }
});

test('of 6,960 points, every cell agrees with sweep.csv, and any point opens', async () => {
  const axes = vary(`${MEMORY}=405m..520m:1m`, `${CORES}=1..6`, `${EXECUTORS}=1..10`);
  const report = await sweepOf({ 'job.yaml': SORT }, '--scale', '0.01', ...axes);
  const { page } = report;
  const [rows, best] = [rowsOf(report), bestRow(report)];
  expect(rows).toHaveLength(6960);
  const ranges = (await page.locator('.heat thead tr:last-child th').allInnerTexts()).map((text) =>
    text.match(/\d+/g).map(Number),
  );
  const expectedAt = (cores, [from, to]) => {
    const own = rows.filter(
      (row) =>
        row[CORES] === cores && Number.parseInt(row[MEMORY], 10) >= from && Number.parseInt(row[MEMORY], 10) <= to,
    );
    const times = own.filter((row) => !hasFailed(row)).map((row) => row.duration_ms);
    if (times.length === 0) return { figure: 'fails' };
    const failing = times.length < own.length ? `${own.length - times.length} of ${own.length} fail` : undefined;
    return {
      figure: formatDuration(own.some(({ point }) => point === best.point) ? best.duration_ms : Math.min(...times)),
      failing,
    };
  };
  const expected = [1, 2, 3, 4, 5, 6].map((cores) => ranges.map((range) => expectedAt(cores, range)));
  expect(expected.flat().some(({ failing }) => failing)).toBe(true);
  const shown = (await cellsOf(page)).map((cells) =>
    cells.map(([figure, ...notes]) => ({ figure, failing: notes.find((note) => note.endsWith(' fail')) })),
  );
  expect(shown).toEqual(expected);

  await page.getByRole('textbox', { name: 'executor.memory' }).fill('503m');
  await page.getByRole('textbox', { name: 'executor.cores' }).fill('5');
  await page.getByRole('textbox', { name: 'executor.instances' }).fill('7');
  const row = rows.find((other) => other[MEMORY] === '503m' && other[CORES] === 5 && other[EXECUTORS] === 7);
  await expect.poll(() => columnOf(pointsOf(page), 'Time')).toEqual([formatDuration(row.duration_ms)]);
  const opened = await simulatedAfter(page, () => page.keyboard.press('Enter'));
  expect(opened).toMatchObject({ duration_ms: row.duration_ms, memory_gb_hours: row.memory_gb_hours });
}, 240_000);

test('a point that fails in some trials, or has low certainty, is marked in the curves, the heat map and the table', async () => {
  const report = await sweepOf(HOT_KEY, '--trials', '20', ...vary(`${MEMORY}=2560m..3584m:256m`, `${CORES}=1,2`));
  const { page } = report;
  const finishing = rowsOf(report).filter((row) => !hasFailed(row));
  const doubted = finishing.filter((row) => row.failure_chance > 0 || row.certainty !== 'high');
  expect(new Set(doubted.map((row) => row.failure_chance > 0))).toEqual(new Set([true, false]));
  const marks = ['.curves figure:first-child .hollow', '.curves figure:first-child .risk', '.heat .doubted .sign.warn'];
  for (const selector of marks)
    expect(await linksOf(page.locator(selector)), selector).toEqual(doubted.map(hashOf).sort());
  for (const row of finishing) {
    const link = `a[href="${hashOf(row)}"]`;
    const line = pointsOf(page).locator('tbody tr', { has: page.locator(link) });
    expect(await line.locator('.sign.warn').count()).toBe(Number(doubted.includes(row)));
    expect(await line.getByRole('cell', { name: row.certainty, exact: true }).count()).toBe(1);
    for (const place of row.failure_chance > 0 ? [line, page.locator(`.heat ${link}`)] : [])
      expect(await place.innerText()).toContain(`${formatShare(row.failure_chance)} of trials fail`);
  }
});

test('a best point that fails under a later seed has no sign of a good one, without --trials too', async () => {
  const { page, read } = await sweepOf(HOT_KEY, '--seed', '5', ...vary(`${MEMORY}=2g,2816m`));
  const [, failures] = /safer than any row.*fails under (\d) of 10 seeds/.exec(read('out/sweep.md'));
  expect(await page.locator('h1 .sign.warn').count()).toBe(1);
  expect(await pointsOf(page).locator('.marked').innerText()).toContain(`${10 * Number(failures)}% of trials fail`);
});

test('a cell of several points that have no certainty does not call it low', async () => {
  const files = { 'job.yaml': `${SORT}recorded: { outcome: failed, failure: result_too_large }` };
  const { page } = await sweepOf(files, ...vary(`${MEMORY}=2g,4g`, `${CORES}=1,2`, 'spark.executor.instances=2,3'));
  expect(await page.locator('.heat td').first().innerText()).toContain('2 of 2 in doubt');
});

test('where the model contradicts the recording, no point looks safe', async () => {
  const files = { 'job.yaml': `${SORT}recorded: { outcome: failed, failure: result_too_large }` };
  const { page } = await sweepOf(files, ...vary(`${MEMORY}=2g,4g`, `${CORES}=1,2`));
  expect(await page.getByRole('alert').innerText()).toContain('Do not rely on');
  expect(await columnOf(pointsOf(page), 'Certainty')).toEqual(Array(4).fill('none'));
  expect(await page.locator('.sign.good, .curves a .dot:not(.hollow), .heat td:not(.doubted)').count()).toBe(0);
  await page.setViewportSize({ width: 360, height: 700 });
  const card = page.getByRole('region', { name: 'The best point' });
  expect(await card.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
});

test.each([
  ['100 values', [`${MEMORY}=1000m..5950m:50m`]],
  ['six values of a second key', [`${MEMORY}=2g..3584m:256m`, `${CORES}=1..6`]],
])('of %s, each failure has its cross in the curves', async (_name, axes) => {
  const report = await sweepOf(HOT_KEY, ...vary(...axes));
  const failed = rowsOf(report).filter(hasFailed);
  expect(failed.length).toBeGreaterThan(10);
  expect(await linksOf(timeChart(report.page).locator('.failure'))).toEqual(failed.map(hashOf).sort());
});

test('where points share a place, a cross counts all of them that fail', async () => {
  const report = await sweepOf(HOT_KEY, ...vary(`${MEMORY}=2g..3584m:256m`, `${CORES}=1..12`));
  const crosses = await timeChart(report.page).locator('a:has(.failure) title').allTextContents();
  const counts = crosses.map((text) => Number(/(\d+) of 12 fail/.exec(text)[1]));
  expect(counts.some((count) => count < 12)).toBe(true);
  expect(counts.reduce((a, b) => a + b)).toBe(rowsOf(report).filter(hasFailed).length);
});

test("a cell that holds several amounts of data shows the best point's, and not the least", async () => {
  const report = await sweepOf({ 'job.yaml': SORT }, ...vary(`${MEMORY}=2g,8g`, `${CORES}=1,2`, 'scale=0.25,1'));
  const whole = rowsOf(report).filter(({ scale }) => scale === 1);
  expect(await linksOf(report.page.locator('.heat td a'))).toEqual(whole.map(hashOf).sort());
});
