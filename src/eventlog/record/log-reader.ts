import { InputError } from '../../input/input-error.js';
import { recordedTotals } from '../recorded.js';
import { type Application, emptyApplication, type LoggedJob, type Query } from './application.js';
import {
  executorIdOf,
  onBlockManagerAdded,
  onBlockUpdated,
  onExecutorAdded,
  onExecutorRemoved,
} from './executor-events.js';
import { resolveFailures, type ToldFailure } from './failures.js';
import { amount, fields, type JsonObject, optionalAmount, parseFields, parseWithout, settings, text } from './json.js';
import { isIdleSession, isOfServer } from './session.js';
import { onDriverMetrics, onPlanUpdate, onQueryEnd, onQueryStart } from './sql-events.js';
import {
  addPlannedStages,
  completeUnannounced,
  onJobEnd,
  onJobStart,
  onStageCompleted,
  onStageSubmitted,
  stageOf,
} from './stage-events.js';
import { BatchTracker } from './streams.js';
import { TaskEndScanner } from './task-end-scanner.js';
import { addExecutorSample, onTaskEnd } from './task-events.js';

export const MAX_LOGGED_TASKS = 3_000_000;
export const MAX_UNREADABLE_LINES = 100_000;

const SQL = 'org.apache.spark.sql.execution.ui.SparkListener';
const STREAMING = 'org.apache.spark.sql.streaming.StreamingQueryListener$Query';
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
      app.id = text(event['App ID']);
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
      const id = executorIdOf(event['Executor ID']);
      if (id === 'driver') return;
      addExecutorSample(
        stageOf(app, amount(event['Stage ID'])),
        app.executors.get(id),
        fields(event['Executor Metrics']),
      );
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

interface Part {
  name: string | undefined;
  lines: number;
  events: number;
  unreadable: number;
  firstUnreadable: number;
}

const newPart = (name?: string): Part => ({ name, lines: 0, events: 0, unreadable: 0, firstUnreadable: 0 });

export interface LogReaderOptions {
  /** Told the application's name as soon as the log has stated it. */
  onName?: (name: string) => void;
  /** False spares looking for the job's own code in each stack. */
  readsStacks?: boolean;
  /** Takes the log of a run that failed before its first task, which is otherwise refused for having none. */
  takesEarlyFailure?: boolean;
  /** What the driver's or an executor's own log says of the run's failure. */
  told?: ToldFailure;
  /** The SQL execution that will be imported, which is kept though it is one of a stream's many. */
  execution?: number;
}

/** Folds the lines of an event log into an `Application`, holding on to none of them. */
export class LogReader {
  private readonly app: Application;
  private readonly streams: BatchTracker;
  private readonly gapsAtEdge = new Set<string>();
  private readonly scanner = new TaskEndScanner();
  private readonly jobStarts = new Map<number, string>();
  private eventCount = 0;
  private taskCount = 0;
  private linesWithoutEvent = 0;
  private unreadableCount = 0;
  private hasStarted = false;
  private isCutOff = false;
  /** The file that is being read: its name where the log has several, and its own counts. */
  private part = newPart();

  /** `file` names the log in errors. */
  constructor(
    private readonly file: string,
    private readonly options: LogReaderOptions = {},
  ) {
    this.app = emptyApplication(options.readsStacks);
    this.streams = new BatchTracker(this.app, options.execution);
  }

  startFile(name: string | undefined): void {
    this.part = newPart(name);
  }

  addLine(rawLine: string): void {
    const line = rawLine.trim();
    const { part } = this;
    part.lines++;
    if (line !== '' && this.tryFold(line)) {
      this.eventCount++;
      part.events++;
      this.linesWithoutEvent = 0;
      if (this.taskCount - this.app.droppedTasks.tasks - this.app.droppedTasks.failed_tasks > MAX_LOGGED_TASKS) {
        throw this.error(`The log has more tasks than the limit of ${MAX_LOGGED_TASKS}.`, 'Import a shorter run.');
      }
      return;
    }
    if (line !== '') {
      this.unreadableCount++;
      if (part.unreadable++ === 0) part.firstUnreadable = part.lines;
    }
    if (Math.max(++this.linesWithoutEvent, this.unreadableCount) > MAX_UNREADABLE_LINES) {
      throw this.error(
        `The log passes the limit of ${MAX_UNREADABLE_LINES} lines that are not Spark events.`,
        WHERE_LOGS_ARE,
      );
    }
  }

  /** `rest` follows the file's last line break, and is an event only if the writer got to its end. */
  endFile(rest: string, isLast: boolean): void {
    const { part } = this;
    const subject = part.name ? `The part ${part.name}` : 'The log';
    const isCutOff = rest.trim() !== '' && !isJson(rest.trim());
    this.isCutOff = isCutOff;
    if (!isCutOff) this.addLine(rest);
    // Spark opens a part before it has anything to write there.
    if (part.name && part.events === 0 && (!isLast || part.unreadable > 0 || isCutOff)) {
      this.addGap(`${subject} holds no readable event and was left out.`);
      part.unreadable = 0;
    } else if (isCutOff) {
      const sentence = `${subject} is cut off in the middle of line ${part.lines + 1}, which was left out.`;
      if (isLast) this.addNote(sentence);
      else this.addGap(sentence);
    }
    if (part.name) this.reportUnreadable();
  }

  private reportUnreadable(): void {
    const { name, unreadable, firstUnreadable } = this.part;
    if (unreadable === 0 || this.eventCount === 0) return;
    const more = unreadable > 1 ? ` So were ${unreadable - 1} more.` : '';
    this.addGap(
      `Line ${firstUnreadable}${name ? ` of the part ${name}` : ''} is not a readable event and was left out.${more}`,
    );
    this.part.unreadable = 0;
  }

  addNote(sentence: string): void {
    this.app.notes.push(sentence);
  }

  /** `isAtEdge` where only the first or the last of the work is missing. A stream's other batches stand for that. */
  addGap(sentence: string, isAtEdge = false): void {
    this.addNote(sentence);
    this.app.gaps.push(sentence);
    if (isAtEdge) this.gapsAtEdge.add(sentence);
  }

  get hasEnded(): boolean {
    return this.app.ended;
  }

  get hasTasks(): boolean {
    return this.taskCount > 0;
  }

  finish(): Application {
    const { app } = this;
    this.reportUnreadable();
    const damage = app.notes.join(' ');
    if (this.eventCount === 0) {
      throw this.error('This is not a Spark event log: it holds no events, and so no tasks.', damage || WHERE_LOGS_ARE);
    }
    this.streams.finish();
    if (app.streams.size > 0) app.gaps = app.gaps.filter((gap) => !this.gapsAtEdge.has(gap));
    resolveFailures(app, this.options.told);
    if (!this.hasTasks && !(this.options.takesEarlyFailure && recordedTotals(app).outcome === 'failed')) {
      throw this.error(
        'The log has no tasks, so there is nothing to simulate.',
        damage || 'Use the log of a run that did some work.',
      );
    }
    completeUnannounced(app);
    if (app.sparkSettings.size === 0) this.addNote("The log lacks the application's settings.");
    if (!app.ended && [...app.streams.values()].some(({ hasEnded }) => !hasEnded)) {
      app.ended = true;
      this.addNote(
        'The stream was still running where its log ends. Its finished batches are taken as the recorded run.',
      );
    }
    if (!app.ended && !this.isCutOff && isIdleSession(app)) {
      app.ended = true;
      this.addNote(
        'The log is of a session that had not ended. All its queries had, and they are taken as the whole job.',
      );
    }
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
    if (type === 'SparkListenerApplicationStart') this.noteStart();
    if (type === 'SparkListenerTaskStart' && this.app.firstLaunchMs !== undefined) return true;
    if (type !== 'SparkListenerTaskEnd') {
      const handler = HANDLERS.get(type);
      const event = handler || type.startsWith(STREAMING) ? this.parse(type, line) : {};
      handler?.(this.app, event);
      this.followStreams(type, event);
      if (!handler && isOfServer(type)) this.app.isServer = true;
      if (type.startsWith('SparkListenerJob')) this.followJob(amount(event['Job ID']), line);
      if (type === 'SparkListenerApplicationStart') this.options.onName?.(this.app.name);
      return type !== '';
    }
    if (!this.scanner.scan(this.app, line)) onTaskEnd(this.app, parseFields(line));
    this.taskCount++;
    return true;
  }

  private followStreams(type: string, event: JsonObject): void {
    const { app, streams } = this;
    if (type === `${STREAMING}ProgressEvent`) streams.onProgress(event);
    else if (type === `${STREAMING}TerminatedEvent`) streams.onTerminated(event);
    else if (type === `${SQL}SQLExecutionStart`)
      streams.onQueryStart(app.queries.get(amount(event.executionId)) as Query);
    else if (type === 'SparkListenerJobStart')
      streams.onJobStart(app.jobs.get(amount(event['Job ID'])) as LoggedJob, fields(event.Properties));
  }

  /** The stages that a job plans are bulky, and of use only if it fails before it has run them. */
  private followJob(id: number, line: string): void {
    const [job, start] = [this.app.jobs.get(id), this.jobStarts.get(id)];
    if (job?.endedMs === undefined) this.jobStarts.set(id, line);
    else this.jobStarts.delete(id);
    if (job?.failure && job.queryId === undefined && start) addPlannedStages(this.app, job, parseFields(start));
  }

  private noteStart(): void {
    if (this.hasStarted) {
      const { name, lines } = this.part;
      const message = `A second application starts at line ${lines}${name ? ` of the part ${name}` : ''}, so these are different logs.`;
      throw this.error(message, 'Give the log of one application, as Spark wrote it.');
    }
    this.hasStarted = true;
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

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const WHERE_LOGS_ARE =
  "Event logs are in the job's spark.eventLog.dir, or behind the History Server's Download button. A driver's or an executor's own log is for `spillway explain`.";
