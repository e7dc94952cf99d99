# A large off-heap pool is set beside the heap, and YARN kills the containers.
#
# Off-heap pages are resident memory of the executor's process, and count toward its container. Spark adds the pool
# to its request since 3.0 on YARN and 3.1 on Kubernetes. Before that, the overhead has to cover it.
#
# All figures are plausible guesses.
name: off-heap-hurts
description: On Spark 2.4 an off-heap pool is left out of the container request, and gets it killed.
spark: 2.4
conf:
  spark.executor.instances: 5
  spark.executor.memory: 4g
  spark.executor.cores: 4
  spark.memory.offHeap.enabled: true
  spark.memory.offHeap.size: 8g
  spark.sql.shuffle.partitions: 100
stages:
  - name: sort
    read: { size: 150g, row_size: 200 }
    operators: [sort]
expect:
  outcome: failed
  failure: container_killed
variants:
  overhead-covers-it:
    conf: { spark.executor.memoryOverhead: 9g }
    expect: { outcome: ok }
  spark-3.0:
    set: { spark: 3.0 }
    expect: { outcome: ok }
  kubernetes-3.0:
    set: { spark: 3.0, cluster.manager: kubernetes }
    expect: { outcome: failed, failure: container_killed }
  kubernetes-3.1:
    set: { spark: 3.1, cluster.manager: kubernetes }
    expect: { outcome: ok }
