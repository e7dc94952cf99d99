// Streams with state on a fleet's telemetry. These are held out: fit nothing to them.
// usage: Fleet generate DATA FACTS DIMENSIONS | Fleet JOB DATA
import java.io.File
import java.sql.Timestamp
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.functions._
import org.apache.spark.sql.streaming.{GroupState, GroupStateTimeout, Trigger}

case class Ping(vehicle: String, trip: String, step: Long, at: Timestamp, lat: Double, lon: Double, speed: Float, road: String)
case class Route(vehicle: String, roads: Seq[String], speeds: Seq[Float])

object Fleet {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val Array(job, data) = args.take(2)
    def arriving(name: String) =
      spark.readStream.schema(spark.read.parquet(s"$data/$name").schema).option("maxFilesPerTrigger", 3).parquet(s"$data/$name")
    def pings = arriving("pings")
    def drain(rows: Dataset[_], mode: String) =
      rows.writeStream.format("noop").outputMode(mode).option("checkpointLocation", "state").trigger(Trigger.AvailableNow()).start().awaitTermination()

    job match {
      case "generate" =>
        val facts = args(2).toDouble
        def unit(salt: Int) = s"(pmod(xxhash64(id, $salt), 1000000007) / 1000000007)"
        def write(name: String, rows: Double, columns: String*): Unit = {
          spark.range(0, (rows * facts).toLong, 1, (81 * facts).ceil.toInt).selectExpr(columns: _*).write.mode("overwrite").parquet(s"$data/$name")
          // A stream takes files in the order of their times.
          for ((file, index) <- new File(s"$data/$name").listFiles().filter(_.getName.startsWith("part")).sorted.zipWithIndex)
            file.setLastModified(1735689600000L + 1000 * index)
        }
        val trip = s"cast(id / 2 + ${unit(1)} * 90000 as long)"
        write("pings", 2.16e6, s"concat('VIN', lpad(cast(pmod(xxhash64($trip), 70000) as string), 14, '0')) vehicle", s"sha1(cast($trip as string)) trip",
          "id - if(id % 40 = 0, 1, 0) step", s"timestamp_seconds(1735689600 + id div 100 - cast(${unit(2)} * 50 as int)) at",
          s"round(48 + pow(${unit(3)}, 2) * 3, 5) lat", s"round(9 + ${unit(4)} * 3, 5) lon", s"cast(${unit(5)} * 130 as float) speed",
          "concat('road ', substr(sha2(cast(id % 400009 as string), 512), 1, 30 + id % 90)) road")
        write("tolls", 0.27e6, "sha1(cast(id * 4 as string)) charged", "timestamp_seconds(1735689600 + id * 8 div 100) paid", s"round(${unit(6)} * 20, 2) fee")
      // The watermark evicts nothing, since the time is not among the keys.
      case "fleet_pings" => drain(pings.withWatermark("at", "10 minutes").dropDuplicates("trip", "step"), "append")
      case "fleet_tolls" => drain(pings.select("trip", "vehicle", "at").join(arriving("tolls"), $"trip" === $"charged"), "append")
      case "fleet_cells" =>
        val cells = pings.withWatermark("at", "3 hours").groupBy(window($"at", "30 minutes", "15 minutes"), round($"lat", 2), round($"lon", 2))
        drain(cells.agg(avg("speed"), min("speed"), max("speed"), count("*")), "update")
      case "fleet_routes" =>
        val routes = pings.as[Ping].groupByKey(_.trip).mapGroupsWithState(GroupStateTimeout.NoTimeout) {
          (trip: String, more: Iterator[Ping], state: GroupState[Route]) =>
            val seen = more.toList
            val before = state.getOption.getOrElse(Route(seen.head.vehicle, Nil, Nil))
            state.update(before.copy(roads = before.roads ++ seen.map(_.road), speeds = before.speeds ++ seen.map(_.speed)))
            (trip, state.get.roads.size)
        }
        drain(routes, "update")
    }
    spark.stop()
  }
}
