"""An advertising network's tables, and PySpark jobs on them. Some tables grow by more files, and some by larger ones.

usage: ads.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       ads.py JOB DATA
"""
import sys
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
parquet = lambda name: spark.read.parquet(f"{data}/{name}")
bids = lambda: spark.read.orc(f"{data}/bids")
conversions = lambda: spark.read.json(f"{data}/conversions", "impression string, viewer long, at long, amount double, basket string")
sites = lambda: spark.read.csv(f"{data}/sites", "site int, domain string, vertical string")


def save(frame, *partition_by):
    frame.write.mode("overwrite").partitionBy(*partition_by).parquet("out")


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    shown, viewers, creatives = int(2.4e6 * facts), int(7e5 * dimensions), int(5e4 * dimensions)
    unit = lambda salt: f"(pmod(xxhash64({salt}, id), 16777213) / 16777213)"
    index = lambda salt, count, power=1: f"bigint(pow({unit(salt)}, {power}) * {count})"
    token = lambda number: f"substr(sha1(string({number})), 1, 20)"
    words = lambda salt, most: f"substr(repeat(sha1(string(id * 7 + {salt})), 6), 1, int(8 + pow({unit(salt)}, 2) * {most}))"

    def write(name, kind, rows, files, *columns):
        frame = spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns)
        frame.write.mode("overwrite").format(kind).save(f"{data}/{name}")

    write("sites", "csv", 4000, 1, "int(id) site", f"{words(1, 20)} domain", "concat('vertical ', id % 18) vertical")
    write("creatives", "parquet", creatives, 1, "id creative", "int(id / 25) campaign", f"{words(2, 50)} headline")
    write("viewers", "parquet", viewers, 3 * dimensions, "id viewer", f"concat('country ', {index(3, 40, 2)}) country",
          f"int({index(4, 7)}) age_band", f"{words(5, 110)} agent")
    write("impressions", "parquet", shown, 8 * facts, f"{token('id')} impression", f"if({unit(6)} < 0.1, null, {index(7, viewers, 2)}) viewer",
          f"{index(8, creatives, 3)} creative", f"int({index(9, 4000, 3)}) site", f"timestamp_seconds(1780272000 + {index(10, 604800)}) at",
          f"cast({unit(11)} * 4 as decimal(8,4)) price", f"{words(12, 170)} referrer")
    write("bids", "orc", 2 * shown, 4, f"{token(index(13, shown))} impression", f"int({index(14, 90, 2)}) bidder",
          f"{unit(15)} * 5 offer", f"int({index(16, 300)}) latency")
    write("conversions", "json", 0.2 * shown, 2 * facts, f"{token(index(17, shown))} impression", f"{index(18, viewers, 2)} viewer",
          f"1780272000 + {index(19, 604800)} at", f"{unit(20)} * 200 amount", f"{words(21, 90)} basket")


def attribution():
    paid = conversions().drop("viewer", "at").join(parquet("impressions"), "impression").join(parquet("creatives"), "creative")
    save(paid.join(sites(), "site").groupBy("campaign", "vertical").agg(F.sum("amount").alias("amount"), F.max("referrer").alias("referrer")))


def reach():
    seen = parquet("impressions").join(parquet("viewers"), "viewer")
    save(seen.groupBy("site", "country").agg(F.countDistinct("viewer").alias("viewers"), F.sum("price").alias("spent")))


def frequency():
    earlier = Window.partitionBy("viewer").orderBy("at")
    save(parquet("impressions").where("viewer is not null").withColumn("nth", F.row_number().over(earlier)))


def auctions():
    offers = bids().groupBy("impression").agg(F.max("offer").alias("top"), F.count("*").alias("bidders"))
    save(parquet("impressions").join(offers, "impression", "left").withColumn("day", F.to_date("at")), "day")


def pacing():
    hourly = parquet("impressions").groupBy("creative", F.hour("at").alias("hour")).agg(F.sum("price").alias("spent"), F.count("*").alias("shown"))
    save(hourly.join(parquet("creatives"), "creative").orderBy("campaign", "hour"))


def audiences():
    trails = parquet("impressions").where("viewer is not null").groupBy("viewer").agg(F.collect_list("referrer").alias("trail"))
    save(trails.join(parquet("viewers"), "viewer"))


def archive_ads():
    save(parquet("impressions").dropDuplicates(["impression"]).repartitionByRange("site", "at").sortWithinPartitions("site", "at"))


globals()[job]()
spark.stop()
