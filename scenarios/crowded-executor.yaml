# The same 64 cores, as 2 executors of 32 cores and 32g, or as 16 executors of 4 cores and 16g.
#
# Running tasks share an executor's execution memory: 609 MiB each in the first case, 2.4 GiB in the second. The
# crowded executor spills, and each of its GC pauses stops 32 tasks. The second layout has four times the memory,
# which is the real reason that it does better: cut into small executors, the same memory spills too.
# spark.task.cpus raises a task's share in the same way, by leaving cores idle.
#
# The executor shapes are those of the usual story. The job is a guess.
name: crowded-executor
description: 32 cores on 32g against 4 cores on 16g. A task's share decides the spill.
conf:
  spark.executor.instances: 2
  spark.executor.memory: 32g
  spark.executor.cores: 32
  spark.sql.shuffle.partitions: 200
  spark.sql.adaptive.enabled: false
stages:
  - name: aggregate
    read: { size: 200g, row_size: 200 }
    operators:
      - sort
      - user_code: { heap_per_task: 200m }
expect:
  outcome: ok
  disk_spilled_bytes: more than 20g
variants:
  4-cores-16g:
    conf: { spark.executor.instances: 16, spark.executor.memory: 16g, spark.executor.cores: 4 }
    expect: { disk_spilled_bytes: 0, duration_ms: < 1x, task_gc_ms: < 1x }
  4-cores-4g:
    conf: { spark.executor.instances: 16, spark.executor.memory: 4g, spark.executor.cores: 4 }
    expect: { outcome: ok, disk_spilled_bytes: more than 20g }
  task-cpus:
    conf: { spark.task.cpus: 4 }
    expect: { disk_spilled_bytes: 0, task_gc_ms: < 1x, duration_ms: more than 1.5x }
