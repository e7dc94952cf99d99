# toPandas gets the driver killed in cluster mode, although its heap has room for the result.
#
# The rows go on from the driver's JVM to its Python process, which lives in the driver's overhead. Without Arrow they
# become Python objects first, and take several times as much.
#
# The job's figures are plausible guesses.
name: to-pandas
description: The result of toPandas lives beside the driver's heap. Arrow shrinks it, and the driver's overhead holds it.
language: python
conf:
  spark.executor.instances: 4
  spark.executor.memory: 4g
  spark.driver.memory: 4g
stages:
  - name: fetch
    read: { splits: 16, rows: 8000000, row_size: 80 }
    operators:
      - collect: { to_pandas: true, strings: 0 }
expect:
  outcome: failed
  failure: driver_oom
variants:
  arrow:
    conf: { spark.sql.execution.arrow.pyspark.enabled: true }
    expect: { outcome: ok }
  more-overhead:
    conf: { spark.driver.memoryOverhead: 6g }
    expect: { outcome: ok }
