"""Measures a Python worker under each kind of function, where the function itself keeps nothing. Prints CSV, in MiB.

usage: spark-submit --master 'local[1]' --driver-memory 4g python_probe.py [KIND...]
"""
import re, sys, threading, time
from pathlib import Path
from typing import Iterator
import pandas as pd
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 1).getOrCreate()
allocator = spark._jvm.org.apache.spark.sql.util.ArrowUtils.rootAllocator()
SHAPES = {
    "numbers": [f"rand({n}) c{n}" for n in range(8)],
    "codes": [f"lpad(hex(id * {7919 + n}), 12, 'x') c{n}" for n in range(4)],
    "texts": ["repeat(lpad(hex(id), 10, 'x'), 20) c0"],
}


def values(frame):
    return [name for name in frame.columns if name != "key"]


def scalar(frame):
    return frame.select(F.pandas_udf(lambda *series: series[0].isna(), "boolean")(*values(frame)))


def iterator(frame):
    def missing(batches: Iterator[pd.DataFrame]) -> Iterator[pd.Series]:
        return (batch["c0"].isna() for batch in batches)

    return frame.select(F.pandas_udf(missing, "boolean")(F.struct(*values(frame))))


def count(frame):
    return F.pandas_udf(lambda *series: len(series[0]), "long", F.PandasUDFType.GROUPED_AGG)(*values(frame))


def cogrouped(frame):
    halves = [frame.where(f"crc32(string(c0)) % 2 = {half}").toDF(*frame.columns).groupBy("key") for half in (0, 1)]
    return halves[0].cogroup(halves[1]).applyInPandas(lambda left, right: left.head(1), frame.schema)


def pairs(frame):
    return frame.rdd.map(lambda row: (hash(row[1]) % 1000, tuple(row)))


# Each kind, with the rows that it is given. For those in BATCHED, that is also the size of a batch.
KINDS = {
    "plain": (lambda f: f.select(F.udf(lambda *row: row[0] is None, "boolean", useArrow=False)(*values(f))), [100_000]),
    "plain-arrow": (lambda f: f.select(F.udf(lambda *row: row[0] is None, "boolean", useArrow=True)(*values(f))), [10_000, 200_000]),
    "scalar": (scalar, [10_000, 200_000]),
    "iterator": (iterator, [200_000]),
    "mapInPandas": (lambda f: f.mapInPandas(lambda batches: batches, f.schema), [10_000, 200_000]),
    "mapInArrow": (lambda f: f.mapInArrow(lambda batches: batches, f.schema), [10_000, 200_000]),
    "grouped": (lambda f: f.groupBy("key").applyInPandas(lambda group: group.head(1), f.schema), [1_500_000]),
    "grouped-returned": (lambda f: f.groupBy("key").applyInPandas(lambda group: group, f.schema), [1_500_000]),
    "grouped-thrice": (lambda f: f.withColumn("key", F.crc32(F.col("c0").cast("string")) % 3).groupBy("key").applyInPandas(lambda group: group.head(1), f.schema), [1_500_000]),
    "applyInArrow": (lambda f: f.groupBy("key").applyInArrow(lambda group: group.slice(0, 1), f.schema), [1_500_000]),
    "cogrouped": (cogrouped, [1_500_000]),
    "aggregate": (lambda f: f.groupBy("key").agg(count(f)), [1_500_000]),
    "window": (lambda f: f.select(count(f).over(Window.partitionBy("key"))), [1_500_000]),
    "rdd-map": (pairs, [100_000]),
    "rdd-groupByKey": (lambda f: pairs(f).groupByKey(1).mapValues(len), [400_000]),
    "rdd-sortByKey": (lambda f: pairs(f).sortByKey(numPartitions=1), [400_000]),
    "toPandas": (lambda f: f, [400_000]),
    "toPandas-arrow": (lambda f: f, [1_500_000]),
}
BATCHED = ["plain-arrow", "scalar", "iterator", "mapInPandas", "mapInArrow"]


def status(pid):
    return {key: int(value) for key, value in re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text())}


def processes(probe):
    """The daemon and the workers of this probe, which its own environment keeps apart from those of the others."""
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"PROBE={probe}\0".encode() in path.read_bytes():
                yield status(path.parent.name)
        except OSError:
            pass


def with_arrow_peak(action):
    thread, peak = threading.Thread(target=action), 0
    thread.start()
    while thread.is_alive():
        peak = max(peak, allocator.getAllocatedMemory())
        time.sleep(0.02)
    return peak


def measure(kind, shape, rows):
    probe = spark.sparkContext.environment["PROBE"] = str(time.time())
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", rows if kind in BATCHED else 10_000)
    spark.conf.set("spark.sql.execution.arrow.pyspark.enabled", kind == "toPandas-arrow")
    frame = spark.range(0, rows * (4 if kind in BATCHED else 1), 1, 1).selectExpr("bigint(id / 1e12) key", *SHAPES[shape])
    result = KINDS[kind][0](frame)
    if kind.startswith("toPandas"):
        Path("/proc/self/clear_refs").write_text("5")
        before = status("self")["VmRSS"]
        arrow = with_arrow_peak(result.toPandas)
        return [0, status("self")["VmHWM"] - before, 0, 0, 0, arrow >> 10]
    arrow = with_arrow_peak(result.count if kind.startswith("rdd") else result.write.format("noop").mode("overwrite").save)
    daemon, *workers = sorted(processes(probe), key=lambda process: process["Pid"])
    worker = max(workers, key=lambda process: process["VmHWM"])
    return [daemon["VmRSS"], worker["VmHWM"], worker["VmRSS"], worker["RssFile"], worker["VmPeak"], arrow >> 10]


print("spark,pandas,kind,columns,rows,daemon,peak,kept,shared,address_space,arrow_in_jvm")
for kind in sys.argv[1:] or KINDS:
    for shape in SHAPES if kind not in ("applyInArrow", "plain-arrow") or spark.version >= "4" else []:
        for rows in KINDS[kind][1]:
            print(spark.version, pd.__version__, kind, shape, rows, *(kib >> 10 for kib in measure(kind, shape, rows)), sep=",", flush=True)
