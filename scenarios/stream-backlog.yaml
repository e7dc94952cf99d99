# A stream that has run well for months is down for a night, and then cannot start again.
#
# Its first batch takes all that has piled up. The watermark moves only between batches, so that one batch holds the
# rows of twelve hours in its state, where a usual one holds those of twenty minutes.
name: stream-backlog
description: After a night's outage, a stream's first batch takes the whole backlog and fills the heap. A cap for each trigger cures it.
spark: 3.5
conf:
  spark.executor.instances: 4
  spark.executor.memory: 4g
  spark.executor.cores: 4
  spark.sql.shuffle.partitions: 32
stream:
  trigger: 30s
  backlog: 12h
  run_for: 1d
stages:
  # Half a minute of each.
  - name: views
    read: { splits: 16, rows: 60000, row_size: 200 }
  - name: clicks
    read: { splits: 4, rows: 3000, row_size: 120 }
  - name: match
    read: [{ stage: views }, { stage: clicks }]
    operators:
      - state: { kind: join, retention: 20min }
      - transform: { keep: 5% }
expect:
  outcome: failed
  failure: heap_oom
variants:
  no-outage:
    set: { stream.backlog: null }
    expect: { outcome: ok, batch_ms: < 30s }
  # As maxOffsetsPerTrigger does.
  capped:
    set: { stream.max_batch: 10 }
    expect: { outcome: ok, lag_ms: < 1min }
