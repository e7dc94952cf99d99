import { describe, expect, test } from 'vitest';
import { IncidentReader, kindsOfIncident } from '../../src/errors/incident.js';

const HEAP = 'java.lang.OutOfMemoryError: Java heap space';
const EXIT_52 = 'ExecutorLostFailure (executor exited) Reason: Command exited with code 52';
const NO_FILES = 'org.apache.spark.shuffle.MetadataFetchFailedException: Missing an output location for shuffle 0';

let attempts = 0;
const attempt = (task, stage, executor, error) =>
  `Lost task ${task}.0 in stage ${stage}.0 (TID ${attempts++}) (host executor ${executor}): ${error}`;
const lost = (...parts) => `24/03/01 02:00:00 WARN TaskSetManager: ${attempt(...parts)}`;
const aborted = (task, stage, error) =>
  `Exception in thread "main" org.apache.spark.SparkException: Job aborted due to stage failure: Task ${task} in stage ${stage}.0 failed 4 times, most recent failure: ${attempt(task, stage, 99, error)}`;
const finished = (stage) =>
  `24/03/01 02:00:00 INFO DAGScheduler: ShuffleMapStage ${stage} (map at A.scala:1) finished in 9 s`;

function read(...files) {
  const reader = new IncidentReader();
  for (const [index, lines] of files.entries()) {
    reader.startFile(`log-${index}`);
    for (const line of lines) reader.addLine(line);
  }
  return reader.end();
}

describe('the first cause', () => {
  test('is the lost executor, and not the fetch failures that follow it', () => {
    const { cause, ending } = read([lost(3, 1, 1, HEAP), lost(0, 2, 2, NO_FILES), aborted(0, 2, NO_FILES)]);
    expect(cause).toMatchObject({ message: { name: 'heap' }, line: 1, stage: 1, task: 3 });
    expect(ending).toMatchObject({ message: { name: 'fetch_failed' }, line: 3 });
  });

  test("is why an executor ended, where its own log is there beside the driver's", () => {
    const direct = 'java.lang.OutOfMemoryError: Direct buffer memory';
    const incident = read(
      [aborted(0, 2, EXIT_52)],
      [`ERROR Executor: Exception in task 0.0 in stage 2.0 (TID 1)`, direct],
    );
    expect(incident.cause).toMatchObject({ file: 'log-1', line: 2 });
    expect(kindsOfIncident(incident).kind).toBe('direct_oom');
  });

  test("is a task's error, where the driver throws that again without its stage", () => {
    const error = "SparkException: Can't acquire 67108864 bytes memory to build hash relation, got 56063007 bytes";
    const { cause, died } = read([lost(1, 6, 0, error), lost(1, 6, 0, error), `Exception in thread "main" ${error}`]);
    expect([cause.line, cause.stage, died]).toEqual([1, 6, 'one_task']);
  });

  test("is what a crashed Python worker printed into its executor's log", () => {
    const crashed = 'SparkException: Python worker exited unexpectedly (crashed)';
    const own = [
      'INFO Executor: Running task 0.0 in stage 4.0 (TID 6)',
      "terminate called after throwing an instance of 'std::bad_alloc'",
    ];
    expect(kindsOfIncident(read([aborted(0, 4, crashed)]))).toEqual({});
    expect(kindsOfIncident(read([aborted(0, 4, crashed)], own)).kind).toBe('python_oom');
  });

  test('is not a memory failure that the job got over', () => {
    const incident = read([
      lost(3, 1, 1, HEAP),
      finished(1),
      aborted(0, 2, 'java.lang.ArithmeticException: / by zero'),
    ]);
    expect(incident.cause.quote).toContain('/ by zero');
    expect(kindsOfIncident(incident)).toEqual({});
    expect(incident.survived.message.name).toBe('heap');
  });

  test('is not a class that a library probed for', () => {
    const probe = '24/03/01 02:00:00 WARN Loader: java.lang.ClassNotFoundException: a.Codec';
    expect(read([probe, lost(3, 1, 1, HEAP)]).cause.message.name).toBe('heap');
  });
});

test.each([
  ['a task', [lost(0, 0, 1, HEAP)], { kind: 'heap_oom' }],
  ["the driver's main thread", [`Exception in thread "main" ${HEAP}`], { kind: 'driver_oom' }],
  ['nobody', [HEAP], { kind: 'heap_oom', otherKind: 'driver_oom' }],
])('a full heap that is reported by %s', (_, lines, kinds) => expect(kindsOfIncident(read(lines))).toEqual(kinds));

test('exit code 137 that names no limit is first of all a full heap on EMR', () => {
  const killed = lost(0, 0, 1, 'Container killed on request. Exit code is 137');
  expect(kindsOfIncident(read([killed]))).toEqual({ kind: 'container_killed', otherKind: 'heap_oom' });
  expect(kindsOfIncident(read(['INFO SparkContext: Running Spark version 3.5.0-amzn-1', killed]))).toEqual({
    kind: 'heap_oom',
    otherKind: 'container_killed',
  });
});

test.each([
  ['one task each time', [lost(7, 1, 1, EXIT_52), lost(7, 1, 2, EXIT_52)], 'one_task'],
  [
    'one task, and its neighbours with it',
    [lost(7, 1, 1, HEAP), lost(8, 1, 1, EXIT_52), lost(9, 1, 1, EXIT_52), lost(7, 1, 2, HEAP), lost(8, 1, 2, EXIT_52)],
    'one_task',
  ],
  ['other tasks each time', [lost(1, 1, 1, HEAP), lost(2, 1, 2, HEAP), lost(3, 1, 3, HEAP)], 'any_task'],
  [
    'the tasks of one executor, once',
    [lost(1, 1, 1, EXIT_52), lost(2, 1, 1, EXIT_52), lost(3, 1, 1, EXIT_52)],
    undefined,
  ],
])('deaths of %s', (_, lines, died) => expect(read(lines).died).toBe(died));

test('printed settings are kept only where the model uses them, and never from advice', () => {
  const { setup } = read([
    'INFO SparkContext: Spark configuration:',
    'spark.executor.memory=6g',
    'spark.hadoop.fs.s3a.secret.key=hunter2',
    lost(0, 0, 1, `${HEAP}. Consider spark.executor.memory=99g`),
  ]);
  expect(setup.conf).toEqual({ 'spark.executor.memory': '6g' });
});

test("an exception in Spark 4's JSON gives its stack's operator", () => {
  const stacktrace = [{ class: 'org.apache.spark.sql.execution.window.WindowExec', method: 'fetchNextPartition' }];
  const exception = { class: 'java.lang.OutOfMemoryError', msg: 'Java heap space', stacktrace };
  const msg = 'Exception in task 4.0 in stage 6.0 (TID 9)';
  const { cause } = read([JSON.stringify({ ts: '', level: 'ERROR', msg, exception, logger: 'Executor' })]);
  expect(cause).toMatchObject({ line: 1, stage: 6, task: 4, operator: 'window', process: 'executor' });
});
