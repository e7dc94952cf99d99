import static org.apache.spark.sql.functions.*;

import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.sql.*;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

/** The Spark jobs behind the recorded runs. Usage: Jobs JOB DATA_DIR [ARG...] */
public class Jobs {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().appName(args[0]).getOrCreate();
    try {
      if (args[0].equals("generate")) generate(spark, args);
      else run(spark, args[0], args[1]);
    } finally {
      spark.stop();
    }
  }

  static void run(SparkSession spark, String job, String dir) {
    Dataset<Row> events = spark.read()
        .schema("id long, key long, hot_key long, amount double, payload string").parquet(dir + "/events");
    Dataset<Row> users = spark.read().schema("user long, name string").parquet(dir + "/users");
    Column uniform = col("key").equalTo(col("user"));
    Column skewed = col("hot_key").equalTo(col("user"));
    switch (job) {
      case "sort" -> drain(events.repartition(col("id")).sortWithinPartitions("key", "id"));
      case "aggregate" -> drain(events.groupBy("key", "payload").agg(sum("amount"), count("*")));
      case "skew-join" -> drain(events.join(users.hint("merge"), skewed));
      case "buffered-join" -> drain(users.hint("merge").join(events, skewed));
      case "hash-join" -> drain(events.join(users.hint("shuffle_hash"), uniform));
      case "broadcast-join" -> drain(events.join(broadcast(users), uniform));
      case "collect-list" -> drain(events.groupBy("hot_key").agg(collect_list("payload")));
      case "window" -> drain(events.withColumn("total", sum("amount").over(Window.partitionBy("hot_key"))));
      case "cache-sort" -> {
        Dataset<Row> cached = events.persist(StorageLevel.MEMORY_AND_DISK());
        drain(cached);
        drain(cached.repartition(col("id")).sortWithinPartitions("key", "id"));
        drain(cached);
      }
      case "group-by-key" -> byHotKey(events).groupByKey().foreach(group -> {});
      case "pipeline" -> drain(events.join(users.hint("merge"), skewed)
          .groupBy("name", "key").agg(sum("amount").as("spent"), sum(length(col("payload"))))
          .repartition(col("key")).sortWithinPartitions("spent"));
      case "sort-one-key" -> drain(events.repartition(col("id")).sortWithinPartitions("key"));
      case "sum-by-key" -> drain(events.groupBy("key").agg(sum("amount"), avg("id"), sum(length(col("payload")))));
      case "string-hash-join" -> drain(events.withColumn("code", code("key"))
          .join(users.withColumn("code", code("user")).hint("shuffle_hash"), "code"));
      case "reduce-by-key" -> byHotKey(events).reduceByKey((a, b) -> a.compareTo(b) < 0 ? a : b).foreach(pair -> {});
      case "collect" -> events.collectAsList();
      default -> throw new IllegalArgumentException("unknown job " + job);
    }
  }

  static JavaPairRDD<Long, String> byHotKey(Dataset<Row> events) {
    return events.select("hot_key", "payload").javaRDD()
        .mapToPair(row -> new Tuple2<>(row.getLong(0), row.getString(1)));
  }

  static Column code(String number) {
    return concat(lit("customer-"), col(number).cast("string"));
  }

  static void drain(Dataset<Row> rows) {
    rows.write().format("noop").mode("overwrite").save();
  }

  /** Arguments: generate DATA_DIR EVENTS USERS PAYLOAD_CHARS HOT_SHARE HOT_KEYS FILES */
  static void generate(SparkSession spark, String[] args) {
    long events = Long.parseLong(args[2]), users = Long.parseLong(args[3]);
    int files = Integer.parseInt(args[7]);
    spark.range(0, events, 1, files).selectExpr(
        "id",
        "pmod(xxhash64(id, 1), " + users + ") as key",
        "if(pmod(xxhash64(id, 2), 1000) < 1000 * " + args[5] + ", pmod(xxhash64(id, 3), " + args[6]
            + "), pmod(xxhash64(id, 4), " + users + ")) as hot_key",
        "cast(pmod(xxhash64(id, 5), 100000) / 100 as double) as amount",
        "rpad(hex(xxhash64(id, 6)), " + args[4] + ", concat(hex(xxhash64(id, 7)), '/checkout/item?ref=')) as payload")
        .write().mode("overwrite").parquet(args[1] + "/events");
    spark.range(0, users, 1, 4)
        .selectExpr("id as user", "rpad(hex(xxhash64(id, 8)), 48, '@example.org') as name")
        .write().mode("overwrite").parquet(args[1] + "/users");
  }
}
