import type { Application } from './application.js';
import { executorIndex } from './executor-events.js';
import { parseFields } from './json.js';
import { addTaskMetric, SQL_METRICS } from './sql-metrics.js';
import { stageOf } from './stage-events.js';
import { addExecutorSample, addRow, METRIC_COLUMNS, METRIC_PATHS } from './task-events.js';
import { columnIndex, TASK_COLUMNS } from './task-table.js';

const NUMBER = '(\\d{1,15})';
const SUCCESS_HEAD = new RegExp(
  `^\\{"Event":"SparkListenerTaskEnd","Stage ID":${NUMBER},"Stage Attempt ID":\\d+,"Task Type":"(?:(S)huffleMap|Result)Task",` +
    `"Task End Reason":\\{"Reason":"Success"\\},"Task Info":\\{"Task ID":\\d+,"Index":${NUMBER},"Attempt":\\d+,` +
    `(?:"Partition ID":${NUMBER},)?"Launch Time":${NUMBER},"Executor ID":"(\\w{1,12})",[^[]*?"Finish Time":${NUMBER},`,
);
const SQL_UPDATE = new RegExp(
  `"ID":${NUMBER},"Name":"(${SQL_METRICS.join('|')})(?: total [^"]*)?","Update":"?${NUMBER}[",]`,
  'g',
);
const PEAK_UPDATE = new RegExp(`"(?:internal\\.metrics\\.)?peakExecutionMemory","Update":"?${NUMBER}[",]`);
const METRICS_KEY = ',"Task Metrics":';
const PEAK = columnIndex('peakExecutionBytes');
const row = new Float64Array(TASK_COLUMNS.length);
const MAX_SHAPES = 32;
const MAX_SHAPE_LENGTH = 4096;
const SAMPLE_KEY = '"Task Executor Metrics":';

/** The list of blocks ends the line, and is nearly always empty. */
function cachesBlocks(line: string, metricsAt: number): boolean {
  return !line.endsWith('[]}}') && line.includes('"Block ID":"rdd_', metricsAt);
}

/**
 * Successful tasks are nearly all of a large log, and most of each line is never needed. One application writes
 * their metrics in the same few shapes, so each shape is parsed once and becomes a pattern for the lines after it.
 */
export class TaskEndScanner {
  private readonly shapes: { pattern: RegExp; columns: number[] }[] = [];

  /** Has the effect of `onTaskEnd` and returns true, or leaves the line to it. */
  scan(app: Application, line: string): boolean {
    const head = SUCCESS_HEAD.exec(line);
    const metricsAt = head ? line.indexOf(METRICS_KEY, head[0].length) : -1;
    if (
      !head ||
      metricsAt < 0 ||
      cachesBlocks(line, metricsAt) ||
      !this.readMetrics(line, metricsAt + METRICS_KEY.length)
    )
      return false;
    const middle = line.slice(head[0].length, metricsAt);
    const sampleAt = middle.endsWith(']}') ? -1 : middle.lastIndexOf('{');
    const sampled = sampleAt >= 0 && !middle.startsWith('{"JVMHeapMemory":0,', sampleAt);
    if (sampled && !middle.endsWith(SAMPLE_KEY, sampleAt)) return false;
    const stage = stageOf(app, Number(head[1]));
    if (sampled) addExecutorSample(stage, app.executors.get(head[6]), parseFields(middle.slice(sampleAt)));
    stage.writesShuffle ||= head[2] !== undefined;
    if (sampleAt < 0) row[PEAK] ||= Number(PEAK_UPDATE.exec(middle)?.[1] ?? 0);
    addRow(stage, row, Number(head[4] ?? head[3]), Number(head[5]), Number(head[7]), executorIndex(app, head[6]));
    for (let match = SQL_UPDATE.exec(middle); match; match = SQL_UPDATE.exec(middle)) {
      addTaskMetric(stage, Number(match[1]), match[2], Number(match[3]));
    }
    return true;
  }

  private readMetrics(line: string, start: number): boolean {
    for (const { pattern, columns } of this.shapes) {
      pattern.lastIndex = start;
      const match = pattern.exec(line);
      if (!match) continue;
      row.fill(0);
      for (let index = 0; index < columns.length; index++) row[columns[index]] = Number(match[index + 1]);
      return true;
    }
    this.learnShape(line.slice(start));
    return false;
  }

  private learnShape(metrics: string): void {
    const blocksAt = metrics.indexOf('"Updated Blocks":[{');
    const shape = blocksAt < 0 ? metrics : metrics.slice(0, blocksAt);
    if (this.shapes.length >= MAX_SHAPES || shape.length > MAX_SHAPE_LENGTH) return;
    JSON.parse(metrics.slice(0, -1));
    const columns: number[] = [];
    const source = shape
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replace(/"Host Name":"[^"]*"/, '"Host Name":"[^"]*"')
      .replace(/"([\w ]+)":-?\d+/g, (_, key: string) => {
        const index = METRIC_PATHS.findIndex((path) => path[1] === key);
        if (index >= 0) columns.push(METRIC_COLUMNS[index]);
        return `"${key}":${index < 0 ? '-?\\d+' : NUMBER}`;
      });
    const end = blocksAt < 0 ? '$' : '"Updated Blocks":\\[.*\\]\\}\\}$';
    const pattern = new RegExp(source + end, 'y');
    if (pattern.test(metrics)) this.shapes.push({ pattern, columns });
  }
}
