/**
 * Times a control on a log's page against reading that log with `readline` and `JSON.parse`.
 * Usage: tsx bench/page.ts LOG, after `npm run build`. The log must be plain text.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Page } from 'playwright-core';
import { median } from '../src/kernel/statistics.js';
import { browserPath } from '../test/browser/browser-path.js';
import { fastestOf, LAUNCHER, measure, measureParse, row } from './measure.js';

/** A reader looks at the page, and at each answer, for so long. */
const READING_MS = 3000;
const HEAPS = ['2g', '3g', '4g', '1g', '6g'];

const [log] = process.argv.slice(2);
if (!log) throw new Error('Give the path of an event log.');

/** The seconds from the change until the page is drawn with the new figures, and with their verdict. */
function secondsAfter(page: Page, heap: string): Promise<number[]> {
  return page.getByLabel('Executor memory', { exact: true }).evaluate(async (input: HTMLInputElement, text) => {
    const startMs = performance.now();
    input.value = text;
    input.dispatchEvent(new Event('change'));
    const seconds: number[] = [];
    await new Promise(requestAnimationFrame);
    for (const stale of ['.what-if .stale', '.stale']) {
      while (document.querySelector(stale)) await new Promise(requestAnimationFrame);
      seconds.push((performance.now() - startMs) / 1000);
    }
    return seconds;
  }, heap);
}

const folder = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
const browser = await chromium.launch({
  executablePath: browserPath('CHROMIUM', 'chromium-headless-shell', 'chromium'),
});
try {
  const parse = fastestOf(5, () => measureParse(log));
  measure(LAUNCHER, 'run', log, '--out', folder);
  const page = await browser.newPage();
  await page.goto(pathToFileURL(join(folder, 'report.html')).href);
  const times: number[][] = [];
  for (const heap of HEAPS) {
    await page.waitForTimeout(READING_MS);
    times.push(await secondsAfter(page, heap));
  }
  const rowOf = (some: number[][], step: number): object =>
    row({ seconds: median(some.map((seconds) => seconds[step])) }, parse.seconds, '1');
  console.table({
    'the first change, until its figures show': rowOf(times.slice(0, 1), 0),
    'until its verdict shows': rowOf(times.slice(0, 1), 1),
    'a later change, until its figures show': rowOf(times.slice(1), 0),
    'until that verdict shows': rowOf(times.slice(1), 1),
  });
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
