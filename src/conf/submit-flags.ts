/** spark-submit's own flags that stand for a setting. */
export const SUBMIT_FLAGS: Readonly<Record<string, string>> = {
  'executor-memory': 'spark.executor.memory',
  'executor-cores': 'spark.executor.cores',
  'num-executors': 'spark.executor.instances',
  'total-executor-cores': 'spark.cores.max',
  'driver-memory': 'spark.driver.memory',
  'deploy-mode': 'spark.submit.deployMode',
};
