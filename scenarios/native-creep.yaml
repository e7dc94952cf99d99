# A library holds native memory in each running task, and leaves a little behind every time. Resident memory creeps
# up until the container is killed: see container_bytes and native_bytes in timeline.csv.
#
# Spark replaces a killed executor, and YARN does not hold its own kills against the application, so the job limps on
# unless one task is hit four times. The same cores on more executors leave more room,
# but a leak fills any room if the job is long enough. A capped pool cures it for good.
#
# All figures are plausible guesses.
name: native-creep
description: Native memory creeps up task by task until the container is killed.
conf:
  spark.executor.instances: 4
  spark.executor.memory: 4g
  spark.executor.memoryOverhead: 4g
  spark.executor.cores: 8
stages:
  - name: decode
    read: { splits: 2000, size: 250g, row_size: 1000 }
    operators:
      - user_code: { time_per_row: 20us, native_per_task: 256m, native_leak_per_task: 10m }
expect:
  outcome: not ok
  failure: container_killed
variants:
  fewer-cores:
    conf: { spark.executor.cores: 4, spark.executor.instances: 8 }
    expect: { outcome: ok }
  fewer-cores-more-data:
    conf: { spark.executor.cores: 4, spark.executor.instances: 8 }
    scale: 4
    expect: { outcome: not ok, failure: container_killed }
  capped-pool:
    set:
      stages.decode.operators.user_code: { time_per_row: 20us, native_per_executor: 1g }
    scale: 4
    expect: { outcome: ok }
