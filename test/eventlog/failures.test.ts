import { expect, test } from 'vitest';
import { recordedTotals } from '../../src/eventlog/recorded.js';
import * as e from './events.js';

const HEAP = 'java.lang.OutOfMemoryError: Java heap space';
const KILLED = 'Container from a bad node. Exit status: 137. Container killed on request. Exit code is 137';
const NO_FILES = 'org.apache.spark.shuffle.MetadataFetchFailedException: Missing an output location for shuffle 0';
const REJECTED =
  'RejectedExecutionException: Executor$TaskRunner@1 rejected from java.util.concurrent.ThreadPoolExecutor@1[Shutting down]';
const EMR = { 'spark.executor.defaultJavaOptions': "-XX:OnOutOfMemoryError='kill -9 %p'" };

const lost = (text) => ({ Reason: 'ExecutorLostFailure', 'Loss Reason': text });
const threw = (text) => ({ Reason: 'ExceptionFailure', Description: text });
const removed = (text) => ({
  Event: 'SparkListenerExecutorRemoved',
  Timestamp: 1050,
  'Executor ID': '2',
  'Removed Reason': text,
});

const totalsOf = (events, error, settings = {}) =>
  recordedTotals(
    e.fold([
      ...e.start(settings),
      e.executorAdded('1', 2),
      e.executorAdded('2', 2),
      e.jobStart(0, [0]),
      e.stageSubmitted(0, 4),
      e.taskEnd({ index: 3 }),
      ...events,
      e.jobEnd(0, 5000, error),
      e.end,
    ]),
  );
const endedBy = (text, settings?) => totalsOf([e.taskEnd({ reason: lost(text) })], `Lost task 0.3: ${text}`, settings);

test("a full heap is the driver's unless a task reported it", () => {
  expect(totalsOf([], HEAP).failure).toBe('driver_oom');
  expect(totalsOf([], `Lost task 0.3 in stage 1.0: ${HEAP}`).failure).toBe('heap_oom');
});

test('a kill that names no limit may be of either kind', () => {
  expect(endedBy(KILLED)).toMatchObject({ failure: 'container_killed', or_failure: 'heap_oom' });
  expect(endedBy(KILLED, EMR)).toMatchObject({ failure: 'heap_oom', or_failure: 'container_killed' });
});

test("YARN's own kill is one of the container, on EMR too", () => {
  const totals = endedBy('Container killed by YARN for exceeding physical memory limits. 5.1 GB of 5 GB', EMR);
  expect([totals.failure, totals.or_failure]).toEqual(['container_killed', undefined]);
});

test('a pod that is evicted for disk has not run out of memory', () => {
  const text = 'exited with exit code 137. Evicted: The node was low on resource: ephemeral-storage.';
  expect(endedBy(text)).toMatchObject({ outcome: 'failed', failure: null, error: 'pod_disk' });
});

test('fetch failures go by the loss that came first', () => {
  const missed = [1, 2].map((index) => e.taskEnd({ index, launch: 2000, reason: threw(NO_FILES) }));
  expect(totalsOf([e.taskEnd({ executor: '2', reason: threw(HEAP) }), ...missed], NO_FILES).failure).toBe('heap_oom');
  expect(totalsOf([removed('Command exited with code 52'), ...missed], NO_FILES).failure).toBe('heap_oom');
  expect(totalsOf([removed('Container preempted by scheduler'), ...missed], NO_FILES).failure).toBeNull();
});

test('an executor that exits with 52 died of what one of its tasks threw', () => {
  const tasks = [
    e.taskEnd({ reason: threw('java.lang.OutOfMemoryError: Direct buffer memory') }),
    ...[1, 2].map((index) => e.taskEnd({ index, reason: lost('Command exited with code 52') })),
  ];
  expect(totalsOf(tasks, 'Lost task 1.3: Command exited with code 52').failure).toBe('direct_oom');
});

test('rejected tasks are marked as only a sign of a full heap', () => {
  const totals = totalsOf([e.taskEnd({ reason: threw(REJECTED) })], `Lost task 0.3: ${REJECTED}`);
  expect(totals).toMatchObject({ failure: 'heap_oom', error: 'executor_stopping' });
});
