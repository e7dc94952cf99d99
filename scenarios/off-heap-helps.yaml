# A lookup table of 3 GB on the heap cost 40 minutes of GC an hour. Off the heap it cost 5, and the job took 30%
# less time.
#
# The collector traces every live object, and runs more often the less of the heap is free. It never looks at native
# memory. Spark's own off-heap setting moves sort pages and OFF_HEAP caches there, which frees the heap too, but it
# never moves a broadcast or the job's own objects. That takes a library with a native store.
#
# The table's size is from a reported job. The rest is a guess, with the collector of Java 8.
name: off-heap-helps
description: A 3 GB lookup on the heap keeps the collector busy. In native memory it does not.
java: 8
conf:
  spark.executor.instances: 5
  spark.executor.memory: 8g
  spark.executor.memoryOverhead: 1g
  spark.executor.cores: 4
  spark.memory.fraction: 0.4
  spark.sql.shuffle.partitions: 200
  spark.sql.adaptive.enabled: false
stages:
  - name: reference
    read: { files: 40, size: 5g, row_size: 200 }
    operators:
      - cache: { name: reference }
  - name: lookup
    after: reference
    read: { size: 200g, row_size: 200 }
    operators:
      - user_code: { heap_per_executor: 3g, time_per_row: 2us }
      - sort
expect:
  outcome: ok
  gc_share: more than 15%
variants:
  native-lookup:
    set:
      stages.lookup.operators.user_code: { native_per_executor: 3g, time_per_row: 2us }
    conf: { spark.executor.memoryOverhead: 4g }
    expect: { outcome: ok, task_gc_ms: < 0.3x, duration_ms: < 0.85x }
  off-heap-pools:
    set: { stages.reference.operators.cache.level: OFF_HEAP }
    conf: { spark.memory.offHeap.enabled: true, spark.memory.offHeap.size: 3g }
    expect: { outcome: ok, task_gc_ms: < 0.7x }
