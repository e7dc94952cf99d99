# mapPartitions builds a large map in each task, from the rows of a sort. At spark.memory.fraction 0.8 the job dies,
# and at the default of 0.6 it runs.
#
# Spark does not count the job's own objects. "User memory" is only what the pools leave over: 1.5 GiB of this heap
# at 0.8, and 3.1 GiB at 0.6. The four maps need 2.5 GiB. At 0.8 the sorts keep all their rows in memory, and
# the heap runs out. At 0.6 they have spilled by then.
#
# The two fractions are from a reported job. The sizes are guesses.
name: user-memory
description: Maps built in mapPartitions die at a memory fraction of 0.8, and fit at 0.6.
conf:
  spark.executor.instances: 5
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.memory.fraction: 0.8
  spark.sql.shuffle.partitions: 100
  spark.sql.adaptive.enabled: false
stages:
  - name: enrich
    read: { size: 112g, row_size: 200 }
    operators:
      - sort
      - user_code: { heap_per_row: 112, time_per_row: 20us }
expect:
  outcome: not ok
  failure: heap_oom
variants:
  default-fraction:
    conf: { spark.memory.fraction: 0.6 }
    expect: { outcome: ok, disk_spilled_bytes: more than 0 }
  # Smaller tasks have smaller sorts and smaller maps.
  small-tasks:
    conf: { spark.sql.shuffle.partitions: 800 }
    expect: { outcome: ok }
