# A large table joins one of 80 MB on a skewed key. That is over the 10 MB up to which Spark broadcasts by itself,
# so both are shuffled, and one task gets a quarter of the large table.
#
# With a broadcast, each scan task joins its own rows. There is no shuffle, and so no straggler.
#
# All figures are plausible guesses.
name: small-table
description: A large table joins one of 80 MB on a skewed key. A broadcast removes shuffle and straggler.
conf:
  spark.executor.instances: 10
  spark.executor.memory: 8g
  spark.executor.cores: 4
  spark.driver.memory: 4g
  spark.sql.adaptive.enabled: false
stages:
  - name: products
    read: { files: 1, size: 80m, rows: 800000 }
  - name: sales
    read: { files: 400, size: 50g, row_size: 200 }
  - name: join
    read:
      - { stage: sales, keys: 800000, skew: { hot_keys: [25%] } }
      - { stage: products }
    operators: [sort_merge_join]
expect:
  outcome: ok
  stages.join.max_task_input_bytes: more than 12g
variants:
  # sales.join(broadcast(products))
  broadcast:
    set:
      stages.join: null
      stages.sales.operators: [{ broadcast_join: { from: products } }]
    expect: { outcome: ok, disk_spilled_bytes: 0, duration_ms: < 0.4x }
  # Adaptive execution changes to a broadcast too, but only after the shuffle has been written.
  adaptive-broadcast:
    conf: { spark.sql.adaptive.enabled: true, spark.sql.adaptive.autoBroadcastJoinThreshold: 100m }
    expect: { outcome: ok, disk_spilled_bytes: 0, duration_ms: < 0.6x }
