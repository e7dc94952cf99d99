import { type FailureKind, failsAlone, isDriverKind } from '../memory/failure.js';
import { Deaths } from './deaths.js';
import { type Entry, EntryReader } from './entries.js';
import { MESSAGES, type Message } from './messages.js';
import { addPrinted, type PrintedSetup } from './printed-settings.js';
import { type Kinds, kindsOfMessage, messageIn, saysWhy } from './read-message.js';
import { exceptionIn, type Sighting, sightingOf } from './sighting.js';

/** What a text says went wrong. */
export interface Incident {
  /** The first cause. Undefined where the text has no error. */
  cause: Sighting | undefined;
  /** What the job ended with, where that is another error, which followed from the cause. */
  ending: Sighting | undefined;
  /** A memory failure that the job got over before something else ended it. */
  survived: Sighting | undefined;
  /** Of the cause's stage: whether one task died each time, or any. Undefined where too few deaths are shown. */
  died: Deaths['died'];
  stageTasks: number | undefined;
  setup: PrintedSetup;
}

/** A limit on what is kept of a text of any size. */
const MAX_SIGHTINGS = 10_000;

const ENDS_JOB =
  /Job aborted|Exception in thread "(main|Driver)"|User class threw|Traceback \(most recent|Final app status: FAILED|terminated with (error|exception)|AM Container/;
const MAY_BE_ERROR = new RegExp([ENDS_JOB, ...MESSAGES.map(({ sign }) => sign)].map(({ source }) => source).join('|'));
const STAGE_PROGRESS = /Submitting (\d+) missing tasks from \w+Stage (\d+)|Stage (\d+) \(.{0,500}\) finished in/;
/** Most of a large log, and never an error. */
const CHATTER =
  /INFO (TaskSetManager: (Starting|Finished) task|Executor: (Running|Finished) task|(BlockManagerInfo|MemoryStore|ShuffleBlockFetcherIterator|TorrentBroadcast|CodeGenerator):)/;
const LOG_OF = {
  executor: /ExecutorBackend: |Executor: Running task/,
  driver: /(SparkContext|DAGScheduler|TaskSetManager): /,
};

const roleOf = (sighting: Sighting): Message['role'] | undefined => sighting.message?.role;

/** Reads an error message, or the logs of a driver and its executors, line by line. */
export class IncidentReader {
  private readonly entries = new EntryReader((entry) => this.add(entry));
  /** The first of each message in each stage, in order. */
  private readonly sightings = new Map<string, Sighting>();
  private readonly deaths = new Map<number, Deaths>();
  private readonly stageTasks = new Map<number, number>();
  private readonly setup: PrintedSetup = { conf: {} };
  private readonly survived = new Set<Sighting>();
  private ending: Sighting | undefined;
  private unnamed: Sighting | undefined;
  private process: Sighting['process'];

  startFile(file: string): void {
    this.entries.startFile(file);
    this.process = undefined;
  }

  addLine(line: string, isContinued?: boolean): void {
    this.entries.addLine(line, isContinued);
  }

  private add(entry: Entry): void {
    const { text } = entry;
    if (this.process && !text.includes('\n') && CHATTER.test(text)) return;
    const isError = MAY_BE_ERROR.test(text);
    addPrinted(this.setup, text, isError && /Consider|workaround|You can/.test(text));
    if (LOG_OF.driver.test(text)) this.process = 'driver';
    else if (LOG_OF.executor.test(text)) this.process = this.setup.manager === 'local' ? 'driver' : 'executor';
    const [, tasks, submitted, finished] = STAGE_PROGRESS.exec(text) ?? [];
    if (tasks && !this.stageTasks.has(Number(submitted))) this.stageTasks.set(Number(submitted), Number(tasks));
    if (finished) this.finish(Number(finished));
    const isRoutine = /^.{0,120}?\b(TRACE|DEBUG|INFO|WARN)\b/.test(text);
    if (!isError) {
      if (!this.unnamed && !isRoutine && exceptionIn(text)) this.unnamed = sightingOf(entry, undefined);
      return;
    }
    const message = messageIn(text);
    const endsJob =
      ENDS_JOB.test(text) && !/^[^\n]*\bLost task(?![^\n]*most recent)/.test(text.replace(/Job aborted.*/, ''));
    // Libraries look for classes and files as they start, and log what they do not find.
    if (!endsJob && (!message || (isRoutine && isFailedLookup(message, text)))) return;
    const seen = sightingOf(entry, message);
    // Executors are killed as the application ends.
    if (this.ending?.file === seen.file && !endsJob && /^(exit_137|yarn_1|node_lost)/.test(message?.name ?? '')) return;
    seen.process ??= this.process;
    if (endsJob && (!this.ending || (!saysWhy(this.ending.message) && message && roleOf(this.ending) !== 'effect')))
      this.ending = seen;
    if (message) this.keep(seen, message);
  }

  private keep(seen: Sighting, message: Message): void {
    const key = `${message.name} ${seen.stage} ${seen.process}`;
    const first = this.sightings.get(key);
    if (first)
      Object.assign(first, { operator: first.operator ?? seen.operator, attempts: first.attempts ?? seen.attempts });
    else if (this.sightings.size < MAX_SIGHTINGS) this.sightings.set(key, seen);
    const { stage, task, death } = seen;
    if (!message.kind || message.role === 'effect' || stage === undefined || task === undefined || !death) return;
    const deaths = this.deaths.get(stage) ?? new Deaths();
    deaths.add(death, task, !seen.wasLost);
    this.deaths.set(stage, deaths);
  }

  /** A job has got over what happened in a stage that then finishes, and over an error that it went on after. */
  private finish(stage: number): void {
    this.deaths.delete(stage);
    this.stageTasks.delete(stage);
    for (const seen of this.sightings.values()) if (seen.stage === stage) this.survived.add(seen);
    if (this.ending && stage > (this.ending.stage ?? -1)) this.ending = undefined;
  }

  end(): Incident {
    this.entries.end();
    const { ending, setup } = this;
    const all = [...this.sightings.values()];
    const cause = this.firstCause(all) ?? this.unnamed;
    const stage = cause?.stage ?? (cause?.process === 'executor' ? ending?.stage : undefined);
    return {
      cause: cause && { ...cause, stage },
      ending: ending?.message === cause?.message ? undefined : ending,
      survived: cause?.message?.kind ? undefined : all.find((seen) => saysWhy(seen.message) && seen.message?.kind),
      died: this.deaths.get(stage ?? -1)?.died,
      stageTasks: this.stageTasks.get(stage ?? [...this.stageTasks.keys()].at(-1) ?? -1),
      setup,
    };
  }

  private firstCause(all: Sighting[]): Sighting | undefined {
    const { ending } = this;
    // Spark 4 throws some of a task's errors again as they are, with no word of their stage.
    const isSameError = (seen: Sighting): boolean =>
      seen.message === ending?.message &&
      (seen.stage === ending?.stage ||
        (ending?.stage === undefined && failsAlone(seen.message?.kind) && !this.survived.has(seen)));
    if (ending && roleOf(ending) === 'cause') return all.find(isSameError) ?? ending;
    const isInStage = (seen: Sighting): boolean => seen.stage === undefined || seen.stage === ending?.stage;
    // An exception that is not in the table is the job's own, unless memory ran out in the same place.
    const isOwn = ending !== undefined && !ending.message && ending.stage !== undefined;
    const earlier = all.filter(
      (seen) => saysWhy(seen.message) && (!isOwn || (seen.stage === ending.stage && seen.message?.kind)),
    );
    const open = earlier.filter((seen) => !this.survived.has(seen));
    const lacksFiles = ending?.message?.name === 'fetch_failed';
    const suspects = [open.filter(isInStage), open, !ending || lacksFiles ? earlier : []].find(
      ({ length }) => length > 0,
    );
    const [first] = suspects ?? [];
    if (!first) return ending ?? all.find((seen) => roleOf(seen) === 'effect') ?? all[0];
    // How an executor ended is often logged before why it did.
    const { kind, otherKind } = first.message ?? {};
    const explains = (seen: Sighting): boolean =>
      roleOf(seen) === 'cause' &&
      (!seen.message?.kind || !isDriverKind(seen.message.kind)) &&
      seen.process !== 'driver';
    const why = roleOf(first) === 'exit' && (kind || otherKind) ? open.find(explains) : undefined;
    return why ?? suspects?.find((seen) => seen.message === first.message && seen.stage !== undefined) ?? first;
  }
}

function isFailedLookup({ kind, name }: Message, text: string): boolean {
  return !kind && /^(missing_|access_|bad_query)/.test(name) && !/Lost task/.test(text);
}

/** A message says which memory ran out, and its place in the text says whose. */
export function kindsOfIncident({ cause, setup }: Incident, killsOnFullHeap = setup.killsOnFullHeap ?? false): Kinds {
  if (!cause?.message) return {};
  const { kind, otherKind } = kindsOfMessage(cause.message, killsOnFullHeap);
  const isOfProcess = kind === 'heap_oom' || kind === 'container_killed' || kind === 'python_oom';
  if (isOfProcess && cause.process === 'driver') return { kind: 'driver_oom' };
  const open: FailureKind | undefined = kind === 'heap_oom' && !cause.process ? 'driver_oom' : undefined;
  return { kind, otherKind: otherKind ?? (cause.message.role === 'cause' ? open : undefined) };
}
