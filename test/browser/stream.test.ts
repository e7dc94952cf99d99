import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { openReport, runShownCommand, simulatedAfter, type } from './browser.js';
import { layoutFaults } from './layout-faults.js';

const GROWING = resolve('scenarios/growing-state.yaml');

test("a stream's page shows its state over time, on the executor that first ran out", async () => {
  const { page, read } = await openReport(['run', GROWING, '--no-remedies']);
  const { executor } = JSON.parse(read('out/summary.json')).stream.first_failure;
  for (const text of ['Rows of state', 'Time of a batch, and the trigger', `Executor ${executor}, which fared worst`])
    expect(await page.getByText(text, { exact: true }).count(), text).toBe(1);
  expect(await page.getByLabel('Salt', { exact: true }).count()).toBe(0);
  for (const width of [360, 1200]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(() => page.evaluate(layoutFaults)).toEqual([]);
  }
});

test('how long it runs is a what-if, which the command repeats', async () => {
  const report = await openReport(['run', GROWING, '--no-remedies']);
  const summary = await simulatedAfter(report.page, () => type(report.page, 'Runs for', '2 days'));
  expect(summary).toMatchObject({ outcome: 'ok', stream: { batches: 2880 } });
  expect(summary.stream).toEqual((await runShownCommand(report)).stream);
  for (const text of ['500ms', '200years', '5000']) {
    await type(report.page, 'Runs for', text);
    const hint = /Write .*/.exec((await report.spillway(['run', GROWING, '--run-for', text])).stderr)[0];
    await expect
      .poll(() => report.page.locator('.control').getByRole('alert').innerText())
      .toContain(`"${text}". ${hint}`);
  }
});
