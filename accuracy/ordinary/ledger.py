"""A bank's tables, which grow from night to night, and two nightly PySpark jobs on them.

usage: ledger.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       ledger.py JOB DATA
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
    accounts = int(4e5 * dimensions)
    unit = lambda salt: f"(pmod(xxhash64(id, {salt}), 99999989) / 99999989)"

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("branches", 250, 1, "int(id) branch", "concat('district ', id % 20) district")
    write("accounts", accounts, 2, "id account", f"int({unit(1)} * 250) branch", "md5(string(id)) holder")
    # One clearing account has a fifth of the postings.
    write("postings", 9e5 * facts, 4 * facts, "id posting", f"if({unit(2)} < 0.2, 0, bigint({unit(3)} * {accounts})) account",
          f"cast({unit(4)} * 900 - 450 as decimal(12,2)) amount", f"substr(repeat(md5(string(id)), 5), 1, int(40 + {unit(5)} * 120)) memo")


def balances():
    running = table("postings").withColumn("balance", F.sum("amount").over(Window.partitionBy("account").orderBy("posting")))
    save(running.join(table("accounts"), "account").join(table("branches"), "branch"))


def statements():
    save(table("postings").groupBy("account").agg(F.collect_list("memo").alias("memos")).join(table("accounts"), "account"))


globals()[job]()
spark.stop()
