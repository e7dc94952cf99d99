import type { JoinType } from './join-type.js';

/** What the planner, the scheduler, the fit and the findings need to know of an operator. Absent means "no". */
export interface Traits {
  /** It needs all rows of a key in one task, which rules out a skew split before it. */
  groupsByKey?: boolean;
  /** It runs its inputs' tasks one after another, not side by side. */
  concatenates?: boolean;
  /** It has a task for each pair of its inputs' partitions. */
  pairsPartitions?: boolean;
  /** It joins two shuffles. */
  join?: ShuffleJoin;
  /** It sends a value to every executor. */
  broadcast?: BroadcastUse;
  /** The name of the cache that it fills. */
  cache?: string;
  /** The name of the table that it writes. */
  writesTable?: string;
  /** Its distinct keys, where it puts out a row for each. */
  groups?: number;
  /** It groups by several columns, of which the first is no id. */
  hasCompositeKey?: boolean;
  /** It sends the stage's rows to the driver, so nothing can follow it. */
  collects?: boolean;
  /** Those rows go on to the driver's Python process. */
  toPandas?: boolean;
  /** It keeps state from one batch of a stream to the next. `seen`: a log shows a part of its growth. */
  keepsState?: 'stated' | 'seen';
  /** It sorts rows in memory pages. */
  sorts?: boolean;
  /** It takes execution memory, and spills when that runs short. */
  spills?: boolean;
  /** The input of which it keeps one key's rows on the heap, where they cannot spill. */
  gathersInput?: number;
  /** It keeps one key's rows in memory pages, which it spills only for itself. */
  pagesKeys?: boolean;
  /** The input that it keeps whole in execution memory, where it cannot spill. */
  hashesInput?: number;
  /** It runs the job's own functions, whose memory Spark does not track. */
  runsUserCode?: boolean;
  /** The job's own function on the JVM gets this much at once, and it is not stated how much of that it holds. */
  mayHold?: 'partition' | 'group';
  /** It turns Spark SQL's rows into an RDD's, so that all beneath it is SQL. */
  endsSql?: boolean;
  /** It keeps rows as objects in a collection that spills. */
  collectsObjects?: boolean;
  /** It hands its rows to a Python function. */
  python?: PythonUse;
  /** It stands for an operator that the log does not name. */
  isGuessed?: boolean;
  /** Its memory was inferred from a failure, and is a lower bound. */
  isInferred?: boolean;
  /** It gives the same result when run on salted keys first, and then once more with these fields. */
  saltedFields?: object;
  /** Why salt, the usual advice, does not cure a hot key in it. */
  whyNoSalt?: string;
  /** The operator that does its work and can spill. */
  spillingForm?: { name: string; fields: object };
  /** The operator that does its work where the job only sums, counts or picks from each key's values. */
  reducedForm?: { name: string; groups: number | undefined };
}

/** What a Python function gets at once. */
export type PythonUnit = 'row' | 'batch' | 'group' | 'partition';

export interface PythonUse {
  unit: PythonUnit;
  /** What the function adds, where that is stated. */
  dataFactor?: number;
  perTaskBytes?: number;
}

export interface BroadcastUse {
  name?: string;
  from?: string;
  /** The log does not show it. It is what a stage collected, which the job may have broadcast. */
  isGuessed?: boolean;
  /** The value is a table that is joined, and not a variable of the job's code. The rest applies only to those. */
  isJoin: boolean;
  estimatedBytes?: number;
  hinted?: boolean;
  /** The table is the join's left side. */
  isLeft?: boolean;
  keyColumns?: string[];
}

export interface ShuffleJoin {
  type?: JoinType;
  key?: 'long' | 'other';
  key_ids?: number[];
  rows?: number;
  row_size?: number;
  hinted?: boolean;
  skew_split?: boolean;
  /** Swapping its inputs changes the side that it gathers, and nothing else. */
  isSwappable?: boolean;
}
