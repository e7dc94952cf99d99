import type { Summary } from '../analysis/summary.js';
import type { EventKind } from '../engine/results.js';
import type { Layout } from '../memory/layout.js';
import type { Overrides, Scaling } from '../scenario/overrides.js';

export interface RunPage {
  kind: 'run';
  run: RunDigest;
  /** The run's own `--scale`, which a what-if's flags have to include. */
  scaling: Scaling;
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
  /** The position of the stage whose keys the controls change. */
  keyedStage: number | undefined;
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
  memory: MemoryPoint[];
  marks: Mark[];
  /** By slot. */
  lanes: Bar[][];
}

/** It holds until the next. The parts other than `resident` do not overlap. */
export interface MemoryPoint {
  timeMs: number;
  bytes: Record<'execution' | 'cache' | 'user' | 'spark' | 'native' | 'resident', number>;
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
  /** Of the first. */
  detail: string;
}

export interface Bar extends Span {
  /** Of the first task. */
  stage: string;
  task: number;
  /** How an attempt among them failed, or else `killed` or `success`. */
  status: string;
  inputBytes: number;
  ms: Record<'work' | 'spill' | 'wait' | 'gc', number>;
}

export interface SettingLine {
  key: string;
  /** null where it is not modelled, and so may be a secret. */
  value: string | null;
  origin: string;
}

/** A control of the page. */
export interface Control {
  id: string;
  label: string;
  flag: 'conf' | 'set' | 'scale';
  key: string;
  /** As it would be typed. */
  value: string;
  /** What the slider offers, in rising order. A switch has none. */
  stops: string[];
  /** For the hot key: the other keys' shares, and whether the whole `skew` is replaced. */
  skew?: { otherShares: number[]; isWhole: boolean };
  /** Where it applies, or why it has no effect. */
  note?: string;
}

/** From the page to its worker. */
export interface PageRequest {
  packedScenario: string;
  overrides: Overrides;
  keyedStage?: number;
  /** Asks only for this executor's history. */
  executor?: number;
}

/** A run is answered twice: at once, and again when its remedies have been tried. */
export type Reply =
  | { kind: 'progress'; share: number }
  | { kind: 'run'; run: RunDigest; isFinal: boolean }
  | { kind: 'executor'; history: ExecutorHistory | undefined }
  | { kind: 'refusal'; text: string };
