// Scala jobs on a mail service: rows that are mostly text, with lists of addresses.
// Usage: Mail generate DATA FACTS DIMENSIONS | Mail JOB DATA
import org.apache.spark.ml.classification.LogisticRegression
import org.apache.spark.ml.feature.VectorAssembler
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

case class Message(id: Long, sender: String, domain: String, sent: Long, subject: String, copies: Seq[String])
case class Mailbox(address: String, owner: String, quota: Long, plan: String)

object Mail {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val sc = spark.sparkContext
    val Array(job, data) = args.take(2)
    def table(name: String) = spark.read.parquet(s"$data/$name")
    def messages = table("messages").as[Message]

    job match {
      case "generate" =>
        val (facts, dimensions) = (args(2).toDouble, args(3).toDouble)
        val boxes = 3e5 * dimensions
        def unit(salt: Any) = s"(pmod(xxhash64(id, $salt), 999999937) / 999999937)"
        def address(salt: Any) = s"concat('user', cast(${unit(salt)} * $boxes as long), '@example.org')"
        def write(name: String, count: Double, files: Double, columns: String*) =
          spark.range(0, count.toLong, 1, files.ceil.toInt).selectExpr(columns: _*).write.mode("overwrite").parquet(s"$data/$name")
        write("messages", 1e6 * facts, 5 * facts, "id", s"${address(1)} sender", s"concat('host', cast(pow(${unit(2)}, 9) * 400 as int)) domain", "1735689600 + id * 2 sent",
          s"concat_ws(' ', transform(sequence(1, 4 + cast(id % 9 as int)), i -> conv(cast(pow(${unit("i")}, 3) * 400000 + 50000 as long), 10, 36))) subject",
          s"transform(sequence(1, 1 + cast(id % 3 as int)), i -> ${address("i + 20")}) copies")
        write("mailboxes", boxes, 2 * dimensions, "concat('user', id, '@example.org') address", "sha1(cast(id as string)) owner", "id * 977 % 50000 quota", "concat('plan', id % 4) plan")
        write("verdicts", 5e5 * facts, 4 * facts, s"if(${unit(0)} + ${unit(1)} > 1.2, 1d, 0d) label" +: (0 until 20).map(i => s"round(${unit(i)}, 4) x$i"): _*)
      case "mail_index" =>
        messages.repartition($"sender").foreachPartition((all: Iterator[Message]) => require(all.toList.groupBy(_.sender).nonEmpty))
      case "mail_relay" =>
        messages.repartition($"sender").foreachPartition((all: Iterator[Message]) => all.grouped(500).foreach(batch => require(batch.map(_.subject.length).sum > 0)))
      case "mail_domains" =>
        messages.rdd.map(one => (one.domain, one)).groupByKey().mapValues(_.map(_.sent).max).collect()
      case "mail_terms" =>
        messages.rdd.flatMap(one => one.subject.split(' ').map(term => (term, 1L))).reduceByKey(_ + _).top(20)(Ordering.by(_._2))
      case "mail_owners" =>
        val boxes = table("mailboxes").as[Mailbox].rdd.keyBy(_.address)
        messages.rdd.keyBy(_.sender).join(boxes).map { case (_, (one, box)) => s"${box.owner},${one.id}" }.saveAsTextFile("out")
      case "mail_plans" =>
        val boxes = sc.broadcast(table("mailboxes").as[Mailbox].collect().map(box => box.address -> box).toMap)
        messages.map(one => (boxes.value(one.sender).plan, one.subject.length)).groupBy("_1").sum("_2").collect()
      case "mail_contacts" =>
        val pairs = messages.rdd.flatMap(one => one.copies.map((one.sender, _))).persist(StorageLevel.MEMORY_AND_DISK_SER)
        pairs.count()
        pairs.distinct().count()
      case "mail_spam" =>
        new LogisticRegression().setMaxIter(6).setTol(0)
          .fit(new VectorAssembler().setInputCols((0 until 20).map("x" + _).toArray).setOutputCol("features").transform(table("verdicts")))
    }
    spark.stop()
  }
}
