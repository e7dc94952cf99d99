import type { LoggedStage } from './application.js';

/** What a task read of a shuffle. They are kept for each task, since they show how unevenly each side of a join was read. */
export const READ_METRICS = ['records read', 'local bytes read', 'remote bytes read'];
/** Kept for each task too, in a stage of up to this many tasks. Where partitions were coalesced, it shows how many keys each task had. */
export const OUTPUT_ROWS = 'number of output rows';
const MAX_TASKS_WITH_OUTPUT_ROWS = 5000;

/** Every operator that writes a stream's state has it. */
export const STATE_ROWS = 'number of total state rows';

/** The SQL metrics that are kept. `duration` tells which generated code a stage ran. */
export const SQL_METRICS = [
  ...READ_METRICS,
  OUTPUT_ROWS,
  STATE_ROWS,
  'data size',
  'shuffle records written',
  'shuffle bytes written',
  'peak memory',
  'spill size',
  'duration',
  'number of files read',
  'size of files read',
  'number of partitions',
  'number of empty partitions',
  'number of skewed partitions',
  'number of skewed splits',
  'number of written files',
  'number of dynamic part',
  'data sent to Python workers',
  'data returned from Python workers',
];

/** Spark 2 appends "total (min, med, max)" to a metric's name. */
export function metricName(logged: string): string {
  return logged.replace(/ total \(min, med, max.*$/, '');
}

/** Adds the update of the task that was last added to the stage. */
export function addTaskMetric(stage: LoggedStage, id: number, name: string, update: number): void {
  let metric = stage.metrics.get(id);
  if (metric === undefined) {
    const isKept = name === OUTPUT_ROWS ? stage.taskCount <= MAX_TASKS_WITH_OUTPUT_ROWS : READ_METRICS.includes(name);
    metric = { name, total: 0, tasks: 0, perTask: isKept ? [] : undefined };
    stage.metrics.set(id, metric);
  }
  metric.total += update;
  metric.tasks++;
  if (metric.perTask) metric.perTask[stage.succeeded.length - 1] = update;
}
