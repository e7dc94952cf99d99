import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { formatBytes } from '../../src/quantities/format.js';
import { SORT } from '../cli/workspace.js';
import { openReport, simulatedAfter, type } from './browser.js';
import { joinJob } from './jobs.js';
import { brokenWords, layoutFaults } from './layout-faults.js';

const RUN = ['run', 'job.yaml', '--no-remedies'];
const log = (name) => resolve(`accuracy/ordinary/runs/${name}.zstd`);

/** Presses Tab until `locator` has the focus. */
async function tabTo(page, locator) {
  for (let presses = 0; presses < 100; presses++) {
    if (await locator.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press('Tab');
  }
  throw new Error('Tab does not reach it.');
}

async function expectReadable(page) {
  await page.evaluate(() => {
    for (const details of document.querySelectorAll('details')) details.open = true;
  });
  for (const width of [1280, 390, 360]) {
    await page.setViewportSize({ width, height: 800 });
    // The charts are drawn again a frame after their holder has a new width.
    await page.waitForFunction(() =>
      [...document.querySelectorAll('.scrubber > svg')].every(
        (svg) => Math.abs(svg.viewBox.baseVal.width - svg.clientWidth) < 2,
      ),
    );
    expect(await page.evaluate(layoutFaults), `at ${width} px`).toEqual([]);
    expect(await page.evaluate(brokenWords), `at ${width} px`).toEqual([]);
  }
}

test('End, and the pointer on the failure, show the memory that the executor held as it died', async () => {
  const { page, read } = await openReport(RUN, joinJob());
  const { held_bytes: held, explanation } = JSON.parse(read('out/summary.json')).failure_report;
  const user = page.locator('.readings > span', { hasText: 'User' }).locator('b');
  const chart = page.locator('.scrubber');
  const expectFailure = async () => {
    expect(await page.locator('.readings .moment').innerText()).toMatch(/^At /);
    expect(await user.innerText()).toBe(formatBytes(held.keyValues + (held.buffers ?? 0)));
    expect(await page.locator('.readout').innerText()).toContain(explanation.slice(0, 60));
  };
  await chart.press('End');
  await expectFailure();
  await chart.press('Escape');
  expect(await page.locator('.readings .moment').innerText()).toBe('Peaks');
  await page.locator('.mark.failure').scrollIntoViewIfNeeded();
  const { x, y } = await page.locator('.mark.failure').boundingBox();
  await page.mouse.move(x + 3, y + 3);
  await expectFailure();
});

test('the keyboard alone reads the tasks and the failure, and tells the culprit from the bystanders', async () => {
  const { page, read } = await openReport(['run', resolve('scenarios/off-heap-hurts.yaml'), '--no-remedies']);
  const { task } = JSON.parse(read('out/summary.json')).failure_report;
  const list = page.locator('.listings details', { hasText: 'List its tasks' });
  await tabTo(page, list.locator('summary'));
  await page.keyboard.press('Enter');
  const [culprit, ...others] = await list.locator('tbody tr').allInnerTexts();
  expect(culprit).toMatch(new RegExp(`task ${task} of stage sort fails with container_killed`, 'i'));
  expect(others).toEqual(Array(3).fill(expect.stringContaining('is lost with its executor')));
  // One cross of two lines, and three rings of two arcs.
  const pathOf = (ending) => page.locator(`.lanes .ending.${ending}`).getAttribute('d');
  expect((await pathOf('culprit')).match(/[la]/g).join('')).toBe('ll');
  expect((await pathOf('bystander')).match(/[la]/g).join('')).toBe('aaaaaa');
});

test('the keyboard alone goes from spill to spill, and lists them', async () => {
  const { page, read } = await openReport([...RUN, '--conf', 'spark.executor.instances=1'], { 'job.yaml': SORT });
  const spills = parse(read('out/events.csv'), { columns: true }).filter(({ kind }) => kind === 'spill');
  const textOf = ({ task, bytes }) => `Task ${task} of stage sort spills ${formatBytes(Number(bytes))}`;
  await tabTo(page, page.locator('.scrubber'));
  await page.keyboard.press('PageDown');
  expect(await page.locator('.readout').innerText()).toContain(textOf(spills[0]));
  const list = page.locator('.listings details', { hasText: 'List its failures' });
  await tabTo(page, list.locator('summary'));
  await page.keyboard.press('Enter');
  const text = await list.innerText();
  for (const spill of spills.slice(0, 3)) expect(text).toContain(textOf(spill));
});

test.each(readdirSync('scenarios'))('%s is readable on a desktop and on a phone', async (file) => {
  await expectReadable((await openReport(['run', resolve('scenarios', file)])).page);
});

test.each([
  ['a log that fails', [log('billing/cores8-mem500m')]],
  ['a sample with its names', [log('attribution/sample'), '--scale', '30', '--keep-names']],
  ['a history', [log('statements/day10'), '--history', log('statements/day1'), '--history', log('statements/day5')]],
])('%s is readable on a desktop and on a phone', async (_, args) => {
  await expectReadable((await openReport(['run', ...args])).page);
});

test('long names and two doubtful outcomes side by side are readable too', async () => {
  const long = 'customer_lifetime_value_aggregation_of_all_orders_since_the_beginning_v2_final';
  const unknowns = [{ name: 'heap_per_task', stages: [long], max: '8g' }];
  const { page } = await openReport(
    [...RUN, '--scale', '0.01'],
    joinJob({ name: long, stage: long, description: long, unknowns }),
  );
  expect((await simulatedAfter(page, () => type(page, 'Salt', '16'))).certainty).toBe('low');
  await type(page, 'Executor memory', long);
  await expectReadable(page);
});

test('on a phone, a failed run has its first cure on the first screen, and its controls after the cures', async () => {
  const { page } = await openReport(['run', 'job.yaml'], joinJob(), { viewport: { width: 360, height: 800 } });
  const cure = await page.locator('.remedies li', { hasText: 'cures' }).first().locator('.status').boundingBox();
  const [last, controls] = await Promise.all(
    ['.remedies', '.what-if'].map((part) => page.locator(part).last().boundingBox()),
  );
  expect(cure.y + cure.height).toBeLessThan(800);
  expect(controls.y).toBeGreaterThan(last.y + last.height);
});
