# A job needs 40 executors for its first stage and a few for the long one that follows. It pays for 40 throughout.
#
# Dynamic allocation adds executors while tasks queue, and gives back those that have been idle for a minute. It
# saves GB-hours for a little time. It never changes an executor's size, so a task that is too large fails as before.
#
# All figures are plausible guesses.
name: dynamic-allocation
description: Executors come and go with the backlog. That saves GB-hours, but no task that is too large.
conf:
  spark.executor.instances: 40
  spark.executor.memory: 4g
  spark.executor.cores: 4
  # Without it, an executor is kept for as long as its shuffle files are needed.
  spark.shuffle.service.enabled: true
stages:
  - name: prepare
    read: { files: 1600, size: 200g, row_size: 200 }
    operators:
      - user_code: { time_per_row: 20us }
      - transform: { keep: 0.2% }
  - name: publish
    read: { stage: prepare }
    # The database that it writes to takes eight connections.
    partitions: 8
    operators:
      - user_code: { time_per_row: 4ms }
expect:
  outcome: ok
  slot_use: < 30%
variants:
  dynamic:
    conf: &dynamic
      spark.dynamicAllocation.enabled: true
      spark.dynamicAllocation.maxExecutors: 40
      spark.executor.instances: 2
    expect: { outcome: ok, memory_gb_hours: < 0.5x, duration_ms: < 1.2x }
  task-too-large:
    conf: *dynamic
    set: { stages.publish.operators.user_code.heap_per_task: 5g }
    expect: { outcome: failed, failure: heap_oom }
