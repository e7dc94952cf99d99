# A job of 1,000 tasks on 4g executors with the default overhead loses its containers half way, while the heap looks
# healthy.
#
# YARN counts all resident memory: the heap that the JVM has touched, its own memory, network buffers and native
# libraries. The default overhead is 409 MiB, and rounding makes it 1 GiB. The first 500 tasks fit. The second 500
# write their output through a native library, and the sum passes the limit. No Java error is ever thrown.
#
# The task count and memory are from a reported job. The native memory is a guess, as no Spark metric shows it.
name: killed-by-yarn
description: YARN kills 4g executors whose heap looks healthy. More overhead cures it.
conf:
  spark.executor.instances: 10
  spark.executor.memory: 4g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 500
  spark.sql.adaptive.enabled: false
stages:
  - name: read
    read: { splits: 500, size: 120g, row_size: 200 }
  - name: write
    read: { stage: read }
    operators:
      - sort
      - user_code: { native_per_task: 750m }
expect:
  outcome: failed
  failure: container_killed
  tasks: at least 500
variants:
  more-overhead:
    conf: { spark.executor.memoryOverhead: 4g }
    expect: { outcome: ok }
  # The JVM soon touches most of the larger heap too, and the overhead grows by only a tenth of it.
  more-heap:
    conf: { spark.executor.memory: 5g }
    expect: { outcome: not ok, failure: container_killed }
  fewer-cores:
    conf: { spark.executor.cores: 1 }
    expect: { outcome: ok }
