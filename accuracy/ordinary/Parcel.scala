// Streams with state on the scans of parcels. These are held out: fit nothing to them.
// usage: Parcel generate DATA FACTS DIMENSIONS | Parcel JOB DATA
import java.io.File
import java.sql.Timestamp
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.functions._
import org.apache.spark.sql.streaming.{GroupState, GroupStateTimeout, OutputMode, Trigger}

case class Scan(parcel: String, sender: Long, depot: Int, at: Timestamp, grams: Int, address: String)
case class Journey(depots: Set[Int], address: String, scans: Int)

object Parcel {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val Array(job, data) = args.take(2)
    def arriving(name: String) =
      spark.readStream.schema(spark.read.parquet(s"$data/$name").schema).option("maxFilesPerTrigger", 2).parquet(s"$data/$name")
    def scans = arriving("scans")
    def drain(rows: Dataset[_], mode: String) =
      rows.writeStream.format("noop").outputMode(mode).option("checkpointLocation", "state").trigger(Trigger.AvailableNow()).start().awaitTermination()

    job match {
      case "generate" =>
        val facts = args(2).toDouble
        def unit(salt: Int) = s"(pmod(xxhash64(id, $salt), 1000000007) / 1000000007)"
        def write(name: String, rows: Double, columns: String*): Unit = {
          spark.range(0, (rows * facts).toLong, 1, (42 * facts).ceil.toInt).selectExpr(columns: _*).write.mode("overwrite").parquet(s"$data/$name")
          // A stream takes files in the order of their times.
          for ((file, index) <- new File(s"$data/$name").listFiles().filter(_.getName.startsWith("part")).sorted.zipWithIndex)
            file.setLastModified(1735689600000L + 1000 * index)
        }
        val parcel = s"cast(id * 0.8 + ${unit(1)} * 200000 as long)"
        write("scans", 2.1e6, s"concat('PX-', upper(substr(md5(cast($parcel as string)), 1, 22))) parcel",
          s"if(id % 4 = 0, 0, cast(${unit(2)} * 9e6 as long)) sender", s"cast(pow(${unit(3)}, 3) * 400 as int) depot",
          "timestamp_seconds(1735689600 + id div 50) at", s"cast(${unit(4)} * 30000 as int) grams",
          s"concat(substr(sha2(cast($parcel as string), 384), 1, 25 + $parcel % 50), ' street') address")
        write("invoices", 0.21e6, s"1 + cast(${unit(5)} * 9e6 as long) payer", "timestamp_seconds(1735689600 + id div 5) billed", s"round(${unit(6)} * 70, 2) total")
      case "parcel_latest" => drain(scans.groupBy("parcel").agg(max("at"), last("address"), sum("grams")), "update")
      case "parcel_first" => drain(scans.withWatermark("at", "5 hours").dropDuplicatesWithinWatermark("parcel", "depot", "address"), "append")
      // A quarter of the scans have no sender.
      case "parcel_billed" =>
        val invoices = arriving("invoices").withWatermark("billed", "2 hours")
        drain(scans.withWatermark("at", "2 hours").join(invoices, expr("sender = payer and billed between at and at + interval 2 hours"), "leftOuter"), "append")
      case "parcel_journeys" =>
        val journeys = scans.withWatermark("at", "30 minutes").as[Scan].groupByKey(_.parcel).flatMapGroupsWithState(OutputMode.Append, GroupStateTimeout.EventTimeTimeout) {
          (parcel: String, more: Iterator[Scan], state: GroupState[Journey]) =>
            if (state.hasTimedOut) {
              val ended = (parcel, state.get.scans)
              state.remove()
              Iterator(ended)
            } else {
              val seen = more.toList
              val before = state.getOption.getOrElse(Journey(Set.empty, seen.head.address, 0))
              state.update(before.copy(depots = before.depots ++ seen.map(_.depot), scans = before.scans + seen.size))
              state.setTimeoutTimestamp(seen.map(_.at.getTime).max, "8 hours")
              Iterator.empty
            }
        }
        drain(journeys, "append")
    }
    spark.stop()
  }
}
