import { InputError } from '../../input/input-error.js';
import { type Application, emptyApplication } from './application.js';
import { onBlockManagerAdded, onBlockUpdated, onExecutorAdded, onExecutorRemoved } from './executor-events.js';
import { amount, fields, type JsonObject, optionalAmount, parseFields, parseWithout, settings, text } from './json.js';
import { onDriverMetrics, onPlanUpdate, onQueryEnd, onQueryStart } from './sql-events.js';
import { onJobEnd, onJobStart, onStageCompleted, onStageSubmitted, stageOf } from './stage-events.js';
import { TaskEndScanner } from './task-end-scanner.js';
import { addExecutorPeaks, onTaskEnd } from './task-events.js';

export const MAX_LOGGED_TASKS = 3_000_000;
export const MAX_UNREADABLE_LINES = 100_000;

const SQL = 'org.apache.spark.sql.execution.ui.SparkListener';
const EVENT_PREFIX = '{"Event":"';

type Handler = (app: Application, event: JsonObject) => void;

const onVersion: Handler = (app, event) => {
  app.sparkVersion ||= text(event['Spark Version']);
};

const HANDLERS = new Map<string, Handler>(
  Object.entries<Handler>({
    SparkListenerLogStart: onVersion,
    DBCEventLoggingListenerMetadata: onVersion,
    SparkListenerApplicationStart: (app, event) => {
      app.name = text(event['App Name']);
    },
    SparkListenerApplicationEnd: (app) => {
      app.ended = true;
    },
    SparkListenerEnvironmentUpdate: (app, event) => {
      app.javaVersion = text(fields(event['JVM Information'])['Java Version']);
      app.sparkSettings = settings(event['Spark Properties'], 'spark.');
      app.yarnSettings = settings(event['Hadoop Properties'], 'yarn.');
    },
    SparkListenerExecutorAdded: onExecutorAdded,
    SparkListenerExecutorRemoved: onExecutorRemoved,
    SparkListenerBlockManagerAdded: onBlockManagerAdded,
    SparkListenerBlockUpdated: onBlockUpdated,
    SparkListenerUnpersistRDD: (app, event) => {
      app.unpersistedRddIds.push(amount(event['RDD ID']));
    },
    SparkListenerJobStart: onJobStart,
    SparkListenerJobEnd: onJobEnd,
    SparkListenerStageSubmitted: onStageSubmitted,
    SparkListenerStageCompleted: onStageCompleted,
    SparkListenerStageExecutorMetrics: (app, event) => {
      if (event['Executor ID'] === 'driver') return;
      addExecutorPeaks(stageOf(app, amount(event['Stage ID'])), fields(event['Executor Metrics']));
    },
    SparkListenerTaskStart: (app, event) => {
      app.firstLaunchMs ??= optionalAmount(fields(event['Task Info'])['Launch Time']);
    },
    SparkListenerTaskEnd: onTaskEnd,
    [`${SQL}SQLExecutionStart`]: onQueryStart,
    [`${SQL}SQLAdaptiveExecutionUpdate`]: onPlanUpdate,
    [`${SQL}SQLExecutionEnd`]: onQueryEnd,
    [`${SQL}DriverAccumUpdates`]: onDriverMetrics,
  }),
);

/** The bulky members that are never read: from the first key up to the second. */
const UNREAD_MEMBERS = new Map<string, [string, string]>([
  ['SparkListenerJobStart', ['Stage Infos', 'Stage IDs']],
  [`${SQL}SQLExecutionStart`, ['physicalPlanDescription', 'sparkPlanInfo']],
  [`${SQL}SQLAdaptiveExecutionUpdate`, ['physicalPlanDescription', 'sparkPlanInfo']],
]);

/** Folds the lines of an event log into an `Application`, holding on to none of them. */
export class LogReader {
  private readonly app = emptyApplication();
  private readonly scanner = new TaskEndScanner();
  private lineCount = 0;
  private eventCount = 0;
  private taskCount = 0;
  private linesWithoutEvent = 0;
  private unreadableCount = 0;
  private firstUnreadableLine = 0;

  /** `file` names the log in errors. */
  constructor(private readonly file: string) {}

  addLine(rawLine: string): void {
    const line = rawLine.trim();
    this.lineCount++;
    if (line !== '' && this.tryFold(line)) {
      this.eventCount++;
      this.linesWithoutEvent = 0;
      if (this.taskCount > MAX_LOGGED_TASKS) {
        throw this.error(`The log has more tasks than the limit of ${MAX_LOGGED_TASKS}.`, 'Import a shorter run.');
      }
      return;
    }
    if (line !== '' && this.unreadableCount++ === 0) this.firstUnreadableLine = this.lineCount;
    if (Math.max(++this.linesWithoutEvent, this.unreadableCount) > MAX_UNREADABLE_LINES) {
      throw this.error(`More lines than the limit of ${MAX_UNREADABLE_LINES} are not Spark events.`, WHERE_LOGS_ARE);
    }
  }

  /** What follows a file's last line break: an event only if the writer got to its end. */
  addUnterminatedLine(line: string): void {
    if (line.trim() === '') return;
    try {
      JSON.parse(line.trim());
    } catch {
      this.addNote(`The log is cut off in the middle of line ${++this.lineCount}, which was left out.`);
      return;
    }
    this.addLine(line);
  }

  addNote(sentence: string): void {
    this.app.notes.push(sentence);
  }

  addGap(sentence: string): void {
    this.addNote(sentence);
    this.app.gaps.push(sentence);
  }

  get hasTasks(): boolean {
    return this.taskCount > 0;
  }

  finish(): Application {
    const { app } = this;
    const damage = app.notes.join(' ');
    if (this.eventCount === 0) {
      throw this.error('This is not a Spark event log: it holds no events, and so no tasks.', damage || WHERE_LOGS_ARE);
    }
    if (!this.hasTasks) {
      throw this.error(
        'The log has no tasks, so there is nothing to simulate.',
        damage || 'Use the log of a run that did some work.',
      );
    }
    if (this.unreadableCount > 0) {
      const more = this.unreadableCount > 1 ? ` So were ${this.unreadableCount - 1} more.` : '';
      this.addGap(`Line ${this.firstUnreadableLine} is not a readable event and was left out.${more}`);
    }
    if (app.sparkSettings.size === 0) this.addNote("The log lacks the application's settings.");
    if (!app.ended) this.addNote('The log stops before the end of the application: later work is missing.');
    return app;
  }

  private error(message: string, hint: string): InputError {
    return new InputError(message, hint, { file: this.file });
  }

  private tryFold(line: string): boolean {
    try {
      return this.fold(line);
    } catch (error) {
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  }

  private fold(line: string): boolean {
    if (!line.endsWith('}')) return false;
    const type = line.startsWith(EVENT_PREFIX)
      ? line.slice(EVENT_PREFIX.length, line.indexOf('"', EVENT_PREFIX.length))
      : text(parseFields(line).Event);
    if (type === 'SparkListenerTaskStart' && this.app.firstLaunchMs !== undefined) return true;
    if (type !== 'SparkListenerTaskEnd') {
      HANDLERS.get(type)?.(this.app, this.parse(type, line));
      return type !== '';
    }
    if (!this.scanner.scan(this.app, line)) onTaskEnd(this.app, parseFields(line));
    this.taskCount++;
    return true;
  }

  private parse(type: string, line: string): JsonObject {
    const unread = UNREAD_MEMBERS.get(type) ?? (this.repeatsSubmission(line) ? ['RDD Info', 'Details'] : undefined);
    try {
      return unread ? parseWithout(line, unread[0], unread[1]) : parseFields(line);
    } catch {
      // A tool that rewrote the log may have put the members in another order.
      return parseFields(line);
    }
  }

  private repeatsSubmission(line: string): boolean {
    const id = /^\{"Event":"SparkListenerStageCompleted","Stage Info":\{"Stage ID":(\d+)/.exec(line)?.[1];
    return id !== undefined && (this.app.stages.get(Number(id))?.rddIds.length ?? 0) > 0;
  }
}

const WHERE_LOGS_ARE =
  "Event logs are in the job's spark.eventLog.dir, or behind the History Server's Download button.";
