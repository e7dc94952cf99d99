import { resolve } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import * as e from '../eventlog/events.js';
import { workspace } from './workspace.js';

vi.setConfig({ testTimeout: 120_000 });

const fault = (name) => resolve(`test/fixtures/faults/logs/${name}.zstd`);
const recording = (name) => resolve(`accuracy/ordinary/runs/${name}.zstd`);
const HEAP = 'java.lang.OutOfMemoryError: Java heap space';

describe('a hash join that real Spark finished with 8 partitions', () => {
  const log = resolve('accuracy/runs/tuned-hash-join/base.zstd');
  const under = (partitions) =>
    workspace().json(['run', log, '--no-remedies', '-c', `spark.sql.shuffle.partitions=${partitions}`]);

  test('is cured by them, whatever is not known of later work', async () => {
    expect(await under(8)).toMatchObject({
      cure: { failure: 'unable_to_acquire', verdict: 'sure', risks: [] },
      certainty: 'low',
      unknowns: expect.arrayContaining([expect.objectContaining({ kind: 'failed_recording' })]),
    });
  });

  test('is not cured by fewer', async () => {
    expect((await under(1)).cure.verdict).toBe('no');
  });
});

test('one partition by a column follows the setting, and real Spark finished with two', async () => {
  const flags = ['--no-remedies', '-c', 'spark.sql.shuffle.partitions=2'];
  expect((await workspace().json(['run', fault('batch-p1-mem512m'), ...flags])).outcome).toBe('ok');
});

test("EMR's 137 for a full heap gets the larger heap that cured it", async () => {
  const { failure, findings } = await workspace().json(['run', fault('emr-heap-as-137')]);
  expect([failure, findings[0].remedies[0].flags]).toEqual(['heap_oom', '--conf spark.executor.memory=2g']);
});

test('a pod that was evicted for disk gets no cure for memory', async () => {
  const { recorded, cure, unknowns } = await workspace().json(['run', fault('disk-eviction'), '--no-remedies']);
  expect([recorded.failure, cure]).toEqual([null, undefined]);
  expect(unknowns[0].text).toContain('evicted for the disk space');
});

/** One stage of four tasks that read `rows` each. The last one fails the job. */
function failedLog(reason, error, { rows = 1e6, run = 100 } = {}) {
  return e.lines([
    ...e.start({ 'spark.executor.memory': '1g' }),
    e.executorAdded('1', 4),
    e.jobStart(0, [0]),
    e.stageSubmitted(0, 4),
    ...[0, 1, 2].map((index) => e.taskEnd({ index, run, input: [50 * rows, rows] })),
    e.taskEnd({ index: 3, run, reason }),
    e.jobEnd(0, 1000 + run, `Lost task 3.3: ${error}`),
    e.end,
  ]);
}

test("the results' size comes from the message, where no task's result arrived", async () => {
  const error =
    'Total size of serialized results of 2 tasks (160.0 MiB) is bigger than spark.driver.maxResultSize (100.0 MiB)';
  const log = e.lines([
    ...e.start({ 'spark.executor.memory': '4g', 'spark.driver.maxResultSize': '100m' }),
    e.executorAdded('1', 2),
    e.jobStart(0, [0]),
    e.stageSubmitted(0, 4),
    e.taskEnd({ input: [8e7, 1e6], reason: { Reason: 'TaskKilled' } }),
    e.jobEnd(0, 2000, error),
    e.end,
  ]);
  const { json } = workspace({ log });
  const under = async (limit) =>
    (
      await json([
        'run',
        'log',
        '--no-remedies',
        '-c',
        'spark.driver.memory=4g',
        '-c',
        `spark.driver.maxResultSize=${limit}`,
      ])
    ).failure;
  // Four tasks of 80 MiB.
  expect([await under('310m'), await under('330m')]).toEqual(['result_too_large', null]);
});

describe('--error-log', () => {
  const GONE = 'Remote RPC client disassociated';
  const files = {
    log: failedLog({ Reason: 'ExecutorLostFailure', 'Loss Reason': GONE }, GONE),
    'stderr.txt': `ERROR Executor: Exception in task 3.0 in stage 0.0 (TID 3)\n${HEAP}\n`,
    'quiet.txt': 'INFO Executor: Finished\n',
  };

  test('says why an executor was lost, where the event log does not', async () => {
    const { json } = workspace(files);
    expect((await json(['run', 'log', '--no-remedies'])).recorded.failure).toBeNull();
    const told = await json(['run', 'log', '--no-remedies', '--error-log', 'stderr.txt']);
    expect(told).toMatchObject({ failure: 'heap_oom', recorded: { failure: 'heap_oom' } });
  });

  test('is refused where it has no error', async () => {
    const { status, stderr } = await workspace(files).spillway(['run', 'log', '--error-log', 'quiet.txt']);
    expect([status, stderr]).toEqual([2, expect.stringContaining('quiet.txt')]);
  });
});

describe('a failed run with a healthy one as its history', () => {
  const [failed, healthy] = ['cores20-mem470m', 'base'].map((run) => recording(`lapsed/${run}`));
  const asBase = ['--no-remedies', '-c', 'spark.executor.cores=2', '-c', 'spark.executor.memory=2g'];

  test('has all the stages of the healthy one, and no doubt about work that never ran', async () => {
    const { json } = workspace();
    const whole = await json(['run', healthy, '--no-remedies']);
    const summary = await json(['run', failed, '--history', healthy, ...asBase]);
    expect(summary).toMatchObject({ outcome: 'ok', recorded: { outcome: 'failed' }, cure: { verdict: 'sure' } });
    expect(summary.stages.map(({ label }) => label)).toEqual(whole.stages.map(({ label }) => label));
    expect(summary.unknowns.map(({ kind }) => kind)).not.toContain('failed_recording');
  });

  test('gives the same through an imported file, and through a file that extends the log', async () => {
    const { json, spillway } = workspace({ 'job.yaml': JSON.stringify({ extends: failed, history: healthy }) });
    await spillway(['import', failed, '--history', healthy, '-o', 'imported.yaml']);
    const tasks = [];
    for (const input of [[failed, '--history', healthy], ['imported.yaml'], ['job.yaml']])
      tasks.push((await json(['run', ...input, ...asBase])).stages.map((stage) => [stage.stage, stage.tasks]));
    expect(tasks).toEqual([tasks[0], tasks[0], tasks[0]]);
  });
});

test('a change with which real Spark just finished is not said to fail for certain', async () => {
  const flags = ['--no-remedies', '-c', 'spark.executor.cores=12', '-c', 'spark.executor.memory=500m'];
  const { outcome, certainty } = await workspace().json(['run', recording('loss_ratio/cores20-mem470m'), ...flags]);
  expect([outcome, certainty]).not.toEqual(['failed', 'high']);
});

// Its keys are even. Adaptive execution left two full tasks, which both kept failing, and a small one that finished.
test('tasks that each fail by themselves are not taken for one hot key', async () => {
  const { findings } = await workspace().json(['run', recording('dossiers/mem700m'), '--no-remedies']);
  expect(findings[0].kind).toBe('partitions');
});
