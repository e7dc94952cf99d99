import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { BIN, workspace } from '../cli/workspace.js';

let browser: Browser;

beforeAll(async () => {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('These tests need chromium on PATH, or a browser named in CHROMIUM.');
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});
afterAll(() => browser?.close());

/** Runs a command and opens its report. The test fails on any console message, script error, dialog or request. */
export async function openReport(args, files = {}, options = {}) {
  const place = workspace(files);
  const { status, stderr } = await place.spillway([...args, '--out', 'out']);
  expect(status, stderr).toBe(0);
  const address = pathToFileURL(place.path('out/report.html')).href;
  const context = await browser.newContext({ offline: true, ...options });
  const faults = [];
  context.on('console', (message) => faults.push(message.text()));
  context.on('weberror', (failure) => faults.push(String(failure.error())));
  context.on('dialog', (dialog) => faults.push(dialog.message()));
  context.on('request', (request) => {
    if (request.url() !== address && !request.url().startsWith('blob:')) faults.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  // Keeps what the worker last said of a run, for figures that are exact and not rounded for display.
  await page.addInitScript(() => {
    window.Worker = class extends Worker {
      constructor(url) {
        super(url);
        window.latest = undefined;
        this.addEventListener('message', ({ data }) => {
          if (data.isFinal) window.latest = data.run.summary;
        });
      }
    };
  });
  await page.goto(address);
  await page.locator('h1').waitFor();
  return { ...place, page };
}

/** The summary of the run that the page is asked for by `action`. */
export async function simulatedAfter(page, action) {
  await page.evaluate(() => {
    window.latest = undefined;
  });
  await action();
  await page.waitForFunction(() => window.latest && !document.querySelector('.stale'), null, { timeout: 90_000 });
  return JSON.parse(await page.evaluate(() => JSON.stringify(window.latest)));
}

/** What `run --json` prints for the flags that the page offers, as a shell reads them. */
export async function runWithShownFlags({ page, start }, input) {
  const flags = (await page.locator('.what-if pre').innerText()).replaceAll('\n', ' ');
  const { stdout, stderr } = await start('sh', [
    '-c',
    `"$@" ${flags}`,
    'sh',
    process.execPath,
    BIN,
    'run',
    input,
    '--json',
  ]);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

export async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
}
