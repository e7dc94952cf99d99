# Turning adaptive execution on is said to relieve memory.
#
# It splits a join's outsized partitions, which does. It also merges small partitions up to 64 MiB of compressed
# data, which saves tasks but raises the memory that each needs. Rows that compress well then make tasks that spill,
# where the small ones did not.
#
# All figures are plausible guesses.
name: adaptive-execution
description: Adaptive execution splits skew and merges small partitions. Merging can cause spill.
conf:
  spark.executor.instances: 5
  spark.executor.memory: 4g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 2000
  spark.sql.adaptive.enabled: false
stages:
  - name: join
    read:
      - { name: clicks, size: 40g, row_size: 200, keys: 10000000, skew: { hot_keys: [20%] } }
      - { name: users, size: 1g, row_size: 100 }
    operators: [sort_merge_join]
  # Wide rows that are mostly empty: 64 MiB in the shuffle are 1.25 GiB in memory.
  - name: sort
    after: join
    read: { size: 100g, stored_size: 5g, row_size: 1000 }
    operators: [sort]
expect:
  outcome: ok
  stages.join.disk_spilled_bytes: more than 1g
  stages.sort.disk_spilled_bytes: 0
variants:
  adaptive:
    conf: { spark.sql.adaptive.enabled: true }
    expect:
      tasks: < 0.2x
      stages.join.disk_spilled_bytes: 0
      stages.join.duration_ms: < 0.5x
      stages.sort.disk_spilled_bytes: more than 1g
  smaller-target:
    conf: { spark.sql.adaptive.enabled: true, spark.sql.adaptive.advisoryPartitionSizeInBytes: 16m }
    expect: { disk_spilled_bytes: 0, duration_ms: < 0.7x }
