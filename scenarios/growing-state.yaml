# A stream drops duplicate events by their id, and dies in its second week.
#
# Without a watermark, dropDuplicates remembers every id. Spark's default state store keeps them all on the heap, where
# it neither counts nor spills them. Each restart then dies again as it loads the state.
name: growing-state
description: A stream's deduplication has no watermark, so its state fills the heap after days. A watermark or RocksDB cures it.
spark: 3.5
conf:
  spark.executor.instances: 4
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 32
stream:
  trigger: 1min
  run_for: 30d
stages:
  # One minute of events.
  - name: events
    read: { splits: 8, rows: 9000, row_size: 300 }
  - name: unique
    read: { stage: events }
    operators:
      - state: { kind: deduplicate, row_size: 72 }
expect:
  outcome: failed
  failure: heap_oom
variants:
  # An id is forgotten after a day.
  watermark:
    set: { stages.unique.operators.state.retention: 1d }
    expect: { outcome: ok }
  # The state goes to local files. This needs a new checkpoint.
  rocksdb:
    conf:
      spark.sql.streaming.stateStore.providerClass: org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider
      spark.executor.memoryOverhead: 2g
    expect: { outcome: ok }
  # Twice the heap only puts it off.
  more-memory:
    conf: { spark.executor.memory: 16g }
    expect: { outcome: failed }
