"""A hotel booking site's tables, and PySpark jobs on them: SQL reports first, and then jobs that run Python functions.

These are blind: fit nothing to them.

usage: hotel.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       hotel.py JOB DATA
"""
import sys
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
table = lambda name: spark.read.parquet(f"{data}/{name}")
payments = lambda: spark.read.json(f"{data}/payments", "booking string, amount decimal(10,2), method string, gateway string")


def save(frame, *partition_by):
    frame.write.mode("overwrite").partitionBy(*partition_by).parquet("out")


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    stays, guests, hotels = int(1.5e6 * facts), int(5e5 * dimensions), int(3e4 * dimensions)
    code = lambda number: f"upper(substr(sha1(string({number})), 1, 14))"
    prose = lambda words: f"concat_ws(' ', transform(sequence(0, {words}), i -> conv(string(int(exp(pmod(xxhash64(id, i), 1000) / 90)) * 613), 10, 30)))"

    def write(name, rows, files, *columns, kind="parquet"):
        frame = spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns)
        frame.write.mode("overwrite").format(kind).save(f"{data}/{name}")

    write("hotels", hotels, 1, "int(id) hotel", "concat('city ', int(pow(rand(1), 3) * 700)) city", "int(1 + id % 5) stars", f"{prose(5)} title")
    write("guests", guests, 2 * dimensions, "id guest", "concat(substr(md5(string(id)), 1, 12), '@example.com') email",
          "concat('M', int(pow(rand(2), 2) * 40)) market", f"{prose(7)} address")
    # A fifth of the bookings are made without an account.
    write("bookings", stays, 5 * facts, f"{code('id')} booking", f"if(rand(3) < 0.2, null, bigint(rand(4) * {guests})) guest",
          f"int(pow(rand(5), 2.5) * {hotels}) hotel", "date_add(date'2026-01-01', int(rand(6) * 300)) arrival", "int(1 + pow(rand(7), 2) * 6) nights",
          "cast(40 + rand(8) * 400 as decimal(10,2)) rate", "concat('channel ', int(pow(rand(9), 3) * 9)) channel", f"{prose('int(rand(10) * 14)')} requests")
    write("searches", 2.4 * stays, 6 * facts, "md5(string(id div 6)) visit", f"bigint(pow(rand(11), 1.5) * {guests}) guest", f"int(pow(rand(12), 2) * {hotels}) hotel",
          "timestamp_seconds(1767225600 + bigint(rand(13) * 2592000)) at", "concat('device ', int(pow(rand(14), 2) * 4)) device", "round(rand(15) * 500, 2) shown")
    write("payments", 0.6 * stays, 4 * facts, f"{code(f'bigint(rand(16) * {stays})')} booking", "cast(rand(17) * 900 as decimal(10,2)) amount",
          "concat('method ', id % 6) method", "uuid() gateway", kind="json")


def occupancy():
    nights = table("bookings").select("hotel", "guest", "rate", F.explode(F.expr("sequence(arrival, date_add(arrival, nights - 1))")).alias("night"))
    save(nights.groupBy("hotel", "night").agg(F.count("*").alias("rooms"), F.avg("rate").alias("rate")))


def folios():
    save(table("bookings").join(table("guests"), "guest", "left").join(table("hotels"), "hotel"), "stars")


def unpaid():
    paid = payments().groupBy("booking").agg(F.sum("amount").alias("paid"))
    save(table("bookings").join(paid, "booking", "full").where("paid is null or paid < rate * nights"))


def revisits():
    earlier = Window.partitionBy("guest").orderBy("arrival")
    save(table("bookings").withColumn("since", F.datediff("arrival", F.lag("arrival").over(earlier))).withColumn("spent", F.sum("rate").over(earlier)))


def shortlists():
    save(table("searches").groupBy("guest").agg(F.collect_list(F.struct("at", "hotel", "visit")).alias("seen")))


def look_to_book():
    looks = table("searches").groupBy("hotel").agg(F.countDistinct("visit").alias("visits"), F.countDistinct("guest").alias("lookers"))
    save(looks.join(table("bookings").groupBy("hotel").count(), "hotel").join(table("hotels"), "hotel").orderBy(F.desc("visits")))


def price_bands():
    save(table("searches").groupBy("device", F.dayofweek("at").alias("day")).agg(F.expr("percentile(shown + guest / 1e7, array(0.1, 0.5, 0.9))").alias("bands")))


def arrivals():
    save(table("bookings").dropDuplicates(["booking"]).orderBy("arrival", "hotel"))


def pickup():
    def trend(group):
        daily = group.assign(words=group.requests.str.len()).groupby(["channel", "arrival"], as_index=False).agg(rooms=("booking", "nunique"))
        return daily.assign(rooms=daily.rooms.rolling(7, min_periods=1).mean())

    save(table("bookings").groupBy("channel").applyInPandas(trend, "channel string, arrival date, rooms double"))


def wishes():
    import pandas as pd

    @F.pandas_udf("int")
    def variety(requests: pd.Series) -> pd.Series:
        return requests.str.split(" ").map(lambda words: len(set(words)))

    save(table("bookings").select("hotel", variety("requests").alias("wishes")).groupBy("hotel").agg(F.avg("wishes").alias("wishes")))


def browsing():
    import pandas as pd

    def depth(group):
        visits = group.sort_values("at").groupby("visit").hotel.nunique()
        return pd.DataFrame({"device": group.device[:1], "depth": visits.mean()})

    save(table("searches").groupBy("device").applyInPandas(depth, "device string, depth double"))


def masked():
    mask = F.udf(lambda email, address: f"{email[:2]}*** {address[-9:]}", "string")
    save(table("guests").select("guest", "market", mask("email", "address").alias("contact")).repartition("market"))


def rate_gaps():
    def gaps(batches):
        for batch in batches:
            yield batch.assign(gap=batch.shown - batch.groupby("hotel").shown.transform("median"))[["visit", "gap"]]

    save(table("searches").mapInPandas(gaps, "visit string, gap double").where("gap > 100"))


globals()[job]()
spark.stop()
