import type { FailureKind } from '../../memory/failure.js';
import type { Layout } from '../../memory/layout.js';
import type { GrowthRule, Origin } from '../job/origin.js';
import type { Leaf } from '../job/source.js';
import type { GrownStage, Stage } from '../job/stage.js';
import type { Setup } from '../setup/setup.js';

/**
 * All that is known about one kind of unknown: a quantity that a scenario or a log can leave open. The fit, the engine
 * and the analysis ask the descriptor. Only code that is about one unknown, such as the fit of row sizes, names it. A
 * larger value takes more memory, unless the unknown `isOfGrowth`.
 */
export interface Descriptor extends Words, Traits {
  measure: UnknownMeasure;
  /** What the model takes where the unknown has no `value`. */
  neutral: number;
  /** How far it may go before any evidence narrows it. First bounds are judgements, unless a comment names a source. */
  bounds?: Bounds;

  /** Whether it is open in the whole job, at its `bounds`, though the job does not list it. */
  isOpenInJob?(job: OpenJob): boolean;
  /** The same for one stage, with the bounds that it has there. */
  openInStage?(stage: OpenStage): Iterable<Opening>;

  /**
   * What its value changes: a source, a stage, or the memory that a task holds beside its operators. An unknown with
   * none of the three is a constant of one mechanism, which reads it from `unknownValues`.
   */
  changeSource?(source: Leaf, value: number): Leaf;
  changeStage?(stage: Stage, value: number, values: Readonly<Record<string, number | undefined>>): Stage;
  holds?(value: number, stage: Stage): UntrackedBytes;

  /** The ways in which it could have caused a recorded failure that the model does not meet. */
  explains?(failure: FailedStage): Cause[];
  /** The failures that the model meets falsely where it overstates this. Unknowns are lowered by rank, the least first. */
  lowerFor?: Partial<Record<FailureKind, number>>;
  /** Set where it can explain a sample of the Python workers' memory. Real jobs differ in it by `deviation`. */
  inPythonSamples?: { deviation: number; lowest: number };
}

interface Words {
  /** What is not known, to follow "depends on". */
  subject: string;
  /** The quantity at one value, to follow "if". */
  clause(value: number): string;
  /** The cheapest way to find out. `(KEY)` stands for the key's columns. */
  settleWith: string;
  /** Whose columns those are. Default: a shuffle's. */
  keyOf?: 'broadcast';
  /** Its clause goes on to say which input it is about. */
  namesInput?: boolean;
}

interface Traits {
  /** It belongs to an executor or the driver, and so to no one stage. */
  isOfJob?: boolean;
  /** It says how the data grow. It does nothing without a scale, and either bound can take more memory. */
  isOfGrowth?: boolean;
  /** It depends on the settings and the data of one run, so its bounds there say nothing of another run. */
  isOfOneRun?: boolean;
  /** It scales an estimate for work that failed. Less of it with more of some cause fails too, so no run raises its `min`. */
  isEstimate?: boolean;
  /** Only 0 and 1 have a meaning. */
  isYesOrNo?: boolean;
  /** It changes spill and time too, and not only whether the job survives. */
  movesFigures?: boolean;
  /** It says how large the rows are in memory. */
  sizesRows?: boolean;
  /** Its memory grows with the rows of a task, so that more partitions help. */
  growsWithRows?: boolean;
  /** It is a share of some objects that stay for long, so that the collector's work and the heap's samples show it. */
  showsInCollections?: boolean;
  /** How far it differs between two runs of one job, where a race decides it. */
  raceFactor?: number;
  /** Set where it adds its value for each running task to the heap, or adds to one other limit alone. */
  addsTo?: 'heap' | 'container' | 'result_size';
  /** Set where it multiplies a part of the heap, or the container's whole peak, and does nothing else. */
  multiplies?: 'heap' | 'container';
}

/** One field takes them all, so a value in the wrong measure has to be told by its size. */
export const UNKNOWN_MEASURES = {
  size: { allows: (bytes: number) => bytes === 0 || bytes >= 1, example: 'a size, such as 512m' },
  rowSize: { allows: () => true, example: 'a size, such as 200' },
  share: { allows: (share: number) => share <= 1, example: 'a share, such as 30%' },
  factor: { allows: (factor: number) => factor > 0 && factor <= 1000, example: 'a factor above 0, such as 1.5' },
};

export type UnknownMeasure = keyof typeof UNKNOWN_MEASURES;

export interface Bounds {
  min?: number;
  max?: number;
}

export interface Opening extends Bounds {
  /** The input that it is about, where that is not the whole stage. */
  input?: string;
}

export interface OpenJob {
  origin: Origin;
  stages: Stage[];
}

export interface OpenStage {
  stage: Stage;
  /** The same stage at the job's scale. */
  grown: GrownStage;
  origin: Origin;
  growth: GrowthRule;
  setup: Setup;
}

/** Memory that Spark does not track, and that no operator of the stage accounts for. */
export interface UntrackedBytes {
  heapPerTask?: number;
  heapPerRow?: number;
  buffersPerTask?: number;
  directPerTask?: number;
  /** With either of these, even at 0, the whole heap is taken to be resident. */
  nativePerTask?: number;
  nativePerExecutor?: number;
  pythonPerTask?: number;
  pythonPerRow?: number;
}

/** The stage in which a real run failed. Its sizes are from a simulation without any cause. */
export interface FailedStage {
  kind: FailureKind;
  stage: Stage;
  origin: Origin;
  setup: Setup;
  layout: Layout;
  /** The container's limit, or its size where none is enforced. */
  limitBytes: number;
  isSkewed: boolean;
  largestTaskRows: number;
  /** The upper bound that this unknown has in the stage, or 0 where it is not open there. */
  openMax: number;
}

/** The order in which the causes of a failure are suspected. */
export const Suspicion = {
  /** The model comes so near to the failure that its own usual error is enough. */
  usualError: 0,
  /** The plan shows that an operator holds data, and it holds more than usual. */
  operator: 1,
  hotKey: 2,
  /** Where one task is far larger than the rest and the job dies, that task's rows come before fixed memory. */
  rowsOfLargeTask: 3,
  fixedMemory: 4,
  rows: 5,
  nativeMemory: 6,
} as const;

export interface Cause {
  rank: (typeof Suspicion)[keyof typeof Suspicion];
  input?: string;
  /** Where to search for the least value that reproduces the failure. */
  range: [min: number, max: number];
  /** The most that it may be, given that least value. Default: a few times as much. */
  maxFor?(min: number): number;
  /** Past this it is a less likely cause than the others. */
  likelyUpTo?: number;
}
