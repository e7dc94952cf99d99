import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { workspace } from '../cli/workspace.js';
import { browserPath } from './browser-path.js';

/** The headless shell is Chromium without its windows, and opens a page with a third of the work. */
function launchChromium(): Promise<Browser> {
  const executablePath = browserPath('CHROMIUM', 'chromium-headless-shell', 'chromium');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** One for all the files of a worker. It ends when the worker does. */
let browser: Promise<Browser> | undefined;

/** Runs a command and opens its report. The test fails on any console message, script error, dialog or request. */
export async function openReport(args, files = {}, options = {}) {
  const place = workspace(files);
  const { status, stderr } = await place.spillway([...args, '--out', 'out']);
  expect(status, stderr).toBe(0);
  const address = pathToFileURL(place.path('out/report.html')).href;
  browser ??= launchChromium();
  const context = await (await browser).newContext({ offline: true, ...options });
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
        this.addEventListener('message', ({ data }) => {
          if (data.isFinal && data.id === this.asked) window.latest = data.run.summary;
        });
      }

      postMessage(message) {
        this.asked = message.id;
        if (message.request) window.latest = undefined;
        super.postMessage(message);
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

/** The flags of the command that the page offers, one on a line. */
export async function shownFlags(page) {
  return (await page.locator('.what-if pre > span').allTextContents()).slice(1).join('\n');
}

/** What the command that the page offers prints with `--json`, as a shell reads it. */
export async function runShownCommand({ page, start, spillway }) {
  const command = await page.locator('.what-if pre').textContent();
  const words = await start('sh', ['-c', `spillway() { printf '%s\\0' "$@"; }; ${command} --json`]);
  expect(words).toMatchObject({ status: 0, stderr: '' });
  const { stdout, stderr } = await spillway(words.stdout.split('\0').slice(0, -1));
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

export async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
}
