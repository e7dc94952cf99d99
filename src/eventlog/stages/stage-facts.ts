import type { Settings } from '../../conf/settings.js';
import type { ObjectLayout } from '../../memory/object-layout.js';
import type { StateFields } from '../../operators/parts/state-growth.js';
import type { StageCaveats } from '../caveats.js';
import type { Estimator } from '../estimates/row-estimate.js';
import type { LoggedStage, Rdd } from '../record/application.js';
import type { GcLogs } from './gc-logs.js';

/** A stage's tasks: those in the log, and those that its description has to make. */
export interface StageTasks {
  logged: LoggedStage;
  /** How many tasks the description has to make. */
  tasks: number;
  /** Turns a sum over the successful tasks into one over all. */
  allTasksFactor: number;
  /** It ran over only some of its input, as for `take`. It then reads what it read, and not another stage's output. */
  isDetached: boolean;
  /** Set where it has a plan, and no task of it has finished with any rows. */
  estimates?: Estimator;
}

/** What a stage had to run on. */
export interface StageResources {
  settings: Settings;
  /** Of all executors that were up when it was planned. */
  cores: number;
  slotsPerExecutor: number;
  /** The heap outside Spark's pools, for each slot. */
  userBytesPerSlot: number;
  objects: ObjectLayout;
}

/** What is known of one stage before its tree is built. */
export interface StageFacts extends StageTasks, StageResources {
  /** Its name in the scenario. */
  name: string;
  /** When its first task started, and its last one ended. */
  launchMs: number;
  finishMs: number;
  /** The one that it computes comes first. */
  rdds: Rdd[];
  rddById: ReadonlyMap<number, Rdd>;
  /** SQL metrics that the driver reported, by accumulator id. */
  driverMetrics: ReadonlyMap<number, number>;
  /** In a stream: the state of each node, by the id of its metric that counts those rows. */
  states: ReadonlyMap<number, StateFields>;
  /** It never ran, so its task count is whatever its inputs give. */
  isUnreached: boolean;
  /** Whether its rows are Spark SQL's, and not objects. */
  isSql: boolean;
  /** Whether it combines values by key before it shuffles them. */
  combinesOutput: boolean;
  /** The partitions of the RDD that reads its shuffle. */
  readerPartitions: number | undefined;
  isPython: boolean;
  /** Whether its query's settings let Spark choose a shuffled hash join with no hint. */
  mayPickHashJoin: boolean;
  gcLogs: GcLogs | undefined;
  caveats: StageCaveats;
}
