import { resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { formatBytes } from '../../src/quantities/format.js';
import { SORT } from '../cli/workspace.js';
import { openReport, runShownCommand, simulatedAfter, type } from './browser.js';
import { joinJob } from './jobs.js';

const RUN = ['run', 'job.yaml', '--no-remedies'];
const runOf = (log) => ['run', resolve(`accuracy/ordinary/runs/${log}.zstd`), '--no-remedies'];

const oneLine = (text) => text.replace(/\s+/g, ' ');
const tile = async (page, label) =>
  oneLine(await page.locator('.tiles > div', { has: page.getByText(label, { exact: true }) }).innerText());
const section = async (page, name) => oneLine(await page.getByRole('region', { name }).innerText());
const screenOf = async ({ spillway }, args) => oneLine((await spillway([...args, '--out', 'again'])).stdout);

test("a task that spills has a peak, also where Spark's metric is 0", async () => {
  const args = ['run', resolve('accuracy/runs/clicks-collect-list/mem1g.zstd'), '--no-remedies'];
  const report = await openReport(args);
  const summary = JSON.parse(report.read('out/summary.json'));
  expect([summary.peak_task_execution_bytes, summary.memory_spilled_bytes > 0]).toEqual([0, true]);
  const held = formatBytes(Math.max(...summary.stages.map((stage) => stage.peak_task_held_bytes)));
  expect(await tile(report.page, "A task's execution memory")).toContain(`${held} Spark reports none of it`);
  expect(await section(report.page, 'Stages')).toContain(held);
  expect(await screenOf(report, args)).toContain(`up to ${held} of execution memory (Spark reports none of it)`);
});

test("where Spark's metric counts a broadcast table that no task holds, the tile says so", async () => {
  const { page } = await openReport(runOf('sentiment/base'));
  expect(await tile(page, "A task's execution memory")).toMatch(/none Spark reports [\d.]+ MiB, .* broadcast tables/);
});

test('the spill of failed attempts shows, as tasks.csv has it', async () => {
  const report = await openReport(RUN, joinJob());
  const { page, read } = report;
  const failed = parse(read('out/tasks.csv'), { columns: true }).filter(({ status }) => status !== 'success');
  const bytes = failed.reduce((total, row) => total + Number(row.disk_spilled_bytes), 0);
  expect(bytes).toBeGreaterThan(0);
  expect(JSON.parse(read('out/summary.json'))).toMatchObject({
    disk_spilled_bytes: 0,
    failed_disk_spilled_bytes: bytes,
  });
  for (const text of [await tile(page, 'Disk spill'), await section(page, 'Stages')])
    expect(text).toContain(`${formatBytes(bytes)} all in failed attempts`);
  expect(await screenOf(report, RUN)).toContain(`${formatBytes(bytes)} on disk in failed attempts`);
});

test('an executor has one size everywhere, and a heap that runs out says what it needs', async () => {
  // YARN rounds 4g and a tenth up to 5 GiB. The JVM reports less than 4g under this collector.
  const args = [...RUN, '--conf', 'spark.executor.extraJavaOptions=-XX:+UseParallelGC'];
  const report = await openReport(args, joinJob());
  const texts = [oneLine(await report.page.locator('body').innerText()), await screenOf(report, args)];
  for (const text of texts) {
    expect(text).toContain('4 executors with 4 GiB of heap (5 GiB with overhead)');
    expect(text).toContain("the executor's 4 GiB heap");
    expect(text).toMatch(/needs at least [\d.]+ GiB of 3\.\d+ GiB usable/);
  }
});

test('a failed log has no "about 0 B", no container that it lacks, and no fit that hides a miss', async () => {
  const { page } = await openReport(runOf('loss_ratio/cores20-mem470m'));
  expect(await section(page, 'Findings')).toContain('The median task reads next to nothing');
  expect(await section(page, "An executor's memory: 470 MiB")).toContain('come on top');
  expect(await section(page, 'Recorded and simulated')).toMatch(/Time [\d.]+ s [\d.]+ s −\d+%, though fitted/);
});

test('where no task finishes, none has taken 0 ms', async () => {
  const { page } = await openReport(['run', resolve('scenarios/pyspark.yaml'), '--no-remedies']);
  expect(await tile(page, 'GC')).toBe('GC – no task finishes');
  expect(await section(page, 'Stages')).not.toMatch(/ 0 ms| 0%/);
});

test('a page made with a value for an unknown holds only if that is right, as the terminal says', async () => {
  const args = [...RUN, '--set', 'known.heap_per_task=1m'];
  const report = await openReport(args, { 'job.yaml': `${SORT}unknowns: [{ name: heap_per_task, max: 2g }]` });
  const { page } = report;
  const caveat =
    /It is taken as known that each task holds 1 MiB of heap[^.]*\. The result holds only if that value is right\./;
  expect(await screenOf(report, args)).toMatch(caveat);
  expect(await page.locator('.certainty').innerText()).toMatch(caveat);
  const summary = await simulatedAfter(page, () => type(page, 'Partitions', '8'));
  expect(summary).toEqual(await runShownCommand(report));
  const text = await page.locator('.certainty').innerText();
  expect(text).toMatch(caveat);
  expect(text).not.toContain('Certainty is high');
});

test.each([
  ['sweep', '--vary', 'spark.executor.cores=1,2'],
  ['tune', '--trials', '1'],
])('a %s with a value for an unknown says so too, on its page and in the terminal', async (command, ...flags) => {
  const args = [command, 'job.yaml', ...flags, '--set', 'known.heap_per_task=1m'];
  const report = await openReport(args, { 'job.yaml': SORT });
  for (const text of [await report.page.locator('body').innerText(), await screenOf(report, args)])
    expect(text.match(/only if that value is right/g)).toHaveLength(1);
});
