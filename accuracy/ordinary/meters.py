"""A power company's tables, and jobs that run Python on them. `settle` and `backfill` stay in the JVM.

usage: meters.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       meters.py JOB DATA
"""
import sys
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
table = lambda name: spark.read.parquet(f"{data}/{name}")


def save(frame):
    frame.write.mode("overwrite").parquet("out")


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    homes = int(1e5 * dimensions)
    among = lambda salt, size, power=1: f"bigint(pow(rand({salt}), {power}) * {size})"
    words = lambda salt, most: f"concat_ws(' ', transform(sequence(0, int(rand({salt}) * {most})), i -> conv(string(pmod(xxhash64(id, i), 40000) * 7919), 10, 36)))"

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("homes", homes, 1, "id meter", "concat('plan ', id % 7) plan", f"{words(1, 4)} address")
    write("readings", 3e6 * facts, 6 * facts, f"{among(2, homes)} meter", f"int({among(3, 12, 2)}) region",
          f"timestamp_seconds(1780000000 + {among(4, 2592000)}) at", "rand(5) * 4 kwh", "228 + randn(6) volts", "rand(7) * 30 celsius")
    write("tickets", 5e5 * facts, 6 * facts, "id ticket", f"{among(8, homes)} meter", f"int({among(9, 12, 2)}) region",
          f"timestamp_seconds(1780000000 + {among(10, 2592000)}) at", f"concat('topic ', {among(11, 9, 2)}) topic", f"{words(12, 80)} body")


def forecast():
    def fit(group):
        import numpy as np
        hours = group["at"].dt.hour.to_numpy()
        terms = np.column_stack([np.ones(len(group)), group.celsius, group.celsius ** 2, np.sin(hours / 3.8), np.cos(hours / 3.8)])
        return group.assign(expected=terms @ np.linalg.lstsq(terms, group.kwh, rcond=None)[0])[["meter", "at", "kwh", "expected"]]

    save(table("readings").groupBy("region").applyInPandas(fit, "meter long, at timestamp, kwh double, expected double"))


def triage():
    urgency = F.pandas_udf(lambda body: body.str.lower().str.split().map(lambda words: len(set(words))), "int")
    save(table("tickets").withColumn("urgency", urgency("body")).where("urgency > 20"))


def anomalies():
    def score(batches):
        import numpy as np
        profiles = np.random.default_rng(0).random((500_000, 24))
        for batch in batches:
            usual = profiles[batch.meter % len(profiles)]
            yield batch.assign(odd=np.abs(usual - batch.kwh.to_numpy()[:, None]).min(axis=1))[["meter", "odd"]]

    save(table("readings").mapInPandas(score, "meter long, odd double").groupBy("meter").agg(F.max("odd").alias("odd")))


def outages():
    def match(tickets, readings):
        import pandas as pd
        return pd.merge_asof(tickets.sort_values("at"), readings.sort_values("at"), on="at", by="meter")[["ticket", "topic", "volts"]]

    save(table("tickets").groupBy("region").cogroup(table("readings").groupBy("region")).applyInPandas(match, "ticket long, topic string, volts double"))


def deviation():
    spread = F.pandas_udf(lambda kwh: (kwh - kwh.median()).abs().median(), "double", F.PandasUDFType.GROUPED_AGG)
    save(table("readings").withColumn("spread", spread("kwh").over(Window.partitionBy("region"))).where("kwh > 3 * spread"))


def vocabulary():
    uses = table("tickets").where("ticket % 5 = 0").rdd.flatMap(lambda row: ((word, row.ticket) for word in row.body.split()))
    save(uses.groupByKey().mapValues(lambda tickets: len(set(tickets))).toDF("word string, tickets long"))


def digests():
    def summarise(group):
        group = group.drop_duplicates("body").assign(opening=lambda frame: frame.body.str.slice(0, 60).str.title())
        return group.sort_values("at").groupby("plan").tail(50)[["topic", "plan", "opening"]]

    street = F.udf(lambda address: address.split()[0].title(), "string")
    joined = table("tickets").join(table("homes").withColumn("address", street("address")), "meter")
    save(joined.groupBy("topic").applyInPandas(summarise, "topic string, plan string, opening string"))


def settle(day=0):
    used = table("readings").where(f"meter % 40 != {day}").groupBy("meter", F.to_date("at").alias("day")).agg(F.sum("kwh").alias("kwh"))
    save(table("tickets").withColumn("day", F.to_date("at")).join(used, ["meter", "day"]))


def backfill():
    for day in range(12):
        settle(day)


def themes():
    uses = table("tickets").where("ticket % 4 = 0").rdd.flatMap(lambda row: (((row.topic, word), 1) for word in row.body.split()))
    save(uses.reduceByKey(lambda a, b: a + b).map(lambda pair: (*pair[0], pair[1])).toDF("topic string, word string, uses long"))


def hourly_use():
    uses = table("readings").select("meter", F.hour("at").alias("hour"), "kwh").rdd.map(lambda row: ((row.meter, row.hour // 4), row.kwh))
    save(uses.reduceByKey(lambda a, b: a + b).map(lambda pair: (*pair[0], pair[1])).toDF("meter long, shift int, kwh double"))


globals()[job]()
spark.stop()
