// Scala jobs and streams on the loans of public libraries. These are blind: fit nothing to them.
// Usage: Library generate DATA FACTS DIMENSIONS | Library JOB DATA
import java.io.File
import java.sql.Timestamp
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.functions._
import org.apache.spark.sql.streaming.{GroupState, GroupStateTimeout, Trigger}

case class Loan(barcode: String, reader: Long, work: Int, branch: String, lent: Timestamp, days: Int)
case class Work(work: Int, isbn: String, blurb: String, shelf: String)
case class Habit(loans: Int, recent: Seq[String])

object Library {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val Array(job, data) = args.take(2)
    def loans = spark.read.parquet(s"$data/loans").as[Loan]
    def works = spark.read.parquet(s"$data/works").as[Work]
    def live = spark.readStream.schema(loans.schema).option("maxFilesPerTrigger", 1).parquet(s"$data/loans")
    def consume(rows: Dataset[_], mode: String) =
      rows.writeStream.outputMode(mode).format("noop").option("checkpointLocation", "checkpoint").trigger(Trigger.AvailableNow()).start().awaitTermination()

    job match {
      case "generate" =>
        val (facts, dimensions) = (args(2).toDouble, args(3).toDouble)
        val titles = (4e5 * dimensions).toLong
        spark.range(0, (2.2e6 * facts).toLong, 1, (18 * facts).ceil.toInt).selectExpr(
          "concat('LN', substr(sha1(string(id)), 1, 26)) barcode", s"bigint(rand(1) * ${1.2e6 * dimensions}) reader", s"int(pow(rand(2), 2) * $titles) work",
          "concat('branch ', int(pow(rand(3), 4) * 45)) branch", "timestamp_seconds(1772323200 + id div 20) lent", "int(1 + rand(4) * 42) days",
        ).write.mode("overwrite").parquet(s"$data/loans")
        // A stream takes files in the order of their times.
        new File(s"$data/loans").listFiles().filter(_.getName.endsWith(".parquet")).sorted.zipWithIndex
          .foreach { case (file, minute) => file.setLastModified(1772323200000L + 60000L * minute) }
        spark.range(0, titles, 1, (2 * dimensions).ceil.toInt).selectExpr(
          "int(id) work", "string(9780000000000 + id * 37) isbn", "substr(concat(sha2(string(id), 512), sha2(string(-id), 512)), 1, 40 + int(rand(5) * 200)) blurb",
          "concat('shelf ', id % 120) shelf",
        ).write.mode("overwrite").parquet(s"$data/works")
      case "library_branches" =>
        loans.groupByKey(_.branch).flatMapGroups((branch, all) => all.toVector.sortBy(-_.days).take(100).map(loan => (branch, loan.barcode))).write.parquet("out")
      case "library_readers" =>
        loans.rdd.map(loan => (loan.reader, loan.barcode)).groupByKey(6).mapValues(_.toSeq.sorted.mkString(" ")).saveAsTextFile("out")
      case "library_shelves" =>
        val catalogue = spark.sparkContext.broadcast(works.collect().map(work => (work.work, work)).toMap)
        loans.map(loan => (catalogue.value(loan.work).shelf, loan.days)).groupBy("_1").avg("_2").collect()
      case "library_overdue" =>
        val kept = loans.rdd.keyBy(_.work).cache()
        val usual = kept.values.map(_.days).mean()
        kept.filter(_._2.days > usual).join(works.rdd.map(work => (work.work, work.isbn)), 8).values.map(_._2).distinct().count()
      case "library_batches" =>
        loans.repartition(3).mapPartitions(rows => rows.toList.groupBy(_.work).iterator.map { case (work, all) => (work, all.size) }).write.parquet("out")
      case "library_once" => consume(live.dropDuplicates("barcode"), "append")
      case "library_daily" =>
        consume(live.withWatermark("lent", "12 hours").groupBy(window($"lent", "6 hours"), $"reader", $"branch").agg(sum("days"), max("barcode")), "update")
      case "library_habits" =>
        val habits = live.as[Loan].groupByKey(_.reader).mapGroupsWithState(GroupStateTimeout.NoTimeout) { (reader: Long, more: Iterator[Loan], state: GroupState[Habit]) =>
          val (before, barcodes) = (state.getOption.getOrElse(Habit(0, Nil)), more.map(_.barcode).toList)
          state.update(Habit(before.loans + barcodes.size, (barcodes ++ before.recent).take(10)))
          (reader, state.get.loans)
        }
        consume(habits, "update")
    }
    spark.stop()
  }
}
