import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { figuresOf } from '../../src/assess/figures.js';
import { BIN, SORT } from '../cli/workspace.js';
import { openReport, simulatedAfter, type } from './browser.js';
import { joinJob } from './jobs.js';

const CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };
const night = (day) => readFileSync(resolve(`accuracy/ordinary/runs/statements/day${day}.zstd`));
const nights = (...days) => Object.fromEntries(days.map((day) => [`the logs/day${day}.zstd`, night(day)]));

async function copied(page) {
  await page.getByRole('button', { name: 'Copy command' }).click();
  await page.getByRole('button', { name: 'Copied' }).waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Pastes the copied command into a shell, and expects it to give this summary. Returns the command. */
async function expectGives({ page, start }, summary) {
  const command = await copied(page);
  const script = `spillway() { "${process.execPath}" "${BIN}" "$@" --json --no-remedies; }; ${command}`;
  const { status, stdout, stderr } = await start('sh', ['-c', script]);
  expect(status, `${command}\n${stderr}`).toBe(0);
  const essentials = (run) => [figuresOf(run), run.stages, run.certainty, run.likely, run.forecast, run.ranges];
  expect(essentials(JSON.parse(stdout)), command).toEqual(essentials(summary));
  return command;
}

const opened = (page, hash) => simulatedAfter(page, () => page.evaluate((to) => location.assign(to), hash));
const typed = (page, label, text) => simulatedAfter(page, () => type(page, label, text));

test("the copied command has the flags that made the page, with or without a control's change", async () => {
  const files = { "-it's a $job.yaml": joinJob()['job.yaml'], 'job.conf': 'spark.executor.cores 1\n' };
  const flags =
    '--conf spark.sql.adaptive.enabled=true --scale 0.1 --seed 7 --trials 3 --properties-file job.conf --full';
  const report = await openReport(['run', "./-it's a $job.yaml", ...flags.split(' ')], files, CLIPBOARD);
  expect(await expectGives(report, JSON.parse(report.read('out/summary.json')))).toContain('--trials 3');
  const summary = await typed(report.page, 'Partitions', '300');
  expect(summary.outcome).toBe('ok');
  await expectGives(report, summary);
  expect(await expectGives(report, await typed(report.page, 'Data size, times', '0.2'))).not.toContain('--scale 0.1');
});

test("it has a log's history, and a --since that means the same on another day", async () => {
  const flags = ['--history', 'the logs', '--since', '36500d', '--scale', 'postings=1.2', '--no-remedies'];
  const report = await openReport(['run', 'the logs/day10.zstd', ...flags], nights(1, 5, 10), CLIPBOARD);
  const summary = await typed(report.page, 'Executor memory', '2g');
  expect(summary.history.logs).toBe(3);
  const command = await expectGives(report, summary);
  expect(command).toMatch(/--history 'the logs' --since \d{4}-/);
  expect(command).not.toContain('postings');
});

test('it holds no secret, and still gives the figures and the doubts', async () => {
  const flags = [
    'spark.executor.extraJavaOptions=-XX:+UseParallelGC -Dpassword=hunter2',
    'spark.authenticate.secret=hunter2',
    'spark.master=k8s://https://admin:hunter2@cluster.invalid',
  ].flatMap((setting) => ['--conf', setting]);
  const report = await openReport(['run', resolve('scenarios/partitions.yaml'), ...flags], {}, CLIPBOARD);
  const command = await expectGives(report, await typed(report.page, 'Partitions', '300'));
  expect(command).not.toMatch(/hunter2|cluster\.invalid/);
  expect(await report.page.locator('.what-if').innerText()).toContain('may be a secret');
});

test("a sweep's point has its own input, its variant and the sweep's flags", async () => {
  const variants = 'variants: { lean: { conf: { spark.executor.cores: 4, spark.executor.memory: 2g }, scale: 2 } }';
  const files = { ...joinJob(), 'sort.yaml': SORT + variants, 'job.conf': 'spark.executor.cores 1\n' };
  const flags = ['--conf', 'spark.sql.shuffle.partitions=16', '--scale', '0.25', '--properties-file', 'job.conf'];
  const report = await openReport(['sweep', 'job.yaml', 'sort.yaml', ...flags], files, CLIPBOARD);
  await opened(report.page, '#point-3');
  const command = await expectGives(report, await typed(report.page, 'Executors', '3'));
  expect(command).toMatch(/^spillway run sort\.yaml .*spark\.executor\.memory=2g.* --scale 0\.5 /);
});

test("a tune's point has the length that the stream was tuned for", async () => {
  const args = ['tune', resolve('scenarios/growing-state.yaml'), '--set', 'stream.run_for=null', '--scale', '0.1'];
  const report = await openReport([...args, '--trials', '1'], {}, CLIPBOARD);
  expect(await expectGives(report, await opened(report.page, '#point-0'))).toContain('--run-for 30d');
});

test("each of a diff's runs has its own log, and only the earlier has the history", async () => {
  const [before, after, other] = [5, 10, 1].map((day) => `the logs/day${day}.zstd`);
  const flags = ['--history', other, '--scale', 'postings=1.5', '--conf', 'spark.executor.memory=2g'];
  const report = await openReport(['diff', before, after, ...flags], nights(1, 5, 10), CLIPBOARD);
  expect(await expectGives(report, await opened(report.page, '#before'))).toContain('--history');
  await opened(report.page, '#after');
  expect(await expectGives(report, await typed(report.page, 'Data size, times', '2'))).not.toContain('--history');
});

test("an audit's job has the logs that its model was fitted to", async () => {
  const report = await openReport(['audit', 'the logs', '--keep-names'], nights(1, 5, 60), CLIPBOARD);
  const [{ id }] = JSON.parse(report.read('out/audit.json')).jobs;
  await opened(report.page, `#job-${id}`);
  const command = await expectGives(report, await typed(report.page, 'Executor memory', '3g'));
  expect(command).toMatch(/day60\.zstd.*--history .*--history .*--keep-names$/);
});
