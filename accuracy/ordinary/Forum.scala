// Scala jobs on a forum's posts, members and votes: rows of text.
// Usage: Forum generate DATA FACTS DIMENSIONS | Forum JOB DATA
import org.apache.spark.ml.recommendation.ALS
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

case class Post(id: Long, thread: Long, author: String, body: String, board: Int, score: Int)
case class Member(name: String, country: String, about: String, since: Long)
case class Vote(post: Long, voter: Int, topic: Int, stars: Float)

object Forum {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    import spark.implicits._
    val sc = spark.sparkContext
    val Array(job, data) = args.take(2)
    def posts = spark.read.parquet(s"$data/posts").as[Post]
    def members = spark.read.parquet(s"$data/members").as[Member]
    def votes = spark.read.parquet(s"$data/votes").as[Vote]

    job match {
      case "generate" =>
        val (facts, dimensions) = (args(2).toDouble, args(3).toDouble)
        val people = 4e5 * dimensions
        def unit(salt: Any) = s"(pmod(xxhash64(id, $salt), 1000000007) / 1000000007)"
        def rows(count: Double, files: Double, columns: String*) =
          spark.range(0, count.toLong, 1, files.ceil.toInt).selectExpr(columns: _*).write.mode("overwrite")
        val word = (salt: Int) => s"conv(cast(cast(pow(${unit(salt)}, 4) * 300000 as long) + 1300 as string), 10, 36)"
        val text = (10 until 28).map(word).mkString("concat_ws(' ', ", ", ", ")")
        rows(2e6 * facts, 10 * facts, "id", s"if(${unit(1)} < 0.2, 0, cast(${unit(2)} * ${1e5 * facts} as long)) thread",
          s"concat('member', cast(${unit(3)} * $people as long)) author", s"$text body", s"cast(${unit(4)} * 200 as int) board",
          s"cast(${unit(5)} * 50 as int) score").parquet(s"$data/posts")
        rows(people, 2 * dimensions, "concat('member', id) name", "concat('country', id % 90) country",
          "concat(sha2(cast(id as string), 256), ' ', md5(cast(id as string))) about", "1600000000 + id since").parquet(s"$data/members")
        rows(3e6 * facts, 6 * facts, s"cast(${unit(1)} * ${2e6 * facts} as long) post", s"cast(${unit(2)} * ${6e4 * facts} as int) voter",
          s"cast(pow(${unit(3)}, 2) * 8000 as int) topic", s"cast(1 + floor(${unit(4)} * 5) as float) stars").parquet(s"$data/votes")
        rows(1.5e6 * facts, 5 * facts, text).text(s"$data/bodies")
      case "word_counts" =>
        sc.textFile(s"$data/bodies").flatMap(_.split(' ')).map((_, 1L)).reduceByKey(_ + _).top(20)(Ordering.by(_._2))
      case "threads" =>
        posts.rdd.map(post => (post.thread, post)).groupByKey().mapValues(_.map(_.score).sum).count()
      case "profiles" =>
        posts.repartition($"author").mapPartitions(_.toArray.groupBy(_.author).iterator.map { case (name, own) => (name, own.length) })
          .write.parquet("out")
      case "previews" =>
        posts.repartition($"author").mapPartitions(_.map(post => (post.id, post.body.take(20)))).write.parquet("out")
      case "replies" =>
        posts.groupByKey(_.thread).mapGroups((thread, all) => (thread, all.toList.sortBy(_.id).map(_.body.length).sum)).write.parquet("out")
      case "countries" =>
        val byName = sc.broadcast(members.collect().map(member => member.name -> member).toMap)
        posts.rdd.map(post => (byName.value(post.author).country, post.score.toLong)).reduceByKey(_ + _).collect()
      case "boards" =>
        val kept = posts.rdd.cache()
        kept.map(post => (post.board, 1L)).reduceByKey(_ + _).collect()
        kept.filter(_.body.contains("ZZ")).count()
        kept.map(_.score.toDouble).stats()
      case "boards_kryo" =>
        val kept = posts.rdd.persist(StorageLevel.MEMORY_AND_DISK_SER)
        kept.map(post => (post.author, post.score)).reduceByKey(_ + _).count()
        kept.map(_.score.toDouble).stats()
      case "first_posts" =>
        posts.dropDuplicates("author", "board").rdd.map(post => (post.board, 1L)).reduceByKey(_ + _).collect()
      case "ratings" =>
        posts.rdd.map(post => (post.id, post.author)).join(votes.rdd.map(vote => (vote.post, vote.stars))).values.reduceByKey(_ + _).count()
      case "suggestions" =>
        new ALS().setUserCol("voter").setItemCol("topic").setRatingCol("stars").setRank(10).setMaxIter(2).setSeed(1).fit(votes)
    }
    spark.stop()
  }
}
