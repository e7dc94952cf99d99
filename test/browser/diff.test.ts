import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { openReport } from './browser.js';
import { layoutFaults } from './layout-faults.js';

const RUNS = ['haul', 'haul_hot'].map((job) => resolve(`accuracy/ordinary/runs/${job}/sample-joins.zstd`));

test("a diff's page says what the JSON does, at any width, and opens each run at the size compared", async () => {
  const { page, read } = await openReport(['diff', ...RUNS, '--scale', '10', '--keep-names']);
  const diff = JSON.parse(read('out/diff.json'));
  expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe(diff.verdict);
  expect(await page.getByRole('region', { name: 'What changed: plan' }).innerText()).toContain(
    'sender_id has 45% of the rows',
  );
  expect(await page.getByRole('region', { name: 'Stages' }).getByText('added', { exact: true }).count()).toBe(
    diff.stages.filter(({ change }) => change === 'added').length,
  );
  for (const width of [360, 1200]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(() => page.evaluate(layoutFaults)).toEqual([]);
  }
  await page.getByRole('link', { name: 'Open the later run' }).click();
  await expect
    .poll(() => page.getByRole('heading', { level: 1 }).innerText(), { timeout: 90_000 })
    .toContain(`finishes in about ${Math.round(diff.after.duration_ms / 1000)} s`);
  expect(await page.getByRole('columnheader', { name: 'Shuffle read' }).first().isVisible()).toBe(true);
});
