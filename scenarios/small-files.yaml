# 10,000 files of 1 MB become 10,000 tasks, and coalesce(100) helps.
#
# That is so for sc.textFile, which makes a task of every file. Spark SQL packs small files into tasks of up to
# 128 MiB by itself, counting 4 MiB for opening each, so it starts with some 400 tasks and has little left to gain.
# Either way every file still has to be opened. Only larger files take that away.
#
# The file count is that of the usual story. The rest is a guess.
name: small-files
description: 10,000 small files make 10,000 tasks. coalesce helps, and Spark SQL packs them by itself.
conf:
  spark.executor.instances: 5
  spark.executor.memory: 2g
  spark.executor.cores: 4
stages:
  - name: scan
    read: { files: 10000, stored_size: 10000m, size: 10000m, row_size: 200, packed: false }
expect:
  outcome: ok
  tasks: 10000
variants:
  coalesce-100:
    set: { stages.scan.coalesce: 100 }
    expect: { tasks: 100, duration_ms: < 0.85x }
  spark-sql:
    set: { stages.scan.read.0.packed: true }
    expect: { tasks: [at least 350, at most 450], duration_ms: < 0.85x }
  compacted:
    set: { stages.scan.read.0.files: 80 }
    expect: { tasks: 80, duration_ms: < 0.6x }
