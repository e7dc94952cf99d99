"""A parcel carrier's tables, and two PySpark jobs on them, each before and after several changes to its code.

usage: depot.py generate DATA FACTS DIMENSIONS [HOT]    sizes as multiples of the usual, and one parcel's share of the charges
       depot.py JOB DATA
"""
import sys
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
table = lambda name: spark.read.parquet(f"{data}/{name}")


def save(frame):
    frame.write.mode("overwrite").parquet("out")


def generate():
    facts, dimensions, hot = map(float, [*sys.argv[3:], 0][:3])
    parcels, senders = int(8e6 * facts), int(1.5e6 * dimensions)
    unit = lambda salt: f"(pmod(xxhash64(id, {salt}), 1000000007) / 1000000007)"
    pick = lambda salt, count: f"cast({unit(salt)} * {count} as long)"
    text = lambda salt, length: f"substr(sha2(cast(id * 17 + {salt} as string), 512), 1, {length})"

    def write(name, rows, files, *columns):
        spark.range(0, rows, 1, max(2, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("senders", senders, 2 * dimensions, "id sender_id", f"{text(1, 24)} sender", "concat('tier-', id % 5) tier")
    write("parcels", parcels, 8 * facts, f"if({unit(2)} < 0.03, id div 2, id) parcel_id",
          f"if({unit(3)} < 0.45, 7, {pick(4, senders)}) sender_id", f"{pick(5, 3000)} route_id",
          f"date_add(date'2026-03-01', cast({pick(6, 30)} as int)) day", f"{unit(7)} * 30 weight", f"{text(8, 60)} label")
    write("charges", parcels, 6 * facts, f"if({unit(9)} < {hot}, 11, {pick(10, parcels)}) parcel_id",
          f"cast({unit(11)} * 80 as decimal(10,2)) amount", f"{text(12, 40)} reference")


def by_route(parcels, *keys):
    save(parcels.groupBy("route_id", "day", *keys).agg(F.sum("weight").alias("weight"), F.max(F.crc32("label")).alias("mark")))


def haul():
    by_route(table("parcels"))


def haul_dedup():
    by_route(table("parcels").dropDuplicates(["parcel_id"]))


def haul_hot():
    by_route(table("parcels").join(table("senders"), "sender_id").where("sender != label"), "tier")


def charged(parcels):
    return table("charges").join(parcels.select("parcel_id", "route_id", "day"), "parcel_id")


def levies():
    save(charged(table("parcels")))


def levies_sorted():
    save(charged(table("parcels")).orderBy("day", "amount"))


def levies_ranked():
    save(charged(table("parcels")).withColumn("rank", F.rank().over(Window.partitionBy("route_id").orderBy("amount"))))


def levies_hashed():
    save(charged(table("parcels").hint("shuffle_hash")))


def levies_udf():
    save(charged(table("parcels")).withColumn("reference", F.udf(lambda text: text[::-1])("reference")))


def levies_spread():
    save(charged(table("parcels")).repartition(40))


globals()[job]()
