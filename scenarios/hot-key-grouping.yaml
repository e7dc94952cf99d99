# One key holds 30% of the rows in a groupByKey. All its values have to be on one heap at once.
#
# No partition count changes that. Salt spreads the key over ten tasks, but if the job wants the list, a second
# grouping gathers it again and dies in the same way. Where the values are only summed or counted, both salt and
# aggregation on the map side cure it. collect_list behaves like groupByKey.
#
# The share is that of the usual story. The sizes are guesses.
name: hot-key-grouping
description: One key has 30% of the rows in groupByKey. Salt cures a sum, but not a list.
conf:
  spark.executor.instances: 10
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.default.parallelism: 200
stages:
  - name: events
    api: rdd
    read: { files: 240, size: 30g, row_size: 100 }
  - name: group
    read: { stage: events, keys: 1000000, skew: { hot_keys: [30%] } }
    operators: [group_by_key]
expect:
  outcome: failed
  failure: heap_oom
variants:
  more-partitions:
    conf: { spark.default.parallelism: 2000 }
    expect: { outcome: failed, failure: heap_oom }
  collect-list:
    set: { stages.events.api: sql, stages.group.operators: [collect_list] }
    expect: { outcome: failed, failure: heap_oom }
  # The first step gets through. The second receives every value of the hot key again.
  salted-list:
    set:
      stages.group.read.0.salt: 10
      stages.2:
        name: regroup
        read: { stage: group, size: 30g, row_size: 100, keys: 1000000, skew: { hot_keys: [30%] } }
        operators: [group_by_key]
    expect: { outcome: failed, failure: heap_oom, stages.regroup.outcome: failed }
  salted-sum:
    set:
      stages.group.read.0.salt: 10
      stages.group.operators: [reduce_by_key]
      stages.2: { name: total, read: { stage: group, keys: 1000000 }, operators: [reduce_by_key] }
    expect: { outcome: ok }
  # reduceByKey sends one row of the hot key from each map task.
  map-side-sum:
    set:
      stages.events.operators: [{ reduce_by_key: { partial: true, groups: 1000000 } }]
      stages.group.operators: [reduce_by_key]
    expect: { outcome: ok, stages.group.max_task_input_bytes: < 500m }
