# The rule of thumb: memory = a task's need x cores x 1.5. So 4 tasks of 1 GB need 6g, and 2g should die.
#
# It holds for memory that cannot spill, such as the objects that this job's own code keeps. A sort of the same
# size never dies: on 2g it spills, and it still does on 6g, as Spark's pools get only 60% of the heap. A large heap
# has a cost of its own: once it is full of small objects, every full collection takes many seconds.
#
# The need and the cores are those of the rule. The rest is a guess.
name: memory-rule
description: Where "need x cores x 1.5" holds, from 2g to 32g. Objects die on 2g; a sort only spills.
conf:
  spark.executor.instances: 5
  spark.executor.memory: 2g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 100
  spark.sql.adaptive.enabled: false
stages:
  - name: work
    read: { size: 100g, row_size: 200 }
    operators:
      - user_code: { heap_per_task: 1g }
expect:
  outcome: failed
  failure: heap_oom
sweep:
  spark.executor.memory: [2g, 4g, 6g, 8g, 16g, 32g]
variants:
  4g:
    conf: { spark.executor.memory: 4g }
    expect: { outcome: not ok }
  6g:
    conf: { spark.executor.memory: 6g }
    expect: { outcome: ok }
  sort-2g:
    set: &sort { stages.work.operators: [sort] }
    expect: { outcome: ok, disk_spilled_bytes: more than 20g }
  sort-6g:
    set: *sort
    conf: { spark.executor.memory: 6g }
    expect: { outcome: ok, disk_spilled_bytes: more than 0 }
  sort-16g:
    set: *sort
    conf: { spark.executor.memory: 16g }
    expect: { outcome: ok, disk_spilled_bytes: 0 }
  full-32g:
    set: { stages.work.operators: [{ user_code: { heap_per_executor: 24g, heap_per_task: 1g } }] }
    conf: { spark.executor.memory: 32g }
    expect: { outcome: ok, gc_share: more than 20% }
