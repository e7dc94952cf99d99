// Java jobs on a power grid's readings: narrow rows of numbers, mostly from CSV files.
// Usage: Grid generate DATA FACTS DIMENSIONS | Grid JOB DATA
import java.io.Serializable;
import java.util.*;
import java.util.stream.IntStream;
import org.apache.spark.api.java.*;
import org.apache.spark.api.java.function.*;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.clustering.KMeans;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.sql.*;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

public class Grid {
  public static class Reading implements Serializable {
    private long meter;
    private long at;
    private double kwh;
    private String tariff;

    public long getMeter() { return meter; }
    public void setMeter(long value) { meter = value; }
    public long getAt() { return at; }
    public void setAt(long value) { at = value; }
    public double getKwh() { return kwh; }
    public void setKwh(double value) { kwh = value; }
    public String getTariff() { return tariff; }
    public void setTariff(String value) { tariff = value; }

    static Reading parse(String line) {
      String[] fields = line.split(",");
      Reading reading = new Reading();
      reading.meter = Long.parseLong(fields[0]);
      reading.at = Long.parseLong(fields[1]);
      reading.kwh = Double.parseDouble(fields[2]);
      reading.tariff = fields[3];
      return reading;
    }
  }

  static String unit(int salt) {
    return "(pmod(xxhash64(id, " + salt + "), 1000000007) / 1000000007)";
  }

  static void generate(SparkSession spark, String data, double facts) {
    Dataset<Row> readings = spark.range(0, (long) (5e6 * facts), 1, (int) Math.ceil(6 * facts)).selectExpr(
        "cast(" + unit(1) + " * " + 5e4 * facts + " as long) meter", "1735689600 + cast(" + unit(2) + " * 2592000 as long) at",
        "round(" + unit(3) + " * 4, 3) kwh", "concat('T', id % 12) tariff");
    readings.write().mode("overwrite").csv(data + "/exports");
    readings.write().mode("overwrite").parquet(data + "/readings");
    List<String> columns = new ArrayList<>(List.of("cast(" + unit(0) + " + " + unit(1) + " > 1 as int) label"));
    for (int hour = 0; hour < 48; hour++) columns.add("round(" + unit(hour) + ", 3) h" + hour);
    spark.range(0, (long) (5e5 * facts), 1, (int) Math.ceil(5 * facts)).selectExpr(columns.toArray(new String[0]))
        .write().mode("overwrite").parquet(data + "/days");
  }

  static Dataset<Row> features(SparkSession spark, String data) {
    String[] hours = IntStream.range(0, 48).mapToObj(hour -> "h" + hour).toArray(String[]::new);
    return new VectorAssembler().setInputCols(hours).setOutputCol("features").transform(spark.read().parquet(data + "/days"));
  }

  static JavaRDD<Reading> exports(SparkSession spark, String data) {
    return new JavaSparkContext(spark.sparkContext()).textFile(data + "/exports").map(Reading::parse);
  }

  static Dataset<Reading> readings(SparkSession spark, String data) {
    return spark.read().parquet(data + "/readings").as(Encoders.bean(Reading.class));
  }

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    String data = args[1];
    switch (args[0]) {
      case "generate" -> generate(spark, data, Double.parseDouble(args[2]));
      case "daily_use" -> exports(spark, data).mapToPair(r -> new Tuple2<>(r.meter + "/" + r.at / 86400, r.kwh)).reduceByKey(Double::sum).count();
      case "load_shapes" -> exports(spark, data).mapToPair(r -> new Tuple2<>(r.meter, r)).aggregateByKey(new double[96],
          (shape, r) -> { shape[(int) (r.at % 86400 / 900)] += r.kwh; return shape; },
          (a, b) -> { Arrays.setAll(a, i -> a[i] + b[i]); return a; }).count();
      case "in_order" -> exports(spark, data).mapToPair(r -> new Tuple2<>(r.at, r)).sortByKey().map(pair -> pair._2.meter + "," + pair._1).saveAsTextFile("out");
      case "upload" -> exports(spark, data).repartition(spark.sparkContext().defaultParallelism()).foreachPartition(all -> {
        List<Reading> request = new ArrayList<>();
        all.forEachRemaining(request::add);
        request.sort(Comparator.comparingLong(Reading::getAt));
      });
      case "upload_batches" -> exports(spark, data).repartition(spark.sparkContext().defaultParallelism()).foreachPartition(all -> {
        List<Reading> request = new ArrayList<>();
        while (all.hasNext()) {
          request.add(all.next());
          if (request.size() == 1000) request.clear();
        }
      });
      case "segments" -> new KMeans().setK(8).setMaxIter(5).setSeed(1).fit(features(spark, data));
      case "theft" -> new LogisticRegression().setMaxIter(10).fit(features(spark, data));
      case "peaks" -> {
        MapFunction<Reading, Long> meter = Reading::getMeter;
        Dataset<Reading> all = readings(spark, data);
        all.filter("kwh > 3").groupByKey(meter, Encoders.LONG()).cogroup(all.filter("kwh <= 3").groupByKey(meter, Encoders.LONG()),
            (CoGroupFunction<Long, Reading, Reading, Double>) (key, high, low) -> {
              List<Reading> own = new ArrayList<>();
              high.forEachRemaining(own::add);
              low.forEachRemaining(own::add);
              return List.of(own.stream().mapToDouble(Reading::getKwh).sum()).iterator();
            }, Encoders.DOUBLE()).write().parquet("out");
      }
      case "active_hours" -> {
        JavaRDD<Tuple2<Long, Long>> hours = exports(spark, data).map(r -> new Tuple2<>(r.meter, r.at / 43200)).distinct().persist(StorageLevel.MEMORY_AND_DISK());
        hours.count();
        hours.mapToPair(pair -> new Tuple2<>(pair._2, 1L)).reduceByKey(Long::sum).collect();
      }
      default -> throw new IllegalArgumentException("There is no job " + args[0]);
    }
    spark.stop();
  }
}
