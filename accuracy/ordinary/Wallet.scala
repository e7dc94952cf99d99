// Streams with state on a wallet's payments. These may be studied and fitted to.
// usage: Wallet generate DATA FACTS DIMENSIONS | Wallet JOB DATA
import java.io.File
import java.sql.Timestamp
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.functions._
import org.apache.spark.sql.streaming.{GroupState, GroupStateTimeout, OutputMode, Trigger}

case class Payment(id: String, account: Long, merchant: Int, at: Timestamp, amount: Double, note: String)
case class Statement(notes: List[String], spent: Double)

object Wallet {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val Array(job, data) = args.take(2)
    def arriving(name: String) =
      spark.readStream.schema(spark.read.parquet(s"$data/$name").schema).option("maxFilesPerTrigger", 2).parquet(s"$data/$name")
    def payments = arriving("payments")
    def sink(rows: Dataset[_], mode: String) = rows.writeStream.format("noop").outputMode(mode).option("checkpointLocation", "state")
    def drain(rows: Dataset[_], mode: String) = sink(rows, mode).trigger(Trigger.AvailableNow()).start().awaitTermination()

    job match {
      case "generate" =>
        val facts = args(2).toDouble
        def unit(salt: Int) = s"(pmod(xxhash64(id, $salt), 1000000007) / 1000000007)"
        def write(name: String, rows: Double, columns: String*): Unit = {
          spark.range(0, (rows * facts).toLong, 1, (48 * facts).ceil.toInt).selectExpr(columns: _*).write.mode("overwrite").parquet(s"$data/$name")
          // A stream takes files in the order of their times.
          for ((file, index) <- new File(s"$data/$name").listFiles().filter(_.getName.startsWith("part")).sorted.zipWithIndex)
            file.setLastModified(1735689600000L + 1000 * index)
        }
        write("payments", 2.88e6, "md5(cast(id - if(id % 25 = 0, 11, 0) as string)) id", s"cast(pow(${unit(1)}, 2) * 1.2e6 as long) account",
          s"cast(pow(${unit(2)}, 4) * 12 as int) merchant", "timestamp_seconds(1735689600 + id div 200) at", s"round(${unit(3)} * 90, 2) amount",
          "concat('order ', substr(sha2(cast(id as string), 512), 1, 40 + id % 60)) note")
        write("receipts", 0.72e6, "md5(cast(id * 4 as string)) payment", "timestamp_seconds(1735689630 + id div 50) sent", "cast(id % 5 as int) status")
      case "wallet_totals" => drain(payments.groupBy($"account", $"merchant").agg(count("*"), sum("amount"), max("at")), "update")
      case "wallet_unique" => drain(payments.dropDuplicates("id"), "append")
      case "wallet_windows" =>
        drain(payments.withWatermark("at", "130 minutes").groupBy(window($"at", "20 minutes"), $"account").agg(count("*"), avg("amount")), "append")
      case "wallet_sessions" =>
        drain(payments.withWatermark("at", "1 hour").groupBy(session_window($"at", "15 minutes"), $"account").agg(sum("amount")), "append")
      case "wallet_receipts" =>
        val receipts = arriving("receipts").withWatermark("sent", "40 minutes")
        drain(payments.withWatermark("at", "40 minutes").join(receipts, expr("payment = id and sent between at and at + interval 15 minutes")), "append")
      case "wallet_statements" =>
        val kept = payments.as[Payment].groupByKey(_.account % 150000).flatMapGroupsWithState(OutputMode.Update, GroupStateTimeout.NoTimeout) {
          (account: Long, more: Iterator[Payment], state: GroupState[Statement]) =>
            val next = more.foldLeft(state.getOption.getOrElse(Statement(Nil, 0)))((all, one) => Statement(one.note :: all.notes, all.spent + one.amount))
            state.update(next)
            Iterator((account, next.spent))
        }
        drain(kept, "update")
      case "wallet_live" =>
        val ticks = spark.readStream.format("rate").option("rowsPerSecond", 50000).option("numPartitions", 2).load()
        val query = sink(ticks.selectExpr("md5(cast(value as string)) id", "timestamp").dropDuplicates("id"), "append").trigger(Trigger.ProcessingTime("3 seconds")).start()
        query.awaitTermination(54000)
        while (query.status.isTriggerActive) Thread.sleep(20)
        query.stop()
    }
    spark.stop()
  }
}
