# How many executors fit on a node of 128 GB and 32 cores? `spillway layout` answers that without simulating.
#
# 16g asks for 16 + 1.6 = 17.6 GiB, and YARN rounds that up to 18. Seven fit, or six with 15% of the node held back.
# 18g asks for 19.8 GiB and gets 20. Executors that find no room never start, and Spark runs on with fewer. If one
# fits nowhere, the job waits for ever.
#
# The node and the executors are those of the usual example. The job is a guess.
name: node-packing
description: How many executors fit on a node, with overhead, YARN's rounding and a reserve.
cluster:
  manager: yarn
  nodes: 4
  node: { memory: 128g, cores: 32 }
conf:
  spark.executor.instances: 32
  spark.executor.memory: 16g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 1000
  spark.sql.adaptive.enabled: false
stages:
  - name: sort
    read: { size: 1.2t, row_size: 200 }
    operators: [sort]
expect:
  outcome: ok
  peak_executors: 28
variants:
  reserve:
    set: { cluster.node.reserve: 15% }
    expect: { peak_executors: 24 }
  18g:
    conf: { spark.executor.memory: 18g }
    expect: { peak_executors: 24 }
  # 14g gets 16 GiB, so all eight fit and no core is idle.
  14g:
    conf: { spark.executor.memory: 14g }
    expect: { peak_executors: 32 }
  120g:
    conf: { spark.executor.memory: 120g }
    expect: { outcome: failed, failure: cannot_start }
