// Scala jobs on a harbour's consignments: nested rows with decimals, lists and maps.
// Usage: Harbour generate DATA FACTS DIMENSIONS | Harbour JOB DATA
import org.apache.spark.ml.feature.VectorAssembler
import org.apache.spark.ml.regression.GBTRegressor
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

case class Item(code: String, units: Int, kilos: Double)
case class Consignment(number: String, vessel: Int, shipper: Long, landed: java.sql.Timestamp, worth: BigDecimal, items: Seq[Item])
case class Duty(code: String, rate: Double, rules: Map[String, String])

object Harbour {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val sc = spark.sparkContext
    val Array(job, data) = args.take(2)
    def table(name: String) = spark.read.parquet(s"$data/$name")
    def consignments = table("consignments").as[Consignment]

    job match {
      case "generate" =>
        val (facts, dimensions) = (args(2).toDouble, args(3).toDouble)
        val codes = 2e5 * dimensions
        def unit(salt: Any) = s"(pmod(xxhash64(id, $salt), 1000000007) / 1000000007)"
        def write(name: String, count: Double, files: Double, columns: String*) =
          spark.range(0, count.toLong, 1, files.ceil.toInt).selectExpr(columns: _*).write.mode("overwrite").parquet(s"$data/$name")
        write("consignments", 1.2e6 * facts, 7 * facts, "upper(substr(md5(cast(id as string)), 1, 14)) number",
          s"if(${unit(1)} < 0.3, 1, cast(${unit(2)} * 3000 as int)) vessel", s"cast(${unit(3)} * ${1.5e5 * facts} as long) shipper",
          "timestamp_seconds(1735689600 + id * 3) landed", s"cast(${unit(4)} * 90000 as decimal(12, 2)) worth",
          s"transform(sequence(1, 1 + cast(id % 5 as int)), i -> named_struct('code', concat('HS', cast(${unit("i")} * $codes as long)), 'units', i * 7, 'kilos', round(${unit("i + 9")} * 800, 1))) items")
        write("duties", codes, dimensions, "concat('HS', id) code", s"round(${unit(1)} / 5, 3) rate",
          "map('origin', concat('zone', id % 30), 'form', concat('F', id % 700), 'note', md5(cast(id as string))) rules")
        write("transfers", 1.5e6 * facts, 4 * facts, s"cast(${unit(1)} * ${6e5 * facts} as long) origin", s"cast(${unit(2)} * ${6e5 * facts} as long) destination")
        write("calls", 6e5 * facts, 6 * facts, s"${unit(0)} * 20 + ${unit(1)} * ${unit(2)} * 9 label" +: (0 until 14).map(i => s"round(${unit(i)}, 3) x$i"): _*)
      case "declarations" =>
        consignments.repartition($"shipper").mapPartitions(_.toVector.sortBy(_.number).iterator.map(one => (one.number, one.items.size))).write.parquet("out")
      case "weights" =>
        consignments.repartition($"shipper").mapPartitions(_.map(one => (one.number, one.items.map(_.kilos).sum))).write.parquet("out")
      case "stowage" =>
        consignments.groupByKey(_.vessel).flatMapGroups((vessel, all) => all.toArray.sortBy(_.landed.getTime).take(3).map(one => (vessel, one.number)).iterator)
          .write.parquet("out")
      case "customs" =>
        val duties = sc.broadcast(table("duties").as[Duty].collect().map(duty => duty.code -> duty).toMap)
        consignments.map(one => (one.vessel, one.items.map(item => item.kilos * duties.value(item.code).rate).sum)).groupBy("_1").sum("_2").write.parquet("out")
      case "goods" =>
        consignments.rdd.flatMap(one => one.items.map(item => (one.shipper, item.code))).aggregateByKey(Set.empty[String])(_ + _, _ ++ _).mapValues(_.size).count()
      case "networks" =>
        val edges = table("transfers").as[(Long, Long)].rdd.partitionBy(new org.apache.spark.HashPartitioner(6)).persist(StorageLevel.MEMORY_AND_DISK)
        var labels = edges.reduceByKey(_ min _)
        for (_ <- 1 to 3) labels = edges.join(labels).values.reduceByKey(edges.partitioner.get, _ min _)
        labels.count()
      case "dwell" =>
        new GBTRegressor().setMaxIter(4).setMaxDepth(4).setSeed(1)
          .fit(new VectorAssembler().setInputCols((0 until 14).map("x" + _).toArray).setOutputCol("features").transform(table("calls")))
      case "shippers" =>
        val moves = table("transfers").as[(Long, Long)].rdd
        consignments.rdd.map(one => (one.shipper, one)).cogroup(moves).mapValues { case (own, moved) => own.size + moved.size }.count()
      case "by_worth" =>
        val kept = consignments.rdd.persist(StorageLevel.MEMORY_AND_DISK)
        kept.count()
        kept.sortBy(_.worth.toDouble).map(_.number).saveAsTextFile("out")
    }
    spark.stop()
  }
}
