/** Four executors of 4g and four cores, without adaptive execution. */
export const CONF = {
  'spark.executor.instances': 4,
  'spark.executor.memory': '4g',
  'spark.executor.cores': 4,
  'spark.sql.shuffle.partitions': 64,
  'spark.sql.adaptive.enabled': false,
};
