import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { SORT } from '../cli/workspace.js';
import { openReport, runShownCommand, shownFlags, simulatedAfter, type } from './browser.js';
import { joinJob } from './jobs.js';

const RUN = ['run', 'job.yaml'];
const SKEWED = resolve('scenarios/skewed-join.yaml');

const field = (page, label) => page.getByLabel(label, { exact: true });
const labelsOf = (page) => page.locator('.control label').allInnerTexts();
const problemsOf = (page) => page.locator('.control:has([role=alert]) label').allInnerTexts();

/** Drags a slider from its left end to its right, and waits at each share of the way for the run. Returns the texts there. */
async function drag(page, slider, shares) {
  await slider.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await slider.boundingBox();
  const labels = await labelsOf(page);
  const texts = [];
  await page.mouse.move(x + 2, y + height / 2);
  await page.mouse.down();
  for (const share of shares) {
    await simulatedAfter(page, () => page.mouse.move(x + share * width, y + height / 2));
    texts.push(await slider.getAttribute('aria-valuetext'));
    expect((await labelsOf(page)).slice(0, labels.length)).toEqual(labels);
  }
  await page.mouse.up();
  return texts;
}

test('the slider of an unknown that a what-if brought up follows the pointer, and Back undoes the drag', async () => {
  // Two tasks of up to 2g each fit a heap of 16g, and not one of 1g.
  const unknowns = 'unknowns: [{ name: heap_per_task, min: 0, max: 2g }, { name: buffers_per_task, min: 0, max: 1g }]';
  const { page } = await openReport([...RUN, '--conf', 'spark.executor.memory=32g'], { 'job.yaml': SORT + unknowns });
  const sliders = page.locator('.control:has([placeholder=open]) [type=range]');
  expect(await sliders.count()).toBe(0);
  await simulatedAfter(page, () => type(page, 'Executor memory', '1g'));
  expect(await sliders.count()).toBe(2);
  const before = await shownFlags(page);
  const slider = field(page, await sliders.first().getAttribute('aria-label'));
  const texts = await drag(page, slider, [0.4, 0.6, 1]);
  expect(new Set(texts).size).toBe(3);
  expect(await shownFlags(page)).toMatch(new RegExp(`known\\.\\w+=${texts[2]}`));
  await simulatedAfter(page, () => page.goBack());
  expect(await shownFlags(page)).toBe(before);
});

test("a smaller table's slider keeps its place while it is dragged", async () => {
  const { page } = await openReport(['run', SKEWED, '--no-remedies']);
  expect(await drag(page, field(page, 'customers, in steps'), [0.5, 1])).toEqual(['1.5', '10']);
});

test.each([
  ['Partitions', '333', 'Adaptive execution', (summary) => expect(summary.outcome).toBe('ok')],
  // The remedy copies the join's inputs as they were. Half of the 30 GiB of orders then have one key.
  ["Hot key's share", '50%', 'Swap', ({ stages }) => expect(stages[2].largest_key_bytes / 2 ** 30).toBeCloseTo(15, 1)],
])('%s, typed as %s just before a click on Show, applies with the remedy', async (label, text, title, expectBoth) => {
  const report = await openReport(['run', SKEWED]);
  const { page } = report;
  const first = await field(page, label).inputValue();
  await field(page, label).fill(text);
  const summary = await simulatedAfter(page, () => page.getByLabel(`Show: ${title}`).first().click({ delay: 300 }));
  expectBoth(summary);
  expect([await field(page, label).inputValue(), (await shownFlags(page)).match(/--(conf|set) /g).length]).toEqual([
    text,
    2,
  ]);
  expect(summary).toEqual(await runShownCommand(report));
  await simulatedAfter(page, () => page.goBack());
  expect([await field(page, label).inputValue(), (await shownFlags(page)).match(/--(conf|set) /g).length]).toEqual([
    text,
    1,
  ]);
  await page.goBack();
  await expect.poll(() => field(page, label).inputValue()).toBe(first);
});

test('a value that is not valid keeps its message through a click on Show', async () => {
  const { page } = await openReport(RUN, joinJob());
  await field(page, 'Cores each').fill('many');
  await simulatedAfter(page, () => page.getByLabel('Show: Adaptive execution').first().click());
  expect([await problemsOf(page), await field(page, 'Cores each').inputValue()]).toEqual([['Cores each'], 'many']);
});

test('a value over a limit stays out of the flags, with its message, while other fields change', async () => {
  const report = await openReport([...RUN, '--no-remedies'], joinJob());
  const { page } = report;
  await simulatedAfter(page, () => type(page, 'Executors', '8'));
  await simulatedAfter(page, () => type(page, 'Executors', '5000000'));
  for (const [label, text] of [
    ['Partitions', '99999999'],
    ['Data size, times', '0.1'],
  ])
    await simulatedAfter(page, () => type(page, label, text));
  expect(await problemsOf(page)).toEqual(['Partitions', 'Executors']);
  expect(await page.locator('.control [role=alert]').allInnerTexts()).toEqual([
    expect.stringContaining('99,999,999 partitions'),
    expect.stringContaining('5,000,000 executors'),
  ]);
  expect((await shownFlags(page)).match(/--\S+ \S+/g)).toEqual(['--conf spark.executor.instances=8', '--scale 0.1']);
});

test('the message finds its field where another changes before the engine has answered', async () => {
  const { page } = await openReport([...RUN, '--no-remedies'], joinJob());
  const inputs = await Promise.all(['Executors', 'Partitions'].map((label) => field(page, label).elementHandle()));
  const summary = await simulatedAfter(page, () =>
    page.evaluate(([executors, partitions]) => {
      for (const [input, value] of [
        [executors, '5000000'],
        [partitions, '300'],
      ])
        Object.assign(input, { value }).dispatchEvent(new Event('change'));
    }, inputs),
  );
  expect([await problemsOf(page), summary.stages[0].partitions]).toEqual([['Executors'], 300]);
});
