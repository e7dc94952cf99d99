# collect() brings 1 GB of rows to a driver that was left at its default of 1g.
#
# The rows arrive compressed, and count against spark.driver.maxResultSize (1g). Then the driver turns them into
# objects, which take several times as much. A broadcast join takes the same way, and builds its table on the
# driver's heap. The executors' memory plays no part.
#
# The defaults are Spark's. The sizes are guesses.
name: driver-memory
description: collect() or a broadcast kills a driver left at 1g.
conf:
  spark.executor.instances: 4
  spark.executor.memory: 4g
  spark.executor.cores: 4
stages:
  - name: report
    read: { files: 32, size: 1g, row_size: 200 }
    operators: [collect]
expect:
  outcome: failed
  failure: driver_oom
variants:
  larger-executors:
    conf: { spark.executor.memory: 16g }
    expect: { outcome: failed, failure: driver_oom }
  driver-4g:
    conf: { spark.driver.memory: 4g }
    expect: { outcome: ok }
  three-times-the-rows:
    scale: 3
    conf: { spark.driver.memory: 8g }
    expect: { outcome: failed, failure: result_too_large }
  three-times-the-rows-higher-limit:
    scale: 3
    conf: { spark.driver.memory: 16g, spark.driver.maxResultSize: 4g }
    expect: { outcome: ok }
  broadcast:
    set: &broadcast
      stages.report.operators: [{ broadcast_join: { size: 700m, rows: 7000000 } }]
    expect: { outcome: failed, failure: driver_oom }
  broadcast-driver-4g:
    set: *broadcast
    conf: { spark.driver.memory: 4g }
    expect: { outcome: ok }
