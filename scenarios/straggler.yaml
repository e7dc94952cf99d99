# 99 tasks read 100 MB each and one reads 10 GB. The stage ends when that one does, with the cluster idle around it.
#
# All rows of a key go to one partition at any partition count, so more partitions only take away its neighbours.
# Adaptive execution splits skewed partitions only for joins, and this is a window. A speculative copy reads the same
# rows. What does help is a key that spreads the rows, where the job's meaning allows one.
#
# The task sizes are those of the usual story. The operator and the executors are guesses.
name: straggler
description: One task reads 10 GB and the others 100 MB. The stage waits for it at any partition count.
conf:
  spark.executor.instances: 10
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 100
  spark.sql.adaptive.enabled: false
stages:
  - name: rank
    read:
      size: 19.67g
      row_size: 200
      skew:
        # As on the stage's page in the Spark UI. The outsized partition is read as one hot key.
        partitions: [{ count: 99, size: 100m }, { count: 1, size: 10g }]
    operators: [window]
expect:
  outcome: ok
  slot_use: < 15%
  stages.rank.max_task_input_bytes: at least 9g
variants:
  more-partitions:
    conf: { spark.sql.shuffle.partitions: 1000 }
    expect: { duration_ms: [at least 0.75x, at most 1.3x], stages.rank.max_task_input_bytes: at least 9g }
  adaptive:
    conf: { spark.sql.adaptive.enabled: true }
    expect: { duration_ms: at least 0.75x }
  speculation:
    conf: { spark.speculation: true }
    expect: { duration_ms: at least 0.75x }
  # Had many keys met in that partition by chance, more partitions would part them.
  many-keys:
    set: { stages.rank.read.0.skew.many_keys: true }
    conf: { spark.sql.shuffle.partitions: 1000 }
    expect: { duration_ms: < 0.5x }
  finer-key:
    set: { stages.rank.read.0.skew: null }
    expect: { duration_ms: < 0.2x, disk_spilled_bytes: 0 }
