import { messageIn } from '../../errors/read-message.js';
import type { Application, ExecutorPeaks, LoggedExecutor, LoggedStage } from './application.js';
import { executorIdOf, executorIndex, onTaskBlocks } from './executor-events.js';
import { amount, fields, type JsonObject, list, optionalAmount, text } from './json.js';
import { addTaskMetric, metricName, SQL_METRICS } from './sql-metrics.js';
import { stageOf } from './stage-events.js';
import { columnIndex, TASK_COLUMNS, type TaskColumn } from './task-table.js';

/** Where each figure stands under "Task Metrics", in the order in which Spark writes them. */
export const METRIC_PATHS: [TaskColumn, key: string, group?: string][] = [
  ['runMs', 'Executor Run Time'],
  ['peakExecutionBytes', 'Peak Execution Memory'],
  ['resultBytes', 'Result Size'],
  ['gcMs', 'JVM GC Time'],
  ['memorySpilledBytes', 'Memory Bytes Spilled'],
  ['diskSpilledBytes', 'Disk Bytes Spilled'],
  ['remoteReadBytes', 'Remote Bytes Read', 'Shuffle Read Metrics'],
  ['localReadBytes', 'Local Bytes Read', 'Shuffle Read Metrics'],
  ['shuffleReadRows', 'Total Records Read', 'Shuffle Read Metrics'],
  ['shuffleWriteBytes', 'Shuffle Bytes Written', 'Shuffle Write Metrics'],
  ['shuffleWriteRows', 'Shuffle Records Written', 'Shuffle Write Metrics'],
  ['inputBytes', 'Bytes Read', 'Input Metrics'],
  ['inputRows', 'Records Read', 'Input Metrics'],
  ['outputBytes', 'Bytes Written', 'Output Metrics'],
];
export const METRIC_COLUMNS = METRIC_PATHS.map(([column]) => columnIndex(column));
const [PARTITION, LAUNCH, FINISH, EXECUTOR, PEAK] = (
  ['partition', 'launchMs', 'finishMs', 'executor', 'peakExecutionBytes'] as const
).map(columnIndex);

const PEAK_KEYS: [keyof ExecutorPeaks, string][] = [
  ['heapBytes', 'JVMHeapMemory'],
  ['storageBytes', 'OnHeapStorageMemory'],
  ['jvmResidentBytes', 'ProcessTreeJVMRSSMemory'],
  ['pythonResidentBytes', 'ProcessTreePythonRSSMemory'],
  ['otherResidentBytes', 'ProcessTreeOtherRSSMemory'],
  ['directBytes', 'DirectPoolMemory'],
];

/** Before Spark 3 a task's peak stands only among its accumulators. */
const PEAK_ACCUMULATORS = ['internal.metrics.peakExecutionMemory', 'peakExecutionMemory'];

export function addExecutorSample(stage: LoggedStage, executor: LoggedExecutor | undefined, sample: JsonObject): void {
  for (const [peak, key] of PEAK_KEYS) stage.peaks[peak] = Math.max(stage.peaks[peak], amount(sample[key]));
  const added = amount(sample.MajorGCCount) - (executor?.majorCollections ?? 0);
  if (!executor || added <= 0) return;
  stage.majorCollections += added;
  executor.majorCollections = amount(sample.MajorGCCount);
}

export function onTaskEnd(app: Application, event: JsonObject): void {
  const stage = stageOf(app, amount(event['Stage ID']));
  const info = fields(event['Task Info']);
  const metrics = fields(event['Task Metrics']);
  const reason = fields(event['Task End Reason']);
  const partition = optionalAmount(info['Partition ID']) ?? amount(info.Index);
  const [launchMs, finishMs] = [amount(info['Launch Time']), amount(info['Finish Time'])];
  const executorId = executorIdOf(info['Executor ID']);
  stage.writesShuffle ||= event['Task Type'] === 'ShuffleMapTask';
  addExecutorSample(stage, app.executors.get(executorId), fields(event['Task Executor Metrics']));
  onTaskBlocks(app, metrics['Updated Blocks']);
  if (reason.Reason !== 'Success') {
    stage.failures.push({
      partition,
      executorId,
      launchMs,
      finishMs,
      reason: text(reason.Reason),
      message: messageIn(Object.values(reason).map(text).join(': ')),
      inputRows: amount(fields(metrics['Input Metrics'])['Records Read']),
    });
    return;
  }
  const row = new Float64Array(TASK_COLUMNS.length);
  const accumulators = list(info.Accumulables).map(fields);
  METRIC_PATHS.forEach(([, key, group], index) => {
    row[METRIC_COLUMNS[index]] = amount((group ? fields(metrics[group]) : metrics)[key]);
  });
  row[PEAK] ||= amount(accumulators.find(({ Name }) => PEAK_ACCUMULATORS.includes(text(Name)))?.Update);
  addRow(stage, row, partition, launchMs, finishMs, executorIndex(app, executorId));
  for (const { ID, Name, Update } of accumulators) {
    const [name, update] = [metricName(text(Name)), optionalAmount(Update)];
    if (update !== undefined && SQL_METRICS.includes(name)) addTaskMetric(stage, amount(ID), name, update);
  }
}

export function addRow(
  stage: LoggedStage,
  row: Float64Array,
  partition: number,
  launchMs: number,
  finishMs: number,
  executor: number,
): void {
  row[PARTITION] = partition;
  row[LAUNCH] = launchMs;
  row[FINISH] = finishMs;
  row[EXECUTOR] = executor;
  stage.succeeded.add(row);
}
