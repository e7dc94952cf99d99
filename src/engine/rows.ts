import { Use } from '../memory/process-memory.js';
import type { Executor } from './executor.js';
import type { Observer, TaskRow, TimelineRow } from './results.js';
import type { Task } from './task.js';

// A run has millions of these two kinds of row, so it fills one of each again and again.

const sample: TimelineRow = {
  time_ms: 0,
  executor: 0,
  running_tasks: 0,
  execution_bytes: 0,
  storage_bytes: 0,
  user_bytes: 0,
  heap_live_bytes: 0,
  off_heap_bytes: 0,
  direct_bytes: 0,
  container_bytes: 0,
  gc_ms: 0,
  native_bytes: 0,
  python_bytes: 0,
  state_bytes: 0,
  rocksdb_bytes: 0,
};

const attempt: TaskRow = {
  stage: '',
  task: 0,
  attempt: 0,
  executor: 0,
  start_ms: 0,
  end_ms: 0,
  status: 'success',
  input_bytes: 0,
  input_rows: 0,
  peak_execution_bytes: 0,
  memory_spilled_bytes: 0,
  disk_spilled_bytes: 0,
  gc_ms: 0,
  spill_ms: 0,
  wait_ms: 0,
  slot: 0,
};

/** For an observer that may keep its rows. */
export function withOwnRows(observer: Observer): Observer {
  return {
    task: observer.task && ((row) => observer.task?.({ ...row })),
    sample: observer.sample && ((row) => observer.sample?.({ ...row })),
    event: observer.event?.bind(observer),
    skipped: observer.skipped?.bind(observer),
  };
}

/** It holds until the next call. */
export function timelineRowOf({ id, runningTasks, gcMs, blocks, process }: Executor, timeMs: number): TimelineRow {
  const { onHeap, offHeap, isAlive } = blocks;
  const { usedBytes } = process;
  // A dead executor holds nothing.
  const share = isAlive ? 1 : 0;
  const userBytes =
    usedBytes[Use.keyValues] + usedBytes[Use.userObjects] + usedBytes[Use.unseen] + usedBytes[Use.buffers];
  sample.time_ms = timeMs;
  sample.executor = id;
  sample.running_tasks = runningTasks;
  sample.execution_bytes = share * Math.round(onHeap.executionUsedBytes + offHeap.executionUsedBytes);
  sample.storage_bytes = share * Math.round(onHeap.storageUsedBytes + offHeap.storageUsedBytes);
  sample.user_bytes = share * Math.round(userBytes);
  sample.heap_live_bytes = share * Math.round(process.heapLiveBytes);
  sample.off_heap_bytes = share * Math.round(usedBytes[Use.offHeap]);
  sample.direct_bytes = share * Math.round(usedBytes[Use.direct]);
  sample.container_bytes = share * Math.round(process.residentBytes);
  sample.gc_ms = Math.round(gcMs);
  sample.native_bytes = share * Math.round(usedBytes[Use.native] + usedBytes[Use.localFiles]);
  sample.python_bytes = share * Math.round(usedBytes[Use.python]);
  sample.state_bytes = share * Math.round(usedBytes[Use.state]);
  sample.rocksdb_bytes = share * Math.round(usedBytes[Use.rocksdb]);
  return sample;
}

/** It holds until the next call. */
export function taskRowOf(task: Task, status: TaskRow['status'], startMs: number, endMs: number): TaskRow {
  const { metrics } = task;
  attempt.stage = task.stage.name;
  attempt.task = task.index;
  attempt.attempt = task.attempt;
  attempt.executor = task.executor.id;
  attempt.start_ms = startMs;
  attempt.end_ms = endMs;
  attempt.status = status;
  attempt.input_bytes = Math.round(metrics.inputBytes);
  attempt.input_rows = Math.round(metrics.inputRows);
  attempt.peak_execution_bytes =
    status === 'success' ? metrics.peakExecutionBytes : Math.max(metrics.peakExecutionBytes, metrics.peakHeldBytes);
  attempt.memory_spilled_bytes = metrics.memorySpilledBytes;
  attempt.disk_spilled_bytes = metrics.diskSpilledBytes;
  attempt.gc_ms = Math.round(metrics.gcMs);
  attempt.spill_ms = Math.round(metrics.spillMs);
  attempt.wait_ms = Math.round(metrics.waitMs);
  attempt.slot = task.slot;
  return attempt;
}
