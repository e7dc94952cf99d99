import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SORT, workspace } from './workspace.js';

const recorded = (run) => resolve(`accuracy/ordinary/runs/${run}.zstd`);
const FAILED = resolve('accuracy/runs/tuned-hash-join/base.zstd');
const oneLine = (text) => text.replace(/\s+/g, ' ');

describe('check', () => {
  test('leads with its verdict, says which value was expected, and where to get a cure', async () => {
    const { stdout } = await workspace().spillway(['check', FAILED, '--expect', 'duration_ms < 1min']);
    expect(stdout.split('\n')[0]).toBe('The check fails.');
    expect(oneLine(stdout)).toContain('✗ outcome expected ok predicted failed');
    expect(oneLine(stdout)).toMatch(/✓ duration_ms expected < 60 s predicted [\d.]+ s, until it fails/);
    expect(stdout.trimEnd().split('\n').at(-1)).toContain('`spillway run`');
  });

  test('does not say of a stage that finished that the failure cut it short', async () => {
    const bounds = ['--expect', 'stages.0.duration_ms < 1min', '--expect', 'stages.2.duration_ms < 1min'];
    const { results } = await workspace().json(['check', FAILED, ...bounds]);
    const [, scan, join] = results[0].expectations.map(({ seen_text: text }) => text.endsWith('until it fails'));
    expect({ scan, join }).toEqual({ scan: false, join: true });
  });

  test('repeats its verdict only after a list that scrolls it away', async () => {
    const { spillway } = workspace({ 'job.yaml': SORT });
    const linesOf = async (last) =>
      (await spillway(['check', 'job.yaml', '--vary', `spark.sql.shuffle.partitions=101..${last}`])).stdout.split('\n');
    expect((await linesOf(102)).filter((line) => line === 'All 2 checks pass.')).toHaveLength(1);
    const long = await linesOf(120);
    expect([long[0], long.at(-2)]).toEqual(['All 20 checks pass.', 'All 20 checks pass.']);
  });
});

test("layout leads with the container and a task's share", async () => {
  const flags = ['--conf', 'spark.executor.memory=16g', '--conf', 'spark.executor.cores=4'];
  const { stdout } = await workspace().spillway(['layout', ...flags]);
  // 16,384 + 1,638 MiB round up to 18 GiB, and (16,384 - 300) * 0.6 / 4 is 2,413 MiB.
  expect(stdout.split('\n')[0]).toBe(
    'An executor takes 18 GiB. With 4 tasks running, each gets up to 2.36 GiB of execution memory.',
  );
  expect(stdout).toContain('18,432 MiB on YARN, rounded up from 18,022 MiB');
});

test('explain gives its changes before the layout, and counts no tasks on cores that it does not know', async () => {
  const { spillway } = workspace({ 'error.txt': 'java.lang.OutOfMemoryError: Java heap space\n' });
  const args = ['explain', 'error.txt', '--conf', 'spark.executor.memory=4g'];
  const { stdout } = await spillway(args);
  expect(oneLine(stdout)).toMatch(/work first 1\. 8g of heap .* Half the cores .* An executor's memory Container/);
  expect(stdout).not.toMatch(/not tried|1 task/);
  // (4,096 - 300) * 0.4 / 4 is 380 MiB.
  expect(oneLine((await spillway([...args, '--conf', 'spark.executor.cores=4'])).stdout)).toContain(
    '380 MiB for each of its 4 tasks',
  );
});

test('explain gives the whole pool where the cores are not known, and the heap as it is set', async () => {
  const { spillway } = workspace({
    'acquire.txt': 'org.apache.spark.memory.SparkOutOfMemoryError: Unable to acquire 65536 bytes of memory, got 0\n',
    'heap.txt': 'java.lang.OutOfMemoryError: Java heap space\n',
  });
  const textOf = async (file, ...flags) =>
    oneLine((await spillway(['explain', file, '--conf', 'spark.executor.memory=4g', ...flags])).stdout);
  // (4,096 - 300) * 0.6 is 2.22 GiB, however many of the node's cores the executor takes.
  expect(await textOf('acquire.txt', '--set', 'cluster.manager=standalone', '--set', 'cluster.node.cores=8')).toContain(
    'tasks share 2.22 GiB',
  );
  expect(await textOf('heap.txt', '--set', 'jvm.collector=parallel')).toContain('the heap of 4 GiB has');
});

describe('diff', () => {
  test('has no row for a cause that has no share', async () => {
    const { stdout } = await workspace().spillway(['diff', recorded('billing/base'), recorded('billing/facts3')]);
    expect(stdout.match(/^(data|settings|plan) /gm)).toEqual(['data ']);
    expect(stdout).toContain('none → ');
  });

  test('says so where the job failed within the headroom that it shows', async () => {
    const { spillway, json } = workspace();
    const args = ['diff', recorded('statements/day1'), recorded('statements/day60')];
    const { before, tables } = await json(args);
    expect(Math.max(...tables.map(({ factor }) => factor))).toBeLessThan(before.headroom);
    const text = oneLine((await spillway(args)).stdout);
    expect(text).toMatch(/The earlier run's headroom of \S+ proved too high/);
    // A history may have informed it.
    expect(text).not.toContain('from that run alone');
    expect(text).toContain('also counts the tasks that ran again');
  });
});

test.each([
  ['check', [recorded('profiles/base')]],
  ['diff', [recorded('profiles/base'), recorded('profiles/base')]],
])('%s says once that it takes a given value on trust', async (command, logs) => {
  const { stdout } = await workspace().spillway([command, ...logs, '--set', 'known.held_partition_share=0']);
  expect(oneLine(stdout).match(/holds only if that value is right/g)).toHaveLength(1);
});

test('an audit names a cure where no setting is one', async () => {
  const { json } = workspace({
    'events/healthy.zstd': readFileSync(recorded('browsing/base')),
    'events/killed.zstd': readFileSync(recorded('browsing/overhead640m')),
  });
  const [job] = (await json(['audit', 'events'])).jobs;
  expect(job.verdict).toMatch(/No settings were found .* This would help: /);
});

describe('run', () => {
  test('does not call memory in order under a verdict that the job spills', async () => {
    const { stdout } = await workspace().spillway(['run', recorded('billing/base'), '--scale', '3']);
    expect(stdout).toMatch(/and spills about .*The spill costs too little time to call for a change/s);
  });

  test('speaks of a finer key only beside that remedy', async () => {
    const { findings } = await workspace().json(['run', resolve('scenarios/pandas-groups.yaml')]);
    expect(findings[0].caveats.join(' ')).not.toContain('finer');
    expect(findings[0].remedies.find(({ title }) => title.includes('finer')).instruction).toContain(
      'changes what the function sees',
    );
  });

  test('says after its answer that the results went to another folder', async () => {
    const job = `name: job\n${SORT}`;
    const { spillway } = workspace({ 'a.yaml': job, 'b.yaml': job });
    await spillway(['run', 'a.yaml']);
    expect((await spillway(['run', 'b.yaml'])).stderr).toMatch(/^\nWrote .*\nThis input's results go to /);
  });
});
