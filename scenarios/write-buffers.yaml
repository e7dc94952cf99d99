# spark.shuffle.file.buffer is raised from 32k to 256k, in the hope of a faster shuffle.
#
# With up to 200 partitions, a map task keeps a file open for each, and each file has a buffer on the heap. So 8 tasks
# hold 8 x 200 x 256 KiB = 400 MiB, which Spark does not count. With more partitions a task writes one file, and the
# setting hardly matters. Spillway gives a larger buffer no gain in time: it saves system calls, which it leaves out.
#
# The two sizes are those of the usual advice. The rest is a guess.
name: write-buffers
description: Larger shuffle file buffers cost heap for every open file of every task, for little gain.
conf:
  spark.executor.instances: 5
  spark.executor.memory: 2g
  spark.executor.memoryOverhead: 1g
  spark.executor.cores: 8
  spark.shuffle.file.buffer: 32k
  spark.sql.shuffle.partitions: 200
  spark.sql.adaptive.enabled: false
stages:
  - name: map
    read: { files: 400, size: 50g, row_size: 200 }
  - name: reduce
    read: { stage: map }
expect:
  outcome: ok
sweep:
  spark.shuffle.file.buffer: [32k, 64k, 256k, 1m]
variants:
  256k:
    conf: { spark.shuffle.file.buffer: 256k }
    expect: { outcome: ok, duration_ms: [at least 0.9x, at most 1.2x], peak_container_bytes: at least 1x }
  1m:
    conf: { spark.shuffle.file.buffer: 1m }
    expect: { outcome: not ok, failure: heap_oom }
  1m-201-partitions:
    conf: { spark.shuffle.file.buffer: 1m, spark.sql.shuffle.partitions: 201 }
    expect: { outcome: ok }
