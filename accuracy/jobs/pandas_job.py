"""Hands each hot_key's rows to a pandas function. Usage: pandas_job.py JOB DATA_DIR"""
import sys

from pyspark.sql import SparkSession

SCHEMA = "id long, key long, hot_key long, amount double, payload string"


def center(group):
    return group.assign(amount=group.amount - group.amount.mean())


with SparkSession.builder.appName(sys.argv[1]).getOrCreate() as spark:
    events = spark.read.schema(SCHEMA).parquet(sys.argv[2] + "/events")
    events.groupBy("hot_key").applyInPandas(center, SCHEMA).write.format("noop").mode("overwrite").save()
