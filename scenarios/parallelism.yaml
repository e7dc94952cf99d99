# 50 executors of 4 cores are said to want 400 to 600 partitions: 2 to 3 for each core.
#
# With fewer partitions than cores, cores idle. With one more than a whole wave, the last task runs alone. Several
# waves of smaller tasks even out both that and the tasks' differences in speed.
#
# The cluster is that of the usual advice. The job is a guess.
name: parallelism
description: 200 cores with 100 to 600 partitions. Idle cores, and a last wave that is nearly empty.
conf:
  spark.executor.instances: 50
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 100
  spark.sql.adaptive.enabled: false
stages:
  - name: transform
    read: { size: 50g, row_size: 200 }
    operators:
      - user_code: { time_per_row: 50us }
    # Tasks differ in speed by about a quarter, as on a shared cluster.
    task_spread: 0.25
expect:
  outcome: ok
  slot_use: < 50%
sweep:
  spark.sql.shuffle.partitions: [100, 200, 210, 400, 600, 2000]
variants:
  one-wave:
    conf: { spark.sql.shuffle.partitions: 200 }
    expect: { duration_ms: [at least 0.4x, at most 0.75x] }
  two-waves:
    conf: { spark.sql.shuffle.partitions: 400 }
    expect: { duration_ms: < 0.6x, slot_use: more than 55% }
  three-waves:
    conf: { spark.sql.shuffle.partitions: 600 }
    expect: { duration_ms: < 0.55x, slot_use: more than 65% }
