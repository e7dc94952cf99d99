# A large shuffle ends in "Direct buffer memory".
#
# Remote shuffle blocks arrive in direct buffers, up to spark.reducer.maxSizeInFlight (48 MiB) for each running task.
# Their limit is the JVM's -XX:MaxDirectMemorySize, which is the heap's size unless someone has set it. Overhead does
# not raise it. Since 3.2 Spark puts a fetch off while buffers are short, so the same job gets through.
#
# All figures are plausible guesses.
name: direct-buffers
description: Shuffle fetches of 16 tasks pass the direct memory limit. Overhead does not raise it.
spark: 3.1
conf:
  spark.executor.instances: 10
  spark.executor.memory: 16g
  spark.executor.memoryOverhead: 3g
  spark.executor.cores: 16
  spark.executor.extraJavaOptions: -XX:MaxDirectMemorySize=512m
  spark.sql.shuffle.partitions: 1000
stages:
  - name: shuffle
    read: { size: 300g, row_size: 200 }
    operators: [sort]
expect:
  outcome: failed
  failure: direct_oom
variants:
  more-overhead:
    conf: { spark.executor.memoryOverhead: 8g }
    expect: { outcome: failed, failure: direct_oom }
  fewer-tasks:
    conf: { spark.executor.cores: 8 }
    expect: { outcome: ok }
  smaller-buffers:
    conf: { spark.reducer.maxSizeInFlight: 24m }
    expect: { outcome: ok }
  higher-limit:
    conf: { spark.executor.extraJavaOptions: -XX:MaxDirectMemorySize=1g }
    expect: { outcome: ok }
  spark-3.5:
    set: { spark: 3.5 }
    expect: { outcome: ok }
