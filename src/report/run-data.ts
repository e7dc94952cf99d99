import type { Summary } from '../analysis/summary.js';
import type { SettingKey } from '../conf/settings.js';
import type { EventKind, Figures, TaskRow } from '../engine/results.js';
import type { Layout } from '../memory/layout.js';
import type { Skew } from '../model/job/source.js';
import type { UnknownMeasure } from '../model/unknowns/descriptor.js';
import type { UnknownName } from '../model/unknowns/table.js';
import type { Overrides } from '../scenario/what-if/overrides.js';
import type { RunCommand } from './command.js';

export interface RunPage {
  kind: 'run';
  run: RunDigest;
  command: RunCommand;
}

export interface RunDigest {
  /** Of very many stages, it has those that matter. */
  summary: Summary;
  description: string | undefined;
  stageCount: number;
  /** For each of the summary's stages. */
  partitionSizes: SizeRun[][];
  layout: Layout;
  /** The live data that the heap takes before allocation fails. */
  usableHeapBytes: number;
  executorCount: number;
  /** Those that fared worst, by id. */
  executors: ExecutorTotals[];
  /** Absent where no task ran. */
  worst: ExecutorHistory | undefined;
  settings: SettingLine[];
  controls: Control[];
  /** For the control of each unknown that has been given a value, by its id. */
  knownNotes: Record<string, string>;
  /** The key that the controls change. */
  keyPlace: KeyPlace | undefined;
  /** How many entries each list has in all. The digest may hold fewer. */
  counts: Record<'assumptions' | 'unknowns' | 'settings' | 'tables', number>;
}

/** Tasks of much the same input size. A stage's runs go from the largest down. */
export type SizeRun = [tasks: number, bytes: number];

export interface ExecutorTotals {
  id: number;
  tasks: number;
  failures: number;
  spilledBytes: number;
  evictions: number;
  peakHeapBytes: number;
}

export interface ExecutorHistory extends ExecutorTotals {
  /** It ends with what the executor held last, and not with the nothing that a dead one holds. */
  memory: MemoryPoint[];
  marks: Mark[];
  /** By slot. */
  lanes: Bar[][];
}

/** It holds until the next. The parts other than `resident` do not overlap. */
export interface MemoryPoint {
  timeMs: number;
  bytes: Record<'execution' | 'cache' | 'user' | 'state' | 'spark' | 'native' | 'rocksdb' | 'resident', number>;
}

/** One thing that happened, or `count` of them that are too close together to draw apart. */
export interface Span {
  startMs: number;
  endMs: number;
  count: number;
}

export interface Mark extends Span {
  kind: 'spill' | 'eviction' | 'pause' | 'failure';
  /** As in events.csv, which tells the failures apart. */
  event: EventKind;
  bytes: number;
  /** These are of the first. */
  detail: string;
  stage: string | null;
  task: number | null;
  /** Of a failure: the memory at that moment, before anything was freed. */
  held?: MemoryPoint['bytes'];
}

/**
 * How an attempt ended, the worst last. A `bystander` was lost with its executor, and a `culprit` met the failure itself.
 */
export const ATTEMPT_ENDINGS = ['success', 'killed', 'fetch_failed', 'bystander', 'culprit'] as const;
export type AttemptEnding = (typeof ATTEMPT_ENDINGS)[number];

/** Its stage, task, attempt, status and ending are those of the first attempt among those that ended worst. */
export interface Bar extends Span, Pick<TaskRow, 'stage' | 'task' | 'attempt' | 'status'> {
  ending: AttemptEnding;
  inputBytes: number;
  ms: Record<'work' | 'spill' | 'wait' | 'gc', number>;
}

export interface SettingLine {
  key: string;
  /** null where it is not modelled, and so may be a secret. */
  value: string | null;
  origin: string;
}

/** What a control's value becomes on the command line. */
export type Target =
  | { kind: 'setting'; key: SettingKey }
  /** The cores of local mode, which only its master gives. */
  | { kind: 'threads'; attempts: number }
  | { kind: 'scale'; table?: string }
  | { kind: 'run-for' }
  | { kind: 'salt'; path: string }
  /** With `skew`, the keys are not yet listed: the path is that of the whole skew, of which this is the rest. */
  | { kind: 'hot-key'; path: string; otherShares: number[]; skew?: Skew }
  | { kind: 'unknown'; path: string; name: UnknownName; measure: UnknownMeasure };

export interface Control {
  /** The same in every run for as long as the control changes the same thing. */
  id: string;
  label: string;
  /** The heading under which it stands. */
  group?: string;
  target: Target;
  /** As it would be typed. That of an unknown is '', and that of a scale is known only to the page. */
  value: string;
  /** No setting states the value, so it may follow others, and typing it is a change too. */
  isDerived?: boolean;
  /** What the slider offers, in rising order. A switch has none. */
  stops: string[];
  /** Where it applies, or why it has no effect. */
  note?: string;
}

/** Finds one key of one input again, wherever a change has moved that input. */
export interface KeyPlace {
  stage: string;
  /** The fields that tell the input from the others. */
  input: string;
  /** Among its `hot_keys`. */
  position: number;
}

/** From the page to its worker. */
export interface PageRequest {
  packedScenario: string;
  overrides: Overrides;
  keyPlace?: KeyPlace;
  /** The controls that have changed since the engine last took a question, the latest last. */
  suspects?: { control: string; without: Overrides }[];
  /** Asks only for this executor's history. */
  executor?: number;
  /** Asks for nothing, and only has the browser compile the engine. */
  isWarmUp?: boolean;
}

/** Each message to the worker ends its work on the one before. Its replies have the same `id`. */
export interface PageMessage {
  id: number;
  request?: PageRequest;
}

export interface Refusal {
  text: string;
  /** Which of the request's suspects has the value that is refused. */
  control?: string;
}

/** A run is answered in steps: its likeliest figures, then with its certainty, and again when its remedies have been tried. */
export type Reply =
  | { kind: 'heard' }
  | { kind: 'progress'; share: number }
  | { kind: 'likeliest'; figures: Figures }
  | { kind: 'run'; run: RunDigest; isFinal: boolean }
  | { kind: 'executor'; history: ExecutorHistory | undefined }
  | ({ kind: 'refusal' } & Refusal);
