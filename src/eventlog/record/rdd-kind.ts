/** The classes of RDD that tell what a stage does. */
const CLASSES = {
  PythonRDD: 'python',
  /** Pairs the rows that Python has partitioned with their partitions, just before a shuffle. */
  PairwiseRDD: 'pairwise',
  ShuffledRDD: 'shuffled',
  CoGroupedRDD: 'cogrouped',
  SubtractedRDD: 'subtracted',
  /** Reads a shuffle of Spark SQL. */
  ShuffledRowRDD: 'shuffled_rows',
  FileScanRDD: 'file_scan',
  /** Hands a query's rows to the RDDs above it. */
  SQLExecutionRDD: 'sql_execution',
} as const;

/** The calls that make RDDs. Those of the RDD API start in lower case, and Spark SQL's are its operators' names. */
const CALLS = [
  [/^(reduceByKey|combineByKey\w*|aggregateByKey|foldByKey|distinct|countBy\w+|tree(Aggregate|Reduce))$/, 'reduce'],
  [/^(groupBy|groupByKey)$/, 'group'],
  [/^(join|\w+OuterJoin)$/, 'join'],
  [/^(map|mapValues|keyBy)$/, 'map'],
  [/^flatMap/, 'flat_map'],
  [/^sortBy/, 'sort'],
  [/^repartitionAndSort/, 'sort_partitions'],
  [/^(repartition|coalesce)$/, 'repartition'],
  [/Exchange$/, 'sql_exchange'],
  [/^[A-Z]/, 'sql'],
] as const;

/** What an RDD's names say of it. */
export interface RddKind {
  type?: (typeof CLASSES)[keyof typeof CLASSES];
  call?: (typeof CALLS)[number][1];
}

const TYPES = new Map(Object.entries(CLASSES));

export function rddKindOf(name: string, scope: string): RddKind {
  return { type: TYPES.get(name), call: CALLS.find(([pattern]) => pattern.test(scope))?.[1] };
}

/** Python's RDDs have no scope, so only the call site says that they combine values. */
export function isReducingCall(callSite: string): boolean {
  return rddKindOf('', callSite.split(' ')[0]).call === 'reduce';
}

/** Whether the RDD may read a shuffle of objects. */
export function readsObjects({ type }: RddKind): boolean {
  return type === 'shuffled' || type === 'cogrouped' || type === 'subtracted';
}

/** Whether the RDD's shuffle combines values on the map side too. Python combines in its own workers. */
export function combinesValues({ type, call }: RddKind): boolean {
  return type === 'shuffled' && call === 'reduce';
}

/** Rows that are partitioned by their key already are combined or grouped without a shuffle, by one RDD. */
export function combinesInPlace({ type, scope }: RddKind & { scope: string }): boolean {
  return type === undefined && /^(reduce|combine|aggregate|fold|group)ByKey/.test(scope);
}

/** Whether Python made the RDD, or runs in it. */
export function showsPython({ type, scope, callSite }: RddKind & { scope: string; callSite: string }): boolean {
  return type === 'python' || /Python|Pandas/.test(scope) || /\.py:\d+$/.test(callSite);
}
