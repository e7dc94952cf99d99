# A function behind mapPartitions calls toList on its iterator, so each task keeps its whole partition as objects.
#
# Spark does not count that memory and cannot spill it, so the heap runs out with no spill before it. A row of 160 bytes
# takes about 250 as a case class with two strings. More partitions or fewer cores cure it, and so does a function that
# passes its iterator on. Where it is not known what the function holds, the result says that it depends on that.
#
# The rows are those of the recorded job `profiles`, which fails in this way. There are a hundred times as many.
name: held-partition
description: A mapPartitions function keeps its partition in a list. Nothing spills, and the heap runs out.
conf:
  spark.executor.instances: 10
  spark.executor.memory: 4g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 40
  spark.sql.adaptive.enabled: false
stages:
  - name: posts
    read: { files: 400, rows: 200000000, row_size: 160 }
  - name: profiles
    read: { stage: posts, keys: 40000000 }
    operators:
      - map_partitions: { held_share: 100%, fields: { bigint: 2, int: 2, string: 2 } }
expect:
  outcome: failed
  failure: heap_oom
  memory_spilled_bytes: 0
variants:
  more-partitions:
    conf: { spark.sql.shuffle.partitions: 200 }
    expect: { outcome: ok }
  fewer-cores:
    conf: { spark.executor.cores: 2 }
    expect: { outcome: ok }
  # Spark's pools hold nothing here, so their share changes nothing.
  smaller-pools:
    conf: { spark.memory.fraction: 0.2 }
    expect: { outcome: failed, failure: heap_oom }
  streams:
    set: { stages.profiles.operators.map_partitions.held_share: 0 }
    expect: { outcome: ok }
