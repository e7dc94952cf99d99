# 100 GB pass through 4g executors with 5 cores. With 200 partitions a task reads 512 MiB; with 800, 128 MiB.
#
# A task's share of execution memory is (4096 - 300) x 0.6 / 5 = 455 MiB. A sort or a hash aggregate that needs more
# spills, which costs time but does not fail. A shuffled hash join cannot spill, and dies. Very many partitions cost
# time again, as every map task writes a block for each: the best count lies in between.
#
# The size, memory and cores are from a reported job. The row size and the executor count are guesses.
name: partitions
description: 100 GB on 4g executors spill at 200 partitions and fit at 800. Too many cost time again.
conf:
  spark.executor.instances: 10
  spark.executor.memory: 4g
  spark.executor.cores: 5
  spark.sql.shuffle.partitions: 200
  # Adaptive execution would merge small partitions, and hide the far end of the sweep.
  spark.sql.adaptive.enabled: false
stages:
  - name: scan
    read: { files: 800, size: 100g, row_size: 200 }
  - name: shuffle
    read: { stage: scan }
    operators: [sort]
expect:
  outcome: ok
  disk_spilled_bytes: more than 10g
sweep:
  spark.sql.shuffle.partitions: [50, 100, 200, 400, 800, 2000, 5000, 20000]
variants:
  800-partitions:
    conf: { spark.sql.shuffle.partitions: 800 }
    expect: { outcome: ok, disk_spilled_bytes: 0, stages.shuffle.duration_ms: < 1x }
  20000-partitions:
    conf: { spark.sql.shuffle.partitions: 20000 }
    expect: { outcome: ok, disk_spilled_bytes: 0, duration_ms: more than 1x }
  aggregate:
    set: { stages.shuffle.operators: [hash_aggregate] }
    expect: { outcome: ok, disk_spilled_bytes: more than 10g }
  # The last input is the one that is built into a table.
  hash-join:
    set: &hash-join
      stages.shuffle.read: [{ size: 100g, row_size: 200 }, { stage: scan }]
      stages.shuffle.operators: [shuffled_hash_join]
    expect: { outcome: failed, failure: unable_to_acquire }
  # The table's array doubles while the old one is still held, so 128 MiB of rows need 384 MiB at once.
  hash-join-1600-partitions:
    set: *hash-join
    conf: { spark.sql.shuffle.partitions: 1600 }
    expect: { outcome: ok }
