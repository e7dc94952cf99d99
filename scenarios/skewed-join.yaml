# A merge join keeps dying on 16g executors. Most of its tasks read some tens of megabytes, and a few read gigabytes.
#
# A merge join sorts both sides, and a sort can spill. But it also holds all of one key's rows from its last input
# on the heap, where Spark does not count them and cannot spill them. So a hot key on the first input only makes a
# straggler, and a hot key on the last input kills the executor, at any partition count.
#
# The shape is that of reported incidents. The row sizes, key counts and cluster are plausible guesses.
name: skewed-join
description: A hot key kills a merge join on 16g executors. More partitions do not help; salting does.
spark: 3.5
conf:
  spark.executor.instances: 8
  spark.executor.memory: 16g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 200
  spark.sql.adaptive.enabled: false
stages:
  - name: customers
    read: { files: 16, size: 1.2g, rows: 12000000 }
  - name: orders
    read: { files: 240, size: 30g, row_size: 200 }
  - name: join
    read:
      - { stage: customers }
      # Guest checkouts share one customer id, and two resellers place many orders.
      - { stage: orders, keys: 12000000, skew: { hot_keys: [37%, 25%, 15%] } }
    operators:
      - sort_merge_join: { type: inner }
expect:
  outcome: failed
  failure: heap_oom
variants:
  more-partitions:
    conf: { spark.sql.shuffle.partitions: 800 }
    expect: { outcome: failed }
  # It lives, with little heap to spare, and the whole cluster waits for one task.
  twice-the-memory:
    conf: { spark.executor.memory: 32g }
    expect: { outcome: ok, slot_use: < 35% }
  # With the hot key on the streamed side, its task spills and straggles, but lives.
  sides-swapped:
    set:
      stages.join.read:
        - { stage: orders, keys: 12000000, skew: { hot_keys: [37%, 25%, 15%] } }
        - { stage: customers }
    expect: { outcome: ok, disk_spilled_bytes: more than 0 }
  salted:
    set: { stages.join.read.orders.salt: 16 }
    conf: { spark.sql.shuffle.partitions: 800, spark.executor.memory: 12g }
    expect: { outcome: ok, slot_use: more than 40%, stages.join.max_task_input_bytes: < 3g }
  # Adaptive execution splits the outsized partitions by map task, which also splits the hot key.
  adaptive:
    conf: { spark.sql.adaptive.enabled: true }
    expect: { outcome: ok, disk_spilled_bytes: 0 }
