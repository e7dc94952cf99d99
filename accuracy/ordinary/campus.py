"""A university's tables, and jobs that run Python on them: essays, lists, decimals, one very large course and many small ones.

usage: campus.py generate DATA FACTS DIMENSIONS      sizes as multiples of the usual
       campus.py JOB DATA
"""
import sys
from typing import Iterator
import pandas as pd
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
job, data = sys.argv[1:3]
table = lambda name: spark.read.parquet(f"{data}/{name}")


def save(frame):
    frame.write.mode("overwrite").parquet("out")


def generate():
    facts, dimensions = map(float, sys.argv[3:5])
    people = int(6e4 * dimensions)
    course = lambda salt: f"if(rand({salt}) < 0.3, 'INTRO-101', concat('COURSE-', int(rand({salt + 1}) * 300))) course"

    def write(name, rows, files, *columns):
        spark.range(0, int(rows), 1, max(1, round(files))).selectExpr(*columns).write.mode("overwrite").parquet(f"{data}/{name}")

    write("students", people, 1, "id student", "concat('faculty of ', id % 6) faculty", "concat(md5(string(id)), '@example.edu') email")
    write("visits", 2.4e6 * facts, 4 * facts, f"bigint(rand(1) * {people}) student", course(2), "timestamp_seconds(1790000000 + bigint(rand(4) * 8e6)) at",
          "concat('/lesson/', int(rand(5) * 5000), '/', substr(md5(string(id)), 1, int(rand(6) * 30))) page", "int(rand(7) * 900) seconds")
    write("essays", 2e5 * facts, 4 * facts, "id essay", f"bigint(rand(8) * {people}) student", course(9), "cast(rand(11) * 100 as decimal(5,2)) mark",
          "repeat(concat(substr(sha2(string(id), 256), 1, 5), ' ', substr(sha2(string(-id), 256), 1, 40), '. '), int(4 + rand(12) * 36)) text")
    write("quizzes", 8e5 * facts, 4 * facts, f"bigint(rand(13) * {people}) student", "int(rand(14) * 8) term",
          *(f"round(rand({20 + n}), 3) q{n}" for n in range(24)))


def study_paths():
    def steps(group):
        group = group.sort_values(["student", "at"])
        group["next"] = group.groupby("student")["page"].shift(-1)
        return group.groupby(["course", "page", "next"], as_index=False)["seconds"].sum().nlargest(100, "seconds")

    save(table("visits").groupBy("course").applyInPandas(steps, "course string, page string, next string, seconds long"))


def curve():
    def standardise(group):
        answers = group.filter(like="q")
        return pd.concat([group[["student", "term"]], (answers - answers.mean()) / answers.std()], axis=1)

    quizzes = table("quizzes")
    save(quizzes.groupBy("term").applyInPandas(standardise, quizzes.schema))


def readability():
    @F.pandas_udf("double")
    def grade(texts: Iterator[pd.Series]) -> Iterator[pd.Series]:
        for text in texts:
            yield text.str.count(" ") / text.str.split(".").map(len)

    save(table("essays").withColumn("grade", grade("text")).join(table("students"), "student").orderBy("grade"))


def redact():
    def mask(batches):
        import pyarrow as pa, pyarrow.compute as pc
        for batch in batches:
            yield pa.record_batch([batch["essay"], pc.replace_substring(pc.utf8_upper(batch["text"]), "AB", "**")], ["essay", "text"])

    save(table("essays").select("essay", "text").mapInArrow(mask, "essay long, text string"))


def effort():
    def compare(essays, visits):
        spent = visits.groupby("student", as_index=False).agg(seconds=("seconds", "sum"), pages=("page", "nunique"))
        return essays.assign(length=essays.text.str.len()).merge(spent, on="student")[["essay", "length", "seconds", "pages"]]

    both = table("essays").groupBy("course").cogroup(table("visits").groupBy("course"))
    save(both.applyInPandas(compare, "essay long, length long, seconds long, pages long"))


def variety():
    @F.pandas_udf("double")
    def commonest_share(page: pd.Series, seconds: pd.Series) -> float:
        return seconds.groupby(page).sum().max() / seconds.sum()

    save(table("visits").join(table("students"), "student").groupBy("faculty").agg(commonest_share("page", "seconds").alias("share")))


def transcripts():
    marks = table("essays").rdd.map(lambda row: (row.student, (row.course, float(row.mark), row.text)))
    best = marks.groupByKey().mapValues(lambda essays: max(essays, key=lambda essay: essay[1])[0])
    save(best.toDF("student long, course string"))


def attendance():
    lesson = F.udf(lambda page: int(page.split("/")[2]), "int")
    visits = table("visits").where("seconds > 450").withColumn("lesson", lesson("page"))
    save(visits.withColumn("visit", F.row_number().over(Window.partitionBy("student", "lesson").orderBy("at"))))


globals()[job]()
spark.stop()
