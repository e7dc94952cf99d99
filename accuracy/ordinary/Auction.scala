// Scala jobs on an auction house: many short bids, of which a few lots draw most, and lots with long descriptions.
// Usage: Auction generate DATA FACTS DIMENSIONS | Auction JOB DATA
import org.apache.spark.ml.feature.VectorAssembler
import org.apache.spark.ml.regression.GBTRegressor
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

case class Bid(id: Long, lot: Long, bidder: Int, house: String, amount: Double, placed: java.sql.Timestamp, device: String)
case class Lot(lot: Long, title: String, description: String, category: String, reserve: Double)

object Auction {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val sc = spark.sparkContext
    val Array(job, data) = args.take(2)
    def table(name: String) = spark.read.parquet(s"$data/$name")
    def bids = table("bids").as[Bid]
    def lots = table("lots").as[Lot]

    job match {
      case "generate" =>
        val (facts, dimensions) = (args(2).toDouble, args(3).toDouble)
        val (lotCount, bidderCount) = (3e5 * dimensions, 2e5 * dimensions)
        def unit(salt: Any) = s"(pmod(xxhash64(id, $salt), 1000003) / 1000003)"
        def words(count: String) =
          s"concat_ws(' ', transform(sequence(1, $count), i -> lower(conv(cast(exp(${unit("i + 40")} * 13) as long) * 7919 + 60000, 10, 36))))"
        def write(name: String, count: Double, files: Double, columns: String*) =
          spark.range(0, count.toLong, 1, files.ceil.toInt).selectExpr(columns: _*).write.mode("overwrite").parquet(s"$data/$name")
        write("bids", 2.5e6 * facts, 4 * facts, "id", s"cast(pow(${unit(1)}, 2) * $lotCount as long) lot", s"cast(${unit(2)} * $bidderCount as int) bidder",
          s"concat('house-', cast(pow(${unit(3)}, 5) * 60 as int)) house", s"round(exp(${unit(4)} * 8), 2) amount",
          "timestamp_seconds(1767225600 + id div 3) placed", "substr(md5(cast(id div 2 as string)), 1, 18) device")
        write("lots", lotCount, 2 * dimensions, "id lot", s"${words("4")} title", s"${words("10 + cast(id % 21 as int)")} description",
          "concat('category ', id % 85) category", s"round(${unit(5)} * 900, 2) reserve")
      case "auction_ledger" =>
        bids.repartition($"lot").mapPartitions(_.toVector.sortBy(bid => (bid.lot, bid.amount)).iterator.map(_.id)).write.parquet("out")
      case "auction_feed" =>
        bids.repartition($"lot").mapPartitions(_.filter(_.amount > 5).map(bid => s"${bid.lot}:${bid.device}")).write.text("out")
      case "auction_houses" =>
        bids.rdd.keyBy(_.house).groupByKey().mapValues(all => all.map(_.amount).sum / all.size).collect()
      case "auction_medians" =>
        bids.groupByKey(_.house).mapGroups { (house, all) =>
          val sorted = all.toArray.sortBy(_.amount)
          (house, sorted(sorted.length / 2).id)
        }.collect()
      case "auction_highest" =>
        bids.rdd.map(bid => ((bid.lot, bid.bidder), bid.amount)).reduceByKey(math.max).filter(_._2 > 2900).count()
      case "auction_spend" =>
        bids.rdd.map(bid => (bid.bidder, (bid.amount, 1))).reduceByKey((a, b) => (a._1 + b._1, a._2 + b._2)).saveAsTextFile("out")
      case "auction_words" =>
        lots.rdd.flatMap(_.description.split(' ')).map((_, 1)).reduceByKey(_ + _).filter(_._2 > 50).count()
      case "auction_reserves" =>
        bids.rdd.keyBy(_.lot).join(lots.rdd.map(lot => (lot.lot, lot.reserve))).filter { case (_, (bid, reserve)) => bid.amount > reserve }.count()
      case "auction_titles" =>
        val byId = sc.broadcast(lots.collect().map(lot => lot.lot -> lot).toMap)
        bids.rdd.map(bid => (byId.value(bid.lot).category, bid.amount)).reduceByKey(_ + _).collect()
      case "auction_timeline" =>
        bids.rdd.sortBy(bid => (bid.bidder, bid.id)).map(bid => s"${bid.bidder},${bid.amount}").saveAsTextFile("out")
      case "auction_outliers" =>
        val kept = bids.rdd.persist(StorageLevel.MEMORY_AND_DISK)
        val mean = kept.map(_.amount).mean()
        kept.filter(_.amount > 5 * mean).map(bid => (bid.house, 1)).reduceByKey(_ + _).collect()
      case "auction_prices" =>
        val rows = bids.where($"id" % 5 === 0).selectExpr("amount label", "lot", "bidder", "id % 24 hour", "length(house) kind")
        new GBTRegressor().setMaxIter(3).setMaxDepth(4)
          .fit(new VectorAssembler().setInputCols(Array("lot", "bidder", "hour", "kind")).setOutputCol("features").transform(rows))
    }
    spark.stop()
  }
}
