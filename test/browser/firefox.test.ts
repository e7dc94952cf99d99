import { pathToFileURL } from 'node:url';
import { type Browser, launch } from 'puppeteer-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { verdictOf } from '../../src/output/verdict.js';
import { fleet } from '../audit/logs.js';
import { SORT, workspace } from '../cli/workspace.js';
import { HOT_KEY } from '../support/sweep-jobs.js';
import { browserPath } from './browser-path.js';
import { CORES, MEMORY, rowsOf, vary } from './sweep-page.js';

/** Firefox asks its makers' servers for things unbidden. With these it does not, and can look up no name at all. */
const NO_NETWORK = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'browser.region.network.url': '',
  'dom.push.connection.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'extensions.systemAddon.update.enabled': false,
  'app.normandy.enabled': false,
};

let browser: Browser;

beforeAll(async () => {
  // Playwright cannot drive Firefox ESR, and Puppeteer can.
  browser = await launch({
    browser: 'firefox',
    executablePath: browserPath('FIREFOX', 'firefox-esr'),
    extraPrefsFirefox: NO_NETWORK,
    defaultViewport: { width: 1280, height: 800 },
  });
});
afterAll(() => browser?.close());

/** Runs a command and opens its report. The test fails on any console message or script error. */
async function openReport(args, files) {
  const place = workspace(files);
  const { status, stderr } = await place.spillway([...args, '--out', 'out']);
  expect(status, stderr).toBe(0);
  const page = await browser.newPage();
  const faults = [];
  page.on('console', (message) => faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(String(error)));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(pathToFileURL(place.path('out/report.html')).href);
  await page.waitForSelector('h1');
  return { ...place, page };
}

/** The texts of the elements that match and are shown. */
function textsOf(page, selector) {
  return page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent));
}

const verdictIn = async (page) => (await textsOf(page, 'h1')).join();

/** Waits until the page's verdict is that of these figures. */
async function expectRun(page, figures) {
  await expect.poll(() => verdictIn(page)).toContain(verdictOf(figures).replace(` (${figures.failure})`, ''));
}

const goBack = (page) => page.evaluate(() => history.back());

test('a run shows a remedy, Back leaves it, and a control gives what the command does', async () => {
  const { page, read, json } = await openReport(['run', 'job.yaml', '--conf', `${MEMORY}=2g`], HOT_KEY);
  const summary = JSON.parse(read('out/summary.json'));
  expect(summary.outcome).toBe('failed');
  await expectRun(page, summary);
  await page.locator('button::-p-text(Show)').click();
  await expectRun(page, summary.findings[0].remedies[0].result);
  await goBack(page);
  await expectRun(page, summary);

  await page.locator('::-p-aria([name="Executor memory"][role="textbox"])').click({ count: 3 });
  await page.keyboard.type('32g');
  await page.keyboard.press('Enter');
  await expectRun(page, await json(['run', 'job.yaml', '--conf', `${MEMORY}=32g`, '--no-remedies']));
});

test('a sweep opens a cell and the ring, and Back returns', async () => {
  const report = await openReport(['sweep', 'job.yaml', ...vary(`${MEMORY}=2g,4g,16g`, `${CORES}=1,4`)], HOT_KEY);
  const { page } = report;
  const [rows, verdict] = [rowsOf(report), await verdictIn(page)];
  const failed = rows.filter(({ outcome }) => outcome === 'failed');
  expect(await page.$$('.curves .failure')).toHaveLength(3 * failed.length);

  const cell = await page.$(`.heat a[href="#point-${rows[5].point}"]`);
  await cell.press('Enter');
  await expectRun(page, rows[5]);
  await goBack(page);
  await expect.poll(() => cell.evaluate((link) => link === document.activeElement)).toBe(true);
  expect(await verdictIn(page)).toBe(verdict);

  // No point spills, so in that chart all lines overlap.
  await page.click('.curves figure:nth-child(2) .best');
  const best = rows.find((row) => verdict.includes(`memory=${row[MEMORY]}, executor.cores=${row[CORES]}`));
  await expectRun(page, best);
  expect(await page.evaluate(() => location.hash)).toBe(`#point-${best.point}`);
});

test("a tune shows the command's answer, and opens it", async () => {
  const args = ['tune', 'job.yaml', '--trials', '2'];
  const { page, json } = await openReport(args, { 'job.yaml': SORT });
  const { conf, summary } = await json(args);
  const flags = Object.entries(conf).map(([key, value]) => `--conf ${key}=${value}`);
  expect(await textsOf(page, '[aria-label="What to set"] pre')).toEqual([flags.join('\n')]);
  await page.locator('a::-p-text(Open this run)').click();
  await expectRun(page, summary);
});

test('an audit lists its jobs, fits a narrow window, and opens a job with its changes', async () => {
  const { page, read } = await openReport(['audit', 'events'], await fleet());
  const { jobs } = JSON.parse(read('out/audit.json'));
  expect(await textsOf(page, '[aria-label="All jobs"] .job-name')).toEqual(jobs.map(({ name }) => name));
  await page.setViewport({ width: 390, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
  expect(jobs[0]).toMatchObject({ name: 'medians', outcome: 'failed' });
  await page.locator('.job-name').click();
  await page.locator('a::-p-text(Open it with the changes)').click();
  await expect.poll(() => verdictIn(page)).toContain('medians finishes');
}, 180_000);
