"""An airline's warehouse, and reports on it in SQL.

usage: airline.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       airline.py JOB DATA
"""
import os, re, sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    bookings, flights, members = int(2.6e6 * facts), int(1.5e5 * facts), int(7e5 * dimensions)
    chance = lambda salt, of="id": f"(pmod(xxhash64({of}, {salt}), 999999937) / 999999937)"
    among = lambda salt, size, power=1, of="id": f"int(pow({chance(salt, of)}, {power}) * {size})"
    money = lambda salt, most: f"cast({chance(salt)} * {most} as decimal(7,2))"
    word = lambda salt, size, power=1: f"initcap(conv(string(xxhash64({among(salt, size, power)}) & 68719476735), 10, 36))"

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("dates", 11000, 1, "int(id) date_key", "date_add(date'2000-01-01', int(id)) calendar_date", "year(date_add(date'2000-01-01', int(id))) year",
          "quarter(date_add(date'2000-01-01', int(id))) quarter", "id % 7 > 4 is_weekend")
    write("airports", 900, 1, "int(id) airport_id", f"{word(1, 1e6)} city", f"concat('country ', {among(2, 70, 2)}) country", f"{chance(3)} < 0.04 is_hub")
    write("members", members, 3 * dimensions, "int(id) member_id", f"{word(4, 6000, 2)} given_name", f"{word(5, 9e4, 2)} family_name",
          f"concat('tier ', {among(6, 4, 3)}) tier", f"{among(7, 900, 3)} home_airport_id", f"1945 + {among(8, 60)} birth_year", "sha1(string(id)) card_token")
    write("flights", flights, facts, "int(id) flight_id", f"8036 + int(id * 1096 / {flights}) date_key", f"{among(9, 900, 3)} origin_id", f"{among(10, 900, 2)} destination_id",
          f"concat('type ', {among(11, 11, 2)}) aircraft", f"{among(12, 240, 6)} delay_minutes", f"200 + {among(13, 9000, 2)} distance")
    write("bookings", bookings, 4 * facts, "id booking_id", f"if({chance(14)} < 0.3, null, {among(15, members, 1.6)}) member_id", f"8000 + int(id * 1096 / {bookings}) date_key",
          f"concat('channel ', {among(16, 6, 2)}) channel", f"{money(17, 2500)} total", f"concat('currency ', {among(18, 20, 3)}) currency", "upper(substr(md5(string(id)), 1, 6)) locator")
    write("segments", 4 * bookings, 9 * facts, "bigint(id / 4) booking_id", "int(id % 4) leg", f"least({flights} - 1, int(id / 4 * {flights} / {bookings}) + {among(19, 4000, 2)}) flight_id",
          f"concat('cabin ', {among(20, 4, 4)}) cabin", f"{money(21, 700)} fare", f"{money(22, 120)} taxes", f"{among(23, 3, 2)} bags", f"{among(24, 5000)} miles")
    write("searches", 3 * bookings, 7 * facts, f"if({chance(28)} < 0.4, null, {among(29, members, 1.4)}) member_id", f"8000 + {among(30, 1096)} date_key",
          f"{among(31, 900, 3)} origin_id", f"{among(32, 900, 2)} destination_id", f"{money(33, 1500)} quoted", f"concat('device ', {among(34, 3)}) device")


QUERIES = {
    "top_flyers": """
        select given_name, family_name, tier, sum(miles) miles
        from segments join bookings using (booking_id) join members using (member_id) join dates using (date_key)
        where year = 2023 and cabin <> 'cabin 3' group by member_id, given_name, family_name, tier order by miles desc limit 100""",
    "connections": """
        select city, count(*) passengers, avg(f.delay_minutes) delay
        from segments a join segments b on a.booking_id = b.booking_id and b.leg = a.leg + 1
        join flights f on f.flight_id = a.flight_id join airports on f.destination_id = airport_id
        where is_hub and a.bags > 0 group by city order by passengers desc""",
    "baskets": """
        with totals as (select booking_id, sum(fare + taxes) spent, sum(bags) bags from segments group by booking_id)
        select channel, currency, count(*) bookings, avg(spent) spent from totals join bookings using (booking_id)
        where spent > (select 1.2 * avg(spent) from totals) group by channel, currency""",
    "window_shoppers": """
        select tier, birth_year, count(*) members from members m
        where member_id in (select member_id from searches join dates using (date_key) where year = 2024 and quarter = 2)
          and not exists (select 1 from bookings b join segments using (booking_id) where b.member_id = m.member_id and cabin = 'cabin 2')
        group by tier, birth_year""",
    "demand": """
        with asked as (select origin_id, destination_id, year, quarter, count(*) searches, avg(quoted) quoted from searches join dates using (date_key) group by all),
             flown as (select origin_id, destination_id, year, quarter, count(*) seats, avg(fare) fare from segments join flights using (flight_id) join dates using (date_key) group by all)
        select * from asked full join flown using (origin_id, destination_id, year, quarter) order by searches desc limit 1000""",
    "fare_ranks": """
        select aircraft, cabin, avg(fare) fare from (
          select flight_id, cabin, fare, percent_rank() over (partition by flight_id, cabin order by fare) place from segments)
        join flights using (flight_id) where place > 0.9 group by aircraft, cabin""",
    "statements_due": """
        select locator, family_name, card_token, leg, fare, taxes, calendar_date
        from segments join bookings using (booking_id) join members using (member_id) join dates using (date_key) where tier <> 'tier 0' order by card_token""",
}


def report():
    text = QUERIES[job]
    for name in os.listdir(data):
        if re.search(rf"(from|join) {name}\b", text):
            spark.read.parquet(f"{data}/{name}").createOrReplaceTempView(name)
    spark.sql(text).write.mode("overwrite").parquet("out")


generate() if job == "generate" else report()
spark.stop()
