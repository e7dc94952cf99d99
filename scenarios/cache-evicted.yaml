# A table that is costly to compute is cached. A large aggregation then pushes part of it out, and the stages that
# read it afterwards compute those blocks again.
#
# Execution evicts cached blocks only down to the storage region, spark.memory.storageFraction of the pool. Raising
# that protects the cache, and makes the aggregation spill instead. A level with disk keeps evicted blocks readable.
#
# All figures are plausible guesses.
name: cache-evicted
description: An aggregation evicts a cached table, and later stages compute it again.
conf:
  spark.executor.instances: 5
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 60
  spark.sql.adaptive.enabled: false
stages:
  - name: features
    read: { files: 160, size: 20g, row_size: 200 }
    operators:
      - user_code: { time_per_row: 40us }
      - cache: { name: features, level: MEMORY_ONLY }
  - name: aggregate
    after: features
    read: { size: 60g, row_size: 100 }
    operators: [hash_aggregate]
  - name: train
    after: aggregate
    read: { cache: features }
expect:
  outcome: ok
  # The pools hold 23 GiB in all and the table 18 GiB, so the regions keep about 11.5 GiB of it.
  evicted_blocks: more than 15
sweep:
  spark.memory.storageFraction: [0.1, 0.5, 0.9]
variants:
  storage-fraction-0.1:
    conf: { spark.memory.storageFraction: 0.1 }
    expect: { evicted_blocks: more than 1.5x, stages.train.task_run_ms: more than 1.5x }
  storage-fraction-0.9:
    conf: { spark.memory.storageFraction: 0.9 }
    expect: { evicted_blocks: < 0.2x, stages.train.task_run_ms: < 0.3x, disk_spilled_bytes: more than 0 }
  on-disk-too:
    set: { stages.features.operators.cache.level: MEMORY_AND_DISK }
    expect: { evicted_blocks: more than 15, stages.train.task_run_ms: < 0.3x }
