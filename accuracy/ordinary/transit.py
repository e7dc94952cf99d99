"""A transit operator's tables, and PySpark jobs on them as teams write them.

usage: transit.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       transit.py JOB DATA
"""
import sys
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
table = lambda name: spark.read.parquet(f"{data}/{name}")


def save(frame, *partition_by):
    frame.write.mode("overwrite").partitionBy(*partition_by).parquet("out")


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    cards, vehicles = int(5e5 * dimensions), int(4000 * dimensions)
    unit = lambda salt: f"(pmod(xxhash64(id, {salt}), 999983) / 999983)"
    card = lambda number: f"sha1(cast({number} as string))"
    vehicle = lambda number: f"concat('bus/', lpad(cast({number} as string), 6, '0'))"
    words = lambda salt, most: f"array_join(transform(sequence(0, cast({unit(salt)} * {most} as int)), i -> hex(xxhash64(id, i) % 50000)), ' ')"

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("vehicles", vehicles, 1, f"{vehicle('id')} vehicle", "concat('depot ', id % 9) depot")
    write("cards", cards, 3 * dimensions, f"{card('id')} card", "element_at(array('adult', 'child', 'senior'), cast(id % 3 + 1 as int)) fare_class",
          f"named_struct('street', {words(1, 8)}, 'zone', id % 14) home")
    write("taps", 4e6 * facts, 8 * facts, f"if({unit(2)} < 0.12, 'CASH', {card(f'cast({unit(3)} * {cards} as long)')}) card",
          f"{vehicle(f'cast(pow({unit(4)}, 3) * {vehicles} as long)')} vehicle", f"timestamp_seconds(1767225600 + cast({unit(5)} * 2592000 as long)) at",
          f"concat('stop ', cast({unit(6)} * 2500 as int)) stop", f"cast({unit(7)} * 6 as decimal(6,2)) fare")
    write("pings", 1.2e6 * facts, 5 * facts, f"{vehicle(f'cast(pow({unit(8)}, 2) * {vehicles} as long)')} vehicle",
          f"timestamp_seconds(1767225600 + cast({unit(9)} * 2592000 as long)) at", f"{words(10, 40)} diagnostics",
          *[f"round({unit(20 + sensor)} * 1000, 2) sensor{sensor}" for sensor in range(24)])


def journeys():
    by_card = Window.partitionBy("card").orderBy("at")
    gap = F.unix_timestamp("at") - F.unix_timestamp(F.lag("at").over(by_card))
    save(table("taps").withColumn("journey", F.sum(F.when(gap < 5400, 0).otherwise(1)).over(by_card)))


def revenue():
    taps = table("taps").join(table("cards"), "card", "left").join(table("vehicles"), "vehicle")
    save(taps.groupBy("depot", "fare_class", "home.zone", "stop").agg(F.sum("fare").alias("fare"), F.countDistinct("card").alias("riders")))


def archive():
    save(table("pings").withColumn("day", F.to_date("at")).repartition("day").sortWithinPartitions("vehicle", "at"), "day")


def latest():
    newest = Window.partitionBy("vehicle", F.to_date("at")).orderBy(F.desc("at"))
    save(table("pings").withColumn("place", F.row_number().over(newest)).where("place <= 5"))


def routes():
    save(table("taps").groupBy("vehicle").agg(F.sort_array(F.collect_list(F.struct("at", "stop", "card"))).alias("calls")))


def wear():
    def trend(frame):
        sensors = frame.sort_values("at").filter(like="sensor").rolling(20).mean()
        return frame.head(1)[["depot"]].assign(drift=sensors.diff().abs().sum().sum(), codes=frame["diagnostics"].str.len().sum())

    save(table("pings").join(table("vehicles"), "vehicle").groupBy("depot").applyInPandas(trend, "depot string, drift double, codes long"))


globals()[job]()
spark.stop()
