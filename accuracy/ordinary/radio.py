"""A music service's tables, and jobs that run Python on them: vectors, JSON, dates, and keys of very different weight.

usage: radio.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       radio.py JOB DATA
"""
import json, sys
import pandas as pd
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
table = lambda name: spark.read.parquet(f"{data}/{name}")


def save(frame):
    frame.write.mode("overwrite").parquet("out")


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    songs = int(8e4 * dimensions)

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("tracks", songs, 2, "id track", "concat('genre-', int(pow(rand(1), 1.5) * 20)) genre", "initcap(conv(string(abs(xxhash64(id))), 10, 36)) title")
    write("plays", 2e6 * facts, 8 * facts, "bigint(rand(2) * 150000) listener", f"bigint(pow(rand(3), 3) * {songs}) track",
          "concat('C', int(exp(rand(4) * ln(60)))) country", "date_add(date'2026-03-01', int(rand(5) * 14)) day", "int(rand(6) * 300000) millis",
          "to_json(named_struct('os', concat('os', int(rand(7) * 5)), 'session', md5(string(id div 9)), 'volume', int(rand(8) * 11))) client")
    write("clips", 3e5 * facts, 6 * facts, "id clip", f"bigint(rand(9) * {songs}) track", "int(rand(10) * 5) studio",
          "transform(sequence(1, 48), i -> float(pmod(xxhash64(id, i), 1000) / 1000)) embedding")
    write("reviews", 4e5 * facts, 5 * facts, f"bigint(rand(11) * {songs}) track", "concat('C', int(exp(rand(12) * ln(60)))) country",
          "concat_ws(' ', transform(sequence(0, int(pow(rand(13), 2) * 120)), i -> substr(md5(concat(id % 50000, i)), 1, 2 + i % 7))) comment")


def charts():
    def top(group):
        heard = group[group.millis > 30000].groupby(["country", "day", "track"], as_index=False).agg(listeners=("listener", "nunique"))
        return heard.nlargest(20, "listeners")

    save(table("plays").groupBy("country").applyInPandas(top, "country string, day date, track long, listeners long"))


def devices():
    def unpack(batches):
        for batch in batches:
            yield pd.concat([batch[["listener"]], pd.DataFrame(map(json.loads, batch.client), index=batch.index)], axis=1)

    sessions = table("plays").where("day < '2026-03-08'").mapInPandas(unpack, "listener long, os string, session string, volume long")
    save(sessions.groupBy("os", "volume").agg(F.countDistinct("session").alias("sessions")))


def moods():
    def cluster(group):
        import numpy as np
        points = np.stack(group.embedding)
        centres = points[:8]
        for _ in range(3):
            nearest = ((points ** 2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres ** 2).sum(axis=1)).argmin(axis=1)
            centres = np.stack([points[nearest == mood].mean(axis=0) for mood in range(8)])
        return group[["clip"]].assign(mood=nearest)

    save(table("clips").groupBy("studio").applyInPandas(cluster, "clip long, mood long"))


def sentiment():
    @F.pandas_udf("double")
    def warmth(comment: pd.Series) -> pd.Series:
        return comment.str.count(r"\ba") / (1 + comment.str.replace(r"\d", "", regex=True).str.len())

    save(table("reviews").join(table("tracks"), "track").select("genre", "title", warmth("comment").alias("warmth")))


def buzz():
    def relate(reviews, plays):
        words = reviews.assign(words=reviews.comment.str.count(" ")).groupby("track", as_index=False).words.sum()
        return words.merge(plays.groupby("track", as_index=False).millis.sum(), on="track")

    plays = table("plays").select("country", "track", "millis")
    save(table("reviews").groupBy("country").cogroup(plays.groupBy("country")).applyInPandas(relate, "track long, words long, millis long"))


def loyalty():
    @F.pandas_udf("double")
    def repeat_share(listener: pd.Series, client: pd.Series) -> float:
        return (listener.astype(str) + client.str.slice(0, 12)).duplicated().mean()

    save(table("plays").groupBy("day").agg(repeat_share("listener", "client").alias("share")))


def streaks():
    def longest(group):
        return pd.DataFrame({"shard": group.shard[:1], "days": group.groupby("listener").day.nunique().max()})

    save(table("plays").withColumn("shard", F.col("listener") % 600).groupBy("shard").applyInPandas(longest, "shard long, days long"))


def phrases():
    def pairs(row):
        words = row.comment.split()[:12]
        return ((pair, 1) for pair in zip(words, words[1:]))

    save(table("reviews").rdd.flatMap(pairs).reduceByKey(lambda a, b: a + b).map(lambda pair: (" ".join(pair[0]), pair[1])).toDF("phrase string, uses long"))


globals()[job]()
spark.stop()
