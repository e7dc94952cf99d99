import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { formatBytes, formatDuration } from '../../src/quantities/format.js';
import { LOG, SORT } from '../cli/workspace.js';
import { openReport, runShownCommand, shownFlags, simulatedAfter, type } from './browser.js';
import { joinJob } from './jobs.js';

const RUN = ['run', 'job.yaml'];
const SKEWED = resolve('scenarios/skewed-join.yaml');
const LAPTOP = { viewport: { width: 1366, height: 650 } };

const field = (page, label) => page.getByLabel(label, { exact: true });
const verdictOf = (page) => page.locator('h1:visible').innerText();
const show = (page, title = '') => simulatedAfter(page, () => page.getByLabel(`Show: ${title}`).first().click());
const typed = (page, label, text) => simulatedAfter(page, () => type(page, label, text));
const button = (page, name) => page.locator('.what-if').getByRole('button', { name });

/** Whether the reader sees all of it, and nothing covers it. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { left, top, width, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + width / 2, y)));
  });

test("the hot key stays with its table when a join's sides are swapped, and sliding drops no other key", async () => {
  const report = await openReport(['run', SKEWED, '--no-remedies']);
  const { page } = report;
  const withKeys = (...shares) => {
    const read = [{ stage: 'orders', keys: 12e6, skew: { hot_keys: shares } }, { stage: 'customers' }];
    return report.json(['run', SKEWED, '--no-remedies', '--set', `stages.join.read=${JSON.stringify(read)}`]);
  };
  await typed(page, "Hot key's share", '50%');
  await show(page, "Swap the join's sides");
  const summary = await typed(page, "Hot key's share", '10%');
  expect(summary.stages).toEqual((await withKeys(0.1, 0.25, 0.15)).stages);
  expect(summary).toEqual(await runShownCommand(report));
  // Up to the 60% that the other keys leave, and down past each of them by way of 50%, 40%, 37%, 30% and 25%.
  const slider = field(page, "Hot key's share, in steps");
  const slid = await simulatedAfter(page, async () => {
    for (const key of ['End', ...Array(6).fill('ArrowLeft')]) await slider.press(key);
  });
  expect(await field(page, "Hot key's share").inputValue()).toBe('20%');
  expect(slid.stages).toEqual((await withKeys(0.2, 0.25, 0.15)).stages);
});

test("after dynamic allocation is shown, the executors' control is its cap", async () => {
  const input = resolve('scenarios/dynamic-allocation.yaml');
  const report = await openReport(['run', input]);
  const { page } = report;
  await show(page);
  expect((await typed(page, 'Most executors', '100')).peak_executors).toBe(100);
  const summary = await typed(page, 'Most executors', '40');
  expect(summary.peak_executors).toBe(40);
  expect(await shownFlags(page)).toContain('spark.dynamicAllocation.maxExecutors=40');
  expect(summary).toEqual(await runShownCommand(report));
});

test.each(['Salt the key', 'Adaptive execution'])('every control works after the remedy %s', async (title) => {
  const report = await openReport(['run', SKEWED]);
  const { page } = report;
  await show(page, title);
  const before = (await shownFlags(page)).split('\n');
  const sliders = await page.locator('.control [type=range]').all();
  const summary = await simulatedAfter(page, async () => {
    for (const slider of sliders) await slider.press('ArrowRight');
  });
  const keyOf = (flag) => flag.split('=')[0];
  const keys = (await shownFlags(page)).split('\n').map(keyOf);
  expect(keys).toEqual(expect.arrayContaining(before.map(keyOf)));
  expect(keys.length).toBeGreaterThanOrEqual(sliders.length);
  expect(summary).toEqual(await runShownCommand(report));
});

test('Back undoes one value, one remedy or Reset, Forward does it again, and a reload starts anew', async () => {
  const { page } = await openReport(RUN, joinJob());
  const first = await verdictOf(page);
  await show(page, 'Adaptive execution');
  const withRemedy = await shownFlags(page);
  await typed(page, 'Partitions', '300');
  const [changed, flags] = [await verdictOf(page), await shownFlags(page)];
  expect(changed).not.toBe(first);
  await simulatedAfter(page, () => page.goBack());
  expect([await shownFlags(page), await field(page, 'Partitions').inputValue()]).toEqual([withRemedy, '200']);
  await page.goBack();
  await expect.poll(() => verdictOf(page)).toBe(first);
  await page.goForward();
  await page.goForward();
  await expect.poll(() => verdictOf(page)).toBe(changed);
  await button(page, 'Reset').click();
  await expect.poll(() => verdictOf(page)).toBe(first);
  await simulatedAfter(page, () => page.goBack());
  expect(await shownFlags(page)).toBe(flags);
  await page.reload();
  expect(await verdictOf(page)).toBe(first);
});

test.each([
  ['a sweep', ['sweep', 'job.yaml', '--vary', 'spark.executor.cores=2,4'], () => '#point-1'],
  ['a tune', ['tune', 'job.yaml'], () => '#point-0'],
  [
    'an audit',
    ['audit', resolve('accuracy/ordinary/runs/anonymise')],
    ({ read }) => `#job-${JSON.parse(read('out/audit.json')).jobs[0].id}`,
  ],
])('inside a point of %s, Back undoes a change before it leaves the point', async (_, args, hashOf) => {
  const report = await openReport(args, joinJob());
  const { page } = report;
  const overview = await verdictOf(page);
  await simulatedAfter(page, () => page.evaluate((to) => location.assign(to), hashOf(report)));
  const first = await verdictOf(page);
  const hasRemedy = (await page.getByLabel('Show: ').count()) > 0;
  await (hasRemedy ? show(page) : typed(page, 'Data size, times', '3'));
  const changed = await verdictOf(page);
  expect(new Set([overview, first, changed]).size).toBe(3);
  for (const [go, verdict] of [
    ['goBack', first],
    ['goBack', overview],
    ['goForward', first],
    ['goForward', changed],
  ]) {
    await page[go]();
    await expect.poll(() => page.locator('h1:visible').allInnerTexts()).toEqual([verdict]);
  }
});

test("a point's heading follows its changes, and its scale shows as it is", async () => {
  const report = await openReport(['sweep', 'job.yaml', '--vary', 'scale=4,8', '--vary', 'spark.executor.cores=1,2'], {
    'job.yaml': SORT,
  });
  const { page } = report;
  await simulatedAfter(page, () => page.evaluate(() => location.assign('#point-1')));
  const heading = page.locator('.back code');
  expect(await heading.innerText()).toBe('--conf spark.executor.cores=1 --scale 4');
  expect(await field(page, 'Data size, times').inputValue()).toBe('4');
  await typed(page, 'Cores each', '3');
  const summary = await typed(page, 'Data size, times', '3');
  expect(await heading.innerText()).toBe('--conf spark.executor.cores=3 --scale 3');
  expect(summary).toEqual(await runShownCommand(report));
});

test.each([
  ['Executor memory', '1.5g', '1536m', '1536m'],
  ['Data size, times', 'abc', 'a factor above 0', '1'],
  ['Salt', 'x', 'a whole number', '4'],
  // Only the engine knows this limit.
  ['Executors', '5000000', 'limit', '8'],
])(
  '%s of %s has its message in sight by the field, until it is mended or reset',
  async (label, wrong, words, right) => {
    const { page } = await openReport([...RUN, '--no-remedies'], joinJob(), LAPTOP);
    const first = await field(page, label).inputValue();
    const message = page.locator('.control', { has: field(page, label) }).getByRole('alert');
    await type(page, label, wrong);
    expect(await message.innerText()).toContain(words);
    await expect.poll(() => isInSight(message)).toBe(true);
    await type(page, 'Partitions', '300');
    await page.locator('.what-if[aria-busy=false]').waitFor();
    expect([await message.count(), await field(page, label).inputValue()]).toEqual([1, wrong]);
    await type(page, label, right);
    await expect.poll(() => page.getByRole('alert').count()).toBe(0);
    await type(page, label, wrong);
    await message.waitFor();
    expect(await isInSight(button(page, 'Reset'))).toBe(true);
    await button(page, 'Reset').click();
    await expect.poll(() => page.getByRole('alert').count()).toBe(0);
    expect(await field(page, label).inputValue()).toBe(first);
  },
);

test('a click on Copy takes the value that is still being typed', async () => {
  const options = { ...LAPTOP, permissions: ['clipboard-read', 'clipboard-write'] };
  const { page } = await openReport([...RUN, '--no-remedies'], joinJob(), options);
  const copiedAfter = async (label, text) => {
    await field(page, label).fill(text);
    await button(page, 'Copy command').click({ delay: 150 });
    await button(page, 'Copied').waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  expect(await copiedAfter('Data size, times', '0.1')).toBe('spillway run job.yaml --scale 0.1');
  await page.locator('.what-if[aria-busy=false]').waitFor();
  await show(page);
  expect(await copiedAfter('Data size, times', '0.3')).toMatch(/^spillway run job\.yaml --\w+ \S+.* --scale 0\.3$/);
  await field(page, 'Executor memory').fill('1.5g');
  await button(page, 'Copy command').click();
  await button(page, 'A value is not valid').waitFor();
});

test('the unknown that decides is a control, whose flags give the same run', async () => {
  // Two tasks of 2g each do not fit a heap of 1g.
  const report = await openReport(RUN, { 'job.yaml': `${SORT}unknowns: [{ name: heap_per_task, max: 2g }]` });
  const { page } = report;
  const certainty = page.locator('.certainty');
  expect(await certainty.innerText()).toMatch(/^Certainty is low/);
  const slider = page.getByRole('slider', { name: /heap that each task holds/ });
  const summary = await simulatedAfter(page, () => slider.press('End'));
  expect([await shownFlags(page), summary.failure]).toEqual(['--set known.heap_per_task=2g', 'heap_oom']);
  expect(summary).toEqual(await runShownCommand(report));
  expect(await certainty.innerText()).toMatch(/holds only if that value is right\. Apart from that, certainty is high/);
  expect(await page.getByText(/takes it as known that each task holds 2 GiB of heap/).count()).toBe(1);
  await slider.press('Home');
  await expect.poll(() => certainty.innerText()).toMatch(/^Certainty is low/);
});

test("a log's figures have their ranges, and its table grows by a control", async () => {
  const report = await openReport(['run', LOG, '--no-remedies']);
  const { page } = report;
  expect(await page.locator('.certainty').innerText()).toMatch(/^Certainty is high/);
  const summary = await simulatedAfter(page, () =>
    page
      .getByRole('slider', { name: /^(table|stage)-/ })
      .first()
      .press('ArrowRight'),
  );
  expect(await shownFlags(page)).toMatch(/^--scale \S+=1\.25$/);
  expect(await runShownCommand(report)).toMatchObject(summary);
  const tile = (label) => page.locator('.tiles > div', { has: page.getByText(label, { exact: true }) }).innerText();
  const { duration_ms: time, memory_spilled_bytes: spill } = summary.likely;
  expect(await tile('Time')).toContain(`likely ${formatDuration(time.low)} to ${formatDuration(time.high)}`);
  expect(await tile('Memory spill')).toContain(`likely ${formatBytes(spill.low)} to ${formatBytes(spill.high)}`);
});

test('a list that is bounded says so and where the rest is, and no entry of it is cut', async () => {
  const stages = Array.from({ length: 40 }, (_, index) => ({ name: `t${index}`, read: { files: 1, size: '1m' } }));
  const long = `${'This goes on. '.repeat(300)}It ends here.`;
  const assumptions = [long, ...Array.from({ length: 250 }, (_, index) => `Guess ${index}.`)];
  const { page } = await openReport([...RUN, '--no-remedies'], { 'job.yaml': JSON.stringify({ stages, assumptions }) });
  const text = await page.getByRole('region', { name: 'Assumptions' }).innerText();
  expect(text).toContain(long);
  expect(text).toMatch(/first 200 of 25\d\. All are in summary\.json/);
  await button(page, 'Show 26 more tables').click();
  expect(await page.getByRole('textbox', { name: /^t\d+$/ }).count()).toBe(30);
  expect(await page.locator('.what-if').innerText()).toMatch(/10 smaller tables.*--scale TABLE=F/);
});
