/** What a stack shows a thread to have been doing, by the classes in it. */
const OPERATORS = {
  merge_join: /SortMergeJoinScanner|findNext(Inner)?JoinRows|\bsmj_/,
  window: /window\.Window(Exec|Evaluator|FunctionFrame)/,
  broadcast: /TorrentBroadcast|BroadcastExchangeExec|HashedRelation\S*\.read/,
  hash_join: /ShuffledHashJoin|HashedRelation|LongToUnsafeRowMap/,
  collect_list: /aggregate\.(Collect|Percentile|TypedImperativeAggregate|ObjectAggregation|SortBasedAggregator)/,
  group_by_key: /CompactBuffer|CoGroupedRDD/,
  rdd_aggregate: /collection\.(ExternalAppendOnlyMap|ExternalSorter|AppendOnlyMap)/,
  sort: /UnsafeSorterSpill|ReadAheadInputStream|UnsafeExternal(Row)?Sorter|UnsafeInMemorySorter/,
  hash_aggregate: /BytesToBytesMap|FixedWidthAggregationMap/,
  cache: /MemoryStore\.put|CachedRDDBuilder|CachedBatchSerializer|columnar\.\w*ColumnBuilder/,
  state: /streaming\.state\./,
  file_read: /ParquetFileReader|OnHeapColumnVector|Vectorized\w+Reader|orc\.impl\.RecordReader|util\.LineReader/,
  file_write: /parquet\.\S*Writer|CapacityByteArrayOutputStream|orc\.impl\.\S*Writer|S3A\w*(OutputStream|DataBlocks)/,
  shuffle_write: /DiskBlockObjectWriter|ShuffleExternalSorter/,
  shuffle_fetch: /ShuffleBlockFetcherIterator|io\.netty\./,
  python: /api\.python\.\w*Runner|execution\.python\.|ArrowWriter|pyspark\/worker\.py/,
  collect: /executeCollect|collectToPython|collectAsArrow|getByteArrayRdd|TaskResultGetter|toPandas/,
};

/** The job's own code makes a collection of an iterator. Spark's does so only for a task's result. */
const HOLDS_ITERATOR =
  /\.to(Array|List|Seq|Vector|Buffer|Map|Set)\$?\([^\n]*\n\s*at (?!(app\/\/)?(scala|java|org\.apache)[./])[\w$]/;

export type StackOperator = keyof typeof OPERATORS | 'user_code';

/** The operator that is nearest to the allocation. That one need not hold the memory, but mostly does. */
export function operatorInStack(text: string): StackOperator | undefined {
  const stack = text.replaceAll('\\n\\t', '\n').split('Driver stacktrace:')[0];
  if (HOLDS_ITERATOR.test(stack)) return 'user_code';
  const frames = stack.split('\n').filter((line) => /^\s*(at |File ")/.test(line));
  for (const frame of frames) {
    const found = Object.entries(OPERATORS).find(([, sign]) => sign.test(frame));
    if (found) return found[0] as StackOperator;
  }
  return undefined;
}
