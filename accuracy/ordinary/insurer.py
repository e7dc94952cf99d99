"""An insurer's warehouse, and reports on it in SQL: long plans of joins, subqueries, windows and unions.

usage: insurer.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       insurer.py JOB DATA
"""
import os, re, sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    policies, people, homes, agents = int(1.5e6 * facts), int(5e5 * dimensions), int(2.5e5 * dimensions), int(3e4 * dimensions)
    chance = lambda salt, of="id": f"(pmod(xxhash64({of}, {salt}), 1000000007) / 1000000007)"
    among = lambda salt, size, power=1, of="id": f"int(pow({chance(salt, of)}, {power}) * {size})"
    money = lambda salt, most: f"cast({chance(salt)} * {most} as decimal(9,2))"
    word = lambda salt, size: f"initcap(conv(string(xxhash64({among(salt, size)}) & 1099511627775), 10, 36))"

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    def of_policy(policy):
        return [f"bigint({policy}) policy", f"{among(1, people, 1.3, f'bigint({policy})')} holder", f"{among(2, 2400, 2, f'bigint({policy})')} product",
                f"{among(3, agents, 1.5, f'bigint({policy})')} agent"]

    write("calendar", 7300, 1, "int(id) day", "2010 + int(id / 365) year", "1 + int(id % 365 / 30.5) month", "int(id % 7) weekday")
    write("products", 2400, 1, "int(id) product", "concat('line ', id % 9) line", "concat('cover ', id % 70) cover", f"{word(4, 1e6)} title", f"{money(5, 900)} excess")
    write("agents", agents, 1, "int(id) agent", f"{among(6, 180)} branch", f"concat({word(7, 3000)}, ' ', {word(8, 9000)}) agent_name", f"{among(9, 4)} grade")
    write("homes", homes, dimensions, "int(id) home", f"{word(10, 900)} town", f"concat('region ', {among(11, 14, 2)}) region", f"concat({word(12, 5e4)}, ' Road ', id % 200) street")
    write("holders", people, 2 * dimensions, "int(id) holder", f"{among(13, homes)} home", f"{word(14, 4000)} first_name", f"{word(15, 3e4)} last_name",
          f"1940 + {among(16, 65)} born", "concat(md5(string(id)), '@example.com') email")
    write("premiums", 6 * policies, 8 * facts, *of_policy("id / 6"), f"3650 + {among(17, 1825)} day", f"{money(18, 400)} amount", f"{money(19, 40)} tax",
          f"{money(20, 25)} discount", f"concat('method ', {among(21, 5, 2)}) method", f"{money(22, 30)} commission")
    write("claims", 1.4 * policies, 4 * facts, "id claim", *of_policy(among(23, policies, 1.2)), f"3650 + {among(24, 1825)} day", f"concat('cause ', {among(25, 40, 2)}) cause",
          f"{money(26, 9000)} reserve", f"repeat(concat({word(27, 1e7)}, ' '), 1 + {among(28, 7)}) notes")
    write("payouts", 2 * policies, 4 * facts, f"bigint({among(29, 1.1 * policies)}) claim", f"3700 + {among(30, 1825)} day", f"{money(31, 4000)} paid", f"{word(32, 2e5)} payee")
    write("quotes", 3.5 * policies, 6 * facts, "id quote", f"if({chance(33)} < 0.15, null, {among(34, people)}) holder", f"{among(35, 2400, 2)} product",
          f"3650 + {among(36, 1825)} day", f"{money(37, 2000)} price", f"concat('channel ', {among(38, 4)}) channel")


QUERIES = {
    "loss_ratio": """
        with earned as (select policy, product, sum(amount - discount) earned from premiums group by policy, product),
             lost as (select policy, sum(paid) lost from claims join payouts using (claim) group by policy)
        select line, cover, sum(lost) / sum(earned) ratio, count(*) policies
        from earned left join lost using (policy) join products using (product) group by line, cover order by ratio desc limit 100""",
    "year_on_year": """
        with yearly as (select holder, year, 'premium' kind, sum(amount + tax) total from premiums join calendar using (day) where year in (2022, 2023) group by holder, year
                        union all select holder, year, 'claim', sum(reserve) from claims join calendar using (day) where year in (2022, 2023) group by holder, year)
        select last_name, email from yearly a join yearly b using (holder) join yearly c using (holder) join holders using (holder)
        where a.kind = 'premium' and a.year = 2022 and b.kind = 'premium' and b.year = 2023 and c.kind = 'claim' and c.year = 2023
          and b.total < a.total and c.total > 4 * b.total order by last_name, email limit 100""",
    "lapsed": """
        select region, born, count(*) people from holders h join homes using (home)
        where exists (select 1 from premiums p join calendar using (day) where p.holder = h.holder and year < 2023)
          and not exists (select 1 from quotes q join calendar using (day) where q.holder = h.holder and year = 2024 and month > 6)
          and holder in (select holder from claims where reserve > 2000)
        group by region, born order by people desc limit 100""",
    "league": """
        select * from (select line, cover, branch, year, month, total, rank() over (partition by line order by total desc) place
                       from (select line, cover, branch, year, month, sum(commission) total
                             from premiums join products using (product) join agents using (agent) join calendar using (day)
                             where year between 2021 and 2022 group by rollup (line, cover, branch, year, month)))
        where place <= 50 order by line, place""",
    "prompt_claims": """
        select cause, grade, count(distinct c.claim) claims, sum(amount) premiums, avg(reserve) reserve
        from premiums p join claims c on p.policy = c.policy and c.day between p.day and p.day + 90 join agents a on a.agent = p.agent
        where method <> 'method 4' group by cause, grade order by cause, grade""",
    "arrears": """
        select holder, first_name, last_name, max(gap) gap, max(running) paid
        from (select holder, day - lag(day) over turns gap, sum(amount) over turns running from premiums window turns as (partition by policy order by day))
        join holders using (holder) where gap > 900 group by holder, first_name, last_name order by gap desc, holder limit 500""",
    "conversion": """
        select channel, line, count(*) quotes, count(bought.holder) sold, avg(price) price
        from quotes q left join (select distinct holder, product from premiums) bought on q.holder = bought.holder and q.product = bought.product
        join products r on r.product = q.product group by channel, line order by channel, line""",
    "loyal": """
        select count(*) from (
          select distinct last_name, first_name, year, month from premiums join calendar using (day) join holders using (holder) where year in (2023, 2024)
          intersect select distinct last_name, first_name, year, month from quotes join calendar using (day) join holders using (holder) where year in (2023, 2024)
          except select distinct last_name, first_name, year, month from claims join calendar using (day) join holders using (holder))""",
    "dossiers": """
        select /*+ shuffle_hash(c) */ c.claim, cause, notes, payee, paid, last_name, town
        from payouts p join claims c using (claim) join holders using (holder) join homes using (home) where paid > 500""",
    "mailing": """
        select /*+ broadcast(h) */ email, street, town, count(*) quotes, min(price) best
        from quotes join (select * from holders join homes using (home)) h using (holder) where channel <> 'channel 0' group by email, street, town""",
}


def report():
    text = QUERIES[job]
    for name in os.listdir(data):
        if re.search(rf"(from|join) {name}\b", text):
            spark.read.parquet(f"{data}/{name}").createOrReplaceTempView(name)
    spark.sql(text).write.mode("overwrite").parquet("out")


generate() if job == "generate" else report()
spark.stop()
